// Counts work that has begun and not ended, so that other work can wait for it. A player, a room and the whole server
// each have such a count. They give the hooks their order, and let a stopping server finish what is under way.

import type { Clock } from "../../core/clock.ts";
import type { Log } from "../../core/log.ts";

/** A set of unfinished pieces of work. */
export class PendingWork {
  private readonly unfinished = new Set<() => void>();
  private readonly waiters: (() => void)[] = [];

  get isIdle(): boolean {
    return this.unfinished.size === 0;
  }

  /** Adds a piece of work, and returns the function that ends it. Calling that function again does nothing. */
  begin(): () => void {
    const end = (): void => {
      if (!this.unfinished.delete(end) || !this.isIdle) return;
      for (const waiter of this.waiters.splice(0)) waiter();
    };
    this.unfinished.add(end);
    return end;
  }

  /** Adds a piece of work that ends when a promise settles. */
  track(work: Promise<unknown>): void {
    const end = this.begin();
    work.then(end, end);
  }

  /** Calls a function when no work is left, which can be at once. */
  whenIdle(callback: () => void): void {
    if (this.isIdle) callback();
    else this.waiters.push(callback);
  }

  /** Treats all work that has begun as ended. */
  protected endAll(): void {
    for (const end of [...this.unfinished]) end();
  }
}

/** All the game's code that is running or queued in one server, and the time limit on waiting for it. */
export class ServerWork extends PendingWork {
  /** True once the server has begun to stop. It then starts no handler, tick, timer or task. */
  isStopping = false;
  private readonly clock: Clock;
  private readonly log: Log;
  private readonly limitMs: number;
  /** For each call of `waitFor` that still waits, a function that ends it quietly and one that also warns. */
  private readonly waits = new Set<{ end(): void; giveUp(): void }>();

  constructor(clock: Clock, log: Log, limitMs: number) {
    super();
    this.clock = clock;
    this.log = log;
    this.limitMs = limitMs;
  }

  /**
   * Calls `onEnd` once: when the promise of the hook `what` has resolved, or else after the limit `handlerMs`, with a
   * warning. The promise must never reject.
   */
  waitFor(pending: Promise<unknown>, what: string, player: { readonly label: string }, onEnd: () => void): void {
    const end = (): void => {
      cancelTimer();
      if (this.waits.delete(wait)) onEnd();
    };
    const giveUp = (): void => {
      this.log({ level: "warn", message: `${what} has not finished in ${this.limitMs} ms for ${player.label}` });
      end();
    };
    const wait = { end, giveUp };
    const cancelTimer = this.clock.after(this.limitMs, giveUp);
    this.waits.add(wait);
    void pending.then(end);
  }

  /**
   * Resolves when all work has ended, including the work that it starts meanwhile. After the limit `handlerMs` it logs
   * `failure` and stops waiting for that work, so the hooks that were waiting for it run too.
   */
  async finish(failure: string): Promise<void> {
    const { clock, limitMs } = this;
    let isLate = false;
    const cancelTimer = clock.after(limitMs, () => {
      isLate = true;
      this.log({ level: "warn", message: `${failure} in ${limitMs} ms` });
      for (const { giveUp } of this.waits) giveUp();
      this.endAll();
    });
    do {
      await new Promise<void>((resolve) => this.whenIdle(resolve));
      // What follows the end of a handler, such as sending its result, gets a turn in which it can begin more work.
      await new Promise<void>((resolve) => clock.defer(resolve));
    } while (!this.isIdle && !isLate);
    cancelTimer();
  }

  /** Ends every wait at once, so that no timer of a server that has stopped keeps its process alive. */
  endWaits(): void {
    for (const { end } of this.waits) end();
  }
}
