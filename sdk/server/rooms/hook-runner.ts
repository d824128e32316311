import type { Log } from "../../core/log.ts";
import type { JobQueue } from "../transactions/job-queue.ts";
import { isAsync } from "../transactions/transactions.ts";
import type { FailureMonitor, Routine } from "./failure-monitor.ts";
import type { PendingWork } from "./pending-work.ts";

/**
 * Submits calls of the game's code to a room's job queue, and logs their failures. It is for the calls that no player
 * waits for, such as `onTick`, `onLeave` and timers. `LivePlayer.run` does the same for the calls that hold up a
 * player's messages.
 */
export class HookRunner {
  readonly jobs: JobQueue;
  private readonly roomName: string;
  private readonly log: Log;
  private readonly work: PendingWork;
  private readonly failures: Pick<FailureMonitor, "report">;

  constructor(jobs: JobQueue, roomName: string, log: Log, work: PendingWork, failures: Pick<FailureMonitor, "report">) {
    this.jobs = jobs;
    this.roomName = roomName;
    this.log = log;
    this.work = work;
    this.failures = failures;
  }

  /**
   * Runs `task`, which calls the game's function `hook`. The hook is passed only to tell whether it is async, and
   * `what` names it in the log. `onEnd` is called when the task has had its turn, or will never have one. Its argument
   * is the promise of a hook that is still running.
   */
  run(what: string | Routine, hook: unknown, task: () => unknown, onEnd?: (pending?: Promise<unknown>) => void): void {
    this.jobs.submit({
      task,
      isAsync: isAsync(hook),
      failed: (error) => this.report(what, error),
      ran: onEnd,
      dropped: onEnd,
    });
  }

  /**
   * Like `run`, but in a microtask, because a player can leave in the middle of a broadcast, which the game's code must
   * not interrupt. Resolves when the hook has had its turn, without waiting for the end of an async one.
   */
  runSoon(
    what: string,
    hook: unknown,
    task: () => unknown,
    onRan?: (pending?: Promise<unknown>) => void,
  ): Promise<void> {
    const hasRun = new Promise<void>((resolve) => {
      const run = (): void =>
        this.run(what, hook, task, (pending) => {
          onRan?.(pending);
          resolve();
        });
      queueMicrotask(this.jobs.keepBlame(run));
    });
    this.work.track(hasRun);
    return hasRun;
  }

  /** Logs an error that `what` has thrown in this room. The failures of a routine go to the `FailureMonitor`. */
  report(what: string | Routine, error: unknown): void {
    if (typeof what !== "string") this.failures.report(what, error);
    else this.log({ level: "error", message: `${what} failed in room ${this.roomName}`, error, room: this.roomName });
  }
}
