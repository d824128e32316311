// Small functions that build and compare messages for the cases.
import type { Encoding } from "../../protocol/codec.ts";
import type { Message, Scalar, Value } from "../../protocol/message.ts";
import { itemsOf } from "./grammar.ts";

export type { Encoding, Message, Scalar, Value };

export interface Pair {
  readonly address: number;
  readonly port: number;
}

/** The size of message that every reader must accept (MSG-5). */
export const PORTABLE_BYTES = 65_536;

export function message(name: string, signature = "", ...values: Value[]): Message {
  return { address: 0, port: 0, name, signature, values };
}

export const ping = (signature = "", ...values: Value[]): Message => message("ping", signature, ...values);
export const olleh = (...options: string[]): Message =>
  message("olleh", "s[*s", "zstar-conform", ["version=1", ...options]);
export const chat = (text: string, channel = 0): Message => message("chatMSG", "si", text, channel);
export const pongOf = (sent: Message): Message => message("pong", sent.signature, ...sent.values);
export const routed = ({ address, port }: Pair, inner: Message): Message => ({ ...inner, address, port });
export const samePair = (one: Pair, other: Pair): boolean => one.address === other.address && one.port === other.port;
export const isGreeting = ({ name }: Message): boolean => name === "hello" || name === "olleh";

/** Returns the code of an `error` message, or undefined for any other message. */
export function codeOf({ name, values }: Message): string | undefined {
  return name === "error" ? String(values[0]) : undefined;
}

/** Returns the value of an option in a greeting. If the option is repeated, the last one counts (CONN-7). */
export function optionOf({ values }: Message, key: string): string | undefined {
  const options = Array.isArray(values[1]) ? values[1].map(String) : [];
  return options.findLast((option) => option.startsWith(`${key}=`))?.slice(key.length + 1);
}

export function mentions({ values }: Message, text: string): boolean {
  return values.flat().some((value) => typeof value === "string" && value.includes(text));
}

/** Whether two messages have the same name, signature and values. Their pairs are ignored. */
export function sameContent(one: Message, other: Message): boolean {
  return one.name === other.name && one.signature === other.signature && sameValue(one.values, other.values);
}

function sameValue(one: unknown, other: unknown): boolean {
  if (one instanceof Uint8Array) return other instanceof Uint8Array && Buffer.compare(one, other) === 0;
  if (!Array.isArray(one)) return Object.is(one, other);
  return Array.isArray(other) && one.length === other.length && one.every((value, at) => sameValue(value, other[at]));
}

const SAMPLES: Record<string, Scalar> = { i: 1, l: 1n, f: 1, d: 1, s: "x", b: Uint8Array.of(1) };

/** Builds a message with harmless values of the right types. */
export function sample(name: string, signature: string): Message {
  const values = itemsOf(signature).map(({ scalar, shape, length = 0 }) => {
    const value = SAMPLES[scalar] as Scalar;
    return shape === "single" ? value : Array<Scalar>(length).fill(value);
  });
  return message(name, signature, ...values);
}
