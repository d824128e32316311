import { PriorityQueue } from "../core/priority-queue.ts";

/** One write to the link that a player waits to make. The lowest rank runs first. */
interface Waiting {
  readonly player: object;
  readonly rank: number;
  readonly step: () => void;
}

/**
 * Shares a `Multiplexer`'s link among its players. While the link is full, each player waits here with one step, which
 * is a function that writes to the link (ROUTE-13). The steps run in the order of fair queueing, so a short message
 * overtakes long ones that came shortly before it.
 */
export class FairQueue {
  private readonly hasRoom: () => boolean;
  private queue = new PriorityQueue<Waiting>();
  /** Each waiting player's step. A step that is in `queue` but not here has been cancelled. */
  private readonly waiting = new Map<object, Waiting>();
  /** The rank of the last step that has run. A new step's rank is this number plus the step's size. */
  private progress = 0;
  private isRunning = false;

  constructor(hasRoom: () => boolean) {
    this.hasRoom = hasRoom;
  }

  /** Whether a player can write at once, without queueing. */
  get isFree(): boolean {
    return this.waiting.size === 0 && this.hasRoom();
  }

  get hasWaiting(): boolean {
    return this.waiting.size > 0;
  }

  /** Queues a player's step. `size` is roughly the number of bytes that the step will write. */
  wait(player: object, size: number, step: () => void): void {
    const waiting = { player, rank: this.progress + size, step };
    this.waiting.set(player, waiting);
    this.queue.push(waiting);
  }

  cancel(player: object): void {
    if (!this.waiting.delete(player) || this.queue.length < 2 * this.waiting.size) return;
    // The queue is rebuilt once half of it is cancelled. A cancelled step keeps its message in memory, and such steps
    // would pile up behind a program that does not read.
    this.queue = new PriorityQueue();
    for (const waiting of this.waiting.values()) this.queue.push(waiting);
  }

  /** Runs waiting steps for as long as the link has room. */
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
