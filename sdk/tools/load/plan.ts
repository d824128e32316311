import { invalidArgument } from "../../../protocol/errors.ts";
import type { Message } from "../../../protocol/message.ts";
import { coreVocabulary } from "../../../protocol/vocabulary.ts";
import type { ConnectOptions } from "../../client/client.ts";
import { MessageEncoder } from "../../connection/message-encoder.ts";
import { MAX_DELAY } from "../../core/clock.ts";
import { CLIENT_LIMITS, resolveLimits } from "../../core/limits.ts";
import { parseUrl } from "../../core/url.ts";

/** What a run is to do. */
export interface Plan {
  readonly urls: readonly string[];
  readonly bots: number;
  /** With 1, the bots join the room that their URL names. */
  readonly rooms: number;
  /** The bots start evenly over this time, whose actions are a warm-up and are not measured. */
  readonly rampMs: number;
  /** The measured time, which follows the ramp. */
  readonly durationMs: number;
  /** Actions a second for each bot. With 0 the bots only listen. */
  readonly rate: number;
  /** How many of a bot's actions can wait for their pongs. Later ones are held back, and their time runs. */
  readonly maxOutstanding: number;
  /** Sent in turn, one for each action. With none, the bots use the server's controls. */
  readonly send: readonly Message[];
  readonly seed: number;
  /** How long a bot's first pong may take, and the last ones after the end. */
  readonly timeoutMs: number;
  /** For every bot. The `name` is followed by its number. */
  readonly join: Omit<ConnectOptions, "messages" | "room" | "signal">;
}

export interface Seat {
  readonly url: string;
  readonly room: string;
  readonly name: string;
  /** From the start of the run. */
  readonly delayMs: number;
}

/** Throws a `TypeError` for what would otherwise fail in every bot, once the server is already loaded. */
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

export function seatOf({ urls, bots, rooms, rampMs, join }: Plan, index: number): Seat {
  const url = urls[index % urls.length] as string;
  const { room } = parseUrl(url, join.encoding);
  // In blocks, since taking both in turn could tie each room to one URL.
  const number = Math.floor((index * rooms) / bots) + 1;
  return {
    url,
    // After a slash, since what is before it can choose the game.
    room: rooms === 1 ? room : `${room || "load"}/${number}`,
    name: `${join.name ?? "bot"}${index + 1}`,
    delayMs: (rampMs * index) / bots,
  };
}
