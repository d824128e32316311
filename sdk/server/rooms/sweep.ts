import { invalidArgument } from "../../../protocol/errors.ts";
import type { Sweepable } from "../../core/api/room.ts";
import { refills } from "../../state/contents.ts";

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
  private lastKey: unknown;
  /** How often the collection had been refilled when the last slice began. */
  private refillCount: number | undefined;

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
    this.findPlace();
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
      this.lastKey = next.value[0];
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

  /**
   * Undoing a deletion sends the iterator back to the deleted key. A visit that deletes its entry and then fails would
   * so be the only one that ever runs, unless the sweep goes on after the last key that it has visited.
   */
  private findPlace(): void {
    const { collection, lastKey } = this;
    const refillCount = refills.byCollection.get(collection);
    if (refillCount === this.refillCount) return;
    this.refillCount = refillCount;
    if (!("has" in collection) || !collection.has(lastKey as never)) return;
    const entries: Iterator<readonly [unknown, Value]> = collection.entries();
    let next = entries.next();
    while (!next.done && !Object.is(next.value[0], lastKey)) next = entries.next();
    this.entries = entries;
  }
}
