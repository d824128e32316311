import { invalidArgument } from "../../../protocol/errors.ts";
import type { Sweepable } from "../../core/api/room.ts";

/** Between two looks at the clock, the visits should take about this part of the budget. */
const STRIDE_SHARE = 1 / 50;
const MAX_STRIDE = 256;

/** Visits a large collection round and round, a slice at a time, each from where the last one stopped. */
export class Sweep<Value, Key> {
  private readonly collection: Sweepable<Value, Key>;
  private readonly now: () => number;
  private entries: Iterator<readonly [unknown, Value]> | undefined;
  /** A round ends after as many as there were at its start, so that new entries cannot starve the old ones. */
  private left = 0;

  /** `now` is for CPU time, so it is the real clock even where a room's is not. */
  constructor(collection: Sweepable<Value, Key>, now = (): number => performance.now()) {
    if (!(Array.isArray(collection) || collection instanceof Map || collection instanceof Set)) {
      throw invalidArgument("a sweep goes through an array, a Map or a Set");
    }
    this.collection = collection;
    this.now = now;
  }

  /** Visits at least one entry and at most one round's worth, and returns how many. */
  slice(budgetMs: number, visit: (value: Value, key: Key) => void): number {
    const { collection } = this;
    const size = (): number => ("size" in collection ? collection.size : collection.length);
    const most = size();
    const startedAt = this.now();
    let visited = 0;
    for (let stride = 1, lookAt = 1, lookedAt = startedAt; visited < most && size() > 0; ) {
      const next = this.left-- > 0 ? this.entries?.next() : undefined;
      if (next === undefined || next.done) {
        [this.entries, this.left] = [collection.entries(), size()];
        continue;
      }
      visited++;
      visit(next.value[1], next.value[0] as Key);
      if (visited < lookAt) continue;
      const now = this.now();
      const took = now - lookedAt;
      if (now - startedAt + took > budgetMs) break;
      stride = took < budgetMs * STRIDE_SHARE ? Math.min(2 * stride, MAX_STRIDE) : Math.ceil(stride / 2);
      [lookAt, lookedAt] = [visited + stride, now];
    }
    return visited;
  }
}
