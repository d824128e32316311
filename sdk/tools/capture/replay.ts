import { setMaxListeners } from "node:events";
import { invalidArgument } from "../../../protocol/errors.ts";
import type { Message } from "../../../protocol/message.ts";
import type { ConnectOptions } from "../../client/client.ts";
import { JOIN_OPTIONS } from "../../client/connect.ts";
import { CLIENT_LIMITS, resolveLimits } from "../../core/limits.ts";
import { checkOptions } from "../../core/options.ts";
import { parseUrl } from "../../core/url.ts";
import { badCapture, pacer, readCapture } from "./read-capture.ts";
import { ReplayedClient } from "./replayed-client.ts";

/** Options of {@link replay}. A `name`, a `room` or `options` take the place of the recorded ones. */
export interface ReplayOptions extends Omit<ConnectOptions, "keepSession" | "messages"> {
  /** How many times as fast as the recording to play. The default is 1, and `Infinity` plays without pauses. */
  speed?: number;
  /** Plays only this connection of the capture, counting from 1. */
  connection?: number;
  /** Takes the place of each password, which a capture leaves out. Without it, a message that had one is an error. */
  password?: string;
  /**
   * Milliseconds to keep listening before each connection closes. A hosted program's replies can come after the `pong`.
   */
  waitMs?: number;
  /**
   * Receives each of the server's messages, with the number of its connection. If it returns a promise, reading waits
   * for that.
   */
  onMessage?: (message: Message, connection: number) => unknown;
  /**
   * Receives each fault in the file, which is then skipped, and each failure of one connection. Without it, the first
   * of these ends the replay, which rejects with it.
   */
  onError?: (error: Error, connection: number | undefined) => unknown;
}

/**
 * Sends what a capture's clients sent to the server at a URL, each on a connection of its own. Resolves when the server
 * has replied to all of it.
 *
 * @throws An error with the code `file-failed` if the file cannot be read, `bad-capture` if it is not a capture or has
 * nothing to play, or `connect-failed` if the server cannot be reached.
 *
 * @example
 * ```ts
 * await replay("game.zstar", "zstar://127.0.0.1:7777/", { speed: 10 });
 * ```
 */
export async function replay(file: string, url: string | URL, options: ReplayOptions = {}): Promise<void> {
  checkOptions("replay", options, {
    ...JOIN_OPTIONS,
    tls: true,
    connection: true,
    password: true,
    speed: true,
    waitMs: true,
    onMessage: true,
    onError: true,
  });
  const stop = new AbortController();
  const signal = options.signal === undefined ? stop.signal : AbortSignal.any([options.signal, stop.signal]);
  // Every connection listens to this signal, so Node.js must not warn about the number of listeners.
  setMaxListeners(0, signal);
  if (typeof (options.password ?? "") !== "string") throw invalidArgument("the password must be a string");
  const { speed = 1, connection: only, onError = (error) => stop.abort(error) } = options;
  const { messageBytes, greetingMs: timeoutMs } = resolveLimits(CLIENT_LIMITS, options.limits);
  const room = options.room ?? parseUrl(url, options.encoding).room;
  const context = {
    url,
    options: { ...options, room, onError },
    signal,
    timeoutMs,
    fail: (error: unknown) => stop.abort(error),
  };
  const waitFor = pacer(speed, signal);
  const clients = new Map<number, ReplayedClient>();
  const leaving = new Set<Promise<void>>();
  const disconnect = (client: ReplayedClient): void => {
    clients.delete(client.number);
    const left = client.leave("").finally(() => leaving.delete(left));
    leaving.add(left);
  };

  let hasPlayed = false;
  try {
    for await (const entry of readCapture(file, messageBytes, (fault) => onError(fault, undefined))) {
      const { connection, from, seconds } = entry;
      if (from === "server" || connection !== (only ?? connection)) continue;
      // The pause is skipped for a connection that has already ended.
      await waitFor(seconds, clients.get(connection)?.ended.signal);
      const client = clients.get(connection) ?? new ReplayedClient(connection, context);
      clients.set(connection, client);
      hasPlayed ||= from === "client";
      if (entry.fault !== undefined) await client.playFault(entry.fault);
      else if (entry.message !== undefined) await client.play(entry);
      else disconnect(client);
    }
  } finally {
    for (const client of clients.values()) disconnect(client);
    await Promise.all(leaving);
  }
  signal.throwIfAborted();
  if (!hasPlayed)
    throw badCapture(`${file} holds nothing from ${only === undefined ? "a client" : `connection ${only}`}`);
}
