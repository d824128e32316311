import { direct } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { DeltaEncoder, NO_BUDGET, type PatchBudget, type Sum } from "../../state/encoding/delta-encoder.ts";
import { PIECE_BYTES } from "../../state/encoding/patch-writer.ts";
import { Grids, ViewFilter } from "../../state/encoding/view-filter.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import type { ServerContext } from "../context.ts";
import type { LivePlayer } from "../players/live-player.ts";
import { type Round, Subscriber } from "./subscriber.ts";

/** A shared patch carries a checksum (`stateSum`) at most this often. */
const SUM_MS = 1000;

/**
 * Sends one room's state to its players. At each flush it encodes the public changes once, as a `Round`, and gives that
 * to every player's `Subscriber`, which adds what only that player may see and queues the result.
 */
export class Replicator {
  private readonly context: ServerContext;
  private readonly root: StateNode;
  private readonly subscribers = new Map<LivePlayer, Subscriber>();
  /** The spatial indexes that all players' `near` rules share during one round. */
  private readonly grids = new Grids();
  /** Encodes the changes that every player may see. It exists only while there are subscribers. */
  private sharedEncoder: DeltaEncoder | undefined;
  /** The encoded snapshot, which is reused for everyone who joins before the next change. */
  private snapshot: Outgoing[] | undefined;
  private summedAt = 0;
  private hasReportedRule = false;

  constructor(context: ServerContext, root: StateNode) {
    this.context = context;
    this.root = root;
  }

  /** Whether the public state has changed since the last flush. */
  get hasChanges(): boolean {
    return this.sharedEncoder?.hasPending === true;
  }

  /** Whether the state has a visibility rule. Only a flush finds out what has changed for each player then. */
  get hasViews(): boolean {
    return this.sharedEncoder?.hasRules === true;
  }

  add(player: LivePlayer): void {
    const subscriber = new Subscriber(
      this.context,
      player.link,
      new ViewFilter(player, this.grids, (error) => this.report(error)),
    );
    this.subscribers.set(player, subscriber);
    player.link.state = subscriber;
  }

  remove(player: LivePlayer): void {
    this.subscribers.get(player)?.close();
    this.subscribers.delete(player);
    if (this.subscribers.size > 0) return;
    this.sharedEncoder?.close();
    this.sharedEncoder = undefined;
    this.snapshot = undefined;
  }

  /** Handles a player's `stateResend`. Returns whether the next flush can send the snapshot. */
  resend(player: LivePlayer): boolean {
    return this.subscribers.get(player)?.resend() ?? false;
  }

  /** Sends what has changed, marked with `time`. Returns whether there was a change that every player may see. */
  flush(time: number): boolean {
    if (this.subscribers.size === 0) return false;
    const { encoder, clock } = this.context;
    this.sharedEncoder ??= DeltaEncoder.shared(this.root);
    const { sharedEncoder } = this;
    const patch = sharedEncoder.hasPending
      ? sharedEncoder.patch(this.patchBudget()).map((message) => encoder.wrap(message))
      : [];
    if (patch.length > 0) this.snapshot = undefined;
    let sum: Sum | undefined;
    const round: Round = {
      sharedEncoder,
      patch,
      end: encoder.wrap(direct("stateEnd", "d", [time])),
      sum: (): Sum | undefined => {
        if (clock.now() - this.summedAt >= SUM_MS) {
          sum = sharedEncoder.nextSum();
          this.summedAt = clock.now();
        }
        return sum;
      },
      snapshot: (): Outgoing[] => {
        this.snapshot ??= sharedEncoder.snapshot(PIECE_BYTES).map((message) => encoder.wrap(message));
        return this.snapshot;
      },
    };
    this.grids.clear();
    for (const subscriber of this.subscribers.values()) subscriber.onRound(round);
    // Grids that were kept until the next round would survive garbage collections, and so make those slow.
    this.grids.clear();
    return patch.length > 0;
  }

  /**
   * A message cannot be sent in parts, so each shared message must be small enough for the player with the lowest
   * bandwidth budget.
   */
  private patchBudget(): PatchBudget {
    let { pieceBytes } = NO_BUDGET;
    for (const subscriber of this.subscribers.values()) pieceBytes = Math.min(pieceBytes, subscriber.sharedPieceBytes);
    return { ...NO_BUDGET, pieceBytes };
  }

  /** Logs only the first failure of a `visibleTo` rule, because the rule runs again in every tick. */
  private report(error: unknown): void {
    if (!this.hasReportedRule)
      this.context.log({ level: "error", message: "a visibleTo rule failed, and hides its field", error });
    this.hasReportedRule = true;
  }
}
