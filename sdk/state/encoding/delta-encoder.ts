// Delta encoding on the server: turns changes to a tracked state into the patches of spec/state.md.
//
// A `DeltaEncoder` keeps a `Baseline` for each node that its clients hold. A baseline remembers the values that were
// sent, and watches its node to learn which of them may have changed. A patch is then made in these steps:
//
// 1. `StructureUpdater` handles the changes that can add or drop nodes.
// 2. `Baselines.collect` drops the nodes that the root no longer reaches.
// 3. `ValueWriter` writes the other changed values, as far as the budget allows.
// 4. For the shared encoder, `BlockWriter` and `DirtyNumbers` add the numbers that took a fast path.
//
// `PatchWriter` packs the results of the first three steps into messages. The callers are in sdk/server/replication/.
import type { Message } from "../../../protocol/message.ts";
import type { StateNode } from "../tracking/node.ts";
import type { Tracker } from "../tracking/tracker.ts";
import type { Baseline } from "./baseline.ts";
import { Baselines } from "./baselines.ts";
import { BlockWriter } from "./block-writer.ts";
import { PatchWriter, PIECE_BYTES } from "./patch-writer.ts";
import { type Edit, StructureUpdater } from "./structure-updater.ts";
import { ValueWriter } from "./value-writer.ts";
import type { ViewFilter } from "./view-filter.ts";

/** About how many values one checksum covers. The limit keeps its cost from growing with the state. */
const SUMMED_VALUES = 256;

