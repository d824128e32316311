// How a listener keeps an idle connection alive through relays, and notices a client that has fallen silent (CONN-43).
//
// The listener drives this, because a page in a hidden tab may run its timers only once a minute. One timer in the
// `ConnectionRegistry` checks all connections, so an idle connection costs only the two counters below.

import type { Greeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";

/** How many times a connection is checked in each period of the limit `silenceMs`. */
export const CHECKS_PER_PERIOD = 4;
/** A client is given up after this many silent periods. */
const SILENT_PERIODS = 3;

export const CLIENT_SILENT = "the client has stopped answering";

const MARKER = "keep-alive";
/** The `ping` that a listener sends for itself. Its `pong` is kept from the game. */
export const KEEP_ALIVE_PING = direct("ping", "s", [MARKER]);

/** How many checks a connection has had since its last traffic. The connection sets each count to 0. */
export interface IdleCounts {
  checksSinceInput: number;
  checksSinceOutput: number;
}

/**
 * Counts one check, and says what to do. A ping is due when either direction has been idle for a period, because a
 * relay can have a timeout for each.
 */
export function countCheck(counts: IdleCounts): "wait" | "ping" | "give-up" {
  const silentChecks = counts.checksSinceInput++;
  const quietChecks = counts.checksSinceOutput++;
  if (silentChecks >= SILENT_PERIODS * CHECKS_PER_PERIOD) return "give-up";
  if (silentChecks !== CHECKS_PER_PERIOD && quietChecks < CHECKS_PER_PERIOD) return "wait";
  counts.checksSinceOutput = 1;
  return "ping";
}

/**
 * Whether a client is a program, which answers a `ping`. Any other may be a person who types into `nc`, and is neither
 * pinged nor given up (CONN-44).
 */
export function isProgram(encoding: "text" | "binary", greeting: Greeting | undefined): boolean {
  return encoding === "binary" || greeting?.options.has("version") === true || greeting?.options.has("resume") === true;
}

export function isKeepAlivePong({ name, values }: Message): boolean {
  return name === "pong" && values[0] === MARKER;
}
