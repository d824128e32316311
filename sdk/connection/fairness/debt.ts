/** A player, seen as the receiver of traffic that other players cause. It can fall behind with reading that traffic. */
export interface Recipient {
  /** True while a lot of output waits for the recipient. False if the recipient has stopped reading altogether. */
  readonly isCongested: boolean;
  /** True while other players together send the recipient more than any player should have to read. */
  readonly isOverwhelmed: boolean;
  readonly queuedBytes: number;
}

/** A sender can send this many milliseconds' worth of its rate at once, before it has to wait. */
export const BURST_MS = 1000;

/**
 * Traffic of up to this many times the reduced rate is "ordinary", and a recipient has to accept it. The reduced rate
 * is the rate to which `FloodControl` slows a sender while a recipient is congested.
 */
const ORDINARY_FACTOR = 4;
/** A burst still counts as ordinary traffic if it is at most this many milliseconds' worth of the ordinary rate. */
const ORDINARY_BURST_MS = 2000;

/**
 * The time that a sender has to wait for what it has sent to a congested recipient. The debt is cancelled when that
 * recipient catches up. Ordinary traffic causes no debt unless the recipient is overwhelmed. Otherwise a client could
 * slow the others down by not reading. `FloodControl` keeps a debt for each player, and `Source` one for each address.
 */
export class Debt {
  /** The time at which the traffic that counts as debt would have been sent at the reduced rate. */
  private paidAt = Number.NEGATIVE_INFINITY;
  /** The time at which all the traffic given to `add` would have been sent at the ordinary rate. */
  private ordinaryPaidAt = Number.NEGATIVE_INFINITY;
  /** True from when the sender exceeds ordinary traffic until it owes nothing. */
  private isFlooding = false;
  /** The most congested of the recipients that the debt is owed to. */
  private recipient: Recipient | undefined;

  /** False if `waitMs` is sure to be 0. Checking this first saves reading the clock for most messages. */
  get isOwed(): boolean {
    return this.recipient !== undefined;
  }

  /** Adds the time that some bytes for a congested recipient take at the reduced rate. */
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
