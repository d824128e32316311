import type { Cancel, Clock } from "../../core/clock.ts";
import type { Pacer } from "./pacer.ts";
import { TokenBucket } from "./token-bucket.ts";

const ROUND_MS = 25;
/** A player that has used its budget up waits for this much of a second's worth, so that headers do not eat it. */
const MIN_SECONDS = 0.2;
const MIN_BYTES = 1000;

/** Shares a server's bytes among the players that have something to send, each within its own budget. */
export class BandwidthScheduler {
  private readonly clock: Clock;
  private readonly bucket: TokenBucket;
  private readonly woken = new Set<Pacer>();
  /** Those that have had to stop, the longest unserved first. */
  private readonly waiting = new Set<Pacer>();
  private cancelRound: Cancel | undefined;
  /** Whether the server's own bytes have run out, so that nobody may jump the queue. */
  private isScarce = false;
  /** The least that anyone has been served. One who has been idle starts from here, and so saves nothing up. */
  private floor = 0;
  /** Changes between two servings, when the game's code can have run. */
  turn = 0;

  constructor(clock: Clock, rate: number) {
    this.clock = clock;
    this.bucket = new TokenBucket(rate, clock.now());
  }

  get rate(): number {
    return this.bucket.rate;
  }

  /** It has something new. A player within its budget is served as soon as the work at hand is done. */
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

  /** Each gets an equal part, and what one leaves goes to the others. One that a long message takes past its part sits out. */
  private serve(ready: Pacer[]): void {
    const { bucket, waiting } = this;
    bucket.fill(this.clock.now());
    this.turn++;
    for (let hungry = ready; hungry.length > 0 && !this.isScarce; ) {
      this.floor = hungry.reduce(
        (least, { served }) => Math.min(least, Math.max(served, this.floor)),
        Number.POSITIVE_INFINITY,
      );
      const level = this.floor + Math.max(1, bucket.tokens / hungry.length);
      hungry = hungry.filter((pacer) => {
        this.isScarce ||= bucket.tokens <= 0;
        if (this.isScarce || !waiting.has(pacer)) return false;
        pacer.served = Math.max(pacer.served, this.floor);
        if (pacer.served >= level) return true;
        const spent = pacer.release(Math.min(level - pacer.served, pacer.bucket.tokens));
        pacer.served += spent;
        bucket.tokens -= spent;
        pacer.bucket.tokens -= spent;
        const wasWaiting = waiting.delete(pacer);
        if (wasWaiting && pacer.wantsToSend) waiting.add(pacer);
        return spent > 0 && waiting.has(pacer) && pacer.bucket.tokens > 0;
      });
    }
    if (waiting.size > 0) this.cancelRound ??= this.clock.after(ROUND_MS, () => this.round());
    else this.isScarce = false;
  }
}
