import { invalidArgument } from "../../../protocol/errors.ts";
import type { Sweepable } from "../../core/api/room.ts";

/** A stride is a run of visits between two readings of the clock. It should take about this fraction of the budget. */
const STRIDE_SHARE = 1 / 50;
const MAX_STRIDE = 256;

/**
 * Visits a large collection over and over, in slices that each have a time budget. Each slice starts where the last
 * stopped.
 */
export class Sweep<Value, Key> {
  private readonly collection: Sweepable<Value, Key>;
  private readonly now: () => number;
  private entries: Iterator<readonly [unknown, Value]> | undefined;
  /**
   * A round visits as many entries as the collection had at its start, so that new entries cannot starve the old ones.
   */
  private leftInRound = 0;

  /**
   * `now` measures how long the visits take, so by default it is the real clock, even if the room has a simulated one.
   */
  constructor(collection: Sweepable<Value, Key>, now = (): number => performance.now()) {
    if (!(Array.isArray(collection) || collection instanceof Map || collection instanceof Set)) {
      throw invalidArgument("a sweep needs an array, a Map or a Set");
    }
    this.collection = collection;
    this.now = now;
  }

  get size(): number {
    const { collection } = this;
    return "size" in collection ? collection.size : collection.length;
  }

  /**
   * Visits at least one entry unless there is none, and at most `maxVisits`. It stops after a visit that returns false.
   * Returns how many entries it has visited.
   */
  slice(budgetMs: number, visit: (value: Value, key: Key) => unknown, maxVisits = this.size): number {
    const { collection } = this;
    const startedAt = this.now();
    let visited = 0;
    // Reading the clock can cost more than a visit, so the clock is read only at the end of each stride.
    let stride = 1;
    let strideEnd = 1;
    let strideStartedAt = startedAt;
    while (visited < maxVisits && this.size > 0) {
      const next = this.leftInRound > 0 ? this.entries?.next() : undefined;
      this.leftInRound--;
      if (next === undefined || next.done) {
        this.entries = collection.entries();
        this.leftInRound = this.size;
        continue;
      }
      visited++;
      if (visit(next.value[1], next.value[0] as Key) === false) break;
      if (visited < strideEnd) continue;
      const now = this.now();
      const strideMs = now - strideStartedAt;
      // The slice ends if one more stride like the last would overrun the budget.
      if (now - startedAt + strideMs > budgetMs) break;
      stride = strideMs < budgetMs * STRIDE_SHARE ? Math.min(2 * stride, MAX_STRIDE) : Math.ceil(stride / 2);
      strideEnd = visited + stride;
      strideStartedAt = now;
    }
    return visited;
  }
}
