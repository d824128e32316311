// The conditions of a simulated network, which the test network and a proxy's `Impairment` share.

import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";

/** What a network does to packets, in each direction. By default it does nothing. */
export interface NetworkConditions {
  /** The share of packets that are lost, from 0 to 1. */
  loss?: number;
  /** The milliseconds that every packet takes, one way. */
  delayMs?: number;
  /** Each packet takes up to this many milliseconds more. The packets keep their order. */
  jitterMs?: number;
  /** The share of packets that arrive twice, from 0 to 1. */
  duplication?: number;
  /** The share of packets that are held back, for up to 50 ms or twice the delay, whichever is more. */
  reordering?: number;
  /** A datagram of more bytes than this is lost. */
  mtu?: number;
  /** The bandwidth, counting 28 bytes of UDP and IP headers for each packet. */
  bytesPerSecond?: number;
  /** How many bytes can wait for that bandwidth before packets are lost. 65,536 by default. */
  queueBytes?: number;
}

export const PERFECT: Readonly<Required<NetworkConditions>> = {
  loss: 0,
  delayMs: 0,
  jitterMs: 0,
  duplication: 0,
  reordering: 0,
  mtu: Number.POSITIVE_INFINITY,
  bytesPerSecond: Number.POSITIVE_INFINITY,
  queueBytes: 65_536,
};

export const MAX_DELAY_MS = 60_000;

/**
 * Checks some changes and applies them. For a bad condition, it throws a `TypeError` with the code `invalid-argument`.
 */
export function changeConditions(conditions: Required<NetworkConditions>, changes: NetworkConditions): void {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!Object.hasOwn(PERFECT, name)) {
      throw invalidArgument(`a network has no ${name}; it has ${Object.keys(PERFECT).join(", ")}`);
    }
    const min = name === "bytesPerSecond" ? 1 : 0;
    const max = maximumOf(name);
    if (typeof value !== "number" || !(value >= min && value <= max)) {
      throw invalidArgument(`${name} runs from ${min} to ${max}, but is ${describeValue(value)}`);
    }
  }
  Object.assign(conditions, Object.fromEntries(given));
}

function maximumOf(condition: string): number {
  if (["loss", "duplication", "reordering"].includes(condition)) return 1;
  return condition.endsWith("Ms") ? MAX_DELAY_MS : Number.POSITIVE_INFINITY;
}
