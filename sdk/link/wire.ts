import { createReader, type Encoding, type ReaderOptions } from "../../protocol/codec.ts";
import { DEFAULT_MESSAGE_BYTES, type Message } from "../../protocol/message.ts";
import { type Decoded, explainTooLarge, type Reader } from "../../protocol/reader.ts";
import type { Ending, Session } from "../../protocol/session.ts";
import { type ErrorCode, WireError } from "../../protocol/wire-error.ts";
import type { Cancel } from "../clock.ts";
import { Source } from "../flow/sources.ts";
import { weigh } from "../messages.ts";
import type { Carrier, CarrierEvents } from "./carrier.ts";
import type { Endpoint } from "./endpoint.ts";
import { Inbox, OVERHEAD, SLICE } from "./inbox.ts";
import { type MemoryHolder, SHORT_OF_MEMORY } from "./memory-budget.ts";
import { Outbox } from "./outbox.ts";
import type { Outgoing } from "./outgoing.ts";
import type { Lane } from "./rota.ts";
import { TimeShare } from "./time-share.ts";

/** What takes a wire's messages. It calls `send` and `closed` on the wire, as a session does. */
export type Rules = Pick<Session, "state" | "ready" | "receive" | "endInput" | "hold" | "release" | "fail" | "abandon">;

export interface WireEvents {
  closed(ending: Ending): void;
  /** The carrier is gone too. It comes once, after `closed`. `timedOut` if the peer did not close its side. */
  released(timedOut: boolean): void;
  /** The peer has caught up. */
  drained?(): void;
  /** Sees all that the reader finds, as it was sent and before it is handled. */
  trace?(decoded: Decoded): void;
  /** Whether the peer sends again what has not been handled. A message that a break cuts short is then no fault. */
  isResumable?(): boolean;
}

export interface WireOptions {
  /** In place of a connection's usual reader. */
  readonly reader?: Reader | undefined;
  /** The client's address, on a listener's side. */
  readonly source?: Source | undefined;
}

/** After this many messages or this long, other connections get their turn. Only the count ends one on a fake clock. */
const [TURN_MESSAGES, TURN_MS] = [2000, 1];
/** How many times `closingMs` a client waits for a server that keeps sending. */
const PATIENCE = 15;
/** Roughly the memory of an error with its stack. */
const FAULT_BYTES = 1024;
/** Unread bytes at which the carrier pauses. Below that it reads on, so that a close is noticed. */
const PAUSE_BYTES = 64 * 1024;

/** More than a carrier that has paused can still deliver, with what each piece costs. */
const ON_ITS_WAY_BYTES = 1024 * 1024;

/** A message counts as having very many values from here. Its source rests for these multiples of the time that it takes. */
const MANY_VALUES = 16_384;
const REST_FOR_WORK = 9;
const REST_FOR_PAUSE = 100;
const HARMLESS_PAUSE_MS = 10;
const LEAST_REST_MS = 50;
const LOOK_AGAIN_MS = 250;
/** A reader is congested once this part of its queue is used, and for as long as it has taken anything this recently. */
const CONGESTED_SHARE = 1 / 16;
export const STALLED_MS = 10_000;

/** Messages on a carrier, with flow control both ways and an orderly close. */
export abstract class Wire<Events extends WireEvents = WireEvents> implements CarrierEvents, MemoryHolder {
  abstract readonly session: Rules;
  readonly encoding: Encoding;
  /** Who pays for it. */
  readonly source: Source;
  /** The endpoint's limit, unless this wire carries many players. */
  queueBytes: number;
  protected readonly endpoint: Endpoint;
  protected readonly events: Events;
  private readonly carrier: Carrier;
  private readonly inbox: Inbox;
  private readonly outbox: Outbox;
  /** The deadline for opening, and later the one for closing. */
  private cancelTimer: Cancel | undefined;
  private readonly time: TimeShare;
  /** The messages and roughly the bytes that it has read in this turn. */
  private turnMessages = 0;
  private turnBytes = 0;
  /** The memory of the messages that have been read and wait to be handled, or whose handler has not ended. */
  private decodedBytes = 0;
  /** Whether it has handled a message in this stretch of work. */
  private hasHandled = false;
  private paused = false;
  /** Set while the peer's own requests wait for it to read their replies. */
  private throttled = false;
  private input: "open" | "ended" | "read" = "open";
  private output: "open" | "closing" | "ended" = "open";
  private gone = false;
  private timedOut = false;
  /** The time past which data from the peer no longer puts the closing off. */
  private patientUntil = 0;
  private lostBecause: string | undefined;

  bytesHeard = 0;

