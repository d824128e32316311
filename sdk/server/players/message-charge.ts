import type { Recipient } from "../../connection/fairness/debt.ts";
import type { FloodControl } from "../../connection/fairness/flood-control.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Clock } from "../../core/clock.ts";

/** What a waiting message costs beyond its bytes. */
const OVERHEAD = 64;
/** What each further recipient adds to the cost of a message, in bytes. */
const DELIVERY_COST = 8;
const DELIVERY_BATCH = 16;

/** The link of a player who sends. */
export interface Sender {
  readonly floodControl: FloodControl;
  readonly source: Source;
}

/** The link of a player who is sent something. It keeps the bytes that it has had from the last cause. */
export interface Destination extends Recipient {
  causeSerial: number;
  causedBytes: number;
  sizeOf(outgoing: Outgoing): number;
  /** Counts bytes that another player has caused, and tells whether it is congested now. */
  addInflow(bytes: number, now: number): boolean;
}

let lastSerial = 0;

/** One message of a player. It charges that player for what the game sends to others while it handles the message. */
export class MessageCharge {
  private readonly sender: Sender;
  private readonly clock: Clock;
  /** 0 until something has been sent to another player. */
  private serial = 0;
  private startedAt = 0;
  private deliveries = 0;
  /** The most that any one player has got so far, and the same among those who are congested. */
  private mostBytes = 0;
  private mostCongestedBytes = 0;

  constructor(sender: Sender, clock: Clock) {
    this.sender = sender;
    this.clock = clock;
  }

  charge(destination: Destination, outgoing: Outgoing): void {
    if ((destination as unknown) === this.sender) return;
    const { floodControl, source } = this.sender;
    if (this.serial === 0) {
      this.serial = ++lastSerial;
      this.startedAt = this.clock.now();
      floodControl.chargeMessage(this.startedAt);
    }
    // Only the newest message of each key waits for a slow reader, so keyed messages cannot pile up.
    if (outgoing.keyed !== undefined) return;
    // In batches, since this runs for each recipient.
    if (++this.deliveries % DELIVERY_BATCH === 0) floodControl.charge(DELIVERY_BATCH * DELIVERY_COST, this.startedAt);
    const earlier = destination.causeSerial === this.serial ? destination.causedBytes : 0;
    const size = destination.sizeOf(outgoing) + OVERHEAD;
    const bytes = earlier + size;
    const isCongested = destination.addInflow(size, this.startedAt);
    destination.causeSerial = this.serial;
    destination.causedBytes = bytes;
    if (bytes > this.mostBytes) {
      floodControl.charge(bytes - this.mostBytes, this.clock.now());
      this.mostBytes = bytes;
    }
    if (bytes > this.mostCongestedBytes && isCongested) {
      floodControl.chargeCongestion(bytes - this.mostCongestedBytes, destination, source, this.clock.now());
      this.mostCongestedBytes = bytes;
    }
  }
}
