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
  /** In the order in which they were set, which breaks ties. */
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
    return () => void this.timers.delete(timer);
  }

  defer(task: () => void): void {
    queueMicrotask(task);
  }

  /** Runs the timers that fall due, in order. After each, all that it set off runs to its end. */
  async advance(milliseconds: number): Promise<void> {
    if (!(milliseconds >= 0 && Number.isFinite(milliseconds))) {
      throw invalidArgument(`time advances by a finite number of milliseconds from 0, not ${milliseconds}`);
    }
    // The margin keeps the rounding of periods such as 1000 / 60 from losing the last tick.
    const end = this.elapsed + milliseconds;
    for (;;) {
      await setImmediate();
      let next: Timer | undefined;
      for (const timer of this.timers) if (timer.due < (next?.due ?? end + 1e-6)) next = timer;
      if (next === undefined) break;
      this.timers.delete(next);
      this.elapsed = Math.max(this.elapsed, next.due);
      next.task();
    }
    this.elapsed = Math.max(this.elapsed, end);
  }
}
