import type { Cancel, Clock } from "../core/clock.ts";
import { deferred } from "../core/deferred.ts";
import type { Log } from "../core/log.ts";
import { messageOf } from "../core/printable.ts";
import type { Batch, Store } from "./store.ts";

/** Something with changes to store, such as a room. `write` is called when the next batch is put together. */
export interface Writer {
  write(batch: Batch): void;
}

/** A caller that waits until all changes so far are durable. */
interface Waiter {
  onDurable(): void;
  /** Called if the process has given up on the changes. It is then unknown whether the store has them. */
  onAbandoned?(): void;
}

const RETRY_MS = 250;
/** If one commit takes this long, the rooms pause. Otherwise the output that waits for the commit would pile up. */
const STUCK_MS = 1000;

/**
 * Writes the changes of all rooms to the store in batches, so that many transactions share one disk sync.
 *
 * A writer calls `markDirty` when it has changes. Only one batch is in flight at a time, and the next one takes
 * everything that has changed meanwhile. A batch is put together between two transactions, so the store always holds a
 * state that this process really had. A failed commit is retried until it succeeds or `reset` abandons it. Code that
 * must not run before the changes are safe, such as `OutputGate`, waits with `afterDurable`.
 */
export class GroupCommit {
  readonly store: Store;
  /** True while commits fail or are very slow. The rooms run no jobs during that time. */
  isStuck = false;
  /** True once the server has stopped. Nothing becomes durable after that. */
  isClosed = false;
  /** Called after each commit with its duration, for the metrics. */
  onCommit: ((milliseconds: number) => void) | undefined;
  private readonly clock: Clock;
  private readonly log: Log;
  private readonly writers = new Set<Writer>();
  /** The waiters for the next batch. */
  private nextWaiters: Waiter[] = [];
  /**
   * The waiters for the batch in flight, or undefined if there is none. The array also identifies its commit: after a
   * `reset`, that commit finds another value here and stops.
   */
  private inFlight: Waiter[] | undefined;
  private isScheduled = false;
  /** The tasks from `beforeNextBatch` that have not run. */
  private readonly preparations: (() => void)[] = [];
  private cancelTimer: Cancel | undefined;

  constructor(store: Store, clock: Clock, log: Log) {
    this.store = store;
    this.clock = clock;
    this.log = log;
  }

  /** Whether every change is durable, nobody is waiting and the lease is valid, so that output may be sent at once. */
  get isAllDurable(): boolean {
    return (
      this.writers.size === 0 && this.inFlight === undefined && this.nextWaiters.length === 0 && this.store.isLeased
    );
  }

  /** Schedules a commit that includes this writer's changes. */
  markDirty(writer: Writer): void {
    this.writers.add(writer);
    this.commitSoon();
  }

  /**
   * Runs a task at the end of the turn, and before a batch that is put together then. So what the task changes can be
   * in the same batch as the changes so far.
   */
  beforeNextBatch(task: () => void): void {
    if (this.preparations.push(task) === 1) this.clock.defer(() => this.prepare());
  }

  /** Calls `onDurable` when all changes so far are durable. Callbacks run in the order in which they were added. */
  afterDurable(onDurable: () => void, onAbandoned?: () => void): void {
    const waiter = { onDurable, onAbandoned };
    if (this.isClosed) onAbandoned?.();
    else if (this.inFlight !== undefined && this.writers.size === 0 && this.nextWaiters.length === 0)
      this.inFlight.push(waiter);
    else {
      this.nextWaiters.push(waiter);
      this.commitSoon();
    }
  }

  /** Resolves to true when all changes so far are durable, and to false if they have been abandoned. */
  durable(): Promise<boolean> {
    return new Promise((resolve) =>
      this.afterDurable(
        () => resolve(true),
        () => resolve(false),
      ),
    );
  }

  /** Abandons all changes that are not known to be durable. The server calls this when its node has lost its lease. */
  reset(): void {
    const waiting = [...(this.inFlight ?? []), ...this.nextWaiters];
    this.cancelTimer?.();
    this.writers.clear();
    this.nextWaiters = [];
    this.inFlight = undefined;
    this.isStuck = false;
    for (const waiter of waiting) waiter.onAbandoned?.();
  }

  close(): Promise<void> {
    this.isClosed = true;
    this.reset();
    return this.store.close();
  }

  private prepare(): void {
    for (const task of this.preparations.splice(0)) task();
  }

  private commitSoon(): void {
    if (this.isScheduled || this.inFlight !== undefined) return;
    this.isScheduled = true;
    this.clock.defer(() => {
      this.prepare();
      this.isScheduled = false;
      if (!this.isClosed) void this.commit();
    });
  }

  private async commit(): Promise<void> {
    const { clock, store } = this;
    const { promise: written, resolve } = deferred<void>();
    const batch: Batch = { rooms: new Map(), named: new Map(), releasedNamed: [], broadcasts: [], written };
    const waiting: Waiter[] = [{ onDurable: resolve, onAbandoned: resolve }, ...this.nextWaiters];
    const writers = [...this.writers];
    this.inFlight = waiting;
    this.nextWaiters = [];
    this.writers.clear();
    for (const writer of writers) writer.write(batch);
    const isEmpty = batch.rooms.size + batch.named.size + batch.releasedNamed.length + batch.broadcasts.length === 0;
    // Without a valid lease even an empty batch is committed, because the store then checks that this node is alive.
    if (!isEmpty || batch.tombstones !== undefined || !store.isLeased) {
      const start = clock.now();
      await this.commitWithRetry(batch, waiting);
      this.onCommit?.(clock.now() - start);
    }
    if (this.inFlight !== waiting) return;
    // A callback can append more waiters to this array, and the loop reaches those too.
    for (const waiter of waiting) waiter.onDurable();
    this.inFlight = undefined;
    if (this.writers.size + this.nextWaiters.length > 0) this.commitSoon();
  }

  private async commitWithRetry(batch: Batch, waiting: unknown): Promise<void> {
    const { clock, log } = this;
    const cancel = clock.after(STUCK_MS, () => {
      this.isStuck = true;
    });
    this.cancelTimer = cancel;
    for (let failures = 0; this.inFlight === waiting; failures++) {
      try {
        await this.store.commit(batch);
        if (failures > 0 && this.inFlight === waiting)
          log({ level: "warn", message: "the store accepts commits again, and the rooms continue" });
        break;
      } catch (error) {
        if (this.inFlight !== waiting) break;
        if (failures === 0)
          log({
            level: "error",
            message: `cannot commit, so the rooms are paused and nothing is acknowledged: ${messageOf(error)}`,
          });
        this.isStuck = true;
        await new Promise<void>((resolve) => clock.after(RETRY_MS, resolve));
      }
    }
    cancel();
    if (this.inFlight === waiting) this.isStuck = false;
  }
}
