import { invalidArgument } from "../../../protocol/errors.ts";
import { type Cancel, type Clock, MAX_DELAY } from "../../core/clock.ts";

/** How many missed runs a repeating task makes up for. Beyond that, time is skipped. */
export const MAX_CATCH_UP = 5;

/** A room's timers, which all stop when it closes. */
export class Timers {
  private readonly clock: Clock;
  private readonly active = new Set<Cancel>();
  private stopped = false;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  after(milliseconds: number, task: () => void): Cancel {
    checkDelay(milliseconds, 0);
    if (this.stopped) return () => {};
    const stopTimer = this.clock.after(milliseconds, () => {
      this.active.delete(cancel);
      task();
    });
    const cancel = (): void => {
      this.active.delete(cancel);
      stopTimer();
    };
    this.active.add(cancel);
    return cancel;
  }

  /** Runs are due at whole periods from the start, so lateness does not add up. */
  every(period: number, task: () => void): Cancel {
    checkDelay(period, 1);
    let start = this.clock.now();
    let runs = 0;
    let cancelNext: Cancel;
    const schedule = (): void => {
      const now = this.clock.now();
      if (now - (start + runs * period) > MAX_CATCH_UP * period) [start, runs] = [now, 0];
      cancelNext = this.after(Math.min(MAX_DELAY, Math.max(0, start + ++runs * period - now)), () => {
        schedule();
        task();
      });
    };
    schedule();
    return () => cancelNext();
  }

  stop(): void {
    this.stopped = true;
    for (const cancel of this.active) cancel();
  }
}

function checkDelay(milliseconds: number, least: number): void {
  if (typeof milliseconds !== "number" || !(milliseconds >= least && milliseconds <= MAX_DELAY)) {
    throw invalidArgument(`a timer takes ${least} to ${MAX_DELAY} milliseconds, but got ${milliseconds}`);
  }
}
