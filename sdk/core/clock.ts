/** Stops something that would happen later. Calling it again, or too late, does nothing. */
export type Cancel = () => void;

/** All that the SDK asks of time, so that tests can supply their own. */
export interface Clock {
  /** Milliseconds that never run backwards, from any starting point. */
  now(): number;
  /** Milliseconds since 1970, as `Date.now` gives. */
  date(): number;
  after(milliseconds: number, task: () => void): Cancel;
  /** Runs a task once the work at hand is done. */
  defer(task: () => void): void;
}

/** `setTimeout` fires at once beyond this. */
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
