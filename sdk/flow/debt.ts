/** The far end of a connection, which can fall behind with what it is sent. */
export interface Recipient {
  /** True while much waits for it, unless it has stopped reading altogether. */
  readonly isCongested: boolean;
  readonly queuedBytes: number;
}

/** A sender can be this far ahead of its rate. */
export const BURST_MS = 1000;

/** The time that a sender owes for what it has sent to a congested recipient. It is forgiven when that one catches up. */
export class Debt {
  private paidAt = Number.NEGATIVE_INFINITY;
  private recipient: Recipient | undefined;

  /** False if `waitMs` is sure to be 0, which spares most messages a look at the clock. */
  get isOwed(): boolean {
    return this.recipient !== undefined;
  }

  add(milliseconds: number, recipient: Recipient, now: number): void {
    const earlier = this.recipient?.isCongested ? this.recipient : undefined;
    this.paidAt = Math.max(earlier === undefined ? now : this.paidAt, now) + milliseconds;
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
