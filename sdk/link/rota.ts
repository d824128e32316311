import type { Clock } from "../clock.ts";
import { PriorityQueue } from "../flow/priority-queue.ts";
import type { Source } from "../flow/sources.ts";

/** The time that busy connections and rooms get together in one pass of the event loop. */
const LEAST_ROUND_MS = 2;
const LONGEST_ROUND_MS = 8;

/** Something that waits for its turn. Within one source, the lowest rank goes first. */
export interface Turn {
  readonly rank: number;
  takeTurn(): void;
}

/**
 * Shares the process's time while there is more work than time. The sources take turns, and together get only a little of
 * each pass of the event loop. So a quiet player waits no longer behind many floods than behind one.
 */
export class Rota {
  private readonly clock: Clock;
  /** The source that has waited longest comes first. */
  private readonly waiting = new Map<Source, PriorityQueue<Turn>>();
  private spentMs = 0;
  private isDue = false;
  /** When the last round ended, if it left anything waiting. */
  private cutAt: number | undefined;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  /** Whether this pass's time is used up. */
  get isBusy(): boolean {
    return this.isDue;
  }

  spend(milliseconds: number): void {
    this.spentMs += milliseconds;
    if (this.spentMs >= LEAST_ROUND_MS) this.schedule();
  }

  add(source: Source, turn: Turn): void {
    const queue = this.waiting.get(source) ?? new PriorityQueue();
    queue.push(turn);
    this.waiting.set(source, queue);
    this.schedule();
  }

  private schedule(): void {
    if (this.isDue) return;
    this.isDue = true;
    this.clock.defer(this.goRound);
  }

  private readonly goRound = (): void => {
    const { clock, waiting } = this;
    const start = clock.now();
    // Each round is followed by a write to every player that it has reached. Short rounds would multiply those writes.
    const end = start + Math.min(LONGEST_ROUND_MS, Math.max(LEAST_ROUND_MS, start - (this.cutAt ?? start)));
    let left = 0;
    for (const queue of waiting.values()) left += queue.length;
    try {
      while (left-- > 0) {
        this.next().takeTurn();
        if (clock.now() >= end) break;
      }
    } finally {
      this.spentMs = 0;
      this.isDue = false;
      this.cutAt = waiting.size > 0 ? clock.now() : undefined;
      if (waiting.size > 0) this.schedule();
    }
  };

  private next(): Turn {
    const [source, queue] = this.waiting.entries().next().value as [Source, PriorityQueue<Turn>];
    const turn = queue.shift() as Turn;
    this.waiting.delete(source);
    if (queue.length > 0) this.waiting.set(source, queue);
    return turn;
  }
}
