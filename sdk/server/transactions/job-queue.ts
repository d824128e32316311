import { type FailureCode, invalidCall, withCode } from "../../../protocol/errors.ts";
import { deferred } from "../../core/deferred.ts";
import { Fifo } from "../../core/fifo.ts";
import { isThenable } from "../../core/guard.ts";
import type { GroupCommit } from "../../store/group-commit.ts";
import type { Blame, JobId } from "../../store/store.ts";
import type { MessageCharge } from "../players/message-charge.ts";
import type { PendingWork, ServerWork } from "../rooms/pending-work.ts";
import type { NamedObjects } from "./named-objects.ts";
import type { RoomData } from "./room-data.ts";
import { Conflict, synchronous, type Transactions } from "./transactions.ts";

/** The parts of the server that a `JobQueue` uses. */
interface JobContext {
  readonly transactions: Transactions;
  readonly named: NamedObjects;
  readonly groupCommit: GroupCommit | undefined;
  readonly work: PendingWork;
}

/** One call of the game's code. */
export interface Job {
  readonly task: () => unknown;
  /** Whether the task calls an async function. Such a job is not a transaction. */
  readonly isAsync: boolean;
  /** The player's message that the job handles. */
  readonly cause?: MessageCharge | undefined;
  /** Set in a cluster, for a job that another node would run again if this node died. */
  readonly id?: JobId | undefined;
  /**
   * The job that has scheduled this one. If that job's commit were lost, it would run again and schedule this one
   * again.
   */
  readonly origin?: JobId | undefined;
  /** Called if the task throws, or if its promise rejects. */
  failed(error: unknown): void;
  /**
   * Called when the job has had its turn, even if it failed. `pending` is set if its code is still running, and never
   * rejects.
   */
  ran?(pending: Promise<unknown> | undefined): void;
  /** Called if the job will never run, because its room has left this process. */
  dropped?(): void;
}

/** The error for a transaction whose room has left this process, or whose server has stopped. */
class RoomGone extends Error {
  readonly code: FailureCode = "room-gone";
}

/**
 * A transaction that keeps changing which named objects it asks for might never end. It fails after this many attempts
 * that no longer asked for an object which the attempt before had asked for.
 */
const MAX_ATTEMPTS = 100;

/**
 * Runs one room's jobs in order. Usually a job runs at once, inside `submit`. It is queued only if it needs a named
 * object that this process does not hold, if the store is stuck, or if an earlier job is queued.
 *
 * In a cluster the queue also tells the store's `JobMonitor` which job is to blame for the running code. A job that
 * hangs one node is then not run again on the next.
 */
export class JobQueue {
  private readonly context: JobContext;
  private readonly data: RoomData;
  private readonly onRan: () => void;
  private readonly queue = new Fifo<{ job: Job; blame: Blame | undefined }>();
  private isStopped = false;
  /** The jobs' promises that are still pending, each with the function that makes a stopping server no longer wait for it. */
  private pendingCalls: Map<Promise<unknown>, () => void> | undefined;

  /** `onRan` is called after each job, which may have changed the room. */
  constructor(context: JobContext, data: RoomData, onRan: () => void) {
    this.context = context;
    this.data = data;
    this.onRan = onRan;
  }

  /** How many jobs are queued. */
  get waiting(): number {
    return this.queue.length;
  }

  /** Whether the promise of some job is still pending. */
  get isAwaiting(): boolean {
    return (this.pendingCalls?.size ?? 0) > 0;
  }

  /** Whether a new job would be queued instead of running at once. */
  get isStalled(): boolean {
    return this.queue.length > 0 || this.context.groupCommit?.isStuck === true;
  }

  /** Returns true if the job has run or has been dropped, and false if it has been queued. */
  submit(job: Job): boolean {
    if (this.isStopped || this.context.groupCommit?.isClosed) {
      job.dropped?.();
      return true;
    }
    const blame: Blame | undefined = job.id ? [job.id, job.origin] : this.context.groupCommit?.store.jobMonitor?.blame;
    const names = this.isStalled ? new Set<string>() : this.attempt(job.task, job, blame);
    if (names === undefined) return true;
    this.queue.push({ job, blame });
    if (this.queue.length === 1) void this.drain(names).finally(this.context.work.begin());
    return false;
  }

  /**
   * Runs a task as a transaction, and reports the outcome to the caller. If the task ends at once, this returns
   * undefined or throws the task's error. Otherwise it returns a promise of the outcome.
   */
  call(task: () => unknown): Promise<void> | undefined {
    const outcome: { failure?: { error: unknown }; isDone?: true; later?: ReturnType<typeof deferred<void>> } = {};
    const finish = (): void => {
      outcome.isDone = true;
      if (outcome.failure === undefined) outcome.later?.resolve();
      else outcome.later?.reject(outcome.failure.error as Error);
    };
    this.submit({
      task,
      isAsync: false,
      failed(error) {
        outcome.failure = { error };
      },
      ran(pending) {
        if (pending === undefined) finish();
        else void pending.then(finish);
      },
      dropped() {
        outcome.failure = { error: new RoomGone("the room is no longer in this process") };
        finish();
      },
    });
    if (outcome.isDone && outcome.failure !== undefined) throw outcome.failure.error;
    if (!outcome.isDone) outcome.later = deferred();
    return outcome.later?.promise;
  }

  /** Implements `room.transaction`: runs a task as a job, and resolves to its result when its changes are durable. */
  transaction<T>(task: () => T): Promise<T> {
    const outcome: Promise<T> = this.runDurably(task).catch((error) => {
      // A lost lease is not the game's fault, so it must not end the process as an unhandled rejection.
      if (error instanceof RoomGone) outcome.catch(() => {});
      throw error;
    });
    return outcome;
  }

