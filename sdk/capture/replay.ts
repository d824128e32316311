import { readGreeting } from "../../protocol/greeting.ts";
import type { Message } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { WireError } from "../../protocol/wire-error.ts";
import type { ConnectOptions } from "../client/client.ts";
import { openClient } from "../client/connect.ts";
import { isBarrier, type LiveClient } from "../client/live-client.ts";
import { CLIENT_LIMITS, resolveLimits } from "../limits.ts";
import { asGreeting, isBye } from "../messages.ts";
import { dial } from "../node/dial.ts";
import { parseUrl } from "../url.ts";
import { pacer, readCapture } from "./read-capture.ts";

/** Options of {@link replay}. A `name`, a `room` or `options` take the place of the recorded ones. */
export interface ReplayOptions extends Omit<ConnectOptions, "messages"> {
  /** How many times as fast as it was recorded. 1 by default; `Infinity` waits for nothing. */
  speed?: number;
  /** Plays only this connection of the capture, counting from 1. */
  connection?: number;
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
  const { speed = 1, connection: only, onMessage } = options;
  const { room } = parseUrl(url, options.encoding);
  const limits = resolveLimits(CLIENT_LIMITS, options.limits);
  const stop = new AbortController();
  const signal = options.signal === undefined ? stop.signal : AbortSignal.any([options.signal, stop.signal]);
  const onError = options.onError ?? ((error: Error) => stop.abort(error));
  const waitFor = pacer(speed, signal);
  /** Undefined for a connection that has ended before its part of the capture. */
  const clients = new Map<number, LiveClient | undefined>();
  const leaving = new Set<Promise<void>>();
  let hasPlayed = false;

  async function join(number: number, greeting: Message | undefined): Promise<LiveClient | undefined> {
    const recorded = greeting && readGreeting(greeting);
    let client: LiveClient | undefined;
    const trace = (reply: Decoded): void => {
      if (reply instanceof WireError) onError(reply, number);
      const taking = reply instanceof WireError || isBarrier(reply) ? undefined : onMessage?.(reply, number);
      if (taking instanceof Promise) client?.connection.holdUntil(taking.catch((error) => stop.abort(error)));
    };
    const pairs = { ...Object.fromEntries(recorded?.options ?? []), ...options.options };
    const name = options.name ?? recorded?.name;
    try {
      client = await openClient(dial, url, {
        ...options,
        name,
        room: options.room ?? room,
        options: pairs,
        signal: undefined,
        trace,
      });
    } catch (error) {
      if (!(error instanceof WireError)) throw error;
      onError(error, number);
    }
    return client;
  }

  function leave(number: number, reason: string): void {
    const client = clients.get(number);
    clients.set(number, undefined);
    if (client === undefined) return;
    const left = finish(client, reason, limits.greetingMs, signal).then((error) => {
      leaving.delete(left);
      if (error !== undefined) onError(error, number);
    });
    leaving.add(left);
  }

  try {
    for await (const entry of readCapture(file, limits.messageBytes, (fault) => onError(fault, undefined))) {
      const { connection: number, seconds, message } = entry;
      if (entry.from === "server" || number !== (only ?? number)) continue;
      await waitFor(seconds);
      hasPlayed = true;
      if (message === undefined) {
        leave(number, "");
        clients.delete(number);
        continue;
      }
      if (!clients.has(number)) {
        const greeting = asGreeting(message);
        clients.set(number, await join(number, greeting));
        if (greeting !== undefined) continue;
      }
      const client = clients.get(number);
      if (isBye(message)) leave(number, (message.values[0] ?? "") as string);
      // The recorded client was waiting here for the replies. The server's own pings are answered live.
      else if (isBarrier(message)) await barrier(client, limits.greetingMs, signal);
      else if (message.name !== "pong") client?.connection.postAny(message);
      if (client?.connection.isBehind) await client.drained();
    }
  } finally {
    for (const number of clients.keys()) leave(number, "");
    await Promise.all(leaving);
  }
  signal.throwIfAborted();
  if (!hasPlayed)
    throw new Error(`${file} holds nothing from ${only === undefined ? "a client" : `connection ${only}`}`);
}

/** Resolves to whether the server answered. */
async function barrier(client: LiveClient | undefined, timeoutMs: number, signal: AbortSignal): Promise<boolean> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), timeoutMs);
  const answered = await client?.ping({ signal: AbortSignal.any([signal, timeout.signal]) }).catch(() => undefined);
  clearTimeout(timer);
  return answered !== undefined;
}

/** Waits for the replies and closes. Resolves to what went wrong with the connection, if anything did. */
async function finish(
  client: LiveClient,
  reason: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Error | undefined> {
  const isSilent = !(await barrier(client, timeoutMs, signal)) && client.connection.isOpen && !signal.aborted;
  await client.close(reason);
  if (isSilent) return new Error(`the server did not answer the closing ping in ${timeoutMs / 1000} s`);
  const ending = await client.closed;
  return ending.error ?? (ending.by === "lost" ? new Error(ending.reason) : undefined);
}
