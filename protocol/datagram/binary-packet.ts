// Reads and writes UDP packets in their binary form (spec/datagrams.md).

import { concat } from "../bytes.ts";
import { CHUNK_KINDS, type Chunk, MAX_COUNTER, PACKET_KINDS, type Packet, toHex } from "./packet.ts";

/**
 * The first byte of an `open` packet. The other kinds of packet have the next numbers, in the order of `PACKET_KINDS`.
 * The top bit marks the binary form, and the next three bits hold the version.
 */
const FIRST_CODE = 0x90;
const COUNTER_BYTES = 7;

export function binaryChunkOverhead(_kind: Chunk["kind"], offset: number, length: number): number {
  return 1 + varint(offset).length + varint(length).length;
}

export function writeBinaryPacket(packet: Packet): Uint8Array {
  const head = [FIRST_CODE + PACKET_KINDS.indexOf(packet.kind), ...fromHex(packet.id)];
  if (packet.kind !== "data")
    return Uint8Array.from(packet.kind === "stop" ? head : head.concat(fromHex(packet.cookie)));
  const { number, ack, mask, received, limit, chunks } = packet;
  head.push(...varint(number), ...varint(ack), mask >>> 24, mask >>> 16, mask >>> 8, mask);
  head.push(...varint(received), ...varint(limit));
  const parts: Uint8Array[] = [Uint8Array.from(head)];
  for (const { kind, offset, bytes } of chunks) {
    parts.push(Uint8Array.of(CHUNK_KINDS.indexOf(kind), ...varint(offset), ...varint(bytes.length)), bytes);
  }
  return concat(parts);
}

export function readBinaryPacket(bytes: Uint8Array): Packet | undefined {
  const cursor = new Cursor(bytes);
  const packet = readFields(cursor);
  return cursor.isGood && cursor.isAtEnd ? packet : undefined;
}

function readFields(cursor: Cursor): Packet | undefined {
  const kind = PACKET_KINDS[cursor.byte() - FIRST_CODE];
  const id = toHex(cursor.take(8));
  if (kind === undefined) return undefined;
  if (kind !== "data") return kind === "stop" ? { kind, id } : { kind, id, cookie: toHex(cursor.take(8)) };

  const number = cursor.counter();
  const ack = cursor.counter();
  const mask = cursor.take(4).reduce((sum, byte) => sum * 256 + byte, 0);
  const received = cursor.counter();
  const limit = cursor.counter();
  const chunks: Chunk[] = [];
  while (cursor.isGood && !cursor.isAtEnd) {
    const chunkKind = CHUNK_KINDS[cursor.byte()];
    if (chunkKind === undefined) return undefined;
    chunks.push({ kind: chunkKind, offset: cursor.counter(), bytes: cursor.take(cursor.counter()) });
  }
  return { kind, id, number, ack, mask, received, limit, chunks };
}

/**
 * Reads the fields of a packet in order. After a fault it clears `isGood` and carries on, so that the caller checks
 * only once, at the end.
 */
class Cursor {
  isGood = true;
  private readonly bytes: Uint8Array;
  private at = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get isAtEnd(): boolean {
    return this.at === this.bytes.length;
  }

  byte(): number {
    if (this.at >= this.bytes.length) this.isGood = false;
    return this.bytes[this.at++] ?? 0;
  }

  take(count: number): Uint8Array {
    const start = this.at;
    this.at += count;
    if (this.at > this.bytes.length) this.isGood = false;
    return this.bytes.subarray(start, this.at);
  }

  counter(): number {
    let value = 0;
    for (let index = 0, scale = 1; index < COUNTER_BYTES; index++, scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (value > MAX_COUNTER) break;
      if (byte < 0x80) return value;
    }
    this.isGood = false;
    return 0;
  }
}

/** Encodes a counter. It divides and does not shift, because a counter has up to 48 bits. */
function varint(value: number): number[] {
  const bytes: number[] = [];
  let rest = value;
  for (; rest >= 0x80; rest = Math.floor(rest / 128)) bytes.push(0x80 + (rest % 128));
  bytes.push(rest);
  return bytes;
}

function fromHex(hex: string): number[] {
  const bytes: number[] = [];
  for (let at = 0; at < hex.length; at += 2) bytes.push(Number.parseInt(hex.slice(at, at + 2), 16));
  return bytes;
}
