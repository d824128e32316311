import { PriorityQueue } from "../core/priority-queue.ts";

interface Waiting {
  readonly player: object;
  readonly rank: number;
  readonly step: () => void;
}

/**
 * Shares one link among players. While it is full, each waits with one step (ROUTE-13). They go on by fair queueing, in
 * which a short message passes long ones that have come shortly before it.
 */
export class FairQueue {
  private readonly hasRoom: () => boolean;
  private queue = new PriorityQueue<Waiting>();
  /** The queue can also hold steps that have been cancelled. */
  private readonly waiting = new Map<object, Waiting>();
  /** The rank of the last step that has run. A new one ranks its size above this. */
  private progress = 0;
  private isRunning = false;

  constructor(hasRoom: () => boolean) {
    this.hasRoom = hasRoom;
  }

  get isFree(): boolean {
    return this.waiting.size === 0 && this.hasRoom();
  }

  get isWanted(): boolean {
    return this.waiting.size > 0;
  }

  /** `size` is roughly the bytes that the step will write. */
  wait(player: object, size: number, step: () => void): void {
    const waiting = { player, rank: this.progress + size, step };
    this.waiting.set(player, waiting);
    this.queue.push(waiting);
  }

  cancel(player: object): void {
    if (!this.waiting.delete(player) || this.queue.length < 2 * this.waiting.size) return;
    // A cancelled step keeps its message alive, and a program that does not read would let those pile up.
    this.queue = new PriorityQueue();
    for (const waiting of this.waiting.values()) this.queue.push(waiting);
  }

  run(): void {
    if (this.isRunning) return;
    this.isRunning = true;
    try {
      while (this.waiting.size > 0 && this.hasRoom()) {
        const next = this.queue.shift() as Waiting;
        if (this.waiting.get(next.player) !== next) continue;
        this.waiting.delete(next.player);
        this.progress = next.rank;
        next.step();
      }
    } finally {
      this.isRunning = false;
    }
  }
}
