// The runner's parsers, which Peggy generates from spec/grammar/. They share no code with the SDK's codec.
import { parse as parseBinary } from "../generated/binary.ts";
import { parse as parseDatagram } from "../generated/datagram.ts";
import { parse as parseText } from "../generated/text.ts";
import { catalogue } from "../standard/catalogue.ts";
import { memoize } from "./memoize.ts";
import type { Encoding, Message } from "./message.ts";
import type { Packet } from "./packet.ts";

export interface Item {
  readonly text: string;
  readonly scalar: string;
  readonly shape: "single" | "fixed" | "counted";
  readonly length?: number;
}

export interface Fault {
  readonly error: string;
  readonly line?: number;
  readonly offset?: number;
}

type Results = readonly (Message | Fault)[];

export const itemsOf = memoize((signature) => parseText(signature, { startRule: "Signature" }) as readonly Item[]);

const readText = memoize((input) => parseText(input, { startRule: "File" }) as Results);
const readFrames = memoize((input) => parseBinary(input, { startRule: "Frames", catalogue }) as Results);

/** Parses complete messages. Binary input must not include the preamble. Results are cached, so do not change them. */
export function parseMessages(encoding: Encoding, bytes: Buffer): Results {
  return (encoding === "text" ? readText : readFrames)(bytes.toString("latin1"));
}

export function parsePacket(bytes: Buffer): Packet | null {
  return parseDatagram(bytes.toString("latin1"), { startRule: "Datagram" }) as Packet | null;
}
