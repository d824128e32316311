import { readGreeting } from "../../../protocol/greeting.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Decoded } from "../../../protocol/reader.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import { openClient } from "../../client/connect.ts";
import { isBarrier, type LiveClient } from "../../client/live-client.ts";
import { systemClock } from "../../core/clock.ts";
import { deferred } from "../../core/deferred.ts";
import { guard } from "../../core/guard.ts";
import { asGreeting, isBye } from "../../core/messages.ts";
import { dial } from "../../transport/dial.ts";
import type { ReplayOptions } from "./replay.ts";

/** What all the connections of one replay share. */
export interface Cast {
  readonly url: string | URL;
  readonly options: ReplayOptions & Required<Pick<ReplayOptions, "onError">>;
  readonly signal: AbortSignal;
  /** How long the server can take to answer a `ping`, or to read on. */
  readonly timeoutMs: number;
  /** Ends the whole replay. */
  fail(error: unknown): void;
}

/** How long a recorded `control` waits for the server to define it. */
const DEFINITION_MS = 1000;

/** Plays one recorded client at a server. */
export class Actor {
  readonly number: number;
  /** Aborts when its connection has ended, or was refused. */
  readonly ended = new AbortController();
  private readonly cast: Cast;
  private client: LiveClient | undefined;
  private readonly undefinedControls = new Set<number>();
  private unsent = 0;
  private hasBegun = false;
  private leaving: Promise<void> | undefined;
  private isServerSilent = false;

  constructor(number: number, cast: Cast) {
    this.number = number;
    this.cast = cast;
  }

  async play(message: Message): Promise<void> {
    if (!this.hasBegun) {
      this.hasBegun = true;
      const greeting = asGreeting(message);
      await this.join(greeting);
      if (greeting !== undefined) return;
    }
    const { client } = this;
    if (client === undefined || this.leaving !== undefined) return;
    if (isBye(message)) void this.leave((message.values[0] ?? "") as string);
    // The recorded client was waiting here for the replies. The server's own pings are answered live.
    else if (isBarrier(message)) await this.inTime(client.ping());
    else if (message.name !== "pong") await this.send(client, message);
    if (client.connection.isBehind) await this.inTime(client.drained());
    if (this.isServerSilent) void this.leave("");
  }

  /** Waits for the replies, closes, and reports what went wrong with the connection. It never rejects. */
  leave(reason: string): Promise<void> {
    this.leaving ??= this.client === undefined ? Promise.resolve() : this.finish(this.client, reason);
    return this.leaving;
  }

  private async join(greeting: Message | undefined): Promise<void> {
    const { url, options, signal } = this.cast;
    const recorded = greeting && readGreeting(greeting);
    try {
      this.client = await openClient(dial, url, {
        ...options,
        signal,
        name: options.name ?? recorded?.name,
        options: { ...Object.fromEntries(recorded?.options ?? []), ...options.options },
        trace: (reply) => this.take(reply),
      });
    } catch (error) {
      if (!(error instanceof WireError) || signal.aborted) throw error;
      this.report(error);
    } finally {
      void Promise.resolve(this.client?.closed).then(() => this.ended.abort());
    }
  }

  private async send(client: LiveClient, message: Message): Promise<void> {
    const id = message.name === "control" ? (message.values[0] as number) : undefined;
    const isDefined = (): boolean => client.scene.get("control", id as number, "definition") !== undefined;
    // At speed, a control could overtake its definition, and the server would drop it.
    if (id !== undefined && !isDefined() && !this.undefinedControls.has(id)) {
      await this.listen(client, DEFINITION_MS, isDefined);
      if (!isDefined()) this.undefinedControls.add(id);
    }
    if (client.connection.isOpen) client.connection.sendUnchecked(message);
    else this.unsent++;
  }

  /** Resolves after a time, when the connection ends, or when a message has made `isDone` true. */
  private async listen(client: LiveClient, milliseconds: number, isDone = (): boolean => false): Promise<void> {
    const done = deferred<void>();
    const stopListening = client.onMessage(() => isDone() && done.resolve());
    const cancelTimer = systemClock.after(milliseconds, done.resolve);
    await Promise.race([done.promise, client.closed]);
    stopListening();
    cancelTimer();
  }

  private take(reply: Decoded): void {
    const { options, fail } = this.cast;
    if (reply instanceof WireError) {
      this.report(reply);
    } else if (!isBarrier(reply)) {
      const taking = guard(() => options.onMessage?.(reply, this.number), fail);
      if (taking !== undefined) this.client?.connection.holdUntil("backpressure", taking);
    }
  }

  private async finish(client: LiveClient, reason: string): Promise<void> {
    if (!this.isServerSilent) await this.inTime(client.ping());
    if (this.cast.options.waitMs) await this.listen(client, this.cast.options.waitMs);
    await client.close(reason);
    const ending = await client.closed;
    if (this.cast.signal.aborted) return;
    if (this.isServerSilent) this.report(new Error(`the server did not answer in ${this.cast.timeoutMs / 1000} s`));
    else if (ending.error !== undefined || ending.by === "lost") this.report(ending.error ?? new Error(ending.reason));
    else if (this.unsent > 0) this.report(new Error(`the server said bye with ${this.unsent} of its messages unsent`));
  }

  /** A wait also ends with its connection, which the signal closes. While our own output is slow, no time is up. */
  private inTime(waiting: Promise<unknown>): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        this.isServerSilent = !this.client?.connection.isHeld;
        if (this.isServerSilent) resolve();
        else cancelTimer = systemClock.after(this.cast.timeoutMs, check);
      };
      let cancelTimer = systemClock.after(this.cast.timeoutMs, check);
      const done = (): void => {
        cancelTimer();
        resolve();
      };
      waiting.then(done, done);
    });
  }

  private report(error: Error): void {
    void guard(() => this.cast.options.onError(error, this.number), this.cast.fail);
  }
}
