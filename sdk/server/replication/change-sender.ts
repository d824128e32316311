import type { Outgoing } from "../../connection/outgoing.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import type { ServerContext } from "../context.ts";
import type { LivePlayer } from "../players/live-player.ts";
import { Things } from "../things/things.ts";
import type { RoomData } from "../transactions/room-data.ts";
import { type BarrierRoom, MessageBarrier } from "./message-barrier.ts";
import { Replicator } from "./replicator.ts";

/** What a `ChangeSender` uses of its room. */
interface ChangingRoom extends BarrierRoom {
  readonly data: RoomData;
  readonly players: Set<LivePlayer>;
  readonly isClosed: boolean;
  now(): number;
  /** A flush has thrown, so it is unknown what the players have received. No further flush sends anything. */
  onSendFailure(error: unknown): void;
}

/**
 * Sends one room's changes to its players: those of the spawned things through `Things`, and those of the state through
 * `Replicator`. It also knows whether there are any, so that a message can wait behind them in the `MessageBarrier`.
 * `TickLoop` decides when to flush.
 */
export class ChangeSender {
  /** The spawned scene objects. Undefined until the first `spawn`. */
  things: Things | undefined;
  /** Undefined if the game has no state. */
  readonly replicator: Replicator | undefined;
  private readonly context: ServerContext;
  private readonly room: ChangingRoom;
  private hasFailed = false;
  /** The barrier is made when the first message has to wait. */
  private ownBarrier: MessageBarrier | undefined;
  /** Whether something has happened since the last flush that only a flush can examine. */
  private mayHaveUnseenChanges = false;
  /** How many transactions the server had committed at the last flush. */
  private committedAtFlush = 0;
  private isFlushing = false;
  /** The last message that has been tested, if it did not have to wait for a flush. */
  private lastPassed: Outgoing | undefined;

  constructor(context: ServerContext, room: ChangingRoom, root: StateNode | undefined) {
    this.context = context;
    this.room = room;
    this.replicator = root && new Replicator(context, root);
  }

  /** Whether the room has a state or spawned things, whose changes have to be sent. */
  get hasReplicatedData(): boolean {
    return this.replicator !== undefined || this.things !== undefined;
  }

  /** Whether the last flush had something for any player, even if it was private or has had to wait. */
  get hadOutput(): boolean {
    return this.replicator?.hadOutput === true;
  }

  /**
   * Whether a flush could send something now, so that a message has to wait for it. This is the only test for that, and
   * it runs for each message. It may be true for nothing, which only costs a flush.
   */
  get hasUnsentChanges(): boolean {
    const { replicator, things } = this;
    if ((replicator === undefined && things === undefined) || this.isFlushing) return false;
    // Any transaction can change what a player may see, since a rule can depend on anything.
    const mayViewsDiffer =
      (replicator?.hasViews || things?.hasRanges) &&
      this.context.transactions.counts.committed !== this.committedAtFlush;
    const hasChanges = this.mayHaveUnseenChanges || replicator?.hasChanges || things?.hasChanges || mayViewsDiffer;
    return hasChanges === true && !this.room.isClosed;
  }

  get barrier(): MessageBarrier {
    this.ownBarrier ??= new MessageBarrier(this.context, this.room);
    return this.ownBarrier;
  }

  /** Whether a kicked player waits for the next flush. */
  get hasKicks(): boolean {
    return this.ownBarrier?.hasKicks === true;
  }

  openThings(): Things {
    this.things ??= new Things(this.context, this.room.data);
    return this.things;
  }

  /** Whether a message has to wait for the next flush. A broadcast is tested once, and not for each recipient. */
  mustWaitForFlush(outgoing: Outgoing): boolean {
    if (outgoing === this.lastPassed || outgoing.isChange || !this.hasReplicatedData) return false;
    const mustWait = this.hasUnsentChanges;
    this.lastPassed = mustWait ? undefined : outgoing;
    return mustWait;
  }

  /** Notes that the room may have changed in a way that no transaction has reported. */
  suspect(): void {
    if (!this.isFlushing) this.mayHaveUnseenChanges = true;
  }

  /** Brings the stored scene up to date. Returns whether any thing had changed. */
  flushThings(): boolean {
    this.room.data.commitOutside();
    return this.things?.flush(this.room.players) ?? false;
  }

  /**
   * Sends what has changed in the things and in the state, marked with the given time or else the present, and then the
   * messages that have waited for that. Returns whether there were any changes.
   */
  flush(time: number | undefined): boolean {
    if (this.isFlushing) return false;
    this.isFlushing = true;
    try {
      return this.flushThingsAndState(time);
    } finally {
      this.isFlushing = false;
      this.mayHaveUnseenChanges = false;
      this.committedAtFlush = this.context.transactions.counts.committed;
      this.ownBarrier?.release();
    }
  }

  private flushThingsAndState(time: number | undefined): boolean {
    const { room } = this;
    if (this.hasFailed || room.isClosed) return false;
    try {
      const hasChangedScene = this.flushThings();
      const hasChangedState = this.replicator?.flush(time ?? room.now()) ?? false;
      return hasChangedScene || hasChangedState;
    } catch (error) {
      this.hasFailed = true;
      room.onSendFailure(error);
      return false;
    }
  }
}
