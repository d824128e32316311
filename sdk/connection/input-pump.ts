import type { Message } from "../../protocol/message.ts";
import { type Decoded, explainTooLarge } from "../../protocol/reader.ts";
import type { Session } from "../../protocol/session.ts";
import { WireError } from "../../protocol/wire-error.ts";
import { weigh } from "../core/messages.ts";
import type { Carrier } from "./carriers/carrier.ts";
import type { Endpoint } from "./endpoint.ts";
import { DecodingQueue } from "./fairness/decoding-queue.ts";
import { bulkWorkClass, type WorkClass } from "./fairness/scheduler.ts";
import { type Schedulable, TimeShare } from "./fairness/time-share.ts";
import { explainInputOverflow, type HoldReason } from "./holds.ts";
import { CHUNK_OVERHEAD, type Inbox, SLICE_BYTES } from "./inbox.ts";
import { FLOW, type FlowState, INPUT, type InputState, nextState } from "./stream-states.ts";

/** The part of a `Session` that a stream needs. In return, the session calls `send` and `closed` on the stream. */
export type StreamSession = Pick<
  Session,
  "state" | "ready" | "receive" | "endInput" | "hold" | "release" | "fail" | "abandon"
>;

/** The events of a stream that concern its input. */
export interface InputEvents {
  /** Sees each message and each fault that the reader finds, exactly as it was sent and before it is handled. */
  trace?(decoded: Decoded): void;
  /**
   * Whether the peer can resume, and so resends what was not handled. A message that a break cuts short is then not a
   * fault.
   */
  isResumable?(): boolean;
}

/** The `MessageStream` that a pump works for. */
interface PumpOwner extends Schedulable {
  readonly session: StreamSession;
  readonly queueBytes: number;
  readonly heldBy: readonly HoldReason[];
  hold(reason: HoldReason): void;
  release(reason: HoldReason): void;
  flush(): void;
}

/** After this many messages, other connections get their turn. On a fake clock, only this count ends a turn. */
const TURN_MESSAGES = 2000;
/** After this much time, other connections get their turn. */
const TURN_MS = 1;
/** Roughly the memory of an error with its stack. */
const FAULT_BYTES = 1024;
/**
 * The carrier is paused when this many unread bytes wait. Below that it goes on reading, so that a close is noticed.
 */
const PAUSE_BYTES = 64 * 1024;
/**
 * An upper bound on what a carrier can still deliver after it has been paused, including the overhead of each chunk.
 */
const IN_FLIGHT_BYTES = 1024 * 1024;

/**
 * The receiving half of a `MessageStream`. It stores the carrier's bytes in an `Inbox`, decodes them a slice at a time,
 * and passes the messages to the session while that is ready. It takes turns with other connections through a
 * `TimeShare`, and pauses the carrier while many bytes wait.
 */
export class InputPump {
  /** Why the carrier broke, if it did. */
  lostBecause: string | undefined;
  private readonly owner: PumpOwner;
  private readonly endpoint: Endpoint;
  private readonly carrier: Carrier;
  private readonly inbox: Inbox;
  private readonly events: InputEvents;
  private readonly time: TimeShare;
  private state: InputState = "open";
  private flow: FlowState = "flowing";
  /** How many messages the pump has read in this turn. */
  private turnMessages = 0;
  /** Roughly how many bytes the pump has read in this turn. */
  private turnBytes = 0;
  /** The memory of the decoded messages that wait to be handled, or whose handler has not ended. */
  private decodedBytes = 0;
  /** Whether the current call of `pump` has handled a message, so that there can be replies to flush. */
  private hasHandled = false;

  constructor(owner: PumpOwner, endpoint: Endpoint, carrier: Carrier, inbox: Inbox, events: InputEvents) {
    this.owner = owner;
    this.endpoint = endpoint;
    this.carrier = carrier;
    this.inbox = inbox;
    this.events = events;
    this.time = new TimeShare(endpoint, owner);
  }

  /** The scheduler's queue in which the stream would wait now. That depends mostly on how much input it has. */
  get workClass(): WorkClass {
    const { size, partialBytes, decodingBytes } = this.inbox;
    if (size + partialBytes + decodingBytes > 2 * SLICE_BYTES)
      return bulkWorkClass(this.owner.source, partialBytes, this.endpoint.clock);
    return this.owner.session.state === "greeting" ? "newcomers" : "interactive";
  }

  get ownBytes(): number {
    const { size, partialBytes, decodingBytes } = this.inbox;
    // A reader's buffer grows by doubling, and a message past the limit is not stored.
    return size + decodingBytes + Math.min(1.5 * partialBytes, this.endpoint.limits.messageBytes) + this.decodedBytes;
  }

  receive(bytes: Uint8Array): void {
    const { owner } = this;
    if (owner.session.state === "closed") {
      this.discard(bytes);
      return;
    }
    // Only a carrier that cannot pause, which is a browser's WebSocket, can fill the inbox this far.
    if (this.inbox.size > 2 * this.endpoint.limits.messageBytes + IN_FLIGHT_BYTES + owner.queueBytes) {
      owner.session.fail("too-slow", explainInputOverflow(owner.heldBy));
      return;
    }
    this.inbox.add(bytes);
    this.endpoint.memory.noteGrowth(bytes.length + CHUNK_OVERHEAD);
    this.pump();
  }

  /** Unreliable messages cannot be paused at their sender, so they are dropped while the carrier is paused (UDP-28). */
  receiveUnreliable(bytes: Uint8Array): void {
    if (this.owner.session.state === "closed" || this.flow === "paused") return;
    this.inbox.addUnreliable(bytes);
    this.pump();
  }

