import type { Message } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { WireError } from "../../protocol/wire-error.ts";
import { type Dial, type OpenOptions, openClient } from "../client/connect.ts";
import { isBarrierPong } from "../client/live-client.ts";
import { systemClock } from "../clock.ts";

export interface ExchangeOptions extends OpenOptions {
  /** Messages, or bytes to send unchecked. */
  input: AsyncIterable<Message | Uint8Array> | Iterable<Message | Uint8Array>;
  /** How long to listen after the closing `ping` is answered. */
  waitMs: number;
  /** How long the answer to that `ping` may take. */
  timeoutMs: number;
  /** Takes each message of the server, as it was sent, and each fault in them. The server waits for a promise. */
  onReply(reply: Decoded): Promise<unknown> | undefined;
}

/**
 * Greets, sends, and listens until a closing `ping` is answered: the work of `zstar send` and `zstar emit`.
 * Rejects if the connection fails, or ends with an error or with no `bye`.
 */
export async function exchange(dial: Dial, url: string, options: ExchangeOptions): Promise<void> {
  const { input, waitMs, timeoutMs, onReply } = options;
  let listening = true;
  let pauseFor = (_output: Promise<unknown>): void => {};
  const trace = (reply: Decoded): void => {
    if (!listening) return;
    if (reply instanceof WireError || !isBarrierPong(reply)) {
      const output = onReply(reply);
      if (output !== undefined) pauseFor(output);
    } else if (waitMs === 0) {
      listening = false;
    }
  };
  const client = await openClient(dial, url, { ...options, trace });
  const { connection } = client;
  pauseFor = (output) => {
    connection.hold();
    void output.finally(() => connection.release());
  };

  let saidBye = false;
  const sendAll = async (): Promise<void> => {
    let unchecked = false;
    for await (const item of input) {
      if (connection.session.state === "closed") return;
      // Not the client's `send`, which refuses what only servers send: seeing a server refuse it is the point.
      if (item instanceof Uint8Array) connection.postBytes(item);
      else connection.send(item);
      unchecked ||= item instanceof Uint8Array;
      saidBye ||= !(item instanceof Uint8Array) && item.name === "bye";
      if (connection.isBehind) await client.drained();
    }
    // Ends any line and message that the bytes left open, which would swallow the ping.
    if (unchecked && connection.encoding === "text") connection.postBytes(Uint8Array.of(0x0a, 0x0a));
  };

  try {
    // An input such as a terminal can stay open long after the server has gone.
    await Promise.race([sendAll(), client.closed]);
    await client.ping({ signal: AbortSignal.timeout(timeoutMs) });
    await new Promise<void>((resolve) => {
      const cancel = systemClock.after(waitMs, resolve);
      void client.closed.then(cancel).then(resolve);
    });
  } catch (error) {
    // When the connection has ended, the way it ended decides, below.
    if (connection.session.state !== "closed") {
      const isTimeout = error instanceof DOMException && error.name === "TimeoutError";
      throw isTimeout ? new Error(`the server did not answer the closing ping in ${timeoutMs / 1000} s`) : error;
    }
  } finally {
    listening = false;
    await client.close();
  }
  const { by, reason, error } = await client.closed;
  if (error !== undefined) throw error;
  if (by === "lost" && !saidBye) throw new Error(reason);
}