/** The checksum of the nodes with ids from `first` to `last`, as a `stateSum` message carries it. */
export interface Sum {
  readonly first: number;
  readonly last: number;
  readonly sum: number;
  /** The nodes in the range that have visibility rules. A player can hold private entries of these as well. */
  readonly ruled: readonly StateNode[];
}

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
  private readonly structure: StructureUpdater;
  private readonly valueWriter = new ValueWriter();
  private readonly blockWriter = new BlockWriter();
  /** Set only for the shared encoder. No other encoder reads the tracker's `changedBlocks` and `dirtyNumbers`. */
  private readonly tracker: Tracker | undefined;
  /** The slot at which the next checksum starts. */
  private nextSumSlot = 0;
  /**
   * How many values recent checksums have covered, less `SUMMED_VALUES` for each later call of `nextSum`. A large node
   * has to be summed whole, so the next few checksums are skipped to make up for its cost.
   */
  private summedValues = 0;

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
    this.structure = new StructureUpdater(this.baselines, viewFilter);
  }

  get hasPending(): boolean {
    const { baselines, tracker } = this;
    return (
      baselines.pending.length > 0 ||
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
    const { baselines, structure } = this;
    for (const overlay of baselines.overlays.values()) {
      if (shared.ruled.get(overlay.node)?.id === overlay.id) structure.poll(overlay);
      else baselines.removeOverlay(overlay);
    }
    for (const baseline of baselines.ruled.values()) structure.poll(baseline);
    for (const [node, baseline] of shared.ruled) {
      const { filter, ruledFields } = node.shape;
      if (baselines.overlays.has(node)) continue;
      if (filter !== undefined || ruledFields.some((name) => structure.sees(baseline, name, undefined)))
        baselines.addOverlay(baseline);
    }
  }

  /** Returns the messages of the next patch, without its `stateEnd`. The list is empty if nothing has changed. */
  patch(budget: PatchBudget = NO_BUDGET): Message[] {
    const { baselines, tracker } = this;
    const messages =
      baselines.pending.length + baselines.fresh.length + baselines.maybeUnreachable.length > 0
        ? this.patchBaselines(budget)
        : [];
    if (tracker === undefined) return messages;
    this.blockWriter.write(tracker.changedBlocks, messages, budget.pieceBytes);
    tracker.changedBlocks = [];
    if (!tracker.dirtyNumbers.isEmpty) tracker.dirtyNumbers.write(messages, budget.pieceBytes);
    return messages;
  }

  private patchBaselines(budget: PatchBudget): Message[] {
    const { baselines } = this;
    const writer = new PatchWriter(budget.pieceBytes);
    // Structural changes ignore the budget and come first. Only after all of them is it known which nodes the clients
    // may still see.
    const edits: [Baseline, Edit | undefined][] = [];
    const waiting = baselines.pending.splice(0);
    for (const baseline of waiting) {
      if (!baseline.isStructural || !baseline.isAlive) continue;
      edits.push([baseline, this.structure.update(baseline)]);
      baseline.clearPending();
    }
    const fresh = this.readFresh();
    const dropped = baselines.collect();
    if (fresh.length > 0)
      this.writeWhole(
        writer,
        fresh.filter(({ isAlive }) => isAlive),
      );
    for (const [baseline, edit] of edits) if (baseline.isAlive) edit?.(writer);
    this.writeValues(writer, waiting, budget);
    return writer.finish(dropped);
  }

  /** Returns messages that describe everything the clients hold, as it was at the last patch. */
  snapshot(pieceBytes: number): Message[] {
    const writer = new PatchWriter(pieceBytes);
    this.writeWhole(writer, this.baselines.all);
    return writer.finish();
  }

  /**
   * Returns the checksum of the next few nodes, so that repeated calls cover the whole state. Returns undefined if this
   * checksum is skipped to make up for an earlier large one.
   */
  nextSum(): Sum | undefined {
    this.summedValues = Math.max(0, this.summedValues - SUMMED_VALUES);
    if (this.summedValues > 0) return undefined;
    const { slots } = this.baselines;
    const start = this.nextSumSlot < slots.length ? this.nextSumSlot : 0;
    const ruled: StateNode[] = [];
    let end = start;
    let sum = 0;
    for (; end < slots.length; end++) {
      const baseline = slots[end];
      const size = 1 + (baseline?.size ?? 0);
      if (end > start && this.summedValues + size > SUMMED_VALUES) break;
      this.summedValues += size;
      sum = (sum + (baseline?.checksum() ?? 0)) | 0;
      if (baseline?.node.shape.isRuled) ruled.push(baseline.node);
    }
    this.nextSumSlot = end;
    const ids = [start, Math.max(start, end - 1)].map((slot) => this.baselines.idAt(slot));
    return { first: Math.min(...ids), last: Math.max(...ids), sum, ruled };
  }

  /** Returns a public encoder's checksum, plus the private entries that this encoder has sent for the same nodes. */
  addOverlaysToSum(shared: Sum): Sum {
    const add = (sum: number, node: StateNode): number =>
      (sum + (this.baselines.overlays.get(node)?.checksum() ?? 0)) | 0;
    return { ...shared, sum: shared.ruled.reduce(add, shared.sum) };
  }

  /** Stops watching the state. */
  close(): void {
    for (const baseline of this.baselines.all) baseline.detach();
    // Discard the pending numbers. They are relative to what this encoder has sent, and the next one starts afresh.
    this.tracker?.dirtyNumbers.write([], PIECE_BYTES);
  }

  /** Fills the new baselines from their nodes, and returns them. */
  private readFresh(): Baseline[] {
    const { baselines } = this;
    // Filling a baseline appends its new children to the list, and the loop visits those too.
    for (const baseline of baselines.fresh) this.structure.update(baseline);
    return baselines.fresh.splice(0);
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
    const slots = new Int32Array(Math.min(nodes + priorityNodes.length, waiting.length));
    let count = 0;
    for (const baseline of waiting) {
      if (!baseline.isPending || !baseline.isAlive) continue;
      if (baseline.isOverlay) {
        valueWriter.write(writer, baseline);
        baseline.clearPending();
      } else if (count < nodes || priorityNodes.includes(baseline.node)) slots[count++] = baselines.idAt(baseline.id);
      else baselines.pending.push(baseline);
    }
    const sorted = slots.subarray(0, count).sort();
    for (let at = 0; at < count; at++) {
      const baseline = baselines.slots[sorted[at] as number] as Baseline;
      valueWriter.write(writer, baseline);
      baseline.clearPending();
    }
  }
}
