import { invalidArgument, withCode } from "../../protocol/errors.ts";
import { direct, type Message } from "../../protocol/message.ts";
import { describeValue } from "../../protocol/validate.ts";
import { excerpt } from "../../protocol/wire-error.ts";
import { writeJson } from "../core/call-json.ts";
import { type Clock, MAX_DELAY } from "../core/clock.ts";
import { checkOptions } from "../core/options.ts";
import { isRefusalCode, Refusal } from "../core/refusal.ts";
import type { CallOptions } from "./client.ts";

/** What the calls use of their client. */
export interface CallHost {
  readonly clock: Clock;
  /** The default timeout. */
  readonly callMs: number;
  /** Throws if the client has ended, or if its server answers no calls. */
  checkReady(): void;
  send(message: Message): void;
  /** Is called when the first call starts to wait, and when the last has stopped. */
  waitingChanged(): void;
}

interface PendingCall {
  readonly name: string;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * The client's side of spec/calls.md. It gives each call an id, and settles the call's promise when the answer with that
 * id comes. It never sends a call again: the link's journal does that after a break, as for any other message.
 */
export class ClientCalls {
  private readonly host: CallHost;
  private readonly pending = new Map<number, PendingCall>();
  /**
   * The ids start at random. A page that has been reloaded can continue the player of the earlier page, and must not
   * take a late answer to that page for its own.
   */
  private readonly firstId = Math.floor(Math.random() * 2 ** 30);
  private count = 0;

  constructor(host: CallHost) {
    this.host = host;
  }

  get isWaiting(): boolean {
    return this.pending.size > 0;
  }

  call(name: string, input: unknown, options: CallOptions = {}): Promise<unknown> {
    const { host } = this;
    return new Promise((resolve, reject) => {
      checkOptions("call", options, { signal: true, timeoutMs: true });
      const { signal, timeoutMs = host.callMs } = options;
      if (typeof name !== "string") throw invalidArgument(`a call's name is a string, not ${describeValue(name)}`);
      if (typeof timeoutMs !== "number" || !(timeoutMs > 0))
        throw invalidArgument(`timeoutMs must be a number above 0, but is ${describeValue(timeoutMs)}`);
      const json = writeJson(input, "input", invalidArgument);
      signal?.throwIfAborted();
      host.checkReady();

      const id = (this.firstId + this.count++) | 0;
      const settle = (how: (value: unknown) => void) => (value: unknown) => {
        cancelTimer?.();
        signal?.removeEventListener("abort", onAbort);
        this.pending.delete(id);
        if (!this.isWaiting) host.waitingChanged();
        how(value);
      };
      const call = { name, resolve: settle(resolve), reject: settle(reject) };
      const onAbort = (): void => call.reject(signal?.reason);
      const onTimeout = (): void =>
        call.reject(withCode("timeout", new Error(`the call ${excerpt(name)} had no answer in ${timeoutMs} ms`)));
      const cancelTimer = timeoutMs > MAX_DELAY ? undefined : host.clock.after(timeoutMs, onTimeout);
      signal?.addEventListener("abort", onAbort);
      // The call is pending before it is sent, because a send that overflows the queue ends the client.
      this.pending.set(id, call);
      if (this.pending.size === 1) host.waitingChanged();
      try {
        host.send(direct("call", "iss", [id, name, json]));
      } catch (error) {
        call.reject(error);
      }
    });
  }

  /**
   * Takes a message if it answers one of this client's calls, even one that has timed out. Returns false for any other
   * message, such as a game's own `result`, or the answer to a call that was typed into a console.
   */
  receive({ name, signature, values }: Message): boolean {
    const isResult = name === "result" && signature.startsWith("is");
    if (!isResult && !(name === "refusal" && signature.startsWith("iss"))) return false;
    const [id, first, second] = values as [number, string, string];
    if ((id - this.firstId) >>> 0 >= this.count) return false;
    const call = this.pending.get(id);
    if (call === undefined) return true;
    if (!isResult) {
      call.reject(new Refusal(isRefusalCode(first) ? first : "internal", second));
      return true;
    }
    try {
      call.resolve(JSON.parse(first));
    } catch {
      call.reject(withCode("bad-syntax", new SyntaxError(`the result of ${excerpt(call.name)} is not JSON`)));
    }
    return true;
  }

  /** Rejects every pending call, because no answer can come any more. */
  rejectAll(error: Error): void {
    for (const call of [...this.pending.values()]) call.reject(error);
  }
}
