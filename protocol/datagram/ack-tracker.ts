/** The longest time that an acknowledgement waits for an outgoing packet to carry it (UDP-15). */
export const ACK_DELAY_MS = 25;
/** How many packets below the highest one an acknowledgement can name. */
export const MASK_BITS = 32;

/** Records which of the peer's packets have arrived, and decides when to acknowledge them. */
export class AckTracker {
  /** The highest packet number received, which is sent as the field `ack`. */
  highest = 0;
  /** Bit n is set if packet `highest - 1 - n` was received. It is sent as the field `mask`. */
  mask = 0;
  /** The time by which an acknowledgement must be sent. */
  due = Number.POSITIVE_INFINITY;
  /** How many packets with chunks have arrived since the last acknowledgement. */
  private unacknowledged = 0;

  /** Whether to acknowledge in the middle of a burst, before its first packets are pushed out of the mask. */
  get isUrgent(): boolean {
    return this.unacknowledged >= MASK_BITS / 4;
  }

  onPacketReceived(number: number, hasChunks: boolean, now: number): void {
    const step = number - this.highest;
    if (step > 0) {
      const shifted = step < MASK_BITS ? this.mask << step : 0;
      const previous = this.highest > 0 && step <= MASK_BITS ? 1 << (step - 1) : 0;
      this.mask = (shifted | previous) >>> 0;
      this.highest = number;
    } else if (step < 0 && step >= -MASK_BITS) {
      this.mask = (this.mask | (1 << (-step - 1))) >>> 0;
    }
    if (!hasChunks) return;
    this.unacknowledged++;
    // Every second packet is acknowledged at once, and so is a packet that is out of order (UDP-16).
    const isImmediate = this.unacknowledged >= 2 || step !== 1;
    this.due = Math.min(this.due, isImmediate ? now : now + ACK_DELAY_MS);
  }

  /** Makes the next flush send a packet. */
  ackNow(): void {
    this.due = Number.NEGATIVE_INFINITY;
  }

  onAckSent(): void {
    this.unacknowledged = 0;
    this.due = Number.POSITIVE_INFINITY;
  }
}

/** Whether the fields `ack` and `mask` name the packet with this number. */
export function isAcknowledged(number: number, ack: number, mask: number): boolean {
  const below = ack - number;
  return below === 0 || (below > 0 && below <= MASK_BITS && ((mask >>> (below - 1)) & 1) === 1);
}
