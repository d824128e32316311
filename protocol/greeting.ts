// Converts between a greeting (`hello` from a client, `olleh` from a server) and its name and options.

import { invalidArgument } from "./errors.ts";
import { direct, type Message } from "./message.ts";

/** The version of the standard that this package speaks. */
const VERSION = 1;

/** What a `hello` or an `olleh` says. */
export interface Greeting {
  /** The player's or the server's name. */
  readonly name: string;
  /** The greeting's `key=value` options, such as `room` and `token`. */
  readonly options: ReadonlyMap<string, string>;
}

/**
 * Reads a `hello` or an `olleh` that has its full signature. An option with no `=` is ignored. If two options have the
 * same key, the last one is used (CONN-7).
 */
export function readGreeting(message: Message): Greeting {
  const [name, pairs] = message.values as [string, string[]];
  const options = new Map<string, string>();
  for (const pair of pairs) {
    const equals = pair.indexOf("=");
    if (equals >= 0) options.set(pair.slice(0, equals), pair.slice(equals + 1));
  }
  return { name, options };
}

/**
 * Makes a `hello` or an `olleh`. A server must answer with the lower of the two sides' versions (CONN-6). That is
 * always ours, because no version is lower than 1. A lone surrogate in the name or an option becomes U+FFFD.
 */
export function writeGreeting(messageName: "hello" | "olleh", { name, options }: Greeting): Message {
  const pairs = [`version=${VERSION}`];
  for (const [key, value] of options) {
    if (key.includes("=")) throw invalidArgument(`the option key ${key} must not contain "="`);
    if (key !== "version") pairs.push(`${key}=${value}`.toWellFormed());
  }
  return direct(messageName, "s[*s", [typeof name === "string" ? name.toWellFormed() : name, pairs]);
}
