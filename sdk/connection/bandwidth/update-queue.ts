import type { Key } from "../../scene/key.ts";
import { KeyedQueue } from "../../scene/keyed-queue.ts";
import type { Outgoing } from "../outgoing.ts";

interface Update {
  readonly key: Key;
  readonly size: 0;
  outgoing: Outgoing;
  /** When the update's turn comes, on a virtual clock that advances only as updates are sent. */
  readonly due: number;
  readonly priority: number;
}

/**
 * Queues the keyed messages that a bandwidth budget delays, and keeps only the newest of each key. A message waits in
 * inverse proportion to its priority, and a newer message with the same key takes over its place in the queue. So a key
 * with priority 3 is sent about three times as often as one with priority 1, and no key waits for ever.
 */
export class UpdateQueue {
  private readonly waiting = new KeyedQueue<Update>();
  /** A binary heap ordered by `due`. Erased updates stay in it until they come to the top or the heap is rebuilt. */
  private heap: Update[] = [];
  /** The time on the virtual clock. */
  private now = 0;
  /** The sum of the priorities in the heap. */
  private weight = 0;

  get isEmpty(): boolean {
    return this.waiting.entries.size === 0;
  }

  add(outgoing: Outgoing, key: Key): void {
    const earlier = this.waiting.aspects(key.family, key.id).find((update) => update.key.aspect === key.aspect);
    if (earlier !== undefined) {
      earlier.outgoing = earlier.outgoing.isUnreliable ? outgoing : outgoing.reliably();
      return;
    }
    const { priority } = outgoing;
    const update: Update = { key, size: 0, outgoing, priority, due: this.now + 1 / priority };
    this.weight += priority;
    this.waiting.add(update);
    this.push(update);
  }

  erase(key: Key): void {
    const { entries } = this.waiting;
    this.waiting.erase(key);
    if (this.heap.length <= 2 * entries.size + 64) return;
    // A sorted array is a heap.
    this.heap = [...entries].sort((one, other) => one.due - other.due);
    this.weight = this.heap.reduce((sum, { priority }) => sum + priority, 0);
  }

  next(): Outgoing | undefined {
    for (let update = this.pop(); update !== undefined; update = this.pop()) {
      // The clock advances in small steps. If it jumped to a time at which many updates are due, new urgent ones would
      // wait behind all of those.
      this.now = Math.max(this.now, Math.min(update.due, this.now + 2 / Math.max(this.weight, update.priority)));
      this.weight = this.heap.length === 0 ? 0 : this.weight - update.priority;
      if (!this.waiting.entries.has(update)) continue;
      this.waiting.delete(update);
      return update.outgoing;
    }
    return undefined;
  }

  private push(update: Update): void {
    const { heap } = this;
    let at = heap.length;
    while (at > 0) {
      const parentAt = (at - 1) >> 1;
      const parent = heap[parentAt] as Update;
      if (parent.due <= update.due) break;
      heap[at] = parent;
      at = parentAt;
    }
    heap[at] = update;
  }

  private pop(): Update | undefined {
    const { heap } = this;
    const first = heap[0];
    const last = heap.pop();
    if (last === undefined || last === first) return first;
    const dueAt = (index: number): number => heap[index]?.due ?? Number.POSITIVE_INFINITY;
    let at = 0;
    while (true) {
      const childAt = dueAt(2 * at + 2) < dueAt(2 * at + 1) ? 2 * at + 2 : 2 * at + 1;
      if (dueAt(childAt) >= last.due) break;
      heap[at] = heap[childAt] as Update;
      at = childAt;
    }
    heap[at] = last;
    return first;
  }
}
