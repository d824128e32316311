// Delta encoding on the server: turns changes to a tracked state into the patches of spec/state.md.
//
// A `DeltaEncoder` keeps a `Baseline` for each node that its clients hold. A baseline remembers the values that were
// sent, and watches its node to learn which of them may have changed. A patch is then made in these steps:
//
// 1. If the state hides anything, ./concealment/ makes sure that the patch depends only on what the clients may see.
// 2. `StructureUpdater` handles the changes that can add or drop nodes.
// 3. `Baselines.collect` drops the nodes that the root no longer reaches.
// 4. `ValueWriter` writes the other changed values, as far as the budget allows.
// 5. For the shared encoder, `BlockWriter` and `DirtyNumbers` add the numbers that took a fast path.
//
// `PatchWriter` packs the results of steps 2 to 4 into messages. The callers are in sdk/server/replication/.
import type { Message } from "../../../protocol/message.ts";
import type { StateNode } from "../tracking/node.ts";
import type { Tracker } from "../tracking/tracker.ts";
import { type Baseline, SMALL_CONTAINER } from "./baseline.ts";
import { Baselines } from "./baselines.ts";
import { BlockWriter } from "./block-writer.ts";
import { Rebinder } from "./concealment/rebinder.ts";
import { recompare } from "./concealment/recompare.ts";
import { PatchWriter, PIECE_BYTES } from "./patch-writer.ts";
import { RulePoller } from "./rule-poller.ts";
import { type Edit, StructureUpdater } from "./structure-updater.ts";
import { type Sum, SumCursor } from "./sum-cursor.ts";
import { ValueWriter } from "./value-writer.ts";
import type { ViewFilter } from "./view-filter.ts";
import { Visibility } from "./visibility.ts";

/** Limits the size of a patch, for a player with little bandwidth. */
export interface PatchBudget {
  /** How many nodes may have their changed values written. The others wait for a later patch. */
  readonly nodes: number;
  /** The size at which a part of the patch is split into another message. */
  readonly pieceBytes: number;
  /** Nodes that are written even when the limit is reached, such as the player's own avatar. */
  readonly priorityNodes?: readonly StateNode[];
}

export const NO_BUDGET: PatchBudget = { nodes: Number.POSITIVE_INFINITY, pieceBytes: PIECE_BYTES };

/**
 * Knows what some clients hold, and makes the patches that bring them up to date. An encoder has one of three roles:
 *
 * - The shared encoder of a room covers the public state. Its patches go to every player who keeps up.
 * - A clone also covers the public state, but for one player who has fallen behind under a bandwidth budget.
 * - A private encoder covers what visibility rules show to one player, on top of one of the other two.
 */
export class DeltaEncoder {
  private readonly baselines: Baselines;
  private readonly visibility: Visibility;
  private readonly structure: StructureUpdater;
  /** Set only for a private encoder. */
  private readonly rulePoller: RulePoller | undefined;
  private readonly valueWriter = new ValueWriter();
  private blockWriter: BlockWriter | undefined;
  /** Set only for the shared encoder. No other encoder reads the tracker's `changedBlocks` and `dirtyNumbers`. */
  private readonly tracker: Tracker | undefined;
  private readonly sumCursor = new SumCursor();
  /** How many of the pending baselines an earlier patch has left waiting. They are the first ones. */
  private leftWaiting = 0;
  /** How many of the fresh baselines have been filled. */
  private filledCount = 0;

  /** Makes the shared encoder, with the current state as its baseline. A state can have only one at a time. */
  static shared(root: StateNode): DeltaEncoder {
    const encoder = new DeltaEncoder(undefined, root.tracker);
    encoder.baselines.of(root);
    for (const baseline of encoder.readFresh()) baseline.isNew = false;
    return encoder;
  }

  /** Pass a view filter to make a private encoder. Use `shared` and `clone` for the other roles. */
  constructor(viewFilter: ViewFilter | undefined, tracker?: Tracker) {
    this.tracker = tracker;
    if (tracker !== undefined) this.baselines = new Baselines("shared");
    else this.baselines = new Baselines(viewFilter === undefined ? "clone" : "private");
    this.visibility = new Visibility(viewFilter);
    this.structure = new StructureUpdater(this.baselines, this.visibility);
    this.rulePoller = viewFilter && new RulePoller(this.baselines, this.visibility);
  }

