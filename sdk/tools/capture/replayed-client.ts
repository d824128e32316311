import { withCode } from "../../../protocol/errors.ts";
import { readGreeting } from "../../../protocol/greeting.ts";
import type { Message } from "../../../protocol/message.ts";
import type { Decoded } from "../../../protocol/reader.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import { openClient } from "../../client/connect.ts";
import { errorOf, isFailure } from "../../client/ending.ts";
import { isBarrier, type LiveClient } from "../../client/live-client.ts";
import { systemClock } from "../../core/clock.ts";
import { deferred } from "../../core/deferred.ts";
import { guard } from "../../core/guard.ts";
import { asGreeting, isBye } from "../../core/messages.ts";
import { dial } from "../../transport/dial.ts";
import type { Fault, MessageEntry } from "./format.ts";
import { badCapture } from "./read-capture.ts";
import { isSecretMark, lacksPassword, withPassword } from "./redactor.ts";
import type { ReplayOptions } from "./replay.ts";
import { explainSkipped, resendFault } from "./resend-fault.ts";

/** What all the connections of one replay share. */
export interface ReplayContext {
  readonly url: string | URL;
  readonly options: ReplayOptions & Required<Pick<ReplayOptions, "onError">>;
  readonly signal: AbortSignal;
  /** How long the server may take to answer a `ping`, or to read what was sent. */
  readonly timeoutMs: number;
  /** Ends the whole replay. */
  fail(error: unknown): void;
}

/** How long a recorded `control` waits for the server to define it. */
const DEFINITION_MS = 1000;

/**
 * Sends the messages of one recorded client to a live server, over a connection of its own. `replay` makes one for each
 * connection in the capture.
 */
export class ReplayedClient {
  /** The connection's number in the capture. */
  readonly number: number;
  /** Aborts when the connection has ended, or was refused. */
  readonly ended = new AbortController();
  private readonly context: ReplayContext;
  private client: LiveClient | undefined;
  /** The controls whose definitions did not arrive in time. They are not waited for again. */
  private readonly undefinedControls = new Set<number>();
  /** How many messages came too late to be sent, because the connection had closed. */
  private unsent = 0;
  private hasBegun = false;
  private leaving: Promise<void> | undefined;
  private isServerSilent = false;

  constructor(number: number, context: ReplayContext) {
    this.number = number;
    this.context = context;
  }

  /** Plays the next recorded message. The first call connects. */
  async play({ message: recorded, isRedacted }: MessageEntry): Promise<void> {
    const { password } = this.context.options;
    const message = isRedacted && password !== undefined ? withPassword(recorded, password) : recorded;
    const isIncomplete = isRedacted && password === undefined && lacksPassword(recorded);
    if (isIncomplete)
      this.report(badCapture(`the capture leaves out the password in a ${message.name}; --password gives it`));
    if (!this.hasBegun) {
      this.hasBegun = true;
      const greeting = asGreeting(message);
      await this.join(greeting);
      if (greeting !== undefined) return;
    }
    const { client } = this;
    if (client === undefined || this.leaving !== undefined || isIncomplete) return;
    if (isBye(message)) void this.leave((message.values[0] ?? "") as string);
    // A recorded barrier (a `ping`) means that the client waited for its replies, so the live client waits too.
    // Recorded pongs are skipped, because the live client answers the server's pings itself.
    else if (isBarrier(message)) await this.withTimeout(client.ping());
    else if (message.name !== "pong") await this.send(client, message);
    await this.waitForServer(client);
  }

  /** Sends a faulty message as it was recorded, or reports why it cannot. The first call connects. */
  async playFault(fault: Fault): Promise<void> {
    if (!this.hasBegun) {
      this.hasBegun = true;
      await this.join(undefined);
    }
    const { client } = this;
    if (client === undefined || this.leaving !== undefined) return;
    const whyNot = resendFault(client.connection, fault);
    if (whyNot !== undefined) this.report(badCapture(explainSkipped(fault, whyNot)));
    await this.waitForServer(client);
  }

  /** Waits for the replies, closes, and reports what went wrong with the connection. It never rejects. */
  leave(reason: string): Promise<void> {
    this.leaving ??= this.client === undefined ? Promise.resolve() : this.finish(this.client, reason);
    return this.leaving;
  }

  private async join(greeting: Message | undefined): Promise<void> {
    const { url, options, signal } = this.context;
    const recorded = greeting && readGreeting(greeting);
    const kept = [...(recorded?.options ?? [])].filter(([, value]) => !isSecretMark(value));
    try {
      this.client = await openClient(dial, url, {
        ...options,
        signal,
        name: options.name ?? recorded?.name,
        options: { ...Object.fromEntries(kept), ...options.options },
        trace: (reply) => this.onReply(reply),
      });
    } catch (error) {
      if (!(error instanceof WireError) || signal.aborted) throw error;
      this.report(error);
    } finally {
      void Promise.resolve(this.client?.closed).then(() => this.ended.abort());
    }
  }

  /** Waits while the server is behind with reading, and leaves a server that has stopped answering. */
  private async waitForServer(client: LiveClient): Promise<void> {
    if (client.connection.isBehind) await this.withTimeout(client.drained());
    if (this.isServerSilent) void this.leave("");
  }

  private async send(client: LiveClient, message: Message): Promise<void> {
    const id = message.name === "control" ? (message.values[0] as number) : undefined;
    const isDefined = (): boolean => client.scene.get("control", id as number, "definition") !== undefined;
    // In a fast replay, a control could be sent before the server has defined it, and the server would then drop it.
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
    const stopListening = client.onMessage(() => {
      if (isDone()) done.resolve();
    });
    const cancelTimer = systemClock.after(milliseconds, done.resolve);
    await Promise.race([done.promise, client.closed]);
    stopListening();
    cancelTimer();
  }

  private onReply(reply: Decoded): void {
    const { options, fail } = this.context;
    if (reply instanceof WireError) {
      this.report(reply);
    } else if (!isBarrier(reply)) {
      const handling = guard(() => options.onMessage?.(reply, this.number), fail);
      if (handling !== undefined) this.client?.connection.holdUntil("backpressure", handling);
    }
  }

  private async finish(client: LiveClient, reason: string): Promise<void> {
    if (!this.isServerSilent) await this.withTimeout(client.ping());
    if (this.context.options.waitMs) await this.listen(client, this.context.options.waitMs);
    await client.close(reason);
    const ending = await client.closed;
    if (this.context.signal.aborted) return;
    if (this.isServerSilent) {
      this.report(withCode("timeout", new Error(`the server did not answer in ${this.context.timeoutMs / 1000} s`)));
    } else if (isFailure(ending)) {
      this.report(errorOf(ending));
    } else if (this.unsent > 0) {
      this.report(withCode("bye", new Error(`the server said bye with ${this.unsent} of its messages unsent`)));
    }
  }

  /**
   * Waits for a promise, and sets `isServerSilent` if that takes too long. The timeout is extended while `onMessage`
   * holds up reading. No signal is needed here, because an abort closes the connection, which ends every wait.
   */
  private withTimeout(waiting: Promise<unknown>): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        this.isServerSilent = !this.client?.connection.isHeld;
        if (this.isServerSilent) resolve();
        else cancelTimer = systemClock.after(this.context.timeoutMs, check);
      };
      let cancelTimer = systemClock.after(this.context.timeoutMs, check);
      const done = (): void => {
        cancelTimer();
        resolve();
      };
      waiting.then(done, done);
    });
  }

  private report(error: Error): void {
    void guard(() => this.context.options.onError(error, this.number), this.context.fail);
  }
}
