import { setImmediate } from "node:timers/promises";
import { invalidArgument } from "../../protocol/errors.ts";
import type { Cancel, Clock } from "../core/clock.ts";

interface Timer {
  readonly due: number;
  readonly task: () => void;
}

/** A clock that moves only when it is told to. */
export class FakeClock implements Clock {
  private elapsed = 0;
  private readonly start: number;
  /**
   * The pending timers in the order in which they were set. Of two that are due together, the one that was set first
   * runs first.
   */
  private readonly timers = new Set<Timer>();

  constructor(start: number) {
    this.start = start;
  }

  now(): number {
    return this.elapsed;
  }

  date(): number {
    return Math.floor(this.start + this.elapsed);
  }

  after(milliseconds: number, task: () => void): Cancel {
    const timer = { due: this.elapsed + milliseconds, task };
    this.timers.add(timer);
    return () => {
      this.timers.delete(timer);
    };
  }

  defer(task: () => void): void {
    queueMicrotask(task);
  }

  /**
   * Moves the time, and runs the timers that fall due, in order. After each timer, the promises that it started get to
   * run.
   */
  async advance(milliseconds: number): Promise<void> {
    if (!(milliseconds >= 0 && Number.isFinite(milliseconds))) {
      throw invalidArgument(`time must advance by a finite number of milliseconds from 0, not ${milliseconds}`);
    }
    const end = this.elapsed + milliseconds;
    for (;;) {
      await setImmediate();
      let next: Timer | undefined;
      // The small margin keeps rounding errors in periods such as 1000 / 60 from losing the last tick.
      for (const timer of this.timers) if (timer.due < (next?.due ?? end + 1e-6)) next = timer;
      if (next === undefined) break;
      this.timers.delete(next);
      this.elapsed = Math.max(this.elapsed, next.due);
      next.task();
    }
    this.elapsed = Math.max(this.elapsed, end);
  }
}
