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
import { AwaitedReplies } from "./calls/awaited-replies.ts";
import { UnknownNames } from "./calls/unknown-names.ts";
import type { ReplyFilter } from "./reply-filter.ts";
import { watchForFaults } from "./server-faults.ts";

/** If a listener returns a promise, reading waits for that. */
type Output = Promise<unknown> | undefined;

export interface ExchangeOptions extends OpenOptions {
  /** Messages, or bytes to send unchecked. */
  input: AsyncIterable<Message | Uint8Array> | Iterable<Message | Uint8Array>;
  filter: ReplyFilter;
  /** How long to keep listening after the final `ping` is answered, unless the filter is done sooner. */
  waitMs: number;
  /** How long the server may take to answer the final `ping`. */
  timeoutMs: number;
  /** Receives each of the server's messages as it was sent. `isShown` is the filter's verdict. */
  onReply(reply: Message, isShown: boolean): Output;
  /** Receives the explanation of each of the server's faults that does not close the connection. */
  onFault(explanation: string): Output;
  onWarning(text: string): void;
}

/**
 * Does the work of `zstar send` and `zstar emit`. It connects, sends the input and a final `ping`, and passes on the
 * replies until that ping is answered. Rejects if the connection fails, or ends with an error or with no `bye`, if the
 * filter waits in vain, and if the server says `bye` while it still owes a reply.
 */
export async function exchange(dial: Dial, url: string, options: ExchangeOptions): Promise<void> {
  const { input, filter, waitMs, timeoutMs, signal } = options;
  const names = new UnknownNames();
  const awaited = new AwaitedReplies();
  let listening = true;
  /** Whether the server has answered the final `ping`, and so has handled all the input. */
  let isAnswered = false;
  let wasHeldUp = false;
  let holdUntil = (_output: Output): void => {};
  const trace = (reply: Decoded): void => {
    if (reply instanceof WireError || names.isOwnAnswer(reply)) return;
    if (!isBarrier(reply)) awaited.noteReply(reply);
    const isShown = listening && filter.accepts(reply.name, isBarrier(reply));
    if (!isBarrier(reply)) holdUntil(options.onReply(reply, isShown));
    else if (waitMs === 0) listening = false;
    isAnswered ||= isBarrier(reply);
  };
  const client = await openClient(dial, url, { ...options, trace });
  const { connection } = client;
  holdUntil = (output) => {
    if (output === undefined) return;
    wasHeldUp = true;
    connection.holdUntil("backpressure", output);
  };
  watchForFaults(client, (explanation) => holdUntil(options.onFault(explanation)));

  let farewell: string | undefined;
  let stopTimer = (): void => {};
  try {
    // The sending races with the close, because an input such as a terminal can stay open long after the server has
    // gone.
    farewell = await Promise.race([sendAll(client, input, names, awaited), client.closed.then(() => undefined)]);
    const warned = names.warnings(client).then((warnings) => warnings.map(options.onWarning));
    const timeout = new AbortController();
    // The timeout is extended while `onReply` holds up reading, because the answer may have arrived and be waiting
    // unread.
    const checkTime = (): void => {
      if (wasHeldUp || connection.isHeld) stopTimer = systemClock.after(timeoutMs, checkTime);
      else timeout.abort(closingPingTimeout(timeoutMs));
      wasHeldUp = false;
    };
    stopTimer = systemClock.after(timeoutMs, checkTime);
    await client.ping({ signal: timeout.signal });
    stopTimer();
    await new Promise((resolve) => {
      stopTimer = systemClock.after(waitMs, () => resolve(undefined));
      void Promise.race([client.closed, filter.done]).then(resolve);
    });
    await warned;
    if (signal?.aborted) return;
    if (connection.isOpen && filter.isWaiting)
      throw withCode("timeout", new Error(`${filter.shortfall} in ${waitMs / 1000} s`));
    if (connection.isOpen) return;
  } catch (error) {
    signal?.throwIfAborted();
    if (connection.isOpen) throw error;
  } finally {
    listening = false;
    stopTimer();
    await client.close(farewell);
    for (const hint of filter.hints()) options.onWarning(hint);
  }
  const ending = await client.closed;
  if (isFailure(ending)) throw errorOf(ending);
  const leaving = errorOf(ending).message;
  const isFilterShort = filter.isWaiting || (!isAnswered && filter.hasChosenNothing);
  const shortfall = isFilterShort ? filter.shortfall : awaited.shortfall;
  if (shortfall !== undefined && (isFilterShort || !isAnswered)) throw new Error(`${shortfall} before ${leaving}`);
  options.onWarning(leaving);
}

export function closingPingTimeout(timeoutMs: number): Error {
  return withCode("timeout", new Error(`the server did not answer the closing ping in ${timeoutMs / 1000} s`));
}

/**
 * Sends the input. At a `bye` it stops, and returns the reason without sending the `bye`, because nothing may follow a
 * `bye` (CONN-23) and the final ping has yet to be sent.
 */
async function sendAll(
  client: LiveClient,
  input: ExchangeOptions["input"],
  names: UnknownNames,
  awaited: AwaitedReplies,
): Promise<string | undefined> {
  const { connection } = client;
  let unchecked = false;
  for await (const item of input) {
    unchecked = item instanceof Uint8Array;
    if (!(item instanceof Uint8Array) && isBye(item)) return (item.values[0] ?? "") as string;
    awaited.hasUnsent = !connection.isOpen;
    if (awaited.hasUnsent) break;
    if (item instanceof Uint8Array) {
      connection.sendBytes(item);
    } else {
      connection.sendUnchecked(item);
      names.noteSent(client, item.name);
      awaited.noteSent(item);
    }
    if (connection.isBehind) await client.drained();
  }
  // Two line feeds end any line and message that the raw bytes left unfinished. The final ping would otherwise become
  // part of that message.
  if (unchecked && connection.encoding === "text") connection.sendBytes(Uint8Array.of(0x0a, 0x0a));
  return undefined;
}
