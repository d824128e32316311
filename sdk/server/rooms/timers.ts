import { invalidArgument } from "../../../protocol/errors.ts";
import { type Cancel, type Clock, MAX_DELAY } from "../../core/clock.ts";

/**
 * A repeating timer that is late makes up for at most this many missed runs. If it is later than that, it skips them.
 */
export const MAX_CATCH_UP = 5;

/**
 * A set of plain timers that can all be stopped at once. A room and its parts use one, so that no timer outlives the
 * room.
 */
export class Timers {
  private readonly clock: Clock;
  private readonly active = new Set<Cancel>();
  private isStopped = false;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  /** `onStopped` is called in place of the task if the whole set is stopped first. */
  after(milliseconds: number, task: () => void, onStopped?: () => void): Cancel {
    checkDelay(milliseconds, 0);
    const stopTimer = this.clock.after(milliseconds, () => {
      this.active.delete(cancel);
      task();
    });
    const cancel = this.adopt(() => {
      stopTimer();
      if (this.isStopped) onStopped?.();
    });
    return cancel;
  }

  /** Each run is due a whole number of periods after the start, so small delays do not add up. */
  every(period: number, task: () => void): Cancel {
    checkDelay(period, 1);
    const { clock } = this;
    let start = clock.now();
    let runs = 0;
    let stopTimer: Cancel;
    const schedule = (): void => {
      const now = clock.now();
      if (now - (start + runs * period) > MAX_CATCH_UP * period) {
        start = now;
        runs = 0;
      }
      runs++;
      const delay = Math.max(0, start + runs * period - now);
      stopTimer = clock.after(Math.min(MAX_DELAY, delay), run);
    };
    const run = (): void => {
      schedule();
      task();
    };
    schedule();
    return this.adopt(() => stopTimer());
  }

  /** Makes `stop` end a timer that runs elsewhere. Returns a function that ends only that timer. */
  adopt(stopTimer: Cancel): Cancel {
    const cancel = (): void => {
      this.active.delete(cancel);
      stopTimer();
    };
    if (this.isStopped) stopTimer();
    else this.active.add(cancel);
    return cancel;
  }

  stop(): void {
    this.isStopped = true;
    for (const cancel of this.active) cancel();
  }
}

function checkDelay(milliseconds: number, minimum: number): void {
  if (typeof milliseconds !== "number" || !(milliseconds >= minimum && milliseconds <= MAX_DELAY)) {
    throw invalidArgument(`a timer takes ${minimum} to ${MAX_DELAY} milliseconds, but got ${milliseconds}`);
  }
}
