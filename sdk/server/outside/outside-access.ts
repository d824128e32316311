import { invalidArgument, invalidCall, withCode } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import type { ListNamedOptions, NamedPage, NamedTransaction } from "../../core/api/named.ts";
import type { Clock } from "../../core/clock.ts";
import { deferred } from "../../core/deferred.ts";
import type { Log } from "../../core/log.ts";
import { wellFormed } from "../../core/well-formed.ts";
import { copyState } from "../../state/compare.ts";
import { unavailable } from "../../store/errors.ts";
import { PendingWork } from "../rooms/pending-work.ts";
import { JobQueue } from "../transactions/job-queue.ts";
import { checkNotReserved } from "../transactions/named-keys.ts";
import { RoomData } from "../transactions/room-data.ts";
import { synchronous, type Transactions } from "../transactions/transactions.ts";
import { ConcurrencyLimit } from "./concurrency-limit.ts";
import { parseListOptions, readPage } from "./named-listing.ts";
import type { OutsideContext } from "./outside-context.ts";

/** The most unfinished transactions and listings. Without a limit they would pile up while the store is down. */
const MAX_PENDING = 100_000;
// A node's heartbeats share one connection to Redis with its fetches and reads. These two limits keep a burst of calls
// from delaying the heartbeats until the lease is lost.
const MAX_FETCHING = 256;
const MAX_READING = 8;

const ignore = (): void => {};
const serverClosed = (): Error => withCode("closed", new Error("the server has closed"));

/**
 * Lets code use named objects without a room's queue of jobs: it runs the transactions of `server.transaction`, and all
 * listings. One instance serves all games of a server, and each call passes the context of its game.
 */
export class OutsideAccess {
  /** Stands in for a room's data. It holds nothing, but it notices changes through kept references as a room does. */
  private readonly home: RoomData;
  private readonly fetching = new ConcurrencyLimit(MAX_FETCHING);
  private readonly reading = new ConcurrencyLimit(MAX_READING);
  private readonly pending = new Set<Promise<unknown>>();
  private isClosed = false;

  constructor(transactions: Transactions, clock: Clock, log: Log) {
    this.home = new RoomData({ transactions, clock, log, roomName: "", onChangedOutside: ignore });
  }

  /** Runs a task as a transaction, and resolves to a copy of its result when its changes are durable. */
  transaction<T>(context: OutsideContext, task: (transaction: NamedTransaction) => T): Promise<T> {
    return this.track(async () => {
      const { transactions } = context;
      if (typeof task !== "function")
        throw invalidArgument(`the task of a transaction must be a function, but is ${describeValue(task)}`);
      if (transactions.serial !== 0) throw invalidCall("this is a transaction already, and cannot wait for another");
      transactions.checkAsyncCall();
      // A bound function is async if its target is, so `synchronous` can still refuse it before it runs.
      const checkedTask = synchronous("a transaction", task.bind(undefined, namedTransactionOf(context)));
      const { promise, resolve, reject } = deferred<T>();
      // The result is often a named object. The caller gets it later, when other transactions may have changed it.
      void this.fetching.run(() => this.submit(context, () => copyState(checkedTask()), resolve, reject));
      return promise;
    });
  }

  /** Lists named objects, as they are after all transactions that have finished in this process. */
  list<T extends object>(context: OutsideContext, options: ListNamedOptions = {}): Promise<NamedPage<T>> {
    return this.track(async () => {
      const { groupCommit } = context;
      const query = parseListOptions(options);
      // The caller may be in a transaction, which ends before this code goes on.
      await Promise.resolve();
      if ((await groupCommit?.durable()) === false) throw unavailable("this node has lost its store or has stopped");
      return this.reading.run(() => readPage(context, query) as Promise<NamedPage<T>>);
    });
  }

  /** Refuses further calls, and resolves when those that are under way have ended. */
  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.allSettled(this.pending);
  }

  private async track<T>(start: () => Promise<T>): Promise<T> {
    if (this.isClosed) throw serverClosed();
    if (this.pending.size >= MAX_PENDING)
      throw withCode("limit-reached", new RangeError(`${MAX_PENDING} transactions and listings are unfinished`));
    const work = start();
    this.pending.add(work);
    try {
      return await work;
    } finally {
      this.pending.delete(work);
    }
  }

  /**
   * Runs a task as a job, and reports its outcome when all that it has read and written is durable. A failure waits too,
   * because an error such as "paid already" can rest on a change that a crash would lose. If the job has to wait, this
   * returns a promise that resolves when it has had its turn.
   */
  private submit<T>(
    context: OutsideContext,
    task: () => T,
    resolve: (result: T) => void,
    reject: (error: Error) => void,
  ): Promise<void> | undefined {
    const { transactions, named, groupCommit } = context;
    const turn = deferred<void>();
    let report = ignore;
    // A stopping server waits for these jobs in `close`, after the game's own work. If they counted as that work, a
    // steady stream of webhooks would hold the stop up.
    const work = new PendingWork();
    // Each transaction has a queue of its own, so that one which waits for a named object holds up no other.
    const hasRun = new JobQueue({ transactions, named, groupCommit, work }, this.home, ignore).submit({
      isAsync: false,
      task() {
        const result = task();
        report = () => resolve(result);
      },
      failed(error) {
        report = () => reject(error as Error);
      },
      ran() {
        turn.resolve();
        if (groupCommit === undefined) report();
        else groupCommit.afterDurable(report, () => reject(unconfirmed()));
      },
      dropped() {
        turn.resolve();
        reject(serverClosed());
      },
    });
    return hasRun ? undefined : turn.promise;
  }
}

function unconfirmed(): Error {
  return unavailable("the commit of a transaction was not confirmed, so the store has either all its changes or none");
}

/** The functions do not use `this`, so that a task can destructure them. */
function namedTransactionOf({ named, game }: OutsideContext): NamedTransaction {
  return {
    named: <T extends object>(name: string, make?: () => T) =>
      named.get(game, checkNotReserved(wellFormed(name)), make) as T,
    deleteNamed: (name) => named.delete(game, checkNotReserved(wellFormed(name))),
  };
}
