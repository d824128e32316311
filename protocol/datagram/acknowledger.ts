/** The longest that an acknowledgement waits for a packet to ride on (UDP-15). */
export const ACK_DELAY_MS = 25;
/** How many packets below the highest one an acknowledgement can name. */
export const MASK_BITS = 32;

/** Remembers which packets have arrived, and when to say so. */
export class Acknowledger {
  /** The fields `ack` and `mask`. */
  highest = 0;
  mask = 0;
  due = Number.POSITIVE_INFINITY;
  /** Packets with chunks that no acknowledgement has named yet. */
  private owed = 0;

  /** Whether a burst of packets is about to push some out of the mask before they have been named. */
  get isUrgent(): boolean {
    return this.owed >= MASK_BITS / 4;
  }

  note(number: number, hasChunks: boolean, now: number): void {
    const step = number - this.highest;
    if (step > 0) {
      const shifted = step < MASK_BITS ? this.mask << step : 0;
      const previous = this.highest > 0 && step <= MASK_BITS ? 1 << (step - 1) : 0;
      this.mask = (shifted | previous) >>> 0;
      this.highest = number;
    } else if (step < 0 && step >= -MASK_BITS) {
      this.mask = (this.mask | (1 << (-step - 1))) >>> 0;
    }
    if (hasChunks) this.due = Math.min(this.due, ++this.owed >= 2 || step !== 1 ? now : now + ACK_DELAY_MS);
  }

  /** Makes the next flush send a packet. */
  hurry(): void {
    this.due = Number.NEGATIVE_INFINITY;
  }

  sent(): void {
    this.owed = 0;
    this.due = Number.POSITIVE_INFINITY;
  }
}

export function isAcknowledged(number: number, ack: number, mask: number): boolean {
  const below = ack - number;
  return below === 0 || (below > 0 && below <= MASK_BITS && ((mask >>> (below - 1)) & 1) === 1);
}
