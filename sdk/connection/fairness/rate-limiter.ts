import type { HostLimits } from "../../core/limits.ts";

/** A player can send this many milliseconds' worth of its rate at once, before it has to wait. */
const BURST_MS = 1000;
/**
 * A wait shorter than this is skipped, and adds to the next one. A timer for every message would cost more than the
 * message.
 */
const MIN_WAIT_MS = 10;

/**
 * Limits the messages and the bytes that one player sends in a second. A player who is too fast waits, and loses no
 * message.
 */
export class RateLimiter {
  private readonly limits: HostLimits;
  /** When all that the player has sent would have been sent at the allowed rate. */
  private paidUntil = Number.NEGATIVE_INFINITY;

  constructor(limits: HostLimits) {
    this.limits = limits;
  }

  /** Counts a message, and returns how many milliseconds the next must wait. */
  spend(bytes: number, now: number): number {
    const { messagesPerSecond, bytesPerSecond } = this.limits;
    this.paidUntil = Math.max(this.paidUntil, now) + 1000 * Math.max(1 / messagesPerSecond, bytes / bytesPerSecond);
    const wait = this.paidUntil - now - BURST_MS;
    return wait < MIN_WAIT_MS ? 0 : wait;
  }
}
