// The runner's own writer of UDP packets, and helpers for inspecting them.
import type { Chunk, DataPacket, Packet } from "../../protocol/datagram/packet.ts";
import { varint } from "./binary.ts";
import type { Encoding } from "./message.ts";

export type { Chunk, DataPacket, Packet };

export const NO_COOKIE = "0000000000000000";
/** The flow control limit that holds until the other side has sent its own (UDP-17). */
export const FIRST_LIMIT = 16_384;

const KIND_BYTES = { open: 0x90, test: 0x91, data: 0x92, stop: 0x93, move: 0x94, stream: 0, final: 1, unreliable: 2 };

/** Lists a packet's header fields. A number is written as a counter, and a string holds hexadecimal bytes. */
function fieldsOf(packet: Packet): (number | string)[] {
  if (packet.kind === "stop") return [packet.id];
  if (packet.kind !== "data") return [packet.id, packet.cookie];
  const { id, number, ack, mask, received, limit } = packet;
  return [id, number, ack, mask.toString(16).padStart(8, "0"), received, limit];
}

export function writePacket(encoding: Encoding, packet: Packet): Buffer {
  const head = (prefix: string, kind: keyof typeof KIND_BYTES, fields: (number | string)[]): Buffer[] =>
    encoding === "text"
      ? [Buffer.from(`${prefix}${kind} ${fields.join(" ")}\n`)]
      : [
          Buffer.of(KIND_BYTES[kind]),
          ...fields.map((field) => (typeof field === "string" ? Buffer.from(field, "hex") : varint(field))),
        ];
  return Buffer.concat([
    ...head("z*1 ", packet.kind, fieldsOf(packet)),
    ...chunksOf(packet).flatMap(({ kind, offset, bytes }) => [...head("", kind, [offset, bytes.length]), bytes]),
  ]);
}

export function chunksOf(packet: Packet): readonly Chunk[] {
  return packet.kind === "data" ? packet.chunks : [];
}

export function endOf({ offset, bytes }: Chunk): number {
  return offset + bytes.length;
}

export function encodingOfPacket(bytes: Uint8Array): Encoding {
  return bytes[0] === 0x7a ? "text" : "binary";
}

/** Whether the packet's `ack` or `mask` acknowledges the packet with this number. */
export function acknowledges({ ack, mask }: DataPacket, number: number): boolean {
  const bit = ack - 1 - number;
  return ack === number || (bit >= 0 && bit < 32 && ((mask >>> bit) & 1) === 1);
}
