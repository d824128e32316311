import type { Cancel, Clock } from "../../core/clock.ts";

/** A connection that has a large message to decode. */
export interface Decoder {
  hold(reason: "decoding-queue"): void;
  release(reason: "decoding-queue"): void;
}

/** A message with no more values than this causes no wait. */
const MANY_VALUES = 16_384;
/** Each millisecond of work on a large message makes the next large message wait this many milliseconds. */
const WAIT_FOR_WORK = 9;
/** Each millisecond by which one step exceeds `HARMLESS_PAUSE_MS` adds this many more milliseconds to the wait. */
const WAIT_FOR_PAUSE = 100;
/** One step can block the process for this long without the extra wait of `WAIT_FOR_PAUSE`. */
const HARMLESS_PAUSE_MS = 10;
/**
 * Handling a message takes at most about this long for each value. Further time is not charged, because it is the
 * game's own work, which a short message could cause too.
 */
const MS_PER_VALUE = 0.001;
/** This much waiting time is free, so that a few large messages in a row do not wait. */
const BURST_MS = 2000;
/** A connection that is held for this long in the middle of its message no longer keeps the others waiting. */
const MAX_STALL_MS = 1000;

/**
 * Makes the connections of one address take turns to decode large messages, which here means messages with many values.
 * Decoded values can take 200 times as much memory as their bytes, so only one such message is decoded at a time.
 * Handling it cannot be interrupted, and can pause the process, as when a proxy encodes the message again. So the next
 * large message waits long enough that such pauses stay rare.
 */
export class DecodingQueue {
  private readonly clock: Clock;
  private readonly waiting = new Set<Decoder>();
  private current: Decoder | undefined;
  private lastStepAt = 0;
  /** When the waiting time that earlier messages have caused will be over. */
  private paidAt = Number.NEGATIVE_INFINITY;
  private cancelTimer: Cancel | undefined;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  get isIdle(): boolean {
    return this.current === undefined && this.paidAt < this.clock.now();
  }

  /**
   * Call this before each decoding step. If the connection has to wait, this holds it until its turn and returns false.
   */
  mayDecode(decoder: Decoder): boolean {
    const now = this.clock.now();
    if (this.waiting.size === 0 && this.nextTurnAt <= now) this.current = decoder;
    if (this.current === decoder) {
      this.lastStepAt = now;
      return true;
    }
    decoder.hold("decoding-queue");
    this.waiting.add(decoder);
    this.schedule();
    return false;
  }

  /**
   * Charges the time of one decoding step. `values` is how many of the message's values have been decoded so far. Any
   * step can include a garbage collection of those values, and the last step includes handling the message.
   */
  charge(milliseconds: number, values: number): void {
    if (values <= MANY_VALUES) return;
    const workMs = Math.min(milliseconds, values * MS_PER_VALUE);
    const pauseMs = Math.max(0, workMs - HARMLESS_PAUSE_MS);
    this.paidAt = Math.max(this.paidAt, this.clock.now()) + workMs * WAIT_FOR_WORK + pauseMs * WAIT_FOR_PAUSE;
  }

  /** Removes a connection that has finished its message or has closed. */
  leave(decoder: Decoder): void {
    if (this.current === decoder) this.current = undefined;
    else if (!this.waiting.delete(decoder)) return;
    this.schedule();
  }

  private get nextTurnAt(): number {
    const paidAt = this.paidAt - BURST_MS;
    return this.current === undefined ? paidAt : Math.max(paidAt, this.lastStepAt + MAX_STALL_MS);
  }

  private schedule(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    if (this.waiting.size === 0) return;
    this.cancelTimer = this.clock.after(Math.max(0, this.nextTurnAt - this.clock.now()), () => this.startNext());
  }

  private startNext(): void {
    const now = this.clock.now();
    const [next] = this.nextTurnAt <= now ? this.waiting : [];
    if (next !== undefined) {
      this.waiting.delete(next);
      this.current = next;
      this.lastStepAt = now;
    }
    this.schedule();
    next?.release("decoding-queue");
  }
}
