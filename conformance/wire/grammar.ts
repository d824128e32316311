// The judges: parsers that Peggy generates from spec/grammar/. They share no code with the SDK's codec.
import { parse as parseBinary } from "../generated/binary.ts";
import { parse as parseDatagram } from "../generated/datagram.ts";
import { parse as parseText } from "../generated/text.ts";
import { catalogue } from "../standard/catalogue.ts";
import type { Message } from "./message.ts";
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

export function itemsOf(signature: string): Item[] {
  return parseText(signature, { startRule: "Signature" }) as Item[];
}

export function judgeText(bytes: Buffer): (Message | Fault)[] {
  return parseText(bytes.toString("latin1"), { startRule: "File" }) as (Message | Fault)[];
}

/** The bytes have no preamble. */
export function judgeFrames(bytes: Buffer): (Message | Fault)[] {
  return parseBinary(bytes.toString("latin1"), { startRule: "Frames", catalogue });
}

export function judgePacket(bytes: Buffer): Packet | null {
  return parseDatagram(bytes.toString("latin1"), { startRule: "Datagram" }) as Packet | null;
}
