import { CollectionIndexes } from "../../state/encoding/collection-index.ts";
import { DeltaEncoder } from "../../state/encoding/delta-encoder.ts";
import { PIECE_BYTES } from "../../state/encoding/patch-writer.ts";
import { ViewFilter } from "../../state/encoding/view-filter.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import type { ServerContext } from "../context.ts";
import type { LivePlayer } from "../players/live-player.ts";
import { Round } from "./round.ts";
import { Subscriber } from "./subscriber.ts";

/**
 * Sends one room's state to its players. At each flush it encodes the public changes once, as a `Round`, and gives that
 * to every player's `Subscriber`, which adds what only that player may see and queues the result.
 */
export class Replicator {
  /** Whether the last flush had anything for any player. */
  hadOutput = false;
  private readonly context: ServerContext;
  private readonly root: StateNode;
  private readonly subscribers = new Map<LivePlayer, Subscriber>();
  /** The entries and the grids of the filtered collections, which all players' views share. */
  private readonly indexes = new CollectionIndexes();
  /** Holds the shared encoder, so it exists only while there are subscribers. */
  private round: Round | undefined;
  private hasReportedRule = false;

  constructor(context: ServerContext, root: StateNode) {
    this.context = context;
    this.root = root;
  }

  /** Whether the public state has changed since the last flush. */
  get hasChanges(): boolean {
    return this.round?.sharedEncoder.hasPending === true;
  }

  /** Whether the state has a visibility rule. Only a flush finds out what has changed for each player then. */
  get hasViews(): boolean {
    return this.round?.sharedEncoder.hasRules === true;
  }

  add(player: LivePlayer): void {
    const subscriber = new Subscriber(
      this.context,
      player.link,
      new ViewFilter(player, this.indexes, (error) => this.report(error)),
    );
    this.subscribers.set(player, subscriber);
    player.link.state = subscriber;
  }

  remove(player: LivePlayer): void {
    this.subscribers.get(player)?.close();
    this.subscribers.delete(player);
    if (this.subscribers.size > 0) return;
    this.round?.sharedEncoder.close();
    this.round = undefined;
  }

  /** Handles a player's `stateResend`. Returns whether the next flush can send the snapshot. */
  resend(player: LivePlayer): boolean {
    return this.subscribers.get(player)?.resend() ?? false;
  }

  /** Sends what has changed, marked with `time`. Returns whether there was a change that every player may see. */
  flush(time: number): boolean {
    this.hadOutput = false;
    if (this.subscribers.size === 0) return false;
    this.round ??= new Round(this.context, DeltaEncoder.shared(this.root));
    const { round } = this;
    round.begin(time);
    if (round.sharedEncoder.hasPending) round.encode(this.pieceBytes());
    this.indexes.pollUntracked();
    for (const subscriber of this.subscribers.values()) if (subscriber.onRound(round)) this.hadOutput = true;
    return round.patch.length > 0;
  }

  /**
   * A message cannot be sent in parts, so each shared message must be small enough for the player with the lowest
   * bandwidth budget.
   */
  private pieceBytes(): number {
    let pieceBytes = PIECE_BYTES;
    for (const subscriber of this.subscribers.values()) pieceBytes = Math.min(pieceBytes, subscriber.sharedPieceBytes);
    return pieceBytes;
  }

  /** Logs only the first failure of a `visibleTo` rule, because the rule runs again in every tick. */
  private report(error: unknown): void {
    if (!this.hasReportedRule)
      this.context.log({ level: "error", message: "a visibleTo rule failed, and hides its field", error });
    this.hasReportedRule = true;
  }
}
