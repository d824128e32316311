// Loads the test vectors in spec/vectors/, and converts their JSON into messages and bytes.
import { type Fault, itemsOf } from "../wire/grammar.ts";
import type { Message, Scalar } from "../wire/message.ts";
import { readSpec } from "./spec-files.ts";

/** A message in the JSON form. */
export interface JsonMessage {
  readonly address?: number;
  readonly port?: number;
  readonly name: string;
  readonly signature: string;
  readonly values: readonly unknown[];
}

export interface Vector {
  readonly name: string;
  readonly requirements: readonly string[];
}

export interface StreamVector extends Vector {
  readonly input?: string;
  readonly hex?: string;
  readonly source?: "file" | "connection";
  readonly results: readonly (JsonMessage | Fault)[];
}

interface ReceivedPacket {
  readonly number: number;
  readonly chunks: readonly (readonly [kind: string, offset: number, ascii: string])[];
}

interface Files {
  messages: Vector & { message: JsonMessage; text: string; frame: string };
  signatures: Vector & { signature: string; items: string[] | null };
  text: StreamVector;
  binary: StreamVector;
  json: StreamVector;
  state: Vector & { messages: JsonMessage[]; nodes: Record<string, unknown[]> | null; resends: number };
  calls: Vector & { input: string; verdict: "take" | "refuse" | "either" };
  lobby: Vector & { filter: string; listing?: Record<string, unknown>; passes?: boolean; isFilter?: false };
  packets: Vector & { packet?: object; result?: object | null; text?: string; hex?: string };
  receiving: Vector & { packets: ReceivedPacket[]; delivered: object[]; ack: number; mask: number; received: number };
}

export function vectors<Name extends keyof Files>(name: Name): Files[Name][] {
  return JSON.parse(readSpec(`vectors/${name}.json`));
}

export function fromHex(hex: string): Buffer {
  return Buffer.from(hex.replaceAll(" ", ""), "hex");
}

export function inputOf({ input = "", hex }: Pick<StreamVector, "input" | "hex">): Buffer {
  return hex === undefined ? Buffer.from(input) : fromHex(hex);
}

const FROM_JSON: Record<string, (value: never) => Scalar> = {
  l: (digits: string) => BigInt(digits),
  f: Math.fround,
  b: (base64: string) => Buffer.from(base64, "base64"),
};

export function fromJson({ address = 0, port = 0, name, signature, values }: JsonMessage): Message {
  const converted = itemsOf(signature).map(({ scalar, shape }, index) => {
    const convert = FROM_JSON[scalar] ?? ((value: Scalar) => value);
    return shape === "single" ? convert(values[index] as never) : (values[index] as never[]).map((one) => convert(one));
  });
  return { address, port, name, signature, values: converted };
}
