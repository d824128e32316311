import type { Sweepable } from "../../core/api/room.ts";
import { isThenable } from "../../core/guard.ts";
import type { RoomData } from "../transactions/room-data.ts";
import { Conflict, isAsync, type Transactions } from "../transactions/transactions.ts";
import type { Routine } from "./failure-monitor.ts";
import type { HookRunner } from "./hook-runner.ts";
import { Sweep } from "./sweep.ts";

/** If a scan of the room's data compares more values than this, it costs far more than a visit usually does. */
const COSTLY_SCAN_SIZE = 64;
/** The visits of one batch take this fraction of a slice's budget, which leaves time for committing their changes. */
const BATCH_SHARE = 1 / 40;

interface SweepParts {
  readonly transactions: Transactions;
  readonly hookRunner: HookRunner;
  readonly data: RoomData;
}

/**
 * Runs the visits of one sweep as transactions, so that a visit which fails is undone alone.
 *
 * Each transaction ends with a scan of the room's data. If that is costly and the collection is in the state, many
 * visits share one transaction. Should that fail, all of them are undone, and run again with a transaction each.
 */
export class SweepRunner<Value, Key> {
  private readonly parts: SweepParts;
  private readonly collection: Sweepable<Value, Key>;
  private readonly sweep: Sweep<Value, Key>;
  private readonly budgetMs: number;
  private readonly visit: (value: Value, key: Key) => unknown;
  private readonly routine: Routine;

  constructor(
    parts: SweepParts,
    collection: Sweepable<Value, Key>,
    budgetMs: number,
    visit: (value: Value, key: Key) => unknown,
  ) {
    this.parts = parts;
    this.collection = collection;
    this.sweep = new Sweep(collection);
    this.budgetMs = budgetMs;
    this.visit = visit;
    this.routine = { what: "sweep", code: visit };
  }

  /** Visits entries for about as long as the budget allows, or until a visit fails. */
  runSlice(): void {
    const { tracker } = this.parts.data;
    const isBatched =
      tracker.scanner.size > COSTLY_SCAN_SIZE && tracker.find(this.collection)?.isAttached && !isAsync(this.visit);
    if (isBatched) this.runBatches();
    else this.sweep.slice(this.budgetMs, (value, key) => this.visitAlone(value, key));
  }

  private runBatches(): void {
    const { budgetMs, sweep } = this;
    const end = performance.now() + budgetMs;
    let left = sweep.size;
    let batchMs = 0;
    for (let start = end - budgetMs; left > 0 && start + batchMs <= end; start += batchMs) {
      const visited = this.runBatch(left);
      if (visited === 0) return;
      left -= visited;
      batchMs = performance.now() - start;
    }
  }

  /** Runs at most `limit` visits in one transaction. Returns how many it has run, or 0 if the slice has to end. */
  private runBatch(limit: number): number {
    const { transactions, data } = this.parts;
    const values: Value[] = [];
    const keys: Key[] = [];
    const visitInBatch = (value: Value, key: Key): boolean => {
      values.push(value);
      keys.push(key);
      this.reportRejection(this.visit(value, key));
      return true;
    };
    try {
      return transactions.run(() => this.sweep.slice(this.budgetMs * BATCH_SHARE, visitInBatch, limit), data);
    } catch {
      // The visit that has failed fails again here, and is reported.
      for (const [at, value] of values.entries()) this.visitAlone(value, keys[at] as Key);
      return 0;
    }
  }

  /** Runs one visit as a transaction, and returns whether it has succeeded. */
  private visitAlone(value: Value, key: Key): boolean {
    const { transactions, hookRunner, data } = this.parts;
    const task = (): unknown => this.visit(value, key);
    try {
      this.reportRejection(transactions.run(task, data));
      return true;
    } catch (error) {
      // A visit that lacks a named object runs again as a job, which can wait for the object.
      if (error instanceof Conflict) hookRunner.run(this.routine, undefined, task);
      else hookRunner.report(this.routine, error);
      return false;
    }
  }

  private reportRejection(result: unknown): void {
    if (isThenable(result)) result.then(undefined, (error) => this.parts.hookRunner.report(this.routine, error));
  }
}
