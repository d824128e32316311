import { setMaxListeners } from "node:events";
import type { Message } from "../../../protocol/message.ts";
import type { ConnectOptions } from "../../client/client.ts";
import { JOIN_OPTIONS } from "../../client/connect.ts";
import { CLIENT_LIMITS, resolveLimits } from "../../core/limits.ts";
import { checkOptions } from "../../core/options.ts";
import { parseUrl } from "../../core/url.ts";
import { Actor } from "./actor.ts";
import { pacer, readCapture } from "./read-capture.ts";

/** Options of {@link replay}. A `name`, a `room` or `options` take the place of the recorded ones. */
export interface ReplayOptions extends Omit<ConnectOptions, "messages"> {
  /** How many times as fast as it was recorded. 1 by default; `Infinity` waits for nothing. */
  speed?: number;
  /** Plays only this connection of the capture, counting from 1. */
  connection?: number;
  /** Milliseconds to listen before each connection ends, for a host, whose replies can come after its `pong`. */
  waitMs?: number;
  /** Takes each message of the server, and the number of the connection that got it. The server waits for a promise. */
  onMessage?: (message: Message, connection: number) => unknown;
  /**
   * Takes each fault in the file, which is then skipped, and each failure of one connection. Without it, the first of
   * them ends the replay and is its rejection.
   */
  onError?: (error: Error, connection: number | undefined) => unknown;
}

/**
 * Plays a capture's clients at the server at a URL, each on a connection of its own. Resolves when the server has
 * replied to all of it. Rejects if the file is no capture or the server cannot be reached.
 */
export async function replay(file: string, url: string | URL, options: ReplayOptions = {}): Promise<void> {
  checkOptions("replay", options, {
    ...JOIN_OPTIONS,
    tls: true,
    connection: true,
    speed: true,
    waitMs: true,
    onMessage: true,
    onError: true,
  });
  const stop = new AbortController();
  const signal = options.signal === undefined ? stop.signal : AbortSignal.any([options.signal, stop.signal]);
  // Every connection listens to it.
  setMaxListeners(0, signal);
  const { speed = 1, connection: only, onError = (error) => stop.abort(error) } = options;
  const { messageBytes, greetingMs: timeoutMs } = resolveLimits(CLIENT_LIMITS, options.limits);
  const room = options.room ?? parseUrl(url, options.encoding).room;
  const cast = {
    url,
    options: { ...options, room, onError },
    signal,
    timeoutMs,
    fail: (error: unknown) => stop.abort(error),
  };
  const waitFor = pacer(speed, signal);
  const actors = new Map<number, Actor>();
  const leaving = new Set<Promise<void>>();
  const retire = (actor: Actor): void => {
    actors.delete(actor.number);
    const left = actor.leave("").finally(() => leaving.delete(left));
    leaving.add(left);
  };

  let hasPlayed = false;
  try {
    for await (const { connection, from, seconds, message } of readCapture(file, messageBytes, (fault) =>
      onError(fault, undefined),
    )) {
      if (from === "server" || connection !== (only ?? connection)) continue;
      // Nothing is waited for on behalf of a connection that has ended.
      await waitFor(seconds, actors.get(connection)?.ended.signal);
      const actor = actors.get(connection) ?? new Actor(connection, cast);
      actors.set(connection, actor);
      hasPlayed ||= message !== undefined;
      if (message === undefined) retire(actor);
      else await actor.play(message);
    }
  } finally {
    for (const actor of actors.values()) retire(actor);
    await Promise.all(leaving);
  }
  signal.throwIfAborted();
  if (!hasPlayed)
    throw new Error(`${file} holds nothing from ${only === undefined ? "a client" : `connection ${only}`}`);
}