  cameUnreliably(message: Message): boolean {
    return this.inbox.cameUnreliably(message);
  }

  /** Notes that no more input will come. The bytes that have arrived are still handled. */
  end(event: "end" | "too-large"): void {
    this.state = nextState(INPUT, this.state, event);
    this.pump();
  }

  /** Drops all unhandled input, because the session has closed. */
  clear(): void {
    this.inbox.clear();
    this.decodedBytes = 0;
    this.owner.source.decodingQueue?.leave(this.owner);
  }

  /**
   * On the accepting side, the stream calls this after each message, because the work that a message causes counts
   * against its sender.
   */
  noteHandled(): void {
    this.hasHandled = true;
    this.time.check();
  }

  /**
   * Handles input for as long as it is this stream's turn. `first` runs before that, and can make the session ready
   * again.
   */
  pump(first?: () => void): void {
    const { time, inbox } = this;
    const { session } = this.owner;
    // A handler has called back into the stream. The loop that is running further up the stack goes on with the input.
    if (time.isWorking) {
      first?.();
      return;
    }
    time.begin(this.endpoint.sharesTime);
    try {
      first?.();
      while (session.ready && this.state !== "finished") {
        const canGoOn = inbox.decodedValues === 0 ? this.read() : this.continueLargeMessage();
        if (!canGoOn) break;
      }
    } finally {
      time.end();
    }
    // While the process is busy, this player's replies are written at once. Otherwise they would wait for the other
    // connections' turns and writes.
    if (this.hasHandled && this.endpoint.scheduler.isBusy && this.workClass === "interactive") this.owner.flush();
    this.hasHandled = false;
    if (session.ready) this.decodedBytes = 0;
    this.updateFlow();
  }

  private updateFlow(): void {
    const isFull = this.inbox.size > PAUSE_BYTES;
    if (isFull && this.flow === "flowing") {
      this.flow = nextState(FLOW, this.flow, "pause");
      this.carrier.pause();
    } else if (!isFull && this.flow === "paused") {
      this.flow = nextState(FLOW, this.flow, "resume");
      this.carrier.resume();
    }
  }

  /** Decodes one slice of input and passes its messages to the session. Returns false if there is nothing to read. */
  private read(): boolean {
    const { inbox } = this;
    const { decodingBytes } = inbox;
    const bytes = Math.min(inbox.size + decodingBytes, SLICE_BYTES);
    const found = inbox.read();
    if (found === undefined) {
      if (this.state !== "open") this.finish();
      return false;
    }
    if (inbox.decodingBytes > decodingBytes) this.endpoint.memory.noteGrowth(inbox.decodingBytes - decodingBytes);
    this.passToSession(found);
    this.countTowardsTurn(found.length, bytes);
    return true;
  }

  /**
   * Decodes the next part of a message with many values. Returns false if that has to wait for others at the same
   * address.
   */
  private continueLargeMessage(): boolean {
    const { owner, inbox } = this;
    const { clock } = this.endpoint;
    owner.source.decodingQueue ??= new DecodingQueue(clock);
    const queue = owner.source.decodingQueue;
    if (!queue.mayDecode(owner)) return false;
    const start = clock.now();
    const values = inbox.decodedValues;
    this.read();
    const isDone = inbox.decodedValues === 0;
    queue.charge(clock.now() - start, values);
    if (isDone) queue.leave(owner);
    return true;
  }

  /** Tells the session that the input has ended, once all of it has been read. */
  private finish(): void {
    const { session } = this.owner;
    const hasOverflowed = this.state === "overflowed";
    this.state = nextState(INPUT, this.state, "exhausted");
    if (hasOverflowed) {
      session.fail("too-large", explainTooLarge(this.endpoint.limits.messageBytes));
      return;
    }
    if (!this.events.isResumable?.()) this.passToSession(this.inbox.end());
    session.endInput(this.lostBecause);
  }

  private passToSession(found: Decoded[]): void {
    const { session } = this.owner;
    if (this.events.trace !== undefined) for (const decoded of found) this.events.trace(decoded);
    session.receive(found);
    this.decodedBytes = 0;
    if (session.ready || session.state === "closed") return;
    // The session is held, so it keeps the decoded messages, and their memory counts against the stream.
    for (const decoded of found) this.decodedBytes += decoded instanceof WireError ? FAULT_BYTES : weigh(decoded);
    this.endpoint.memory.noteGrowth(this.decodedBytes);
  }

  /** Ends the stream's turn once it has read enough. */
  private countTowardsTurn(messages: number, bytes: number): void {
    this.turnMessages += messages;
    this.turnBytes += bytes;
    // A turn never ends before a whole slice is read. So a few slow messages, such as a greeting, still get their
    // replies in one write.
    if (this.turnBytes < SLICE_BYTES) return;
    if (this.turnMessages < TURN_MESSAGES && this.time.elapsedMs < TURN_MS) return;
    // With no input left, there is nothing to postpone.
    if (this.inbox.size + this.inbox.decodingBytes === 0) return;
    this.turnMessages = 0;
    this.turnBytes = 0;
    this.time.wait();
  }

  /** Drops bytes that arrive after the session has closed. After each slice's worth, the carrier waits for a turn. */
  private discard(bytes: Uint8Array): void {
    this.turnBytes += bytes.length + CHUNK_OVERHEAD;
    if (this.turnBytes < SLICE_BYTES) return;
    this.turnBytes = 0;
    this.endpoint.scheduler.throttleDiscarding(this.carrier);
  }
}
