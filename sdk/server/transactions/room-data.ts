import { invalidCall } from "../../../protocol/errors.ts";
import type { Clock } from "../../core/clock.ts";
import type { Log } from "../../core/log.ts";
import { forgetReveals } from "../../state/reveal.ts";
import { chainTo, describeChain } from "../../state/tracking/references.ts";
import { Tracker } from "../../state/tracking/tracker.ts";
import { type AsyncCall, CHANGE_IN_ASYNC_CALL, type Participant, type Transactions } from "./transactions.ts";

/** A room watches named objects of about this many values in all for changes through references that it has kept. */
const WATCHED_NAMED_SIZE = 400;

interface RoomDataOptions {
  readonly transactions: Transactions;
  readonly log: Log;
  readonly roomName: string;
  readonly clock: Clock;
  /** Called when changes that were made outside the room's own transactions have been committed. */
  onChangedOutside(): void;
}

/**
 * A room's tracked data (its state, things and tasks) as a participant in transactions. This class also looks for the
 * changes that are made outside any transaction, and commits them before the next one starts, so that its failure does
 * not undo them. It looks before each transaction, message and flush. A room in which that would cost too much looks
 * only in each tick, unless it has a reason to expect such changes.
 */
export class RoomData implements Participant {
  readonly tracker: Tracker;
  isEnlisted = false;
  /** True while an async `onCreate` builds the state. A fault in that state has to fail the hook, and not be logged. */
  isBeingBuilt = false;
  private readonly options: RoomDataOptions;
  /** Who has asked for the data outside a transaction, in the code that is running or has just run. */
  private reader: AsyncCall | "other" | undefined;
  private isScanDue = false;
  /** Whether code outside any transaction has ever changed the data through a reference that it had kept. */
  private hasKeptReferences = false;
  /** The named objects that the room's transactions have used lately, newest last. */
  private usedNamed: Set<Participant> | undefined;

  constructor(options: RoomDataOptions) {
    const { transactions, roomName, clock } = options;
    this.options = options;
    this.tracker = new Tracker({ undo: transactions.undo, clock, place: ` in room ${roomName}` });
  }

  /** Must be called before the game gets the data, because only the trackers that were asked for are scanned. */
  use(): void {
    if (this.isEnlisted) return;
    const { transactions } = this.options;
    if (transactions.serial !== 0) {
      transactions.enlist(this);
      return;
    }
    const reader = transactions.asyncCall ?? "other";
    if (reader === this.reader) return;
    // An async function is blamed only for the changes that are made after it has asked.
    if (reader !== "other" || this.reader !== undefined) this.commitOutside();
    this.reader = reader;
    queueMicrotask(() => this.endReading());
  }

  /** Like `use`, for a change that the SDK is about to make for the game. It throws if an async function asks for it. */
  willChange(): void {
    if (this.options.transactions.serial === 0) this.options.transactions.undo.checkUnlogged?.();
    this.use();
  }

  /** Deals with what the code that has asked for the data outside a transaction has done to it. */
  endReading(): void {
    if (this.reader === undefined) return;
    this.commitOutside();
    this.reader = undefined;
  }

  begin(): void {
    this.commitOutside();
    // The running code may be a reader that has started a transaction, and it can go on to make more changes.
    if (this.reader !== undefined && this.reader !== "other") this.reader = undefined;
  }

  /**
   * Commits the changes that have been made outside any transaction. They are undone instead if an async function has
   * made them, which then fails, or if a state cannot hold them, which is logged.
   */
  commitOutside(): void {
    const { tracker, reader, options } = this;
    if (this.isEnlisted || this.isBeingBuilt || tracker.scanner.isIdle) return;
    if (reader !== undefined && reader !== "other") {
      const path = tracker.restore();
      if (path !== undefined) reader.refusal ??= invalidCall(`${CHANGE_IN_ASYNC_CALL} (it has changed ${path})`);
      return;
    }
    const mustScan = reader !== undefined || this.isScanDue || this.hasKeptReferences || !tracker.budget.isBusy;
    this.isScanDue = false;
    try {
      if (!(mustScan ? tracker.commit() : tracker.commitTouched())) return;
      this.hasKeptReferences ||= reader === undefined;
      options.onChangedOutside();
    } catch (error) {
      tracker.restore();
      this.report("error", "changes that were made outside a transaction have been undone", error);
    }
    if (options.transactions.serial === 0) forgetReveals();
  }

  /** Like `commitOutside`, but even a busy room scans, because there will be no later chance. */
  commitLastChanges(): void {
    this.isScanDue = true;
    this.commitOutside();
  }

  /** Ends an async `onCreate`. Throws if a state cannot hold what it has built. */
  finishBuilding(): void {
    this.isBeingBuilt = false;
    this.tracker.commit();
  }

  /** Called at the start of each tick, which takes the samples that a busy room's transactions leave out. */
  onTick(): void {
    this.isScanDue = true;
    const node = this.tracker.scanner.deletes.checkNext();
    if (node === undefined) return;
    const path = describeChain(chainTo(node));
    this.report("warn", `a field of ${path} was deleted unnoticed, so a failed transaction would not have put it back`);
  }

  /** Throws if the room's transaction has changed a named object without asking for it. `used` are those it asked for. */
  checkKept(used: readonly Participant[]): void {
    let size = 0;
    for (const named of used) {
      if (named.refuseKept === undefined) continue;
      this.usedNamed ??= new Set();
      this.usedNamed.delete(named);
      this.usedNamed.add(named);
    }
    if (this.usedNamed === undefined) return;
    for (const named of [...this.usedNamed].reverse()) {
      size += 1 + named.tracker.scanner.size;
      if (size > WATCHED_NAMED_SIZE || named.tracker.isDiscarded) this.usedNamed.delete(named);
      else if (!named.isEnlisted) named.refuseKept?.();
    }
  }

  private report(level: "warn" | "error", what: string, error?: unknown): void {
    const { log, roomName } = this.options;
    log({ level, message: `in room ${roomName}, ${what}`, error, room: roomName });
  }
}
