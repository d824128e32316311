import { createReader, type Encoding, type ReaderOptions } from "../../protocol/codec.ts";
import { DEFAULT_MESSAGE_BYTES, type Message } from "../../protocol/message.ts";
import type { Reader } from "../../protocol/reader.ts";
import type { Ending } from "../../protocol/session.ts";
import type { ErrorCode } from "../../protocol/wire-error.ts";
import type { Cancel } from "../core/clock.ts";
import type { Carrier, CarrierEvents } from "./carriers/carrier.ts";
import type { Endpoint } from "./endpoint.ts";
import type { MemoryHolder } from "./fairness/memory-budget.ts";
import type { WorkClass } from "./fairness/scheduler.ts";
import { Source } from "./fairness/sources.ts";
import type { HoldReason } from "./holds.ts";
import { Inbox } from "./inbox.ts";
import { type InputEvents, InputPump, type SessionRules } from "./input-pump.ts";
import { Outbox } from "./outbox.ts";
import type { Outgoing } from "./outgoing.ts";
import { SessionDriver } from "./session-driver.ts";

export interface MessageStreamEvents extends InputEvents {
  closed(ending: Ending): void;
  /** The carrier is gone too. It comes once, after `closed`. `timedOut` if the peer did not close its side. */
  released(timedOut: boolean): void;
  /** The peer has caught up. */
  drained?(): void;
}

export interface MessageStreamOptions {
  /** In place of a connection's usual reader. */
  readonly reader?: Reader | undefined;
  /** The client's address, on a listener's side. */
  readonly source?: Source | undefined;
}

/** How many times `closingMs` a client waits for a server that keeps sending. */
const PATIENCE = 15;

