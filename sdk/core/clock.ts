// The SDK gets the time and its timers from a Clock, so that tests can replace the real one.

/** Stops something that would happen later. Calling it again, or too late, does nothing. */
export type Cancel = () => void;

/** A source of time and timers. `systemClock` is the real one, and `zstar/testing` has a fake one. */
export interface Clock {
  /** Milliseconds that never run backwards, from any starting point. */
  now(): number;
  /** Milliseconds since 1970, as `Date.now` gives. */
  date(): number;
  /** Runs a task once, after a delay. */
  after(milliseconds: number, task: () => void): Cancel;
  /**
   * Runs a task soon after the running code has finished. With `systemClock`, that is before any timer or I/O. A
   * listener's clock first lets all ready sockets be read.
   */
  defer(task: () => void): void;
}

/** The longest delay that `setTimeout` supports. With a longer one it fires at once. */
export const MAX_DELAY = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => performance.now(),
  date: () => Date.now(),
  after(milliseconds, task) {
    const timer = setTimeout(task, milliseconds);
    return () => clearTimeout(timer);
  },
  defer: (task) => queueMicrotask(task),
};
