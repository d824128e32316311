import { deferred } from "../../core/deferred.ts";
import { Fifo } from "../../core/fifo.ts";
import { isThenable } from "../../core/guard.ts";
import type { Blame, JobId } from "../../store/store.ts";
import type { ServerContext } from "../context.ts";
import type { MessageCharge } from "../players/message-charge.ts";
import { Conflict } from "./transactions.ts";

/** One call of the game's code. */
export interface Job {
  readonly task: () => unknown;
  /** It is then no transaction itself. */
  readonly isAsync: boolean;
  /** The player's message that it handles. */
  readonly cause?: MessageCharge | undefined;
  /** Set in a cluster, for a job that another node would run again after this one's death. */
  readonly id?: JobId | undefined;
  /** The job that has scheduled this one, and would do so again if its commit were lost. */
  readonly origin?: JobId | undefined;
  failed(error: unknown): void;
  /** It has had its turn. `pending` never rejects, and is there if the code is still running. */
  ran?(pending: Promise<unknown> | undefined): void;
  /** It will never run, since its room has left this process. */
  dropped?(): void;
}

/** The room of a transaction has left this process, or its server has stopped. */
export class RoomGone extends Error {}

/** A transaction that asks for other names each time would never end. */
const MAX_ATTEMPTS = 100;

/** Runs one room's jobs in order. While one waits for a named object, or the store is stuck, the later ones wait too. */
export class JobQueue {
  private readonly context: ServerContext;
  private readonly onRan: () => void;
  private readonly queue = new Fifo<{ job: Job; blame: Blame | undefined }>();
  private isStopped = false;
  private running = 0;

  constructor(context: ServerContext, onRan: () => void) {
    this.context = context;
    this.onRan = onRan;
  }

  get waiting(): number {
    return this.queue.length;
  }

  /** Whether an async function of the game has not ended. */
  get isAwaiting(): boolean {
    return this.running > 0;
  }

  get isStalled(): boolean {
    return this.queue.length > 0 || this.context.groupCommit?.isStuck === true;
  }

  /** False if it has to wait. */
  submit(job: Job): boolean {
    if (this.isStopped || this.context.groupCommit?.isClosed) {
      job.dropped?.();
      return true;
    }
    const blame: Blame | undefined = job.id ? [job.id, job.origin] : this.context.groupCommit?.store.jobMonitor?.blame;
    const names = this.isStalled ? new Set<string>() : this.attempt(job, blame);
    if (names === undefined) return true;
    this.queue.push({ job, blame });
    if (this.queue.length === 1) void this.drain(names);
    return false;
  }

  /** Throws if the task fails at once. Returns a promise, which can reject, if it is not done yet. */
  call(task: () => unknown): Promise<void> | undefined {
    const outcome: { failure?: [unknown]; isDone?: true; later?: ReturnType<typeof deferred<void>> } = {};
    const failed = (error: unknown): void => {
      outcome.failure = [error];
    };
    const finish = (): void => {
      outcome.isDone = true;
      if (outcome.failure === undefined) outcome.later?.resolve();
      else outcome.later?.reject(outcome.failure[0] as Error);
    };
    const dropped = (): void => {
      failed(new RoomGone("the room is no longer in this process"));
      finish();
    };
    this.submit({
      task,
      isAsync: false,
      failed,
      dropped,
      ran: (pending) => (pending === undefined ? finish() : void pending.then(finish)),
    });
    if (outcome.isDone && outcome.failure !== undefined) throw outcome.failure[0];
    if (!outcome.isDone) outcome.later = deferred();
    return outcome.later?.promise;
  }

  /** Makes the job that is running answer for a callback that runs later. */
  keepBlame(callback: () => void): () => void {
    const monitor = this.context.groupCommit?.store.jobMonitor;
    const blame = monitor?.blame;
    if (monitor === undefined || blame === undefined) return callback;
    return () => {
      const outer = monitor.blame;
      monitor.blame = blame;
      try {
        callback();
      } finally {
        monitor.blame = outer;
      }
    };
  }

  stop(): void {
    this.isStopped = true;
    for (const { job } of this.queue.takeAll()) job.dropped?.();
  }

  /** Returns the names that it lacks, if any. */
  private attempt(job: Job, blame: Blame | undefined, beforeEnd?: () => void): ReadonlySet<string> | undefined {
    const { transactions, groupCommit } = this.context;
    const { cause } = transactions;
    const monitor = groupCommit?.store.jobMonitor;
    const outer = monitor?.blame;
    let pending: Promise<unknown> | undefined;
    transactions.cause = job.cause ?? cause;
    try {
      if (job.id !== undefined) monitor?.check(job.id);
      if (monitor !== undefined) monitor.blame = blame;
      const result = job.isAsync ? transactions.runAsync(job.task) : transactions.run(job.task);
      if (isThenable(result)) pending = Promise.resolve(result).catch((error) => job.failed(error));
    } catch (error) {
      if (error instanceof Conflict) return error.names;
      job.failed(error);
    } finally {
      if (monitor !== undefined) monitor.blame = outer;
      transactions.cause = cause;
    }
    if (pending !== undefined) this.running++;
    void pending?.then(() => this.running--);
    beforeEnd?.();
    this.onRan();
    job.ran?.(pending);
    return undefined;
  }

  private async drain(firstNames: ReadonlySet<string>): Promise<void> {
    const { queue, context } = this;
    let [names, asked, strays] = [firstNames, firstNames, 0];
    // A job that ends can make the next one be submitted, which then starts a drain of its own if it must.
    for (let isLast = false; !isLast; ) {
      if (context.groupCommit?.isStuck) await context.groupCommit.durable();
      const unpin = await context.named.pin([...names]);
      if (context.groupCommit?.isClosed) this.stop();
      if (queue.first === undefined) return unpin();
      const { job, blame } = queue.first;
      const giveUp = (): never => {
        throw new Error(`a transaction asked for other named objects on each of ${MAX_ATTEMPTS} attempts`);
      };
      const lacking = this.attempt(strays >= MAX_ATTEMPTS ? { ...job, task: giveUp } : job, blame, () => {
        queue.shift();
        isLast = queue.length === 0;
      });
      unpin();
      if (lacking === undefined) [names, asked, strays] = [new Set(), new Set(), 0];
      // One that only asks for more each time is getting on.
      else
        [names, asked, strays] = [
          new Set([...names, ...lacking]),
          lacking,
          strays + Number([...asked].some((name) => !lacking.has(name))),
        ];
    }
  }
}
