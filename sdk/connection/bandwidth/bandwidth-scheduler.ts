import type { Cancel, Clock } from "../../core/clock.ts";
import type { Pacer } from "./pacer.ts";
import { TokenBucket } from "./token-bucket.ts";

const ROUND_MS = 25;
/**
 * A player that has used up its budget waits until it has saved this many seconds of its rate. Otherwise it would send
 * tiny packets, whose headers would take most of the budget.
 */
const MIN_SECONDS = 0.2;
/** The wait for `MIN_SECONDS` ends early once the player has saved this many bytes. */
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
  /**
   * The lowest `served` of the active pacers. An idle pacer's `served` is raised to this, so that being idle earns it
   * no larger share later.
   */
  private floor = 0;
  /**
   * Counts the calls of `serve`. No game code runs during one call, so a result that was computed from the game's state
   * can be reused within that call.
   */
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
   * Gives each ready pacer an equal share of the server's budget. What one pacer does not use goes to the others. If a
   * long message has put a pacer over its share, the pacer is skipped until the others catch up.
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
    const spent = pacer.send(Math.min(level - pacer.served, pacer.bucket.tokens), this.clock.now());
    pacer.served += spent;
    bucket.tokens -= spent;
    pacer.bucket.tokens -= spent;
    // This moves the pacer to the end of the queue, unless it is done or has been forgotten while it sent.
    const wasWaiting = waiting.delete(pacer);
    if (wasWaiting && pacer.wantsToSend) waiting.add(pacer);
    return spent > 0 && waiting.has(pacer) && pacer.bucket.tokens > 0;
  }
}