  /**
   * Wraps a callback that will run later, so that the job that is running now is blamed if the callback hangs the
   * process.
   */
  keepBlame(callback: () => void): () => void {
    const monitor = this.context.groupCommit?.store.jobMonitor;
    const blame = monitor?.blame;
    if (monitor === undefined || blame === undefined) return callback;
    return () => {
      const outerBlame = monitor.blame;
      monitor.blame = blame;
      try {
        callback();
      } finally {
        monitor.blame = outerBlame;
      }
    };
  }

  /** Drops the queued jobs, and every job that is submitted later. */
  stop(): void {
    this.isStopped = true;
    for (const { job } of this.queue.takeAll()) job.dropped?.();
  }

  /**
   * Limits how long the server goes on counting the jobs that are still running, because their room has ended. A function
   * that waits for something in that room will never finish.
   */
  limitPendingCalls(work: Pick<ServerWork, "waitFor">, label: string): void {
    for (const [pending, end] of this.pendingCalls ?? []) work.waitFor(pending, "an async function", { label }, end);
  }

  private trackCall(pending: Promise<unknown>): void {
    const end = this.context.work.begin();
    this.pendingCalls ??= new Map();
    this.pendingCalls.set(pending, end);
    void pending.then(() => {
      this.pendingCalls?.delete(pending);
      end();
    });
  }

  private async runDurably<T>(task: () => T): Promise<T> {
    const { transactions, groupCommit } = this.context;
    const checkedTask = synchronous("a transaction", task);
    let result: T | undefined;
    if (transactions.serial !== 0)
      throw invalidCall("this is a transaction already; room.atomically runs a part that can fail alone");
    this.data.commitOutside();
    transactions.checkAsyncCall();
    await this.call(() => {
      result = checkedTask();
    });
    if ((await groupCommit?.durable()) === false)
      throw new RoomGone("the room has left this process before its commit was confirmed, so the store may lack it");
    return result as T;
  }

  /**
   * Runs a job's task. If it meets a `Conflict`, this returns the named objects that it has asked for. Otherwise the job
   * has had its turn, and this calls `beforeCallbacks`, then `onRan` and the job's `ran`, and returns undefined.
   */
  private attempt(
    task: Job["task"],
    job: Job,
    blame: Blame | undefined,
    beforeCallbacks?: () => void,
  ): ReadonlySet<string> | undefined {
    const { transactions, groupCommit } = this.context;
    const outerCause = transactions.cause;
    const monitor = groupCommit?.store.jobMonitor;
    const outerBlame = monitor?.blame;
    let pending: Promise<unknown> | undefined;
    transactions.cause = job.cause ?? outerCause;
    try {
      if (job.id !== undefined) monitor?.check(job.id);
      if (monitor !== undefined) monitor.blame = blame;
      const result = job.isAsync ? this.startAsync(task, job) : transactions.run(task, this.data);
      if (isThenable(result)) pending = Promise.resolve(result).catch((error) => job.failed(error));
    } catch (error) {
      if (error instanceof Conflict) return error.names;
      job.failed(error);
    } finally {
      if (monitor !== undefined) monitor.blame = outerBlame;
      transactions.cause = outerCause;
    }
    if (pending !== undefined) {
      this.trackCall(pending);
    }
    beforeCallbacks?.();
    this.onRan();
    job.ran?.(pending);
    return undefined;
  }

  /** Calls an async function. It may have kept references, so the data is watched until its first `await`. */
  private startAsync(task: Job["task"], job: Job): Promise<void> {
    const { data } = this;
    const start = (): unknown => {
      data.use();
      const running = task();
      data.endReading();
      return running;
    };
    return new Promise((resolve) => {
      void this.context.transactions
        .runAsync(start, resolve)
        .catch((error) => job.failed(error))
        .then(() => resolve());
    });
  }

  /**
   * Runs the queued jobs. Before each attempt it waits for the store, and pins the named objects that the job has asked
   * for.
   */
  private async drain(firstNames: ReadonlySet<string>): Promise<void> {
    const { queue, context } = this;
    // The named objects that the first job in the queue has asked for in all its attempts together.
    let allNames = firstNames;
    // The named objects that this job's latest attempt asked for.
    let lastNames = firstNames;
    // How many of this job's attempts no longer asked for an object that the attempt before had asked for.
    let changedAttempts = 0;
    // This is set before the last job's callbacks run. They can submit another job, which starts its own drain if need
    // be.
    let isDrained = false;
    while (!isDrained) {
      if (context.groupCommit?.isStuck) await context.groupCommit.durable();
      const unpin = await context.named.pin([...allNames]);
      if (context.groupCommit?.isClosed) this.stop();
      if (queue.first === undefined) {
        unpin();
        return;
      }
      const { job, blame } = queue.first;
      const names = this.attempt(changedAttempts >= MAX_ATTEMPTS ? giveUp : job.task, job, blame, () => {
        queue.shift();
        isDrained = queue.length === 0;
      });
      unpin();
      if (names === undefined) {
        allNames = new Set();
        lastNames = allNames;
        changedAttempts = 0;
      } else {
        // An attempt that only asks for more objects than the last one is making progress, and does not count.
        if ([...lastNames].some((name) => !names.has(name))) changedAttempts++;
        allNames = new Set([...allNames, ...names]);
        lastNames = names;
      }
    }
  }
}

function giveUp(): never {
  const message = `a transaction changed which named objects it asks for ${MAX_ATTEMPTS} times`;
  throw withCode("conflict", new Error(message));
}
