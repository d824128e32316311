/** The rules of one `PacedQueue`: when its rounds run, and how much each round does. */
export interface Pace<Item> {
  /** Arranges for a round to run later, such as in the next pass of the event loop. */
  schedule(round: () => void): void;
  /** Gives an item its turn. Returns false if that has used the round up. */
  serve(item: Item): boolean;
  beforeRound?(): void;
  /** Runs when a round has ended, even if a turn has thrown. It can ask for another round. */
  afterRound?(): void;
}

/**
 * A first-in, first-out queue that is served a little at a time, in rounds, so that the process does other work in
 * between. Rounds follow one another for as long as an item waits. All the queues of the `Scheduler` are of this class,
 * and they differ only in their `Pace`.
 */
export class PacedQueue<Item> {
  private readonly pace: Pace<Item>;
  private readonly waiting = new Set<Item>();
  private hasRound = false;

  constructor(pace: Pace<Item>) {
    this.pace = pace;
  }

  /** Whether a round is scheduled or running. */
  get isActive(): boolean {
    return this.hasRound;
  }

  /** Puts an item at the end of the queue. An item that waits already keeps its place. */
  add(item: Item): void {
    this.waiting.add(item);
    this.requestRound();
  }

  remove(item: Item): void {
    this.waiting.delete(item);
  }

  /**
   * Schedules a round, unless one is scheduled or running. The queue can be empty: a `Pace` that counts the work of
   * each round calls this so that its count gets reset.
   */
  requestRound(): void {
    if (this.hasRound) return;
    this.hasRound = true;
    this.pace.schedule(this.runRound);
  }

  private readonly runRound = (): void => {
    const { pace, waiting } = this;
    try {
      pace.beforeRound?.();
      for (const item of waiting) {
        waiting.delete(item);
        if (!pace.serve(item)) break;
      }
    } finally {
      this.hasRound = false;
      pace.afterRound?.();
      if (waiting.size > 0) this.requestRound();
    }
  };
}
