import type { Cancel, Clock } from "../core/clock.ts";
import { deferred } from "../core/deferred.ts";
import type { Log } from "../core/log.ts";
import { messageOf } from "../core/printable.ts";
import type { Batch, Store } from "./store.ts";

/** Has changes for the store. */
export interface Writer {
  write(batch: Batch): void;
}

/** Something that waits for the changes so far to be durable. */
interface Waiter {
  onDurable(): void;
  /** The process has given its changes up, and cannot tell whether the store has them. */
  onAbandoned?(): void;
}

const RETRY_MS = 250;
/** After this long with one commit, the rooms stop, or what waits for it would pile up. */
const STUCK_MS = 1000;

/**
 * Group commit. One batch is on its way at a time, and takes all that any room has changed since the last. It is made between
 * two transactions, so the store always holds a state that this process has had.
 */
export class GroupCommit {
  readonly store: Store;
  /** True while the store fails, or is very slow. */
  isStuck = false;
  /** Set when the server has stopped, after which nothing becomes durable. */
  isClosed = false;
  /** Is told of each commit's milliseconds. */
  onCommit: ((milliseconds: number) => void) | undefined;
  private readonly clock: Clock;
  private readonly log: Log;
  private readonly writers = new Set<Writer>();
  /** They wait for the next batch, and for the one on its way. */
  private next: Waiter[] = [];
  private inFlight: Waiter[] | undefined;
  private isDue = false;
  private cancelTimer: Cancel | undefined;

  constructor(store: Store, clock: Clock, log: Log) {
    this.store = store;
    this.clock = clock;
    this.log = log;
  }

  /** Whether anything that this process says now is backed by the store. */
  get isAllDurable(): boolean {
    return this.writers.size === 0 && this.inFlight === undefined && this.next.length === 0 && this.store.isLeased;
  }

  markDirty(writer: Writer): void {
    this.writers.add(writer);
    this.commitSoon();
  }

  /** Calls back, in order, when all changes so far are durable. */
  afterDurable(onDurable: () => void, onAbandoned?: () => void): void {
    const waiter = { onDurable, onAbandoned };
    if (this.isClosed) onAbandoned?.();
    else if (this.inFlight !== undefined && this.writers.size === 0 && this.next.length === 0)
      this.inFlight.push(waiter);
    else {
      this.next.push(waiter);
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

  /** Abandons all changes that are not known to be durable. */
  reset(): void {
    const waiting = [...(this.inFlight ?? []), ...this.next];
    this.cancelTimer?.();
    this.writers.clear();
    this.next = [];
    this.inFlight = undefined;
    this.isStuck = false;
    for (const waiter of waiting) waiter.onAbandoned?.();
  }

  close(): Promise<void> {
    this.isClosed = true;
    this.reset();
    return this.store.close();
  }

  private commitSoon(): void {
    if (this.isDue || this.inFlight !== undefined) return;
    this.isDue = true;
    this.clock.defer(() => {
      this.isDue = false;
      if (!this.isClosed) void this.commit();
    });
  }

  private async commit(): Promise<void> {
    const { clock, store } = this;
    const { promise: written, resolve } = deferred<void>();
    const batch: Batch = { rooms: new Map(), named: new Map(), releasedNamed: [], broadcasts: [], written };
    const waiting: Waiter[] = [{ onDurable: resolve, onAbandoned: resolve }, ...this.next];
    const writers = [...this.writers];
    [this.inFlight, this.next] = [waiting, []];
    this.writers.clear();
    for (const writer of writers) writer.write(batch);
    // An empty one still asks the store whether this node counts as alive.
    if (
      batch.rooms.size + batch.named.size + batch.releasedNamed.length + batch.broadcasts.length > 0 ||
      !store.isLeased
    ) {
      const start = clock.now();
      await this.commitWithRetry(batch, waiting);
      this.onCommit?.(clock.now() - start);
    }
    if (this.inFlight !== waiting) return;
    // Those that come meanwhile are added to the end.
    for (const waiter of waiting) waiter.onDurable();
    this.inFlight = undefined;
    if (this.writers.size + this.next.length > 0) this.commitSoon();
  }

  private async commitWithRetry(batch: Batch, waiting: unknown): Promise<void> {
    const { clock, log } = this;
    const cancel = clock.after(STUCK_MS, () => Object.assign(this, { isStuck: true }));
    this.cancelTimer = cancel;
    for (let failures = 0; this.inFlight === waiting; failures++) {
      try {
        await this.store.commit(batch);
        if (failures > 0 && this.inFlight === waiting)
          log({ level: "warn", message: "the store takes commits again, and the rooms go on" });
        break;
      } catch (error) {
        if (this.inFlight !== waiting) break;
        if (failures === 0)
          log({
            level: "error",
            message: `cannot commit, so the rooms stand still and nothing is acknowledged: ${messageOf(error)}`,
          });
        this.isStuck = true;
        await new Promise<void>((resolve) => clock.after(RETRY_MS, resolve));
      }
    }
    cancel();
    if (this.inFlight === waiting) this.isStuck = false;
  }
}
