import { createReader, type Encoding } from "../../protocol/codec.ts";
import type { Message } from "../../protocol/message.ts";
import { type Decoded, explainTooLarge, type Reader } from "../../protocol/reader.ts";
import type { Ending, Session } from "../../protocol/session.ts";
import type { Cancel } from "../clock.ts";
import type { Carrier, CarrierEvents } from "./carrier.ts";
import type { Endpoint } from "./endpoint.ts";
import { Inbox, OVERHEAD, SLICE } from "./inbox.ts";
import { Outbox } from "./outbox.ts";
import type { Outgoing } from "./outgoing.ts";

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

/** After this many messages or this long, other connections get their turn. Only the count ends one on a fake clock. */
const [TURN_MESSAGES, TURN_MS] = [2000, 1];
/** How many times `closingMs` a client waits for a server that keeps sending. */
const PATIENCE = 15;
/** Unread bytes at which the carrier pauses. Below that it reads on, so that a close is noticed. */
const PAUSE_BYTES = 64 * 1024;

/** More than a carrier that has paused can still deliver, with what each piece costs. */
const ON_ITS_WAY_BYTES = 1024 * 1024;

/** Messages on a carrier, with flow control both ways and an orderly close. */
export abstract class Wire<Events extends WireEvents = WireEvents> implements CarrierEvents {
  abstract readonly session: Rules;
  readonly encoding: Encoding;
  /** The endpoint's limit, unless this wire carries many players. */
  queueBytes: number;
  protected readonly endpoint: Endpoint;
  protected readonly events: Events;
  private readonly carrier: Carrier;
  private readonly inbox: Inbox;
  private readonly outbox: Outbox;
  /** The deadline for opening, and later the one for closing. */
  private cancelTimer: Cancel | undefined;
  /** What it has used of its turn: the share, and roughly the bytes. */
  private turnUsed = 0;
  private turnBytes = 0;
  private pumping = false;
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

  constructor(endpoint: Endpoint, carrier: Carrier, encoding: Encoding, events: Events, reader?: Reader) {
    const { limits, packer, flusher } = endpoint;
    const { packets } = carrier;
    this.endpoint = endpoint;
    this.carrier = carrier;
    this.encoding = encoding;
    this.events = events;
    this.queueBytes = limits.queueBytes;
    const options = { source: packets ? "packets" : "connection", maxMessageBytes: limits.messageBytes } as const;
    this.inbox = new Inbox(reader ?? createReader(encoding, options), encoding, packets);
    this.outbox = new Outbox(carrier, encoding, packer, flusher);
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
    this.session.release();
    this.pump();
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
    this.pump();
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

  protected pump(): void {
    if (this.pumping) return;
    this.pumping = true;
    try {
      while (this.session.ready && this.input !== "read" && this.readSlice());
    } finally {
      this.pumping = false;
    }
    const pause = this.inbox.size > PAUSE_BYTES;
    if (pause === this.paused) return;
    this.paused = pause;
    if (pause) this.carrier.pause();
    else this.carrier.resume();
  }

  /** Returns false when there is nothing to read. */
  private readSlice(): boolean {
    const { clock } = this.endpoint;
    const bytes = Math.min(this.inbox.size, SLICE);
    const start = bytes > 0 ? clock.now() : 0;
    const found = this.inbox.read();
    if (found !== undefined) {
      this.receive(found);
      this.useTurn(Math.max(found.length / TURN_MESSAGES, (clock.now() - start) / TURN_MS), bytes);
    } else if (this.input === "ended") {
      this.input = "read";
      if (!this.events.isResumable?.()) this.receive(this.inbox.end());
      this.session.endInput(this.lostBecause);
    }
    return found !== undefined;
  }

  private receive(found: Decoded[]): void {
    if (this.events.trace !== undefined) for (const decoded of found) this.events.trace(decoded);
    this.session.receive(found);
  }

  private useTurn(share: number, bytes: number): void {
    this.turnUsed += share;
    this.turnBytes += bytes;
    // A few messages that happen to be slow, as a greeting is, still get their replies in one write.
    if (this.turnUsed < 1 || this.turnBytes < SLICE) return;
    this.turnUsed = this.turnBytes = 0;
    this.hold();
    // One that has merely caused much work does not queue behind floods.
    if (this.inbox.size > 0) this.endpoint.rota.add(this);
    else this.endpoint.clock.defer(() => this.release());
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
