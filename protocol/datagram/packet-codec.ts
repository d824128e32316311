import type { Encoding } from "../codec.ts";
import { binaryChunkOverhead, readBinaryPacket, writeBinaryPacket } from "./binary-packet.ts";
import { MAX_PACKET_BYTES, type Packet } from "./packet.ts";
import { readTextPacket, textChunkOverhead, writeTextPacket } from "./text-packet.ts";

/** The most that the header of a data packet takes, and the bytes that a chunk takes beyond its content. */
export const OVERHEADS = {
  text: { header: 99, chunk: textChunkOverhead },
  binary: { header: 41, chunk: binaryChunkOverhead },
} as const;

export function encodingOf(datagram: Uint8Array): Encoding {
  return (datagram[0] ?? 0) < 0x80 ? "text" : "binary";
}

/** Reads a UDP datagram in either encoding. Undefined if it is no packet. The chunks are views of its bytes. */
export function readPacket(datagram: Uint8Array): Packet | undefined {
  if (datagram.length > MAX_PACKET_BYTES) return undefined;
  return encodingOf(datagram) === "text" ? readTextPacket(datagram) : readBinaryPacket(datagram);
}

/** Writes a packet as it is, with no check of its fields or its size. */
export function writePacket(encoding: Encoding, packet: Packet): Uint8Array {
  return encoding === "text" ? writeTextPacket(packet) : writeBinaryPacket(packet);
}
