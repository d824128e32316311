/** The far end of a connection, which can fall behind with what it is sent. */
export interface Recipient {
  /** True while much waits for it, unless it has stopped reading altogether. */
  readonly isCongested: boolean;
  /** True while other players together send it more than any recipient should have to take. */
  readonly isOverwhelmed: boolean;
  readonly queuedBytes: number;
}

/** A sender can be this far ahead of its rate. */
export const BURST_MS = 1000;

/** Up to this many times the reduced rate, in bursts of this long, is ordinary traffic, which a recipient has to take. */
const ORDINARY_FACTOR = 4;
const ORDINARY_BURST_MS = 2000;

/**
 * The time that a sender owes for what it has sent to a congested recipient. It is forgiven when that one catches up.
 * Ordinary traffic costs nothing, or a client could slow the others down by not reading.
 */
export class Debt {
  private paidAt = Number.NEGATIVE_INFINITY;
  private ordinaryPaidAt = Number.NEGATIVE_INFINITY;
  /** Set from when it goes past ordinary traffic until it owes nothing. */
  private isFlooding = false;
  private recipient: Recipient | undefined;

  /** False if `waitMs` is sure to be 0, which spares most messages a look at the clock. */
  get isOwed(): boolean {
    return this.recipient !== undefined;
  }

  add(milliseconds: number, recipient: Recipient, now: number): void {
    const earlier = this.paidAt > now && this.recipient?.isCongested ? this.recipient : undefined;
    this.ordinaryPaidAt = Math.min(
      Math.max(this.ordinaryPaidAt, now) + milliseconds / ORDINARY_FACTOR,
      now + 2 * ORDINARY_BURST_MS,
    );
    this.isFlooding = (this.isFlooding && earlier !== undefined) || this.ordinaryPaidAt > now + ORDINARY_BURST_MS;
    if (!this.isFlooding && !recipient.isOverwhelmed) return;
    this.paidAt = (earlier === undefined ? now : this.paidAt) + milliseconds;
    if (earlier === undefined || recipient.queuedBytes > earlier.queuedBytes) this.recipient = recipient;
  }

  /** How long the sender has to wait before it sends more. */
  waitMs(now: number): number {
    if (this.recipient === undefined) return 0;
    if (this.recipient.isCongested && this.paidAt > now) return Math.max(0, this.paidAt - now - BURST_MS);
    this.recipient = undefined;
    return 0;
  }
}
