/** How many seconds' worth can be saved up. It is the most by which any stretch of time can exceed its budget. */
const BURST_SECONDS = 0.25;

/** Bytes that may be sent. It can go into debt by one message, since messages are not cut. */
export class TokenBucket {
  rate: number;
  tokens: number;
  private filledAt: number;

  constructor(rate: number, now: number) {
    this.rate = rate;
    this.tokens = rate * BURST_SECONDS;
    this.filledAt = now;
  }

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
