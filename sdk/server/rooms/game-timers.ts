import { invalidArgument } from "../../../protocol/errors.ts";
import type { Sweepable } from "../../core/api/room.ts";
import type { Cancel } from "../../core/clock.ts";
import type { RoomData } from "../transactions/room-data.ts";
import type { Transactions } from "../transactions/transactions.ts";
import type { Routine } from "./failure-monitor.ts";
import type { HookRunner } from "./hook-runner.ts";
import type { ServerWork } from "./pending-work.ts";
import { SweepRunner } from "./sweep-runner.ts";
import type { TickLoop } from "./tick-loop.ts";
import type { Timers } from "./timers.ts";

/** What the game's timers use of their room. */
interface GameTimersOptions {
  readonly transactions: Transactions;
  readonly work: Pick<ServerWork, "isStopping">;
  readonly data: RoomData;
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
    const { timers, transactions } = this.options;
    const { asyncCall } = transactions;
    // An async function may be awaiting this timer. If the room ends first, that function never finishes, and nothing
    // may wait for it.
    return this.startTimer(task, undefined, (run) => timers.after(milliseconds, run, asyncCall?.stopWaiting));
  }

  every(milliseconds: number, task: () => unknown): Cancel {
    return this.startTimer(task, milliseconds, (run) => this.options.timers.every(milliseconds, run));
  }

  sweep<Value, Key>(
    collection: Sweepable<Value, Key>,
    budgetMs: number,
    visit: (value: Value, key: Key) => void,
  ): Cancel {
    if (!(budgetMs > 0)) throw invalidArgument(`a sweep needs a budget in milliseconds, but got ${budgetMs}`);
    const { tickLoop, onSwept } = this.options;
    const runner = new SweepRunner(this.options, collection, budgetMs, visit);
    const runSlice = (): void => {
      runner.runSlice();
      onSwept();
    };
    tickLoop.sweeps.add(runSlice);
    tickLoop.update();
    return this.makeUndoable(() => {
      tickLoop.sweeps.delete(runSlice);
    });
  }

  private startTimer(task: () => unknown, periodMs: number | undefined, start: (run: () => void) => Cancel): Cancel {
    const { hookRunner, transactions, work } = this.options;
    const startedBy = transactions.asyncCall;
    const routine: Routine = { what: "timer", code: task, periodMs };
    let isCancelled = false;
    let isQueued = false;
    const run = (): void => {
      // At most one run waits in the job queue, so that runs do not pile up while the queue is stalled.
      if (isQueued) return;
      // A stopping server runs only the timers that an unfinished async function may be waiting for.
      if (work.isStopping && startedBy?.isPending !== true) return;
      isQueued = true;
      hookRunner.run(
        routine,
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
