import type { Message } from "../../protocol/message.ts";

/** What names a player on a gathered link (spec/routing.md). */
export type Pair = Pick<Message, "address" | "port">;

/** The most bytes that a pair adds to a message, in either encoding. */
export const PAIR_BYTES = 16;

export function pairKey({ address, port }: Pair): number {
  return port * 2 ** 32 + address;
}

/** The pair of a host's player, counting from 1. Addresses come first, so that a script can use them as ids. */
export function nthPair(number: number): Pair {
  const addresses = 2 ** 31 - 1;
  return { address: ((number - 1) % addresses) + 1, port: Math.floor((number - 1) / addresses) };
}
