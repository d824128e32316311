// Reads and writes UDP packets in their text form (spec/datagrams.md).

import { concat, fromUtf8Lossy, toUtf8 } from "../bytes.ts";
import { type Chunk, MAX_COUNTER, type Packet } from "./packet.ts";

const HANDSHAKE = /^z\*1 (open|test|move) ([0-9a-f]{16}) ([0-9a-f]{16})$/;
const STOP = /^z\*1 stop ([0-9a-f]{16})$/;
const DATA = /^z\*1 data ([0-9a-f]{16}) (\d{1,15}) (\d{1,15}) ([0-9a-f]{8}) (\d{1,15}) (\d{1,15})$/;
const CHUNK = /^(stream|final|unreliable) (\d{1,15}) (\d{1,15})$/;

export function textChunkOverhead(kind: Chunk["kind"], offset: number, length: number): number {
  return chunkLine(kind, offset, length).length;
}

function chunkLine(kind: Chunk["kind"], offset: number, length: number): string {
  return `${kind} ${offset} ${length}\n`;
}

export function writeTextPacket(packet: Packet): Uint8Array {
  const start = `z*1 ${packet.kind} ${packet.id}`;
  if (packet.kind !== "data") return toUtf8(packet.kind === "stop" ? `${start}\n` : `${start} ${packet.cookie}\n`);
  const { number, ack, mask, received, limit, chunks } = packet;
  return concat([
    toUtf8(`${start} ${number} ${ack} ${mask.toString(16).padStart(8, "0")} ${received} ${limit}\n`),
    ...chunks.flatMap(({ kind, offset, bytes }) => [toUtf8(chunkLine(kind, offset, bytes.length)), bytes]),
  ]);
}

export function readTextPacket(bytes: Uint8Array): Packet | undefined {
  const end = bytes.indexOf(0x0a);
  if (end < 0) return undefined;
  const line = fromUtf8Lossy(bytes, 0, end);
  const data = DATA.exec(line);
  if (data === null) return end + 1 === bytes.length ? readLoneLine(line) : undefined;

  const counters = [data[2], data[3], data[5], data[6]].map(Number);
  const chunks = readChunks(bytes, end + 1);
  if (chunks === undefined || Math.max(...counters) > MAX_COUNTER) return undefined;
  const [number, ack, received, limit] = counters as [number, number, number, number];
  return { kind: "data", id: data[1] as string, number, ack, mask: Number(`0x${data[4]}`), received, limit, chunks };
}

/** Reads the packets that consist of one line, which are all but `data`. */
function readLoneLine(line: string): Packet | undefined {
  const [, kind, id, cookie] = HANDSHAKE.exec(line) ?? [];
  if (id !== undefined) return { kind: kind as "open" | "test" | "move", id, cookie: cookie as string };
  const [, stopped] = STOP.exec(line) ?? [];
  return stopped === undefined ? undefined : { kind: "stop", id: stopped };
}

function readChunks(bytes: Uint8Array, first: number): Chunk[] | undefined {
  const chunks: Chunk[] = [];
  for (let at = first; at < bytes.length; ) {
    const start = bytes.indexOf(0x0a, at) + 1;
    const fields = start === 0 ? null : CHUNK.exec(fromUtf8Lossy(bytes, at, start - 1));
    if (fields === null) return undefined;
    const offset = Number(fields[2]);
    at = start + Number(fields[3]);
    if (at > bytes.length || offset > MAX_COUNTER) return undefined;
    chunks.push({ kind: fields[1] as Chunk["kind"], offset, bytes: bytes.subarray(start, at) });
  }
  return chunks;
}
