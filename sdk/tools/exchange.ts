import { withCode } from "../../protocol/errors.ts";
import type { Message } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { WireError } from "../../protocol/wire-error.ts";
import { type OpenOptions, openClient } from "../client/connect.ts";
import { errorOf, isFailure } from "../client/ending.ts";
import { isBarrier, type LiveClient } from "../client/live-client.ts";
import { systemClock } from "../core/clock.ts";
import { isBye } from "../core/messages.ts";
import type { Dial } from "../transport/dial-with-timeout.ts";

export interface ExchangeOptions extends OpenOptions {
  /** Messages, or bytes to send unchecked. */
  input: AsyncIterable<Message | Uint8Array> | Iterable<Message | Uint8Array>;
  /** How long to keep listening after the final `ping` is answered. */
  waitMs: number;
  /** How long the server may take to answer the final `ping`. */
  timeoutMs: number;
  /**
   * Receives each of the server's messages as it was sent, and each fault. If it returns a promise, reading waits for
   * that.
   */
  onReply(reply: Decoded): Promise<unknown> | undefined;
}

/**
 * Does the work of `zstar send` and `zstar emit`. It connects, sends the input and a final `ping`, and passes on the
 * replies until that ping is answered. Rejects if the connection fails, or ends with an error or with no `bye`.
 */
export async function exchange(dial: Dial, url: string, options: ExchangeOptions): Promise<void> {
  const { input, waitMs, timeoutMs, onReply, signal } = options;
  let listening = true;
  let wasHeldUp = false;
  let holdUntil = (_output: Promise<unknown>): void => {};
  const trace = (reply: Decoded): void => {
    if (!listening) return;
    if (reply instanceof WireError || !isBarrier(reply)) {
      const output = onReply(reply);
      if (output !== undefined) holdUntil(output);
    } else if (waitMs === 0) {
      listening = false;
    }
  };
  const client = await openClient(dial, url, { ...options, trace });
  const { connection } = client;
  holdUntil = (output) => {
    wasHeldUp = true;
    connection.holdUntil("backpressure", output);
  };

  let farewell: string | undefined;
  let stopTimer = (): void => {};
  try {
    // The sending races with the close, because an input such as a terminal can stay open long after the server has
    // gone.
    farewell = await Promise.race([sendAll(client, input), client.closed.then(() => undefined)]);
    const timeout = new AbortController();
    // The timeout is extended while `onReply` holds up reading, because the answer may have arrived and be waiting
    // unread.
    const checkTime = (): void => {
      if (wasHeldUp || connection.isHeld) stopTimer = systemClock.after(timeoutMs, checkTime);
      else
        timeout.abort(
          withCode("timeout", new Error(`the server did not answer the closing ping in ${timeoutMs / 1000} s`)),
        );
      wasHeldUp = false;
    };
    stopTimer = systemClock.after(timeoutMs, checkTime);
    await client.ping({ signal: timeout.signal });
    stopTimer();
    await new Promise((resolve) => {
      stopTimer = systemClock.after(waitMs, () => resolve(undefined));
      void client.closed.then(resolve);
    });
    if (connection.isOpen || signal?.aborted) return;
  } catch (error) {
    signal?.throwIfAborted();
    if (connection.isOpen) throw error;
  } finally {
    listening = false;
    stopTimer();
    await client.close(farewell);
  }
  const ending = await client.closed;
  if (isFailure(ending)) throw errorOf(ending);
}

/**
 * Sends the input. At a `bye` it stops, and returns the reason without sending the `bye`, because nothing may follow a
 * `bye` (CONN-23) and the final ping has yet to be sent.
 */
async function sendAll(client: LiveClient, input: ExchangeOptions["input"]): Promise<string | undefined> {
  const { connection } = client;
  let unchecked = false;
  for await (const item of input) {
    if (!connection.isOpen) break;
    unchecked = item instanceof Uint8Array;
    if (item instanceof Uint8Array) connection.sendBytes(item);
    else if (isBye(item)) return (item.values[0] ?? "") as string;
    else connection.sendUnchecked(item);
    if (connection.isBehind) await client.drained();
  }
  // Two line feeds end any line and message that the raw bytes left unfinished. The final ping would otherwise become
  // part of that message.
  if (unchecked && connection.encoding === "text") connection.sendBytes(Uint8Array.of(0x0a, 0x0a));
  return undefined;
}
