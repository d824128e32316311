import { systemClock } from "../../../core/clock.ts";

/** Lets the running step wait for a condition, which is checked again whenever something has arrived. */
export class Waiter {
  private readonly guard: () => void;
  private check: (() => void) | undefined;
  private isScheduled = false;

  /** `guard` runs before each check. If it throws, the wait rejects with that error. */
  constructor(guard: () => void) {
    this.guard = guard;
  }

  /** Checks at once. A state needs this, since the next patch of the same read can undo what a step waits for. */
  readonly checkNow = (): void => this.check?.();

  /** Checks once after the running code, however many messages that code delivers. */
  readonly checkSoon = (): void => {
    if (this.isScheduled) return;
    this.isScheduled = true;
    systemClock.defer(() => {
      this.isScheduled = false;
      this.checkNow();
    });
  };

  /** Resolves to the first result of `poll` that is neither undefined nor false, or to undefined after the time. */
  until<T>(poll: () => T | false | undefined, milliseconds: number): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      const check = (isLast: boolean): void => {
        try {
          this.guard();
          const found = poll();
          if ((found === undefined || found === false) && !isLast) return;
          resolve(found === false ? undefined : found);
        } catch (error) {
          reject(error);
        }
        cancelTimer();
        this.check = undefined;
      };
      // If this process was delayed, an answer may be waiting unread. The second timer lets the event loop read it.
      let cancelTimer = systemClock.after(milliseconds, () => {
        cancelTimer = systemClock.after(0, () => check(true));
      });
      this.check = () => check(false);
      check(false);
    });
  }

  async pause(milliseconds: number): Promise<void> {
    await this.until(() => false, milliseconds);
  }
}
