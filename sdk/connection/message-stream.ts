import { createReader, type Encoding } from "../../protocol/codec.ts";
import type { Message } from "../../protocol/message.ts";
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
import { type InputEvents, InputPump, type StreamSession } from "./input-pump.ts";
import { CLIENT_SILENT, countCheck, type IdleCounts } from "./keep-alive.ts";
import { Outbox } from "./outbox.ts";
import type { Outgoing } from "./outgoing.ts";
import { SessionDriver } from "./session-driver.ts";
import { CARRIER, type CarrierState, nextState, OUTPUT, type OutputState } from "./stream-states.ts";

/** What a `MessageStream` tells its owner. */
export interface MessageStreamEvents extends InputEvents {
  /** The session has closed, and no more messages will be handled. The carrier can still be writing the last bytes. */
  closed(ending: Ending): void;
  /**
   * The carrier is gone too. This comes once, after `closed`. `timedOut` means that the peer did not close its side in
   * time.
   */
  released(timedOut: boolean): void;
  /** The peer was behind with reading, and has caught up. */
  drained?(): void;
  /**
   * Is asked just before `closed`. If it returns true, the stream can still send, and its peer sees no close until the
   * owner calls `endOutput`.
   */
  delaysEnd?(ending: Ending): boolean;
}

export interface MessageStreamOptions {
  /** Replaces the reader that the stream would create for its encoding. */
  readonly reader?: Reader | undefined;
  /** On a listener's side, the address that the client connects from. */
  readonly source?: Source | undefined;
}

/** A closing client waits at most this many times `closingMs` for a server that keeps sending. */
const MAX_CLOSING_PERIODS = 15;
/** A first message that is typed line by line may take at most this many times `greetingMs`. */
const MAX_TYPING_PERIODS = 10;
const NEWLINE = 0x0a;

/**
 * Sends and receives messages on a carrier, with flow control in both directions and an orderly close.
 *
 *     inbound:   Carrier → InputPump (with its Inbox) → session → the owner's events
 *     outbound:  enqueue → Outbox → Carrier
 *
 * A subclass supplies the session, which decides what the messages mean: `Connection` applies the protocol's rules, and
 * `RawMessageStream` applies none. The stream's own states and their transitions are in stream-states.ts.
 */
