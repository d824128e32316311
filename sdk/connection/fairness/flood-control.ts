import type { Message } from "../../../protocol/message.ts";
import { weigh } from "../../core/messages.ts";
import { BURST_MS, Debt, type Recipient } from "./debt.ts";
import type { Source } from "./sources.ts";

/** What passing a message on costs its readers beyond its bytes, so that tiny ones are limited too. */
const MESSAGE_COST = 256;
/** While a recipient is congested, these parts of the rate are left to one sender, and to all at one address. */
const SENDER_SHARE = 1 / 64;
const SOURCE_SHARE = 1 / 16;
/** A sender that stays within a light rate is not held up for what others at its address send. It is at least this. */
const MIN_LIGHT_BYTES_A_MS = 0.256;
const LIGHT_BURST_MS = 4000;
/** A debt can be forgiven at any moment, so a sender that waits for one looks again after this long. */
const LOOK_AGAIN_MS = 100;
/** A shorter wait is put off, since a timer for every message would cost more than the message. */
const MIN_WAIT_MS = 10;

/**
 * Makes a player pay for what its messages cause to be sent to other players, so that a flood slows its sender and does
 * not close its readers. A message costs the most bytes that any one other player gets from it, and a little for each.
 */
export class FloodControl {
  private readonly bytesPerMs: number;
  private readonly debt = new Debt();
  /** When all that the player has caused would have been sent at the full rate, and at the light one. */
  private paidAt = Number.NEGATIVE_INFINITY;
  private lightPaidAt: number;

  /**
   * `joinedInDebtAt` is for a player who has joined while its address had a debt. Its light allowance then starts empty, or
   * connecting anew for each message would escape that debt.
   */
  constructor(bytesPerSecond: number, joinedInDebtAt = Number.NEGATIVE_INFINITY) {
    this.bytesPerMs = bytesPerSecond / 1000;
    this.lightPaidAt = joinedInDebtAt + LIGHT_BURST_MS;
  }

  /** Counts a message of the player's that has reached another. */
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

  /** How long the player's next message has to wait, after which it asks again. */
  waitMs(source: Source, now: number, message: Message): number {
    if (this.debt.waitMs(now) > 0) return LOOK_AGAIN_MS;
    if (source.debt.waitMs(now) > 0) {
      const lightPaidAt = Math.max(this.lightPaidAt, now) + weigh(message) / this.lightRate(source);
      if (lightPaidAt > now + LIGHT_BURST_MS) return LOOK_AGAIN_MS;
    }
    const wait = this.paidAt - now - BURST_MS;
    return wait < MIN_WAIT_MS ? 0 : wait;
  }

  /** In bytes a millisecond: an even part of what its address may send, and never as much as one sender may. */
  private lightRate({ connections }: Source): number {
    const evenPart = (this.bytesPerMs * SOURCE_SHARE) / Math.max(16, connections);
    return Math.max(MIN_LIGHT_BYTES_A_MS, evenPart);
  }
}
