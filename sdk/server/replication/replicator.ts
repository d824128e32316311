import { direct } from "../../../protocol/message.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { DeltaEncoder, NO_BUDGET, type PatchBudget, type Sum } from "../../state/encoding/delta-encoder.ts";
import { PIECE_BYTES } from "../../state/encoding/patch-writer.ts";
import { Grids, ViewFilter } from "../../state/encoding/view-filter.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import type { ServerContext } from "../context.ts";
import type { LivePlayer } from "../players/live-player.ts";
import { Subscriber } from "./subscriber.ts";

const SUM_MS = 1000;

/** Keeps the replicas of one room's state. */
export class Replicator {
  private readonly context: ServerContext;
  private readonly root: StateNode;
  private readonly subscribers = new Map<LivePlayer, Subscriber>();
  private readonly grids = new Grids();
  /** Exists while anybody is there to follow it. */
  private feed: DeltaEncoder | undefined;
  /** Until the next change, for all who join meanwhile. */
  private snapshot: Outgoing[] | undefined;
  private summedAt = 0;
  private hasReportedRule = false;

  constructor(context: ServerContext, root: StateNode) {
    this.context = context;
    this.root = root;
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
    this.feed?.close();
    this.feed = this.snapshot = undefined;
  }

  resend(player: LivePlayer): boolean {
    return this.subscribers.get(player)?.resend() ?? false;
  }

  /** Sends what has changed, and tells whether anything had. */
  flush(time: number): boolean {
    if (this.subscribers.size === 0) return false;
    const { encoder, clock } = this.context;
    this.feed ??= DeltaEncoder.shared(this.root);
    const { feed } = this;
    const patch = feed.hasPending ? feed.patch(this.ration()).map((message) => encoder.wrap(message)) : [];
    if (patch.length > 0) this.snapshot = undefined;
    let sum: Sum | undefined;
    const round = {
      feed,
      patch,
      end: encoder.wrap(direct("stateEnd", "d", [time])),
      sum: (): Sum | undefined => {
        if (clock.now() - this.summedAt >= SUM_MS) [sum, this.summedAt] = [feed.nextSum(), clock.now()];
        return sum;
      },
      snapshot: (): Outgoing[] => {
        this.snapshot ??= feed.snapshot(PIECE_BYTES).map((message) => encoder.wrap(message));
        return this.snapshot;
      },
    };
    this.grids.clear();
    for (const subscriber of this.subscribers.values()) subscriber.follow(round);
    // Grids that lived until the next round would outlast collections, and make those slow.
    this.grids.clear();
    return patch.length > 0;
  }

  /** A message is never cut, so each has to be small enough for the tightest budget. */
  private ration(): PatchBudget {
    let { pieceBytes } = NO_BUDGET;
    for (const subscriber of this.subscribers.values()) pieceBytes = Math.min(pieceBytes, subscriber.sharedPieceBytes);
    return { ...NO_BUDGET, pieceBytes };
  }

  /** Once, since a rule is asked again every tick. */
  private report(error: unknown): void {
    if (!this.hasReportedRule)
      this.context.log({ level: "error", message: "a visibleTo rule failed, and hides its field", error });
    this.hasReportedRule = true;
  }
}