  /** The root of a public encoder's state. */
  get root(): StateNode {
    return (this.baselines.slots[0] as Baseline).node;
  }

  get hasPending(): boolean {
    const { baselines, tracker } = this;
    return (
      baselines.pending.length + baselines.fresh.length + baselines.maybeUnreachable.length > 0 ||
      (tracker !== undefined && (tracker.changedBlocks.length > 0 || !tracker.dirtyNumbers.isEmpty))
    );
  }

  /** Whether any node has a visibility rule, so that players can see different things. */
  get hasRules(): boolean {
    return this.baselines.ruled.size > 0;
  }

  /** Makes a public encoder that continues from this one's baselines at its own pace. No change may be pending. */
  clone(): DeltaEncoder {
    const encoder = new DeltaEncoder(undefined);
    encoder.baselines.cloneFrom(this.baselines);
    return encoder;
  }

  /**
   * Runs the visibility rules of a private encoder, and marks what has become visible or hidden. The argument is the
   * player's public encoder (the shared one or a clone). Call this just after that encoder has made its patch.
   */
  updateVisibility({ baselines: shared }: DeltaEncoder): void {
    this.rulePoller?.poll(shared);
  }

  /** Returns the messages of the next patch, without its `stateEnd`. The list is empty if nothing has changed. */
  patch(budget: PatchBudget = NO_BUDGET): Message[] {
    const { baselines, tracker } = this;
    const messages =
      baselines.pending.length + baselines.fresh.length + baselines.maybeUnreachable.length > 0
        ? this.patchBaselines(budget)
        : [];
    if (tracker === undefined) return messages;
    if (tracker.changedBlocks.length > 0) {
      this.blockWriter ??= new BlockWriter();
      this.blockWriter.write(tracker.changedBlocks, messages, budget.pieceBytes);
      tracker.changedBlocks = [];
    }
    if (!tracker.dirtyNumbers.isEmpty) tracker.dirtyNumbers.write(messages, budget.pieceBytes);
    return messages;
  }

  private patchBaselines(budget: PatchBudget): Message[] {
    const { baselines } = this;
    const writer = new PatchWriter(budget.pieceBytes);
    const waiting = baselines.hasCovered ? this.takeVisibleChanges() : baselines.pending.splice(0);
    // Structural changes ignore the budget and come first. Only after all of them is it known which nodes the clients
    // may still see.
    const edits = this.readStructure(waiting);
    const fresh = baselines.fresh.length > 0 ? this.readFresh() : undefined;
    const dropped = baselines.collect();
    if (fresh !== undefined)
      this.writeWhole(
        writer,
        fresh.filter(({ isAlive }) => isAlive),
      );
    for (const [baseline, edit] of edits) if (baseline.isAlive) edit(writer);
    this.writeValues(writer, waiting, budget);
    this.leftWaiting = baselines.pending.length;
    return writer.finish(dropped);
  }

  /** Takes the pending baselines, and removes all that their changes and their order could tell about hidden data. */
  private takeVisibleChanges(): Baseline[] {
    const { baselines, visibility } = this;
    const { pending, removedOverlays, reboundOverlays } = baselines;
    if (removedOverlays.length + reboundOverlays.length > 0 || pending.some(mayMoveConcealing)) {
      new Rebinder(baselines, visibility).run();
      removedOverlays.length = 0;
      reboundOverlays.length = 0;
    }
    for (const baseline of pending) {
      const isSmall = baseline.isCovered && baseline.view === undefined && baseline.size <= SMALL_CONTAINER;
      if (baseline.isAlive && (isSmall || baseline.isStale)) recompare(baseline, visibility);
    }
    const recent = baselines.inOrder(pending.splice(this.leftWaiting));
    return pending.length === 0 ? recent : pending.splice(0).concat(recent);
  }

