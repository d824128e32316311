import type { Cancel, Clock } from "../../core/clock.ts";
import type { Pacer } from "./pacer.ts";
import { TokenBucket } from "./token-bucket.ts";

const ROUND_MS = 25;
/**
 * A player that has used its budget up waits until it has MIN_SECONDS of its rate, or MIN_BYTES if that is less.
 * Otherwise packet headers would take most of the budget.
 */
const MIN_SECONDS = 0.2;
const MIN_BYTES = 1000;

/**
 * Shares a server's bandwidth budget among the players that have something to send, each within its own budget. It
 * decides when a player's `Pacer` may send and how much, and the pacer decides what.
 */
export class BandwidthScheduler {
  private readonly clock: Clock;
  private readonly bucket: TokenBucket;
  /** The pacers that have got new messages in the current turn. */
  private readonly woken = new Set<Pacer>();
  /** The pacers that have more to send than they were allowed. The one that has waited longest comes first. */
  private readonly waiting = new Set<Pacer>();
  private cancelRound: Cancel | undefined;
  /** Whether the server's budget has run out in this round, so that nobody may skip the queue. */
  private isScarce = false;
  /** The lowest `served` of the active pacers. A pacer that has been idle starts from here, so that it saves nothing up. */
  private floor = 0;
  /** Goes up each time that the pacers are served. The game's code may have run between two values, but not within one. */
  turn = 0;

  constructor(clock: Clock, rate: number) {
    this.clock = clock;
    this.bucket = new TokenBucket(rate, clock.now());
  }

  get rate(): number {
    return this.bucket.rate;
  }

  /**
   * Notes that a pacer has something new to send. A player within its budget is served as soon as the current work is
   * done.
   */
  wake(pacer: Pacer): void {
    if (this.waiting.has(pacer) || this.woken.has(pacer)) return;
    if (this.woken.add(pacer).size === 1) this.clock.defer(() => this.serveWoken());
  }

  forget(pacer: Pacer): void {
    this.woken.delete(pacer);
    this.waiting.delete(pacer);
    if (this.waiting.size > 0) return;
    this.cancelRound?.();
    this.cancelRound = undefined;
    this.isScarce = false;
  }

  private serveWoken(): void {
    const woken = [...this.woken];
    this.woken.clear();
    for (const pacer of woken) this.waiting.add(pacer);
    const now = this.clock.now();
    this.serve(this.isScarce ? [] : woken.filter(({ bucket }) => bucket.fill(now).tokens > 0));
  }

  private round(): void {
    const now = this.clock.now();
    this.cancelRound = undefined;
    this.isScarce = false;
    this.serve(
      [...this.waiting].filter(
        ({ bucket }) => bucket.fill(now).tokens >= Math.min(MIN_BYTES, bucket.rate * MIN_SECONDS),
      ),
    );
  }

  /**
   * Gives each ready pacer an equal share, and what one leaves goes to the others. A pacer that a long message has taken
   * past its share is skipped until the others catch up.
   */
  private serve(ready: Pacer[]): void {
    const { bucket, waiting } = this;
    bucket.fill(this.clock.now());
    this.turn++;
    let active = ready;
    while (active.length > 0 && !this.isScarce) {
      const leastServed = active.reduce((least, { served }) => Math.min(least, served), Number.POSITIVE_INFINITY);
      this.floor = Math.max(this.floor, leastServed);
      const level = this.floor + Math.max(1, bucket.tokens / active.length);
      active = active.filter((pacer) => this.serveUpTo(pacer, level));
    }
    if (waiting.size > 0) this.cancelRound ??= this.clock.after(ROUND_MS, () => this.round());
    else this.isScarce = false;
  }

  /** Lets a pacer send until its `served` reaches a level. Returns whether the pacer could use a further share. */
  private serveUpTo(pacer: Pacer, level: number): boolean {
    const { bucket, waiting } = this;
    this.isScarce ||= bucket.tokens <= 0;
    if (this.isScarce || !waiting.has(pacer)) return false;
    pacer.served = Math.max(pacer.served, this.floor);
    if (pacer.served >= level) return true;
    const spent = pacer.send(Math.min(level - pacer.served, pacer.bucket.tokens));
    pacer.served += spent;
    bucket.tokens -= spent;
    pacer.bucket.tokens -= spent;
    // This moves the pacer to the end of the queue, unless it is done or has been forgotten while it sent.
    const wasWaiting = waiting.delete(pacer);
    if (wasWaiting && pacer.wantsToSend) waiting.add(pacer);
    return spent > 0 && waiting.has(pacer) && pacer.bucket.tokens > 0;
  }
}
