import type { Message } from "../../../protocol/message.ts";
import { weigh } from "../../core/messages.ts";
import { BURST_MS, Debt, type Recipient } from "./debt.ts";
import type { Source } from "./sources.ts";

/** What each message that reaches another player costs in addition to its bytes, so that tiny ones are limited too. */
const MESSAGE_COST = 256;
/** While a recipient is congested, one sender is slowed to this share of the full rate. */
const SENDER_SHARE = 1 / 64;
/** While a recipient is congested, all senders at one address together are slowed to this share of the full rate. */
const SOURCE_SHARE = 1 / 16;
/**
 * A sender that stays within a low rate, the light rate, does not wait for what others at its address send. `lightRate`
 * never returns less than this.
 */
const MIN_LIGHT_BYTES_PER_MS = 0.256;
/** A sender can send this many milliseconds' worth of the light rate at once. */
const LIGHT_BURST_MS = 4000;
/** A debt can be cancelled at any moment, so a sender that waits for one checks again after this long. */
const RECHECK_MS = 100;
/**
 * A wait shorter than this is skipped, and adds to the next one. A timer for every message would cost more than the
 * message.
 */
const MIN_WAIT_MS = 10;

/**
 * Charges one player for the traffic that its messages cause to other players, so that a flood slows its sender down
 * and does not disconnect its readers. A message costs the most bytes that any one other player gets because of it, and
 * a little for each recipient. The player's connection asks `waitMs` before it handles each message.
 */
export class FloodControl {
  private readonly bytesPerMs: number;
  private readonly debt = new Debt();
  /** When all the traffic that the player has caused would have been sent at the full rate. */
  private paidAt = Number.NEGATIVE_INFINITY;
  /** When the player's traffic to congested recipients would have been sent at the light rate. */
  private lightPaidAt: number;

  /**
   * `joinedInDebtAt` is given for a player who has joined while its address had a debt. The player then starts with no
   * burst saved up at the light rate. Otherwise a client could escape that debt by reconnecting for each message.
   */
  constructor(bytesPerSecond: number, joinedInDebtAt = Number.NEGATIVE_INFINITY) {
    this.bytesPerMs = bytesPerSecond / 1000;
    this.lightPaidAt = joinedInDebtAt + LIGHT_BURST_MS;
  }

  /** Counts a message from the player that has reached another player. */
  chargeMessage(now: number): void {
    this.charge(MESSAGE_COST, now);
  }

  charge(bytes: number, now: number): void {
    this.paidAt = Math.max(this.paidAt, now) + bytes / this.bytesPerMs;
  }

  /** Counts bytes for a recipient that is congested. */
  chargeCongestion(bytes: number, recipient: Recipient, source: Source, now: number): void {
    this.debt.add(bytes / (this.bytesPerMs * SENDER_SHARE), recipient, now);
    source.debt.add(bytes / (this.bytesPerMs * SOURCE_SHARE), recipient, now);
    this.lightPaidAt = Math.min(
      Math.max(this.lightPaidAt, now) + bytes / this.lightRate(source),
      now + 2 * LIGHT_BURST_MS,
    );
  }

  /** How long the player's next message has to wait. After that time, the caller has to ask again. */
  waitMs(source: Source, now: number, message: Message): number {
    if (this.debt.waitMs(now) > 0) return RECHECK_MS;
    if (source.debt.waitMs(now) > 0) {
      const lightPaidAt = Math.max(this.lightPaidAt, now) + weigh(message) / this.lightRate(source);
      if (lightPaidAt > now + LIGHT_BURST_MS) return RECHECK_MS;
    }
    const wait = this.paidAt - now - BURST_MS;
    return wait < MIN_WAIT_MS ? 0 : wait;
  }

  /**
   * The light rate in bytes per millisecond. It is the address's reduced rate divided by its number of connections, or
   * by 16 if it has fewer.
   */
  private lightRate({ connections }: Source): number {
    const evenShare = (this.bytesPerMs * SOURCE_SHARE) / Math.max(16, connections);
    return Math.max(MIN_LIGHT_BYTES_PER_MS, evenShare);
  }
}
