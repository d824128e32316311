import type { MemoryBudget } from "../../connection/fairness/memory-budget.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { type Entry, KeyedQueue } from "../../scene/keyed-queue.ts";

/** Each waiting message counts as this many bytes more than its length, as it does in an `Outbox`. */
const OVERHEAD = 32;
/** The memory of one entry. */
const ENTRY_BYTES = 128;

interface Waiting extends Entry {
  outgoing: Outgoing;
}

/** Messages that leave together, once the state's batch with the number `batch` has been sent. */
interface Group {
  batch: number;
  readonly queue: KeyedQueue<Waiting>;
  readonly onSent: (() => void)[];
}

/**
 * Queues the messages for one player that must follow a patch or a snapshot which has not been sent yet (STATE-10).
 * That happens for a new player, a slow reader and a player who has just resumed. The state is not pushed out ahead of
 * each message instead, because a slow reader could then never skip patches.
 *
 * A keyed message replaces an older one, as in an `Outbox`. There are at most two groups, and the first takes no
 * message that needs a later batch. So a reader that never catches up still gets every key from time to time.
 */
export class StateGate {
  private readonly memory: MemoryBudget;
  private readonly groups: Group[] = [];

  constructor(memory: MemoryBudget) {
    this.memory = memory;
  }

  get isEmpty(): boolean {
    return this.groups.length === 0;
  }

  /** The bytes that count towards the limit `queueBytes`. */
  get queuedBytes(): number {
    return this.groups.reduce((sum, { queue }) => sum + queue.size, 0);
  }

  get ownBytes(): number {
    return this.groups.reduce((sum, { queue }) => sum + queue.entries.size * ENTRY_BYTES, 0);
  }

  get queued(): Outgoing[] {
    return this.groups.flatMap(({ queue }) => Array.from(queue.entries, ({ outgoing }) => outgoing));
  }

  /** Queues a message of `bytes` bytes, which has to follow the batch with the given number. */
  add(outgoing: Outgoing, bytes: number, batch: number): void {
    const { key } = outgoing;
    const { queue } = this.groupFor(batch);
    outgoing.detach();
    outgoing.compact();
    const earlier = outgoing.isChange ? queue.find(key) : undefined;
    if (earlier !== undefined) {
      earlier.outgoing = outgoing.reliably();
      return;
    }
    // The scene holds a keyed message anyway, so only a removal counts towards the limit.
    queue.add({ key, size: key === undefined || key.aspect === null ? bytes + OVERHEAD : 0, outgoing });
    if (key === undefined) this.memory.retain(outgoing);
    this.memory.noteGrowth(ENTRY_BYTES);
  }

  /** Calls back when the messages that wait now have left. There must be at least one. */
  whenSent(callback: () => void): void {
    this.groups.at(-1)?.onSent.push(callback);
  }

  /** Passes on the messages that need no batch later than `sentBatch`. */
  release(sentBatch: number, write: (outgoing: Outgoing) => void): void {
    const { groups } = this;
    while (groups[0] !== undefined && groups[0].batch <= sentBatch) {
      const { queue, onSent } = groups.shift() as Group;
      for (const { key, outgoing } of queue.entries) {
        if (key === undefined) this.memory.release(outgoing);
        write(outgoing);
      }
      for (const callback of onSent) callback();
    }
  }

  private groupFor(batch: number): Group {
    const { groups } = this;
    const last = groups.at(-1);
    if (last !== undefined && (batch <= last.batch || groups.length === 2)) {
      last.batch = Math.max(last.batch, batch);
      return last;
    }
    const group: Group = { batch, queue: new KeyedQueue(), onSent: [] };
    groups.push(group);
    return group;
  }
}
