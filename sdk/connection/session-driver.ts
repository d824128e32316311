import type { Greeting } from "../../protocol/greeting.ts";
import type { Message } from "../../protocol/message.ts";
import type { Session, SessionEvents, Settling } from "../../protocol/session.ts";
import type { ErrorCode, WireError } from "../../protocol/wire-error.ts";
import { SHORT_OF_MEMORY } from "./fairness/memory-budget.ts";
import { addHold, type HoldReason, type Holds, holdReasons, removeHold } from "./holds.ts";

/** A driver whose owner takes the events of a full `Session`. */
type ForwardingDriver = SessionDriver<Omit<SessionEvents, "send" | "closed">>;

/**
 * Stands between a session and its owner, whatever carries the session's messages. It places and releases holds on the
 * session, and forwards the session's events to the owner while counting the time that they take.
 *
 * `MessageStream` extends it for a session on a carrier of its own, and the server's `MuxedStream` extends it for one
 * player's session on a gathered link.
 */
export abstract class SessionDriver<Events> {
  abstract readonly session: Pick<Session, "hold" | "release">;
  /** The owner, such as a server's `PlayerConnection` or a client. */
  protected readonly events: Events;
  private holds: Holds;

  constructor(events: Events) {
    this.events = events;
  }

  /** Closes the session with an error, and does not wait for the peer to read it. */
  abstract evict(code: ErrorCode, explanation: string): void;

  /** Is called after each message, so that a stream that has used its share of time can let other streams go first. */
  abstract handled(): void;

  /**
   * Runs a task that can make the session ready again, such as the release of a hold, and then handles the input that
   * waits. The time counts as this stream's.
   */
  protected abstract pump(task: () => void): void;

  evictForMemory(): void {
    this.evict("too-slow", SHORT_OF_MEMORY);
  }

  /** Why the stream handles no input at the moment. The list is empty if nothing holds it. */
  get heldBy(): HoldReason[] {
    return holdReasons(this.holds);
  }

  protected isHeldBy(reason: HoldReason): boolean {
    return this.holds?.includes(reason) ?? false;
  }

  /** Stops handling messages until `release` is called with the same reason. */
  hold(reason: HoldReason): void {
    this.holds = addHold(this.holds, reason);
    this.session.hold();
  }

  /**
   * Removes one hold. If it was the last, the waiting messages are handled. Throws if there is no hold for that reason.
   */
  release(reason: HoldReason): void {
    this.holds = removeHold(this.holds, reason);
    this.pump(() => this.session.release());
  }

  /** Runs a task and then releases a hold. The task's time counts as this stream's. */
  releaseAfter(reason: HoldReason, task: () => void): void {
    this.pump(() => {
      task();
      this.holds = removeHold(this.holds, reason);
      this.session.release();
    });
  }

  // The events of a full `Session`. A `RawMessageStream` has no such session, and the type of `this` keeps it from
  // using them.

  greeted(this: ForwardingDriver, greeting: Greeting): void {
    this.events.greeted(greeting);
  }

  deliver(this: ForwardingDriver, message: Message): void {
    this.events.deliver(message);
    this.handled();
  }

  answer(this: ForwardingDriver, message: Message): boolean {
    this.handled();
    return this.events.answer?.(message) ?? false;
  }

  fault(this: ForwardingDriver, error: WireError): void {
    this.events.fault(error);
  }

  settle(this: ForwardingDriver, before: Settling): void {
    this.events.settle?.(before);
  }
}
