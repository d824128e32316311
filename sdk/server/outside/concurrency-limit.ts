import { Fifo } from "../../core/fifo.ts";

/** Lets a fixed number of operations run at a time. The others start in the order in which they came. */
export class ConcurrencyLimit {
  private readonly waiting = new Fifo<() => void>();
  private free: number;

  constructor(size: number) {
    this.free = size;
  }

  /**
   * Runs an operation, at once if there is a free place. An operation that returns no promise has ended, and so frees
   * its place at once.
   */
  async run<T>(operation: () => T | Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      const result = operation();
      return result instanceof Promise ? await result : result;
    } finally {
      const next = this.waiting.first;
      if (next === undefined) this.free++;
      else this.waiting.shift();
      next?.();
    }
  }
}
