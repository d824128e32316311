import type { Recipient } from "../../connection/fairness/debt.ts";
import type { FloodControl } from "../../connection/fairness/flood-control.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Clock } from "../../core/clock.ts";

/** The memory that a queued message takes in addition to its encoded bytes. */
const OVERHEAD = 64;
/** The sender is charged this many bytes for each message that another player is sent. */
const DELIVERY_COST = 8;
/** `DELIVERY_COST` is charged for this many messages at a time. */
const DELIVERY_BATCH = 16;

/** What a charge uses of the `PlayerLink` of the player who has sent the message. */
export interface Sender {
  readonly floodControl: FloodControl;
  readonly source: Source;
}

/** What a charge uses of the `PlayerLink` of a player who is sent something as a result. */
export interface Destination extends Recipient {
  /** The serial number of the last `MessageCharge` that has sent this player something. */
  causeSerial: number;
  /**
   * How many bytes that charge has sent this player. The sum is kept here so that a charge needs no map of its
   * recipients.
   */
  causedBytes: number;
  sizeOf(outgoing: Outgoing): number;
  /** Counts bytes that another player has caused, and returns whether this player is congested now. */
  addInflow(bytes: number, now: number): boolean;
}

let lastSerial = 0;

/**
 * The bill for one message from a player. Whatever the game sends to other players while it handles that message is
 * charged to the sender's `FloodControl`, so that a flood slows its sender down, and does not get the receiving players
 * disconnected as too slow. `LivePlayer.handle` makes one for each message, and `LivePlayer.enqueue` charges it.
 */
export class MessageCharge {
  private readonly sender: Sender;
  private readonly clock: Clock;
  /** Tells this charge from all others. It is 0 until something has been sent to another player. */
  private serial = 0;
  private startedAt = 0;
  private deliveries = 0;
  /**
   * The most bytes that any one player has been sent so far. The sender pays this, and not the sum over all players.
   */
  private mostBytes = 0;
  /** The most bytes that any one congested player has been sent so far. */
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
    // The cost of deliveries is charged in batches, because this method runs once for each recipient.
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