  /** Updates the baselines that have structural changes, and returns their edits. */
  private readStructure(waiting: readonly Baseline[]): [Baseline, Edit][] {
    const { baselines } = this;
    const edits: [Baseline, Edit][] = [];
    let unread = waiting.filter(({ isStructural, isAlive }) => isStructural && isAlive);
    // A container that has gone into hiding is not read, because the ids that its new contents took would show. So
    // containers come before their contents, and one that seems lost waits until a later change has found it again.
    if (baselines.hasCovered && unread.length > 1) unread.sort((one, other) => one.depth - other.depth);
    while (unread.length > 0) {
      const lost: Baseline[] = [];
      for (const baseline of unread) {
        if (baselines.hasCovered && !baselines.isReachable(baseline)) lost.push(baseline);
        else {
          edits.push([baseline, this.structure.update(baseline)]);
          baseline.clearPending();
        }
      }
      if (lost.length > 0) this.fillFresh();
      unread = lost.some((baseline) => baselines.isReachable(baseline)) ? lost : [];
    }
    return edits;
  }

  /** Returns messages that describe everything the clients hold, as it was at the last patch. */
  snapshot(pieceBytes: number): Message[] {
    const writer = new PatchWriter(pieceBytes);
    this.writeWhole(writer, this.baselines.all);
    return writer.finish();
  }

  /** Returns the checksum of the next few nodes, or undefined if it is skipped to make up for an earlier large one. */
  nextSum(cursor = this.sumCursor): Sum | undefined {
    return cursor.next(this.baselines);
  }

  /** Returns a public encoder's checksum, plus the private entries that this encoder has sent for the same nodes. */
  addOverlaysToSum({ first, last, sum, ruled }: Sum): Sum {
    let total = sum;
    for (const id of ruled) total = (total + (this.baselines.overlays.get(id)?.checksum() ?? 0)) | 0;
    return { first, last, sum: total, ruled };
  }

  /** Stops watching the state. */
  close(): void {
    for (const baseline of this.baselines.all) baseline.detach();
    // Discard the pending numbers. They are relative to what this encoder has sent, and the next one starts afresh.
    this.tracker?.dirtyNumbers.write([], PIECE_BYTES);
  }

  /** Fills the new baselines from their nodes. That appends their new children to the list, which are filled too. */
  private fillFresh(): void {
    const { fresh } = this.baselines;
    while (this.filledCount < fresh.length) this.structure.update(fresh[this.filledCount++] as Baseline);
  }

  /** Fills the new baselines, and takes them from their list. */
  private readFresh(): Baseline[] {
    this.fillFresh();
    this.filledCount = 0;
    return this.baselines.fresh.splice(0);
  }

  /** Writes the messages that create these nodes on the client and fill them. */
  private writeWhole(writer: PatchWriter, baselines: readonly Baseline[]): void {
    writer.create(baselines);
    for (const baseline of baselines) {
      writer.fill(baseline);
      baseline.isNew = false;
    }
  }

  /**
   * Writes changed values within the budget. The nodes that have waited longest are chosen. They are written in the
   * order of their ids, because a message holds the differences between ids and small ones take fewer bytes.
   */
  private writeValues(
    writer: PatchWriter,
    waiting: readonly Baseline[],
    { nodes, priorityNodes = [] }: PatchBudget,
  ): void {
    const { baselines, valueWriter } = this;
    const chosen: Baseline[] = [];
    for (const baseline of waiting) {
      if (!baseline.isPending || !baseline.isAlive) continue;
      if (baseline.isOverlay) {
        valueWriter.write(writer, baseline);
        baseline.clearPending();
      } else if (chosen.length < nodes || priorityNodes.includes(baseline.node)) chosen.push(baseline);
      else baselines.pending.push(baseline);
    }
    for (const baseline of baselines.inOrder(chosen)) {
      valueWriter.write(writer, baseline);
      baseline.clearPending();
    }
  }
}

function mayMoveConcealing({ isStructural, holdsConcealing }: Baseline): boolean {
  return isStructural && holdsConcealing;
}