/** Messages on a carrier, with flow control both ways and an orderly close. */
export abstract class MessageStream<Events extends MessageStreamEvents = MessageStreamEvents>
  extends SessionDriver<Events>
  implements CarrierEvents, MemoryHolder
{
  abstract override readonly session: SessionRules;
  readonly encoding: Encoding;
  /** Who pays for it. */
  readonly source: Source;
  /** The endpoint's limit, unless this wire carries many players. */
  queueBytes: number;
  protected readonly endpoint: Endpoint;
  private readonly carrier: Carrier;
  private readonly input: InputPump;
  private readonly outbox: Outbox;
  /** The deadline for opening, and later the one for closing. */
  private cancelTimer: Cancel | undefined;
  /** Set while the peer's own requests wait for it to read their replies. */
  private throttled = false;
  private output: "open" | "closing" | "ended" = "open";
  private gone = false;
  private timedOut = false;
  /** The time past which data from the peer no longer puts the closing off. */
  private patientUntil = 0;

  bytesReceived = 0;

  constructor(
    endpoint: Endpoint,
    carrier: Carrier,
    encoding: Encoding,
    events: Events,
    { reader, source }: MessageStreamOptions,
  ) {
    super(events);
    const { limits, role } = endpoint;
    const { packets } = carrier;
    this.endpoint = endpoint;
    this.carrier = carrier;
    this.encoding = encoding;
    this.queueBytes = limits.queueBytes;
    this.source = source ?? new Source("");
    const options: ReaderOptions = {
      source: packets ? "packets" : "connection",
      maxMessageBytes: limits.messageBytes,
      // Every message of the portable size stays within the default weight.
      protection:
        role === "server"
          ? { maxArrayWeight: Math.max(DEFAULT_MESSAGE_BYTES, limits.messageBytes), inSteps: true }
          : undefined,
    };
    const inbox = new Inbox(reader ?? createReader(encoding, options), encoding, packets);
    this.input = new InputPump(this, endpoint, carrier, inbox, events);
    this.outbox = new Outbox(carrier, encoding, endpoint);
  }

  get workClass(): WorkClass {
    return this.input.workClass;
  }

  get isOpen(): boolean {
    return this.session.state === "open";
  }

  /** False for a WebSocket. */
  get canHalfClose(): boolean {
    return !this.carrier.packets;
  }

  get isDatagram(): boolean {
    return this.carrier.writeUnreliable !== undefined;
  }

  get isHeld(): boolean {
    return this.isOpen && !this.session.ready;
  }

  get isBehind(): boolean {
    return this.outbox.isBehind && !this.gone;
  }

  get backlogBytes(): number {
    return this.outbox.backlogBytes;
  }

  /** Since when the peer has taken nothing. Undefined while it keeps up. */
  get stuckSince(): number | undefined {
    return this.outbox.stuckSince;
  }

  get ownBytes(): number {
    return this.input.ownBytes + this.outbox.ownBytes + (this.gone ? 0 : (this.carrier.bufferedBytes ?? 0));
  }

  get sharedBytes(): number {
    return this.outbox.sharedBytes;
  }

  /** Closes with an error, and does not wait for the peer to read it. */
  evict(code: ErrorCode, explanation: string): void {
    this.outbox.discardBacklog();
    this.session.fail(code, explanation);
    this.outbox.flush();
    this.outbox.clear();
    this.carrier.destroy();
  }

  enqueue(outgoing: Outgoing): void {
    if (this.output !== "open" || this.gone) return;
    if (this.outbox.isBehind && !this.makeRoom()) return;
    this.outbox.push(outgoing);
  }

  /** Sends bytes unchecked, for testing how a peer takes them. */
  sendBytes(bytes: Uint8Array): void {
    if (this.output === "open" && !this.gone) this.outbox.pushBytes(bytes);
  }

  /** Writes now what would otherwise leave at the end of this turn. */
  flush(): void {
    this.outbox.flush();
  }

  /** Sends what waits and then no more, but goes on reading. A WebSocket cannot, and closes. */
  endOutput(): void {
    if (this.output !== "open") return;
    const { role, clock, limits } = this.endpoint;
    if (role === "client") this.patientUntil = clock.now() + PATIENCE * limits.closingMs;
    this.output = "closing";
    if (this.gone) return;
    this.outbox.flush();
    this.continueClosing();
  }

  /** Whether a message that was read here came outside the stream. */
  cameUnreliably(message: Message): boolean {
    return this.input.cameUnreliably(message);
  }

  /** For a promise that never rejects. */
  holdUntil(reason: HoldReason, done: Promise<unknown>): void {
    this.hold(reason);
    void done.then(() => this.release(reason));
  }

  destroy(): void {
    this.carrier.destroy();
  }

  // The session's events

  send(message: Message): void {
    const outgoing = this.endpoint.encoder.wrap(message);
    // Once the session is closed, this is its farewell, which no queue limit holds back.
    if (this.session.state !== "closed") this.enqueue(outgoing);
    else if (this.output === "open" && !this.gone) this.outbox.push(outgoing);
  }

  closed(ending: Ending): void {
    if (this.output === "open") this.stopTimer();
    this.input.clear();
    this.endOutput();
    // CONN-26
    if (!this.gone) this.carrier.resume();
    this.events.closed(ending);
    if (this.gone) this.finish();
  }

  // The carrier's events

  onData(bytes: Uint8Array): void {
    this.bytesReceived += bytes.length;
    // A server that still replies is still working through what was sent, which a reset would destroy.
    if (this.output !== "open" && this.endpoint.clock.now() < this.patientUntil) this.restartClosingTimer();
    this.input.add(bytes, this.queueBytes);
  }

  onPartial(byteCount: number): void {
    this.endpoint.memory.noteGrowth(byteCount);
  }

  onUnreliable(bytes: Uint8Array): void {
    this.input.addUnreliable(bytes);
  }

  onEnd(): void {
    this.input.end("ended");
  }

  onDrain(): void {
    this.outbox.drain();
    if (this.output === "closing") this.continueClosing();
    if (this.outbox.backlogBytes < this.queueBytes / 4) this.unthrottle();
    if (!this.outbox.isBehind) this.events.drained?.();
  }

  onProgress(): void {
    if (this.output !== "open") this.restartClosingTimer();
  }

  onTooLarge(): void {
    this.input.end("too-large");
  }

  onClose(cause?: string): void {
    this.gone = true;
    this.input.lostBecause = cause;
    this.outbox.clear();
    if (this.session.state === "closed") {
      this.finish();
      return;
    }
    // What arrived before the close is still handled.
    if (this.endpoint.role === "server" && this.isOpen) this.limitAfterlife();
    this.onEnd();
    this.unthrottle();
  }

  /** For the end of a subclass's constructor, when its session exists. */
  protected start(deadline: number | undefined, onDeadline: () => void): void {
    const { clock } = this.endpoint;
    if (deadline !== undefined) this.cancelTimer = clock.after(Math.max(0, deadline - clock.now()), onDeadline);
    this.carrier.listen(this);
  }

  /** The deadline for opening has been met. */
  protected opened(): void {
    if (this.output !== "open") return;
    this.stopTimer();
    if (this.gone && this.endpoint.role === "server") this.limitAfterlife();
  }

  /** Comes after each message. */
  handled(): void {
    if (this.endpoint.role === "server") this.input.noteHandled();
  }

  /** Handles what has arrived. `first` can set the session going again. */
  protected pump(first?: () => void): void {
    this.input.pump(first);
  }

  /** Applies the queue limit before a message joins the backlog. Returns false if that closed the connection. */
  private makeRoom(): boolean {
    const { queueBytes } = this;
    const waiting = this.outbox.backlogBytes;
    if (waiting > queueBytes) {
      this.outbox.discardBacklog();
      this.session.fail("too-slow", `more than ${queueBytes} bytes were waiting to be read`);
      return false;
    }
    // A client that asks faster than it reads is slowed down, not closed. If both ends did this, they could deadlock.
    if (this.endpoint.role === "server" && waiting > queueBytes / 2 && !this.throttled) {
      this.throttled = true;
      this.hold("backpressure");
    }
    return true;
  }

  private unthrottle(): void {
    if (!this.throttled) return;
    this.throttled = false;
    this.release("backpressure");
  }

  /** Each sign of progress gives the peer its full time again. */
  private continueClosing(): void {
    this.restartClosingTimer();
    if (this.outbox.isBehind) return;
    this.output = "ended";
    this.carrier.end();
  }

  /** A player whose carrier is gone does not keep its seat for as long as its unhandled messages would take. */
  private limitAfterlife(): void {
    const { clock, limits } = this.endpoint;
    this.stopTimer();
    this.cancelTimer = clock.after(limits.closingMs, () => this.session.abandon(this.input.lostBecause));
  }

  private restartClosingTimer(): void {
    this.stopTimer();
    this.cancelTimer = this.endpoint.clock.after(this.endpoint.limits.closingMs, () => {
      this.timedOut = true;
      this.destroy();
    });
  }

  private finish(): void {
    this.stopTimer();
    this.events.released(this.timedOut);
  }

  private stopTimer(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
  }
}
