import { createReader, type Encoding } from "../../protocol/codec.ts";
import type { Greeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import { type Decoded, explainTooLarge } from "../../protocol/reader.ts";
import { type Ending, type Role, Session, type SessionEvents } from "../../protocol/session.ts";
import type { Vocabulary } from "../../protocol/vocabulary.ts";
import type { WireError } from "../../protocol/wire-error.ts";
import type { Cancel, Clock } from "../clock.ts";
import type { ConnectionLimits } from "../limits.ts";
import type { Carrier, CarrierEvents } from "./carrier.ts";
import { Inbox } from "./inbox.ts";
import { Flusher, Outbox } from "./outbox.ts";
import { type Outgoing, Packer } from "./packer.ts";

/** What the connections of one server, or one client, share. */
export interface Endpoint<Limits extends ConnectionLimits = ConnectionLimits> {
  readonly role: Role;
  readonly vocabulary: Vocabulary;
  readonly limits: Limits;
  readonly clock: Clock;
  readonly packer: Packer;
  readonly flusher: Flusher;
}

export function createEndpoint<Limits extends ConnectionLimits>(
  role: Role,
  vocabulary: Vocabulary,
  limits: Limits,
  clock: Clock,
): Endpoint<Limits> {
  const packer = new Packer(role, vocabulary, limits.messageBytes);
  return { role, vocabulary, limits, clock, packer, flusher: new Flusher(clock) };
}

/** The session's events, but for sending. */
export interface ConnectionEvents extends Omit<SessionEvents, "send"> {
  /** The carrier is gone too. It comes once, after `closed`. `timedOut` if the peer did not close its side. */
  released(timedOut: boolean): void;
  /** The peer has caught up. */
  drained?(): void;
  /** Sees all that the reader finds, as it was sent and before it is handled. */
  trace?(decoded: Decoded): void;
}

/** After this many messages, other connections get their turn. */
const TURN = 2000;
/** How many times `closingMs` a client waits for a server that keeps sending. */
const PATIENCE = 15;
/** Unread bytes at which the carrier pauses. Below that it reads on, so that a close is noticed. */
const PAUSE_BYTES = 64 * 1024;

/** A session on a carrier, with flow control both ways. Servers and clients see only messages. */
export class Connection implements CarrierEvents, SessionEvents {
  readonly session: Session;
  readonly encoding: Encoding;
  private readonly endpoint: Endpoint;
  private readonly carrier: Carrier;
  private readonly events: ConnectionEvents;
  private readonly inbox: Inbox;
  private readonly outbox: Outbox;
  /** The deadline for opening, and later the one for closing. */
  private cancelTimer: Cancel | undefined;
  private handledThisTurn = 0;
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

  constructor(endpoint: Endpoint, carrier: Carrier, encoding: Encoding, events: ConnectionEvents, deadline: number) {
    const { role, vocabulary, limits, clock, packer, flusher } = endpoint;
    this.endpoint = endpoint;
    this.carrier = carrier;
    this.encoding = encoding;
    this.events = events;
    const source = carrier.packets ? "packets" : "connection";
    this.inbox = new Inbox(createReader(encoding, { source, maxMessageBytes: limits.messageBytes }), carrier.packets);
    this.outbox = new Outbox(carrier, encoding, packer, flusher);
    this.session = new Session(role, this, { vocabulary, deadline });
    this.cancelTimer = clock.after(Math.max(0, deadline - clock.now()), () => this.session.advance(deadline));
    carrier.listen(this);
  }

  get isOpen(): boolean {
    return this.session.state === "open";
  }

  get isHeld(): boolean {
    return this.isOpen && !this.session.ready;
  }

  get isBehind(): boolean {
    return this.outbox.isBehind && !this.gone;
  }

  post(outgoing: Outgoing): void {
    if (this.output !== "open" || this.gone) return;
    if (this.outbox.isBehind && !this.makeRoom()) return;
    this.outbox.push(outgoing);
  }

  /** Sends a well-formed message whatever its direction, for testing how a peer takes it. */
  postAny({ name, signature, values }: Message): void {
    this.post(this.endpoint.packer.wrap(direct(name, signature, values)));
  }

  /** Sends bytes unchecked, for testing how a peer takes them. */
  postBytes(bytes: Uint8Array): void {
    if (this.output === "open" && !this.gone) this.outbox.pushBytes(bytes);
  }

  /** Answers the client's greeting. */
  accept(greeting: Greeting, onOpen: () => void): void {
    this.stopTimer();
    if (this.gone) this.limitAfterlife();
    this.session.accept(greeting, onOpen);
    this.pump();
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
    else if (!this.gone) this.outbox.push(outgoing);
  }

  greeted(greeting: Greeting): void {
    if (this.isOpen) this.stopTimer();
    this.events.greeted(greeting);
  }

  deliver(message: Message): void {
    this.events.deliver(message);
  }

  fault(error: WireError): void {
    this.events.fault(error);
  }

  closed(ending: Ending): void {
    const { role, clock, limits } = this.endpoint;
    if (role === "client") this.patientUntil = clock.now() + PATIENCE * limits.closingMs;
    this.output = "closing";
    this.stopTimer();
    this.inbox.clear();
    this.events.closed(ending);
    if (this.gone) {
      this.events.released(this.timedOut);
    } else {
      // CONN-26
      this.carrier.resume();
      this.outbox.flush();
      this.continueClosing();
    }
  }

  // The carrier's events

  onData(bytes: Uint8Array): void {
    if (this.output !== "open") {
      // A server that still replies is still working through what was sent, which a reset would destroy.
      if (this.endpoint.clock.now() < this.patientUntil) this.restartClosingTimer();
      return;
    }
    const { messageBytes, queueBytes } = this.endpoint.limits;
    // Only a carrier that cannot pause, which is a browser's WebSocket, gets this far.
    if (this.inbox.size > 2 * messageBytes + PAUSE_BYTES + queueBytes) {
      this.session.fail("too-slow", "messages arrive faster than they are handled");
      return;
    }
    this.inbox.add(bytes);
    this.pump();
  }

  onEnd(): void {
    if (this.input === "open") this.input = "ended";
    this.pump();
  }

  onDrain(): void {
    this.outbox.drain();
    if (this.output === "closing") this.continueClosing();
    if (this.outbox.backlogBytes < this.endpoint.limits.queueBytes / 4) this.unthrottle();
    if (!this.outbox.isBehind) this.events.drained?.();
  }

  onTooLarge(): void {
    this.session.fail("too-large", explainTooLarge(this.endpoint.limits.messageBytes));
  }

  onClose(cause?: string): void {
    this.gone = true;
    this.lostBecause = cause;
    if (this.output !== "open") {
      this.stopTimer();
      this.events.released(this.timedOut);
      return;
    }
    // What arrived before the close is still handled.
    if (this.endpoint.role === "server" && this.isOpen) this.limitAfterlife();
    this.onEnd();
    this.unthrottle();
  }

  private pump(): void {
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
    const found = this.inbox.read();
    if (found !== undefined) {
      this.receive(found);
    } else if (this.input === "ended") {
      this.input = "read";
      this.receive(this.inbox.end());
      this.session.endInput(this.lostBecause);
    }
    return found !== undefined;
  }

  private receive(found: Decoded[]): void {
    if (this.events.trace !== undefined) for (const decoded of found) this.events.trace(decoded);
    this.session.receive(found);
    this.handledThisTurn += found.length;
    if (this.handledThisTurn < TURN) return;
    this.handledThisTurn = 0;
    this.hold();
    this.endpoint.clock.defer(() => this.release());
  }

  /** Applies the queue limit before a message joins the backlog. Returns false if that closed the connection. */
  private makeRoom(): boolean {
    const { role, limits } = this.endpoint;
    const waiting = this.outbox.backlogBytes;
    if (waiting > limits.queueBytes) {
      this.outbox.discardBacklog();
      this.session.fail("too-slow", `more than ${limits.queueBytes} bytes were waiting to be read`);
      return false;
    }
    // A client that asks faster than it reads is slowed down, not closed. If both ends did this, they could deadlock.
    if (role === "server" && waiting > limits.queueBytes / 2 && !this.throttled) {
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
    this.cancelTimer = clock.after(limits.closingMs, () => this.session.abandon(this.lostBecause));
  }

  private restartClosingTimer(): void {
    this.stopTimer();
    this.cancelTimer = this.endpoint.clock.after(this.endpoint.limits.closingMs, () => {
      this.timedOut = true;
      this.destroy();
    });
  }

  private stopTimer(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
  }
}
