import type { Message } from "../../../protocol/message.ts";
import type { StateNode } from "../tracking/node.ts";
import type { Tracker } from "../tracking/tracker.ts";
import type { Baseline } from "./baseline.ts";
import { Baselines } from "./baselines.ts";
import { PatchWriter, PIECE_BYTES } from "./patch-writer.ts";
import { type Edit, Structure } from "./structure.ts";
import type { ViewFilter } from "./view-filter.ts";
import { BlockWriter } from "./write-blocks.ts";
import { ValueWriter } from "./write-values.ts";

/** About how many values one checksum covers, so that its cost does not grow with the state. */
const SUMMED_VALUES = 256;

export interface Sum {
  readonly first: number;
  readonly last: number;
  readonly sum: number;
  /** The summed nodes of which players can hold more, in private. */
  readonly ruled: readonly StateNode[];
}

export interface PatchBudget {
  /** How many nodes may have their values brought up to date. */
  readonly nodes: number;
  readonly pieceBytes: number;
  /** These do not wait for their turn. */
  readonly priorityNodes?: readonly StateNode[];
}

export const NO_BUDGET: PatchBudget = { nodes: Number.POSITIVE_INFINITY, pieceBytes: PIECE_BYTES };

/**
 * Knows what some clients hold, and makes the patches that bring them up to date. A public feed has what everyone may
 * see, and can serve many clients. A private one adds to that what one player may see.
 */
export class DeltaEncoder {
  private readonly copies: Baselines;
  private readonly structure: Structure;
  private readonly values = new ValueWriter();
  private readonly pages = new BlockWriter();
  /** Set for the shared feed. */
  private readonly tracker: Tracker | undefined;
  private nextSummed = 0;
  /** A large node is summed whole, and the sums after it are left out to make up for that. */
  private overSummed = 0;

  /** A state has one such feed at a time. */
  static shared(root: StateNode): DeltaEncoder {
    const feed = new DeltaEncoder(undefined, root.tracker);
    feed.copies.of(root);
    for (const copy of feed.readFresh()) copy.isNew = false;
    return feed;
  }

  constructor(viewer: ViewFilter | undefined, tracker?: Tracker) {
    this.tracker = tracker;
    this.copies = new Baselines(tracker !== undefined ? "shared" : viewer === undefined ? "clone" : "private");
    this.structure = new Structure(this.copies, viewer);
  }

  get hasPending(): boolean {
    const { copies, tracker } = this;
    return (
      copies.pending.length > 0 ||
      (tracker !== undefined && (tracker.changedPages.length > 0 || !tracker.tally.isEmpty))
    );
  }

  /** Whether anything here can differ between players. */
  get hasRules(): boolean {
    return this.copies.ruled.size > 0;
  }

  /** A public feed that goes on from here at a pace of its own. This one has nothing pending. */
  clone(): DeltaEncoder {
    const feed = new DeltaEncoder(undefined);
    feed.copies.cloneFrom(this.copies);
    return feed;
  }

  /** For a private feed, just after the public one has made its patch: finds what has come into view or gone. */
  updateVisibility({ copies: shared }: DeltaEncoder): void {
    const { copies, structure } = this;
    for (const overlay of copies.overlays.values()) {
      if (shared.ruled.get(overlay.node)?.id === overlay.id) structure.poll(overlay);
      else copies.removeOverlay(overlay);
    }
    for (const copy of copies.ruled.values()) structure.poll(copy);
    for (const [node, copy] of shared.ruled) {
      const { filter, ruledFields } = node.shape;
      if (copies.overlays.has(node)) continue;
      if (filter !== undefined || ruledFields.some((name) => structure.sees(copy, name, undefined)))
        copies.addOverlay(copy);
    }
  }

  /** The messages of the next patch. None if nothing has changed. */
  patch(ration: PatchBudget = NO_BUDGET): Message[] {
    const { copies, tracker } = this;
    const messages =
      copies.pending.length + copies.fresh.length + copies.suspects.length > 0 ? this.patchCopies(ration) : [];
    if (tracker === undefined) return messages;
    this.pages.write(tracker.changedPages, messages, ration.pieceBytes);
    tracker.changedPages = [];
    if (!tracker.tally.isEmpty) tracker.tally.write(messages, ration.pieceBytes);
    return messages;
  }

