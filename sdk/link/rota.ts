import type { Clock } from "../clock.ts";
import { Fifo } from "../flow/fifo.ts";

const ROUND_MS = 2;

/**
 * The connections that have used their turn up, and have more to say. Together they get only a little of each pass of the
 * event loop, so that a quiet player waits no longer behind many floods than behind one.
 */
export class Rota {
  private readonly clock: Clock;
  private readonly waiting = new Fifo<{ release(): void }>();
  private isDue = false;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  add(held: { release(): void }): void {
    this.waiting.push(held);
    this.schedule();
  }

  private schedule(): void {
    if (this.isDue || this.waiting.length === 0) return;
    this.isDue = true;
    this.clock.defer(this.goRound);
  }

  private readonly goRound = (): void => {
    const { clock, waiting } = this;
    const end = clock.now() + ROUND_MS;
    try {
      for (let left = waiting.length; left > 0; left = clock.now() < end ? left - 1 : 0) waiting.shift()?.release();
    } finally {
      this.isDue = false;
      this.schedule();
    }
  };
}