  constructor(
    endpoint: Endpoint,
    carrier: Carrier,
    encoding: Encoding,
    events: Events,
    { reader, source }: WireOptions,
  ) {
    const { limits, role } = endpoint;
    const { packets } = carrier;
    this.endpoint = endpoint;
    this.carrier = carrier;
    this.encoding = encoding;
    this.events = events;
    this.queueBytes = limits.queueBytes;
    this.source = source ?? new Source("");
    this.time = new TimeShare(endpoint, this);
    const options: ReaderOptions = {
      source: packets ? "packets" : "connection",
      maxMessageBytes: limits.messageBytes,
      // Every message of the portable size stays within the default weight.
      protection:
        role === "server"
          ? { maxArrayWeight: Math.max(DEFAULT_MESSAGE_BYTES, limits.messageBytes), inSteps: true }
          : undefined,
    };
    this.inbox = new Inbox(reader ?? createReader(encoding, options), encoding, packets);
    this.outbox = new Outbox(carrier, encoding, endpoint);
  }

  get lane(): Lane {
    if (this.inbox.size + this.inbox.partialBytes + this.inbox.decodingBytes > 2 * SLICE) return "bulk";
    return this.session.state === "greeting" ? "newcomers" : "interactive";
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

  /** Whether those who send to the peer should slow down. One that has stopped reading is left to reach its limit. */
  get isCongested(): boolean {
    if (!this.outbox.isBehind) return false;
    const { backlogBytes, stuckSince = Number.NEGATIVE_INFINITY } = this.outbox;
    return backlogBytes > this.queueBytes * CONGESTED_SHARE && this.endpoint.clock.now() - stuckSince < STALLED_MS;
  }

  get ownBytes(): number {
    const { inbox, outbox, carrier } = this;
    // A reader's buffer grows by doubling, and a message past the limit is not stored.
    const partialBytes = Math.min(1.5 * inbox.partialBytes, this.endpoint.limits.messageBytes);
    return (
      inbox.size +
      inbox.decodingBytes +
      partialBytes +
      this.decodedBytes +
      outbox.ownBytes +
      (this.gone ? 0 : (carrier.bufferedBytes ?? 0))
    );
  }

  get sharedBytes(): number {
    return this.outbox.sharedBytes;
  }

  giveWay(): void {
    this.evict("too-slow", SHORT_OF_MEMORY);
  }

  /** Closes with an error, and does not wait for the peer to read it. */
  evict(code: ErrorCode, explanation: string): void {
    this.outbox.discardBacklog();
    this.session.fail(code, explanation);
    this.outbox.flush();
    this.outbox.clear();
    this.carrier.destroy();
  }

  post(outgoing: Outgoing): void {
    if (this.output !== "open" || this.gone) return;
    if (this.outbox.isBehind && !this.makeRoom()) return;
    this.outbox.push(outgoing);
  }

  /** Sends bytes unchecked, for testing how a peer takes them. */
  postBytes(bytes: Uint8Array): void {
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
    return this.inbox.cameUnreliably(message);
  }

  /** Handles no more messages until `release`. */
  hold(): void {
    this.session.hold();
  }

  release(): void {
    this.pump(() => this.session.release());
  }

  /** The same, after a task whose time counts as this connection's. */
  releaseAfter(task: () => void): void {
    this.pump(() => {
      task();
      this.session.release();
    });
  }

  /** For a promise that never rejects. */
  holdUntil(done: Promise<unknown>): void {
    this.hold();
    void done.then(() => this.release());
  }

  destroy(): void {
    this.carrier.destroy();
  }

  // The session's events

  send(message: Message): void {
    const outgoing = this.endpoint.packer.wrap(message);
    // Once the session is closed, this is its farewell, which no queue limit holds back.
    if (this.session.state !== "closed") this.post(outgoing);
    else if (this.output === "open" && !this.gone) this.outbox.push(outgoing);
  }

  closed(ending: Ending): void {
    if (this.output === "open") this.stopTimer();
    this.inbox.clear();
    this.decodedBytes = 0;
    this.endOutput();
    // CONN-26
    if (!this.gone) this.carrier.resume();
    this.events.closed(ending);
    if (this.gone) this.finish();
  }

  // The carrier's events

  onData(bytes: Uint8Array): void {
    this.bytesHeard += bytes.length;
    // A server that still replies is still working through what was sent, which a reset would destroy.
    if (this.output !== "open" && this.endpoint.clock.now() < this.patientUntil) this.restartClosingTimer();
    if (this.session.state === "closed") {
      this.discard(bytes);
      return;
    }
    // Only a carrier that cannot pause, which is a browser's WebSocket, gets this far.
    if (this.inbox.size > 2 * this.endpoint.limits.messageBytes + ON_ITS_WAY_BYTES + this.queueBytes) {
      this.session.fail("too-slow", "messages arrive faster than they are handled");
      return;
    }
    this.inbox.add(bytes);
    this.endpoint.memory.noteGrowth(bytes.length + OVERHEAD);
    this.pump();
  }

  onPartial(byteCount: number): void {
    this.endpoint.memory.noteGrowth(byteCount);
  }

  onUnreliable(bytes: Uint8Array): void {
    if (this.session.state === "closed" || this.paused) return;
    this.inbox.addUnreliable(bytes);
    this.pump();
  }

  onEnd(): void {
    if (this.input === "open") this.input = "ended";
    this.pump();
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
    this.session.fail("too-large", explainTooLarge(this.endpoint.limits.messageBytes));
  }

  onClose(cause?: string): void {
    this.gone = true;
    this.lostBecause = cause;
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

  /** Comes after each message. On a listener's side, the work that it has caused counts against its sender. */
  handled(): void {
    if (this.endpoint.role === "client") return;
    this.hasHandled = true;
    this.time.check();
  }

  /** Handles what has arrived, for as long as it is this connection's turn. `first` can set the session going again. */
  protected pump(first?: () => void): void {
    const { time, session } = this;
    if (time.isWorking) {
      first?.();
      return;
    }
    time.begin(this.endpoint.role === "server");
    try {
      first?.();
      while (
        session.ready &&
        this.input !== "read" &&
        (this.inbox.decodedValues < MANY_VALUES ? this.readSlice() : this.readManyValues())
      );
    } finally {
      time.end();
    }
    // While others keep the process busy, a player's replies should not wait for their turns, nor for all other writes.
    if (this.hasHandled && this.endpoint.rota.isBusy && this.lane === "interactive") this.outbox.flush();
    this.hasHandled = false;
    if (session.ready) this.decodedBytes = 0;
    const pause = this.inbox.size > PAUSE_BYTES;
    if (pause === this.paused) return;
    this.paused = pause;
    if (pause) this.carrier.pause();
    else this.carrier.resume();
  }

  /** Returns false when there is nothing to read. */
  private readSlice(): boolean {
    const bytes = Math.min(this.inbox.size + this.inbox.decodingBytes, SLICE);
    const { decodingBytes } = this.inbox;
    const found = this.inbox.read();
    if (this.inbox.decodingBytes > decodingBytes)
      this.endpoint.memory.noteGrowth(this.inbox.decodingBytes - decodingBytes);
    if (found !== undefined) {
      this.receive(found);
      this.useTurn(found.length, bytes);
    } else if (this.input === "ended") {
      this.input = "read";
      if (!this.events.isResumable?.()) this.receive(this.inbox.end());
      this.session.endInput(this.lostBecause);
    }
    return found !== undefined;
  }

  /**
   * Handling a message cannot be interrupted, and with very many values it can take long, as when a proxy writes them
   * anew. So its source then rests for long enough that such pauses stay rare. Returns false while it does.
   */
  private readManyValues(): boolean {
    const { source } = this;
    const { clock } = this.endpoint;
    const start = clock.now();
    if (source.restsUntil > start + LEAST_REST_MS) {
      this.hold();
      // It looks again in good time, so that no timer outlasts a closed connection by much.
      clock.after(Math.min(source.restsUntil - start, LOOK_AGAIN_MS), () => this.release());
      return false;
    }
    this.readSlice();
    const now = clock.now();
    const pauseMs = this.inbox.decodingBytes === 0 ? Math.max(0, now - start - HARMLESS_PAUSE_MS) : 0;
    source.restsUntil = Math.max(source.restsUntil, now) + (now - start) * REST_FOR_WORK + pauseMs * REST_FOR_PAUSE;
    return true;
  }

  private receive(found: Decoded[]): void {
    if (this.events.trace !== undefined) for (const decoded of found) this.events.trace(decoded);
    this.session.receive(found);
    this.decodedBytes = 0;
    if (this.session.ready || this.session.state === "closed") return;
    for (const decoded of found) this.decodedBytes += decoded instanceof WireError ? FAULT_BYTES : weigh(decoded);
    this.endpoint.memory.noteGrowth(this.decodedBytes);
  }

  private useTurn(messages: number, bytes: number): void {
    this.turnMessages += messages;
    this.turnBytes += bytes;
    // A few messages that happen to be slow, as a greeting is, still get their replies in one write.
    if (this.turnBytes < SLICE || (this.turnMessages < TURN_MESSAGES && this.time.elapsedMs < TURN_MS)) return;
    // With no input left there is nothing to put off.
    if (this.inbox.size + this.inbox.decodingBytes === 0) return;
    this.turnMessages = this.turnBytes = 0;
    this.time.wait();
  }

  private discard(bytes: Uint8Array): void {
    this.turnBytes += bytes.length + OVERHEAD;
    if (this.turnBytes < SLICE) return;
    this.turnBytes = 0;
    this.endpoint.sink.makeWait(this.carrier);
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
      this.hold();
    }
    return true;
  }

  private unthrottle(): void {
    if (!this.throttled) return;
    this.throttled = false;
    this.release();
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
    this.cancelTimer = clock.after(limits.closingMs, () => this.session.abandon(this.lostBecause));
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
