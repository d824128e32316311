// A gathered link carries many players on one connection. The `address` and `port` of each message say whose it is
// (spec/routing.md).

import type { Message } from "../../protocol/message.ts";

/** The two numbers that identify a player on a gathered link. */
export type Pair = Pick<Message, "address" | "port">;

/** The most bytes that a pair adds to a message, in either encoding. */
export const PAIR_BYTES = 16;

/** Packs a pair into one number, for use as the key of a map. */
export function pairKey({ address, port }: Pair): number {
  return port * 2 ** 32 + address;
}

/**
 * Makes the pair for a host's nth player, counting from 1. The address counts up first, so that a script can use it as
 * an id.
 */
export function nthPair(number: number): Pair {
  const addresses = 2 ** 31 - 1;
  return { address: ((number - 1) % addresses) + 1, port: Math.floor((number - 1) / addresses) };
}
