import { invalidArgument } from "../../../protocol/errors.ts";
import type { Sweepable } from "../../core/api/room.ts";
import type { Cancel } from "../../core/clock.ts";
import { isThenable } from "../../core/guard.ts";
import { Conflict, type Transactions } from "../transactions/transactions.ts";
import type { HookRunner } from "./hook-runner.ts";
import { Sweep } from "./sweep.ts";
import type { TickLoop } from "./tick-loop.ts";
import type { Timers } from "./timers.ts";

/** What the game's timers use of their room. */
interface GameTimersOptions {
  readonly transactions: Transactions;
  readonly timers: Timers;
  readonly hookRunner: HookRunner;
  readonly tickLoop: Pick<TickLoop, "sweeps" | "update">;
  /** Called after each slice of a sweep, whose changes do not pass through the room's job queue. */
  onSwept(): void;
}

/**
 * Implements `room.after`, `room.every` and `room.sweep`. Unlike the plain `Timers`, these run the game's code in
 * transactions, and a failed transaction's calls to start or cancel a timer have no effect. Unlike `Tasks`, they are
 * not stored.
 */
export class GameTimers {
  private readonly options: GameTimersOptions;

  constructor(options: GameTimersOptions) {
    this.options = options;
  }

  after(milliseconds: number, task: () => unknown): Cancel {
    return this.startTimer(task, (run) => this.options.timers.after(milliseconds, run));
  }

  every(milliseconds: number, task: () => unknown): Cancel {
    return this.startTimer(task, (run) => this.options.timers.every(milliseconds, run));
  }

  sweep<Value, Key>(
    collection: Sweepable<Value, Key>,
    budgetMs: number,
    visit: (value: Value, key: Key) => void,
  ): Cancel {
    if (!(budgetMs > 0)) throw invalidArgument(`a sweep needs a budget in milliseconds, but got ${budgetMs}`);
    const { transactions, hookRunner, tickLoop, onSwept } = this.options;
    const sweep = new Sweep(collection);
    const runSlice = (): void => {
      let value: Value;
      let key: Key;
      const visitCurrent = (): unknown => visit(value, key);
      try {
        // Each visit is a transaction of its own, because the sweep cannot go back to entries whose visits were undone.
        sweep.slice(budgetMs, (nextValue, nextKey) => {
          value = nextValue;
          key = nextKey;
          const result = transactions.run(visitCurrent);
          if (isThenable(result)) result.then(undefined, (error) => hookRunner.report("a sweep", error));
        });
      } catch (error) {
        // A visit that lacks a named object runs again as a job, which can wait for the object.
        if (error instanceof Conflict) hookRunner.run("a sweep", undefined, visitCurrent);
        else hookRunner.report("a sweep", error);
      }
      onSwept();
    };
    tickLoop.sweeps.add(runSlice);
    tickLoop.update();
    return this.makeUndoable(() => {
      tickLoop.sweeps.delete(runSlice);
    });
  }

  private startTimer(task: () => unknown, start: (run: () => void) => Cancel): Cancel {
    const { hookRunner } = this.options;
    let isCancelled = false;
    let isQueued = false;
    const run = (): void => {
      // At most one run waits in the job queue, so that runs do not pile up while the queue is stalled.
      if (isQueued) return;
      isQueued = true;
      hookRunner.run(
        "a timer",
        task,
        () => (isCancelled ? undefined : task()),
        () => {
          isQueued = false;
        },
      );
    };
    const stop = start(hookRunner.jobs.keepBlame(run));
    return this.makeUndoable(() => {
      isCancelled = true;
      stop();
    });
  }

  /**
   * Calls `cancel` if the running transaction fails. Returns a cancel function for the game, which takes effect only
   * when the transaction that calls it commits.
   */
  private makeUndoable(cancel: Cancel): Cancel {
    const { transactions } = this.options;
    transactions.undo.push(cancel);
    return () => transactions.onCommit(cancel);
  }
}
