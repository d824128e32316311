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
import type { HoldReason } from "./holds.ts";
import { type Inbox, OVERHEAD, SLICE } from "./inbox.ts";

/** What takes a wire's messages. It calls `send` and `closed` on the wire, as a session does. */
export type SessionRules = Pick<
  Session,
  "state" | "ready" | "receive" | "endInput" | "hold" | "release" | "fail" | "abandon"
>;

export interface InputEvents {
  /** Sees all that the reader finds, as it was sent and before it is handled. */
  trace?(decoded: Decoded): void;
  /** Whether the peer sends again what has not been handled. A message that a break cuts short is then no fault. */
  isResumable?(): boolean;
}

interface Owner extends Schedulable {
  hold(reason: HoldReason): void;
  release(reason: HoldReason): void;
  readonly session: SessionRules;
  flush(): void;
}

/** After this many messages or this long, other connections get their turn. Only the count ends one on a fake clock. */
const [TURN_MESSAGES, TURN_MS] = [2000, 1];
/** Roughly the memory of an error with its stack. */
const FAULT_BYTES = 1024;
/** Unread bytes at which the carrier pauses. Below that it reads on, so that a close is noticed. */
const PAUSE_BYTES = 64 * 1024;
/** More than a carrier that has paused can still deliver, with what each piece costs. */
const ON_ITS_WAY_BYTES = 1024 * 1024;

/** Passes a wire's input to its session, in turns with other connections, and pauses the carrier while much waits. */
export class InputPump {
  /** Why the carrier broke, if it did. */
  lostBecause: string | undefined;
  private readonly owner: Owner;
  private readonly endpoint: Endpoint;
  private readonly carrier: Carrier;
  private readonly inbox: Inbox;
  private readonly events: InputEvents;
  private readonly time: TimeShare;
  /** The messages and roughly the bytes that it has read in this turn. */
  private turnMessages = 0;
  private turnBytes = 0;
  /** The memory of the messages that have been read and wait to be handled, or whose handler has not ended. */
  private decodedBytes = 0;
  /** Whether it has handled a message in this stretch of work. */
  private hasHandled = false;
  private isPaused = false;
  /** The input can end in order, or with a message that the carrier has refused for its size. */
  private state: "open" | "ended" | "too-large" | "read" = "open";

  constructor(owner: Owner, endpoint: Endpoint, carrier: Carrier, inbox: Inbox, events: InputEvents) {
    this.owner = owner;
    this.endpoint = endpoint;
    this.carrier = carrier;
    this.inbox = inbox;
    this.events = events;
    this.time = new TimeShare(endpoint, owner);
  }

  get workClass(): WorkClass {
    const { size, partialBytes, decodingBytes } = this.inbox;
    if (size + partialBytes + decodingBytes > 2 * SLICE)
      return bulkWorkClass(this.owner.source, partialBytes, this.endpoint.clock);
    return this.owner.session.state === "greeting" ? "newcomers" : "interactive";
  }

  get ownBytes(): number {
    const { size, partialBytes, decodingBytes } = this.inbox;
    // A reader's buffer grows by doubling, and a message past the limit is not stored.
    return size + decodingBytes + Math.min(1.5 * partialBytes, this.endpoint.limits.messageBytes) + this.decodedBytes;
  }

  /** `queueBytes` is the wire's limit. */
  add(bytes: Uint8Array, queueBytes: number): void {
    const { session } = this.owner;
    if (session.state === "closed") {
      this.discard(bytes);
      return;
    }
    // Only a carrier that cannot pause, which is a browser's WebSocket, gets this far.
    if (this.inbox.size > 2 * this.endpoint.limits.messageBytes + ON_ITS_WAY_BYTES + queueBytes) {
      session.fail("too-slow", "messages arrive faster than they are handled");
      return;
    }
    this.inbox.add(bytes);
    this.endpoint.memory.noteGrowth(bytes.length + OVERHEAD);
    this.pump();
  }

  addUnreliable(bytes: Uint8Array): void {
    if (this.owner.session.state === "closed" || this.isPaused) return;
    this.inbox.addUnreliable(bytes);
    this.pump();
  }

  cameUnreliably(message: Message): boolean {
    return this.inbox.cameUnreliably(message);
  }

  /** What has arrived before is still handled. */
  end(how: "ended" | "too-large"): void {
    if (this.state === "open") this.state = how;
    this.pump();
  }

  clear(): void {
    this.inbox.clear();
    this.decodedBytes = 0;
    this.owner.source.decodingQueue?.leave(this.owner);
  }

  /** Comes after each message on a listener's side, where the work that it has caused counts against its sender. */
  noteHandled(): void {
    this.hasHandled = true;
    this.time.check();
  }

  /** Handles what has arrived, for as long as it is this connection's turn. `first` can set the session going again. */
  pump(first?: () => void): void {
    const { time, inbox } = this;
    const { session } = this.owner;
    if (time.isWorking) {
      first?.();
      return;
    }
    time.begin(this.endpoint.role === "server");
    try {
      first?.();
      while (session.ready && this.state !== "read" && (inbox.decodedValues === 0 ? this.read() : this.decodeOn()));
    } finally {
      time.end();
    }
    // While others keep the process busy, a player's replies should not wait for their turns, nor for all other writes.
    if (this.hasHandled && this.endpoint.scheduler.isBusy && this.workClass === "interactive") this.owner.flush();
    this.hasHandled = false;
    if (session.ready) this.decodedBytes = 0;
    const pause = inbox.size > PAUSE_BYTES;
    if (pause === this.isPaused) return;
    this.isPaused = pause;
    if (pause) this.carrier.pause();
    else this.carrier.resume();
  }

  /** Returns false when there is nothing to read. */
  private read(): boolean {
    const { inbox } = this;
    const { decodingBytes } = inbox;
    const bytes = Math.min(inbox.size + decodingBytes, SLICE);
    const found = inbox.read();
    if (found === undefined) {
      if (this.state !== "open") this.finish();
      return false;
    }
    if (inbox.decodingBytes > decodingBytes) this.endpoint.memory.noteGrowth(inbox.decodingBytes - decodingBytes);
    this.receive(found);
    this.useTurn(found.length, bytes);
    return true;
  }

  /** Takes a further step with a message of many values. Returns false if that has to wait for others of its address. */
  private decodeOn(): boolean {
    const { owner, inbox } = this;
    const { clock } = this.endpoint;
    owner.source.decodingQueue ??= new DecodingQueue(clock);
    const queue = owner.source.decodingQueue;
    if (!queue.mayDecode(owner)) return false;
    const [start, values] = [clock.now(), inbox.decodedValues];
    this.read();
    const isDone = inbox.decodedValues === 0;
    queue.charge(clock.now() - start, values);
    if (isDone) queue.leave(owner);
    return true;
  }

  private finish(): void {
    const { session } = this.owner;
    const isTooLarge = this.state === "too-large";
    this.state = "read";
    if (isTooLarge) {
      session.fail("too-large", explainTooLarge(this.endpoint.limits.messageBytes));
      return;
    }
    if (!this.events.isResumable?.()) this.receive(this.inbox.end());
    session.endInput(this.lostBecause);
  }

  private receive(found: Decoded[]): void {
    const { session } = this.owner;
    if (this.events.trace !== undefined) for (const decoded of found) this.events.trace(decoded);
    session.receive(found);
    this.decodedBytes = 0;
    if (session.ready || session.state === "closed") return;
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
    this.endpoint.discardThrottle.makeWait(this.carrier);
  }
}