export abstract class MessageStream<Events extends MessageStreamEvents = MessageStreamEvents>
  extends SessionDriver<Events>
  implements CarrierEvents, MemoryHolder, IdleCounts
{
  abstract override readonly session: StreamSession;
  readonly encoding: Encoding;
  /** The address that is charged for the time and the memory that this stream uses. */
  readonly source: Source;
  /**
   * How many bytes may wait for the peer. A gathered link raises this above the endpoint's limit, as it carries many
   * players.
   */
  queueBytes: number;
  bytesReceived = 0;
  checksSinceInput = 0;
  checksSinceOutput = 0;
  protected readonly endpoint: Endpoint;
  private readonly carrier: Carrier;
  private readonly input: InputPump;
  private readonly outbox: Outbox;
  private outputState: OutputState = "open";
  private carrierState: CarrierState = "connected";
  /** Cancels the stream's one timer, which is first the deadline for opening and later the deadline for closing. */
  private cancelTimer: Cancel | undefined;
  /** Restarts the deadline for opening. It is set only while a person could be typing the first message. */
  private onTypedLine: (() => void) | undefined;
  /** Until this time, data from the server extends a closing client's deadline. */
  private extendClosingUntil = 0;

  constructor(
    endpoint: Endpoint,
    carrier: Carrier,
    encoding: Encoding,
    events: Events,
    { reader, source }: MessageStreamOptions,
  ) {
    super(events);
    const { limits } = endpoint;
    const { packets } = carrier;
    this.endpoint = endpoint;
    this.carrier = carrier;
    this.encoding = encoding;
    this.queueBytes = limits.queueBytes;
    this.source = source ?? new Source("");
    reader ??= (endpoint.createReader ?? createReader)(encoding, {
      source: packets ? "packets" : "connection",
      maxMessageBytes: limits.messageBytes,
      protection: endpoint.readerProtection,
    });
    this.input = new InputPump(this, endpoint, carrier, new Inbox(reader, encoding, packets), events);
    this.outbox = new Outbox(carrier, encoding, endpoint);
  }

  get workClass(): WorkClass {
    return this.input.workClass;
  }

  get isOpen(): boolean {
    return this.session.state === "open";
  }

  /** Whether the carrier can stop sending and still receive. A WebSocket cannot. */
  get canHalfClose(): boolean {
    return !this.carrier.packets;
  }

  get isDatagram(): boolean {
    return this.carrier.writeUnreliable !== undefined;
  }

  get isHeld(): boolean {
    return this.isOpen && !this.session.ready;
  }

  /** Whether the peer reads more slowly than it is sent to, so that new messages wait in the backlog. */
  get isBehind(): boolean {
    return this.outbox.isBehind && !this.isCarrierGone;
  }

  get backlogBytes(): number {
    return this.outbox.backlogBytes;
  }

  /** The time since which the peer has read nothing. Undefined while the peer keeps up. */
  get stuckSince(): number | undefined {
    return this.outbox.stuckSince;
  }

  get ownBytes(): number {
    const carrierBytes = this.isCarrierGone ? 0 : (this.carrier.bufferedBytes ?? 0);
    return this.input.ownBytes + this.outbox.ownBytes + carrierBytes;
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

  /**
   * Queues a message for the peer. If too much waits for the peer already, the stream fails with `too-slow` instead.
   */
  enqueue(outgoing: Outgoing): void {
    if (!this.canSend) return;
    if (this.outbox.isBehind && !this.applyQueueLimit()) return;
    this.checksSinceOutput = 0;
    this.outbox.push(outgoing);
  }

  /**
   * Pings a client that has been idle, and breaks the connection of one that stays silent. A listener calls this at
   * regular times (see keep-alive.ts). `ping` is the message to send, and is undefined if the client may be a person.
   * A WebSocket has pings of its own, which a browser answers even while its page is frozen.
   */
  keepAlive(ping: Message | undefined): void {
    const { carrier } = this;
    const canPing = carrier.packets ? carrier.ping !== undefined : ping !== undefined;
    if (!this.isOpen || !canPing) return;
    // A held stream may have stopped reading, so that time is no silence, unless the client does not read either.
    if (this.isHeld && !this.isBehind) this.checksSinceInput = 0;
    const step = countCheck(this);
    if (step === "give-up") {
      this.session.abandon(CLIENT_SILENT);
      this.destroy();
    } else if (step === "ping") {
      if (carrier.packets) carrier.ping?.();
      else this.send(ping as Message);
    }
  }

  /** Sends bytes without checking them, for tools that test how a peer reacts. */
  sendBytes(bytes: Uint8Array): void {
    if (this.canSend) this.outbox.pushBytes(bytes);
  }

  /** Writes the queued messages at once. Otherwise they leave when the current work is done. */
  flush(): void {
    this.outbox.flush();
  }

  /**
   * Sends what is queued and then no more, but goes on reading. A WebSocket cannot half-close, so it closes altogether.
   */
  endOutput(): void {
    if (this.outputState !== "open") return;
    const { role, clock, limits } = this.endpoint;
    if (role === "client") this.extendClosingUntil = clock.now() + MAX_CLOSING_PERIODS * limits.closingMs;
    this.outputState = nextState(OUTPUT, this.outputState, "end");
    if (this.isCarrierGone) return;
    this.outbox.flush();
    this.continueDraining();
  }

  /** Whether a message that this stream has received came as an unreliable datagram. */
  cameUnreliably(message: Message): boolean {
    return this.input.cameUnreliably(message);
  }

  /** Holds the stream until a promise resolves. The promise must never reject. */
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
    // A closed session sends only its last `bye` or `error`, to which the queue limit does not apply.
    if (this.session.state !== "closed") this.enqueue(outgoing);
    else if (this.canSend) this.outbox.push(outgoing);
  }

  closed(ending: Ending): void {
    if (this.outputState === "open") this.stopTimer();
    this.input.clear();
    if (this.events.delaysEnd?.(ending) !== true) this.endOutput();
    // Closing a socket that has unread input resets it, so the stream goes on reading and discards what comes
    // (CONN-26).
    if (!this.isCarrierGone) this.carrier.resume();
    this.events.closed(ending);
    if (this.isCarrierGone) this.finish();
  }

  // The carrier's events

  onData(bytes: Uint8Array): void {
    this.bytesReceived += bytes.length;
    this.checksSinceInput = 0;
    if (this.onTypedLine !== undefined && bytes.includes(NEWLINE)) this.onTypedLine();
    // A server that still replies is still handling the client's last messages. The closing client waits longer,
    // because a reset of the connection would destroy those messages.
    if (this.outputState !== "open" && this.endpoint.clock.now() < this.extendClosingUntil) this.restartClosingTimer();
    this.input.receive(bytes);
  }

  onPartial(byteCount: number): void {
    this.checksSinceInput = 0;
    this.endpoint.memory.noteGrowth(byteCount);
  }

  onUnreliable(bytes: Uint8Array): void {
    this.checksSinceInput = 0;
    this.input.receiveUnreliable(bytes);
  }

  onEnd(): void {
    this.input.end("end");
  }

  onDrain(): void {
    // A ping can wait for long behind other output, and a client that reads that output is alive.
    if (this.outbox.isBehind) this.checksSinceInput = 0;
    this.outbox.drain();
    if (this.outputState === "draining") this.continueDraining();
    if (this.outbox.backlogBytes < this.queueBytes / 4) this.releaseSendQueueHold();
    if (!this.outbox.isBehind) this.events.drained?.();
  }

  onProgress(): void {
    if (this.outputState !== "open") this.restartClosingTimer();
  }

  onTooLarge(): void {
    this.input.end("too-large");
  }

  onClose(cause?: string): void {
    this.carrierState = nextState(CARRIER, this.carrierState, "close");
    this.input.lostBecause = cause;
    this.outbox.clear();
    if (this.session.state === "closed") {
      this.finish();
      return;
    }
    // The messages that arrived before the close are still handled.
    if (this.endpoint.role === "server" && this.isOpen) this.limitTimeForLastInput();
    this.onEnd();
    this.releaseSendQueueHold();
  }

  // For subclasses

  /**
   * Starts reading, and sets the deadline for opening. A subclass calls this last in its constructor, when its session
   * exists.
   */
  protected start(deadline: number | undefined, onDeadline: () => void): void {
    const { clock, limits, role } = this.endpoint;
    if (deadline !== undefined) this.cancelTimer = clock.after(Math.max(0, deadline - clock.now()), onDeadline);
    if (deadline !== undefined && role === "server" && this.encoding === "text" && !this.carrier.packets) {
      const latest = deadline + (MAX_TYPING_PERIODS - 1) * limits.greetingMs;
      this.onTypedLine = () => {
        if (this.session.state !== "greeting") return;
        this.stopTimer();
        this.cancelTimer = clock.after(Math.max(0, Math.min(limits.greetingMs, latest - clock.now())), onDeadline);
      };
    }
    this.carrier.listen(this);
  }

  /** Cancels the deadline for opening, because the session has opened. */
  protected opened(): void {
    this.onTypedLine = undefined;
    if (this.outputState !== "open") return;
    this.stopTimer();
    if (this.isCarrierGone && this.endpoint.role === "server") this.limitTimeForLastInput();
  }

  /**
   * Is called after each message that the session passes on, so that a server can end the stream's turn when its time
   * is used up.
   */
  handled(): void {
    if (this.endpoint.role === "server") this.input.noteHandled();
  }

  /**
   * Handles the input that has arrived. `first` runs before that, in the same turn, and can make the session ready
   * again.
   */
  protected pump(first?: () => void): void {
    this.input.pump(first);
  }

  /** Whether a stream that has sent everything waits for its peer to close the carrier, and does not end it itself. */
  protected get leavesEndToPeer(): boolean {
    return false;
  }

  private get isCarrierGone(): boolean {
    return this.carrierState === "closed" || this.carrierState === "aborted";
  }

  private get canSend(): boolean {
    return this.outputState === "open" && !this.isCarrierGone;
  }

  /** Applies the queue limit before a message joins the backlog. Returns false if that has closed the stream. */
  private applyQueueLimit(): boolean {
    const { queueBytes } = this;
    const { backlogBytes } = this.outbox;
    if (backlogBytes > queueBytes) {
      this.outbox.discardBacklog();
      this.session.fail("too-slow", `more than ${queueBytes} bytes were waiting to be read`);
      return false;
    }
    // A client that asks faster than it reads is slowed down, not closed. Only a server does this, because two ends
    // that both did it could deadlock.
    if (this.endpoint.role === "server" && backlogBytes > queueBytes / 2 && !this.isHeldBy("send-queue")) {
      this.hold("send-queue");
    }
    return true;
  }

  private releaseSendQueueHold(): void {
    if (this.isHeldBy("send-queue")) this.release("send-queue");
  }

  /** Ends the carrier once the backlog is written. Each sign of progress gives the peer its full time again. */
  private continueDraining(): void {
    this.restartClosingTimer();
    if (this.outbox.isBehind) return;
    this.outputState = nextState(OUTPUT, this.outputState, "drained");
    if (!this.leavesEndToPeer) this.carrier.end();
  }

  /**
   * After the carrier is gone, allows only `closingMs` for handling the remaining input. A lot of input would otherwise
   * keep the player in its room.
   */
  private limitTimeForLastInput(): void {
    const { clock, limits } = this.endpoint;
    this.stopTimer();
    this.cancelTimer = clock.after(limits.closingMs, () => this.session.abandon(this.input.lostBecause));
  }

  private restartClosingTimer(): void {
    this.stopTimer();
    this.cancelTimer = this.endpoint.clock.after(this.endpoint.limits.closingMs, () => {
      this.carrierState = nextState(CARRIER, this.carrierState, "timeout");
      this.destroy();
    });
  }

  private finish(): void {
    this.stopTimer();
    this.events.released(this.carrierState === "aborted");
  }

  private stopTimer(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
  }
}
