// Reads and writes UDP packets in either encoding.

import type { Encoding } from "../codec.ts";
import { binaryChunkOverhead, readBinaryPacket, writeBinaryPacket } from "./binary-packet.ts";
import { MAX_PACKET_BYTES, type Packet } from "./packet.ts";
import { readTextPacket, textChunkOverhead, writeTextPacket } from "./text-packet.ts";

/**
 * For each encoding: the largest header of a data packet in bytes, and a function that gives the size of a chunk's
 * header.
 */
export const OVERHEADS = {
  text: { header: 99, chunk: textChunkOverhead },
  binary: { header: 41, chunk: binaryChunkOverhead },
} as const;

/** Tells a datagram's encoding from its first byte. */
export function encodingOf(datagram: Uint8Array): Encoding {
  return (datagram[0] ?? 0) < 0x80 ? "text" : "binary";
}

/**
 * Reads a UDP datagram in either encoding. Returns undefined if it is not a valid packet. The chunks of the result are
 * views of the datagram, and not copies.
 */
export function readPacket(datagram: Uint8Array): Packet | undefined {
  if (datagram.length > MAX_PACKET_BYTES) return undefined;
  return encodingOf(datagram) === "text" ? readTextPacket(datagram) : readBinaryPacket(datagram);
}

/** Writes a packet as it is, with no check of its fields or its size. */
export function writePacket(encoding: Encoding, packet: Packet): Uint8Array {
  return encoding === "text" ? writeTextPacket(packet) : writeBinaryPacket(packet);
}
