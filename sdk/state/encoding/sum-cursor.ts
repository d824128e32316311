import type { Baselines } from "./baselines.ts";

/** About how many values one checksum covers. The limit keeps its cost from growing with the state. */
const SUMMED_VALUES = 256;

/** The checksum of the nodes with ids from `first` to `last`, as a `stateSum` message carries it. */
export interface Sum {
  readonly first: number;
  readonly last: number;
  readonly sum: number;
  /** The ids in the range whose nodes have visibility rules. A player can hold private entries of these as well. */
  readonly ruled: readonly number[];
}

/** Walks through an encoder's baselines, so that repeated checksums cover the whole state. */
export class SumCursor {
  /** The slot at which the next checksum starts. */
  private nextSlot = 0;
  /**
   * How many values recent checksums have covered, less `SUMMED_VALUES` for each later call of `next`. A large node has
   * to be summed whole, so the next few checksums are skipped to make up for its cost.
   */
  private summedValues = 0;

  /** Returns the checksum of the next few nodes, or undefined if this checksum is skipped. */
  next(baselines: Baselines): Sum | undefined {
    this.summedValues = Math.max(0, this.summedValues - SUMMED_VALUES);
    if (this.summedValues > 0) return undefined;
    const { slots } = baselines;
    const start = this.nextSlot < slots.length ? this.nextSlot : 0;
    const ruled: number[] = [];
    let end = start;
    let sum = 0;
    for (; end < slots.length; end++) {
      const baseline = slots[end];
      const size = 1 + (baseline?.size ?? 0);
      if (end > start && this.summedValues + size > SUMMED_VALUES) break;
      this.summedValues += size;
      sum = (sum + (baseline?.checksum() ?? 0)) | 0;
      if (baseline?.node.shape.isRuled) ruled.push(baseline.id);
    }
    this.nextSlot = end;
    const from = baselines.idAt(start);
    const to = baselines.idAt(Math.max(start, end - 1));
    return { first: Math.min(from, to), last: Math.max(from, to), sum, ruled };
  }
}
