// The plan of a load test, and each bot's part in it.

import { invalidArgument } from "../../../protocol/errors.ts";
import type { Message } from "../../../protocol/message.ts";
import { coreVocabulary } from "../../../protocol/vocabulary.ts";
import type { ConnectOptions } from "../../client/client.ts";
import { MessageEncoder } from "../../connection/message-encoder.ts";
import { MAX_DELAY } from "../../core/clock.ts";
import { CLIENT_LIMITS, resolveLimits } from "../../core/limits.ts";
import { parseUrl, urlPathOf } from "../../core/url.ts";

/** What a run is to do. */
export interface Plan {
  readonly urls: readonly string[];
  readonly bots: number;
  /** The number of rooms to spread the bots over. With 1, they join the room that their URL names. */
  readonly rooms: number;
  /** The time over which the bots join, evenly spaced. Actions in this time are a warm-up, and are not measured. */
  readonly rampMs: number;
  /** The measured time, which follows the ramp. */
  readonly durationMs: number;
  /** Actions a second for each bot. With 0 the bots only listen. */
  readonly rate: number;
  /**
   * How many of a bot's actions can wait for their pongs. Later ones are held back, and that delay counts in their
   * latency.
   */
  readonly maxOutstanding: number;
  /**
   * The messages to send in turn, one for each action. If there are none, the bots set the server's controls at random.
   */
  readonly send: readonly Message[];
  readonly seed: number;
  /** How long a bot waits for its first pong, and how long the run waits for the last pongs after the measured time. */
  readonly timeoutMs: number;
  /** The options with which every bot connects. Each bot's number is added to the `name`. */
  readonly join: Omit<ConnectOptions, "messages" | "room" | "signal">;
}

/** Where, when and under which name one bot joins. */
export interface BotAssignment {
  readonly url: string;
  readonly room: string;
  readonly name: string;
  /** When the bot joins, counted from the start of the run. */
  readonly delayMs: number;
}

/**
 * Throws a `TypeError` for a mistake in the plan, which would otherwise show only once the bots were already running.
 */
export function checkPlan({ urls, bots, rooms, rampMs, durationMs, send, join }: Plan): void {
  if (rooms > bots) throw invalidArgument(`${rooms} rooms need at least as many bots, not ${bots}`);
  if (urls.length > bots) throw invalidArgument(`${urls.length} URLs need at least as many bots, not ${bots}`);
  if (rampMs + durationMs > MAX_DELAY)
    throw invalidArgument("the ramp and the duration must be under 24 days together");
  const encoder = new MessageEncoder("client", coreVocabulary, resolveLimits(CLIENT_LIMITS, join.limits).messageBytes);
  try {
    for (const url of urls) {
      const { encoding } = parseUrl(url, join.encoding);
      for (const message of send) encoder.checkSize(encoder.pack(message), encoding);
    }
  } catch (error) {
    throw error instanceof RangeError ? invalidArgument(error.message) : error;
  }
}

export function assignmentOf({ urls, bots, rooms, rampMs, join }: Plan, index: number): BotAssignment {
  const url = urls[index % urls.length] as string;
  const target = parseUrl(url, join.encoding);
  const { room } = target;
  // URLs are assigned round-robin, and rooms to blocks of consecutive bots. If both were round-robin, all the bots of a
  // room could end up with the same URL.
  const number = Math.floor((index * rooms) / bots) + 1;
  const name = `${join.name ?? "bot"}${index + 1}`;
  const delayMs = (rampMs * index) / bots;
  if (rooms > 1 && urlPathOf(target) !== undefined && !target.url.searchParams.has("room")) {
    // Only the server knows how much of the path is its base path, so the number has to be part of the path too.
    target.url.pathname += `${room.endsWith("/") ? "load" : ""}/${number}`;
    return { url: target.url.href, room: "", name, delayMs };
  }
  return {
    url,
    // The number follows a slash, because the part before a slash can choose the game.
    room: rooms === 1 ? room : `${room || "load"}/${number}`,
    name,
    delayMs,
  };
}
