import type { Key } from "../../scene/key.ts";
import { KeyedQueue } from "../../scene/keyed-queue.ts";
import type { Outgoing } from "../outgoing.ts";

interface Update {
  readonly key: Key;
  readonly size: 0;
  outgoing: Outgoing;
  /** When its turn comes, in a time that passes only as updates are sent. */
  readonly due: number;
  readonly priority: number;
}

/**
 * The keyed messages that a budget holds back, only the newest of each key. Each waits in inverse proportion to its
 * priority and keeps its turn when it is replaced, so a priority of 3 is sent about three times as often and none starves.
 */
export class UpdateQueue {
  private readonly waiting = new KeyedQueue<Update>();
  /** A binary heap by `due`. It can hold erased ones too. */
  private heap: Update[] = [];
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
    const { heap } = this;
    this.waiting.add(update);
    let at = heap.length;
    for (; at > 0 && (heap[(at - 1) >> 1] as Update).due > update.due; at = (at - 1) >> 1)
      heap[at] = heap[(at - 1) >> 1] as Update;
    heap[at] = update;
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
      // It does not leap to a crowd that is all due at once, which would keep the urgent ones behind all of them.
      this.now = Math.max(this.now, Math.min(update.due, this.now + 2 / Math.max(this.weight, update.priority)));
      this.weight = this.heap.length === 0 ? 0 : this.weight - update.priority;
      if (!this.waiting.entries.has(update)) continue;
      this.waiting.delete(update);

      return update.outgoing;
    }
    return undefined;
  }

  private pop(): Update | undefined {
    const { heap } = this;
    const [first, last] = [heap[0], heap.pop()];
    if (last === undefined || last === first) return first;
    const dueAt = (index: number): number => heap[index]?.due ?? Number.POSITIVE_INFINITY;
    for (let at = 0; ; ) {
      const child = dueAt(2 * at + 2) < dueAt(2 * at + 1) ? 2 * at + 2 : 2 * at + 1;
      const sinks = dueAt(child) < last.due;
      heap[at] = sinks ? (heap[child] as Update) : last;
      if (!sinks) return first;
      at = child;
    }
  }
}
