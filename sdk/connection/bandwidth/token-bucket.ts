/** How many seconds of the rate can be saved up. This is the size of the largest burst. */
const BURST_SECONDS = 0.25;

/** A token bucket of bytes that may be sent. It can go below zero by one message, since messages are not split. */
export class TokenBucket {
  /** Bytes per second, or Infinity. */
  rate: number;
  tokens: number;
  private filledAt: number;

  constructor(rate: number, now: number) {
    this.rate = rate;
    this.tokens = rate * BURST_SECONDS;
    this.filledAt = now;
  }

  /** Adds the tokens for the time since the last call. */
  fill(now: number): this {
    const { rate } = this;
    const isLimited = Number.isFinite(rate) && !Number.isNaN(this.tokens);
    this.tokens = isLimited
      ? Math.min(rate * BURST_SECONDS, this.tokens + (rate * (now - this.filledAt)) / 1000)
      : rate;
    this.filledAt = now;
    return this;
  }
}