  private patchCopies(ration: PatchBudget): Message[] {
    const { copies } = this;
    const writer = new PatchWriter(ration.pieceBytes);
    // All of the structure comes first, however tight the ration: only then is it known what may still be seen.
    const edits: [Baseline, Edit | undefined][] = [];
    const waiting = copies.pending.splice(0);
    for (const copy of waiting) {
      if (!copy.isStructural || !copy.isAlive) continue;
      edits.push([copy, this.structure.update(copy)]);
      copy.settle();
    }
    const fresh = this.readFresh();
    const dropped = copies.collect();
    if (fresh.length > 0)
      this.describe(
        writer,
        fresh.filter(({ isAlive }) => isAlive),
      );
    for (const [copy, edit] of edits) if (copy.isAlive) edit?.(writer);
    this.writeValues(writer, waiting, ration);
    return writer.finish(dropped);
  }

  /** All that the clients hold, as it was at the last patch. */
  snapshot(pieceBytes: number): Message[] {
    const writer = new PatchWriter(pieceBytes);
    this.describe(writer, this.copies.all);
    return writer.finish();
  }

  /** Covers the next few nodes, and so in time all of them. */
  nextSum(): Sum | undefined {
    this.overSummed = Math.max(0, this.overSummed - SUMMED_VALUES);
    if (this.overSummed > 0) return undefined;
    const { slots } = this.copies;
    const start = this.nextSummed < slots.length ? this.nextSummed : 0;
    const ruled: StateNode[] = [];
    let [end, sum] = [start, 0];
    for (; end < slots.length; end++) {
      const copy = slots[end];
      const size = 1 + (copy?.size ?? 0);
      if (end > start && this.overSummed + size > SUMMED_VALUES) break;
      this.overSummed += size;
      sum = (sum + (copy?.checksum() ?? 0)) | 0;
      if (copy?.node.shape.isRuled) ruled.push(copy.node);
    }
    this.nextSummed = end;
    const ids = [start, Math.max(start, end - 1)].map((slot) => this.copies.idAt(slot));
    return { first: Math.min(...ids), last: Math.max(...ids), sum, ruled };
  }

  /** A public feed's sum, with what this private one adds to those nodes. */
  addOverlaysToSum(shared: Sum): Sum {
    const add = (sum: number, node: StateNode): number => (sum + (this.copies.overlays.get(node)?.checksum() ?? 0)) | 0;
    return { ...shared, sum: shared.ruled.reduce(add, shared.sum) };
  }

  /** Stops following the state. */
  close(): void {
    for (const copy of this.copies.all) copy.kill();
    // What it has sent says nothing of what the next feed will have.
    this.tracker?.tally.write([], PIECE_BYTES);
  }

  private readFresh(): Baseline[] {
    const { copies } = this;
    // The list grows while it is read.
    for (const copy of copies.fresh) this.structure.update(copy);
    return copies.fresh.splice(0);
  }

  private describe(writer: PatchWriter, copies: readonly Baseline[]): void {
    writer.create(copies);
    for (const copy of copies) {
      writer.fill(copy);
      copy.isNew = false;
    }
  }

  /** The longest waiting are chosen, and then written by id, which keeps the gaps small. */
  private writeValues(
    writer: PatchWriter,
    waiting: readonly Baseline[],
    { nodes, priorityNodes: favoured = [] }: PatchBudget,
  ): void {
    const { copies, values } = this;
    const slots = new Int32Array(Math.min(nodes + favoured.length, waiting.length));
    let count = 0;
    for (const copy of waiting) {
      if (!copy.isPending || !copy.isAlive) continue;
      if (copy.isOverlay) {
        values.write(writer, copy);
        copy.settle();
      } else if (count < nodes || favoured.includes(copy.node)) slots[count++] = copies.idAt(copy.id);
      else copies.pending.push(copy);
    }
    const sorted = slots.subarray(0, count).sort();
    for (let at = 0; at < count; at++) {
      const copy = copies.slots[sorted[at] as number] as Baseline;
      values.write(writer, copy);
      copy.settle();
    }
  }
}
