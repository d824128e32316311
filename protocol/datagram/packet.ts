// The types and limits of UDP packets (spec/datagrams.md).

/** The largest size of a packet (UDP-1). */
export const MAX_PACKET_BYTES = 1200;
/** The largest packet number or stream offset. Counters never wrap around (UDP-34). */
export const MAX_COUNTER = 2 ** 48 - 1;
/** What a client sends in place of a cookie, before the server has given it one. */
export const NO_COOKIE = "0000000000000000";

/** The kinds of packet, in the order of their binary codes. */
export const PACKET_KINDS = ["open", "test", "data", "stop", "move"] as const;
/** The kinds of chunk, in the order of their binary codes. */
export const CHUNK_KINDS = ["stream", "final", "unreliable"] as const;

/** A piece of the stream, or whole unreliable messages. */
export interface Chunk {
  /** `final` is a piece that ends the stream. */
  readonly kind: "stream" | "final" | "unreliable";
  /** How many bytes of the stream come before this chunk. */
  readonly offset: number;
  /** The chunk's content. */
  readonly bytes: Uint8Array;
}

/** The packet of an open connection. */
export interface DataPacket {
  /** Always `data`. */
  readonly kind: "data";
  /** The connection's id, as 16 hexadecimal digits. */
  readonly id: string;
  /** Counts the sender's data packets, from 1. */
  readonly number: number;
  /** The highest packet number that this packet's sender has received, or 0. */
  readonly ack: number;
  /** Bit n is set if packet `ack - 1 - n` was received. */
  readonly mask: number;
  /** How many bytes of the other side's stream have arrived with no gap. The stream's end counts as one more byte. */
  readonly received: number;
  /** The flow-control limit: the other side may send the bytes of its stream whose offsets are below this. */
  readonly limit: number;
  /** The packet's content, which is empty in a pure acknowledgement. */
  readonly chunks: readonly Chunk[];
}

/** What one UDP datagram holds (spec/datagrams.md). An id and a cookie are 16 hexadecimal digits. */
export type Packet =
  | DataPacket
  | { readonly kind: "open" | "test" | "move"; readonly id: string; readonly cookie: string }
  | { readonly kind: "stop"; readonly id: string };

export function toHex(bytes: Uint8Array): string {
  let hex = "";
  for (const byte of bytes) hex += (byte + 0x100).toString(16).slice(1);
  return hex;
}
