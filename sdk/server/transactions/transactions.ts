// Every call of a game's code that is not async is a transaction. Its changes are made in place and logged in an
// `UndoLog`, and its messages and other effects are held back. If the call throws, the log is rolled back and the
// effects are dropped. "Commit" here means only that the call has succeeded. `GroupCommit` writes its changes to a
// store later.
import { AsyncLocalStorage } from "node:async_hooks";
import { type FailureCode, invalidArgument, invalidCall } from "../../../protocol/errors.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { isThenable, refusePromise } from "../../core/guard.ts";
import { UndoLog } from "../../state/tracking/undo-log.ts";
import type { MessageCharge } from "../players/message-charge.ts";

/** The player that a message is sent to. Its `enqueue` is called when the sending transaction commits. */
export interface Recipient {
  enqueue(outgoing: Outgoing): void;
}

/** Data that no tracker watches, such as `player.data`. A transaction undoes changes to it by restoring a snapshot. */
export interface Untracked {
  /** Adds a step to the undo log that restores all that the data holds now. */
  logUndo(): void;
}

/** A call of one of the game's async functions, and the player's message that has started it, if any. */
interface AsyncCall {
  isPending: boolean;
  readonly cause?: MessageCharge | undefined;
}

/**
 * Thrown when a transaction needs named objects that this process does not hold. `JobQueue` fetches them and runs it
 * again.
 */
export class Conflict extends Error {
  readonly code: FailureCode = "conflict";
  /** The keys of all the named objects that the transaction has asked for. */
  readonly names: ReadonlySet<string>;

  constructor(names: ReadonlySet<string>) {
    super("this transaction must wait for a named object, and will run again");
    this.names = names;
  }
}

/** A shared list that always stays empty. It saves an allocation in the many transactions that use no named object. */
const NO_NAMES: string[] = [];

const CHANGE_IN_ASYNC_CALL =
  "an async function is not a transaction, so it cannot change the state by itself: use await room.transaction(() => { ... })";

/**
 * Runs a game's code so that either all that it does happens, or nothing. One instance serves all the rooms of a
 * server: transactions are synchronous, so only one runs at a time, and it can change several rooms.
 */
export class Transactions {
  readonly undo = new UndoLog();
  /** A number that is unique to the running transaction. It is 0 between transactions. */
  serial = 0;
  /** How many transactions have committed, have thrown, and were undone to wait for a named object. */
  readonly counts = { committed: 0, failed: 0, retried: 0 };
  /** The player's message that is being handled, outside any async function. */
  cause: MessageCharge | undefined;
  /**
   * What happens on commit. To save allocations it is a flat list of pairs: a recipient and a message, or a function
   * and undefined.
   */
  private readonly effects: (Recipient | Outgoing | (() => void) | undefined)[] = [];
  /** Tells which async function of the game, if any, the running code belongs to. */
  private readonly asyncCalls = new AsyncLocalStorage<AsyncCall>();
  private pendingCalls = 0;
  /** The untracked data that the running transactions have accessed. */
  private readonly untracked: Untracked[] = [];
  private lastSerial = 0;
  /**
   * The named objects that the running transaction has asked for. Undefined if it cannot be retried, and so may use
   * none.
   */
  private names: string[] | undefined;
  /** Whether the running transaction has asked for a named object that this process does not hold. */
  private hasConflict = false;

  constructor() {
    this.undo.checkUnlogged = () => {
      if (this.asyncCalls.getStore()?.isPending) throw invalidCall(CHANGE_IN_ASYNC_CALL);
    };
  }

  /** The player's message that has led to the code which is running now, if any has. */
  get currentCause(): MessageCharge | undefined {
    if (this.cause !== undefined || this.pendingCalls === 0) return this.cause;
    const call = this.asyncCalls.getStore();
    return call?.isPending ? call.cause : undefined;
  }

  /**
   * Runs a task as a transaction. Throws what the task throws, or a `Conflict`. A transaction that is started inside
   * another commits on its own, and stays committed if the outer one fails.
   */
  run<T>(task: () => T, canRetry = true): T {
    const { undo, effects, serial: outerSerial, names: outerNames, hasConflict: outerHasConflict } = this;
    const undoStart = undo.length;
    const effectStart = effects.length;
    const untrackedStart = this.untracked.length;
    this.serial = ++this.lastSerial;
    this.names = canRetry ? NO_NAMES : undefined;
    this.hasConflict = false;
    undo.isOpen = true;
    try {
      const result = this.attempt(task, undoStart, effectStart);
      undo.forget(undoStart);
      // The effects run outside any transaction.
      this.serial = 0;
      undo.isOpen = false;
      this.counts.committed++;
      if (effects.length > effectStart) perform(effects.splice(effectStart));
      return result;
    } finally {
      if (this.untracked.length > untrackedStart) this.untracked.length = untrackedStart;
      this.serial = outerSerial;
      this.names = outerNames;
      this.hasConflict = outerHasConflict;
      undo.isOpen = outerSerial !== 0;
    }
  }

  /**
   * Runs a task as a part of the running transaction that can fail alone, like a savepoint. Outside any, it starts one.
   */
  nest<T>(task: () => T): T {
    if (this.serial === 0) return this.run(task, false);
    const undoStart = this.undo.length;
    const effectStart = this.effects.length;
    // The task can change untracked data that the transaction has already accessed, so it needs snapshots of its own.
    for (const data of this.untracked) data.logUndo();
    const untrackedStart = this.untracked.length;
    try {
      return task();
    } catch (error) {
      this.undo.rollBack(undoStart);
      // If the task was the first to access some data, the rollback has used up the only snapshot of that data. The
      // rest of the transaction can still change that data, so it gets a new snapshot.
      for (const data of this.untracked.slice(untrackedStart)) data.logUndo();
      this.effects.length = effectStart;
      throw error;
    }
  }

  /**
   * Runs an async function of the game. Until it ends, it may change tracked data only in transactions that it starts.
   */
  runAsync(task: () => unknown): Promise<unknown> {
    const call = { isPending: true, cause: this.cause };
    const running = Promise.resolve(this.asyncCalls.run(call, task));
    this.pendingCalls++;
    return running.finally(() => {
      call.isPending = false;
      this.pendingCalls--;
    });
  }

  /** Lets the running transaction undo what it does to this data from now on. */
  protect(data: Untracked): void {
    this.untracked.push(data);
    data.logUndo();
  }

  /**
   * Runs a task as if no async function of the game had led to it. The task may therefore change tracked data outside a
   * transaction, which such a function may not.
   */
  outsideAsyncCall<T>(task: () => T): T {
    return this.asyncCalls.getStore() === undefined ? task() : this.asyncCalls.run({ isPending: false }, task);
  }

  /** Gives a message to its recipient when the running transaction commits, or at once outside a transaction. */
  send(recipient: Recipient, outgoing: Outgoing): void {
    if (this.serial === 0) {
      recipient.enqueue(outgoing);
    } else {
      outgoing.detach();
      this.effects.push(recipient, outgoing);
    }
  }

  /**
   * Puts off an effect that cannot be undone until the running transaction commits. Outside a transaction it runs at
   * once.
   */
  onCommit(effect: () => void): void {
    if (this.serial === 0) effect();
    else this.effects.push(effect, undefined);
  }

  /**
   * Notes that the running transaction uses a named object. Throws a `TypeError` if the running code cannot be retried,
   * and a `Conflict` if this process does not hold the object.
   */
  requireNamed(name: string, isHeld: boolean): void {
    if (this.names === undefined || this.serial === 0)
      throw invalidCall(
        "a named object needs a transaction that can wait for it: a handler that is not async, or await room.transaction(() => { ... })",
      );
    if (this.names === NO_NAMES) this.names = [];
    this.names.push(name);
    if (isHeld) return;
    this.hasConflict = true;
    throw new Conflict(new Set(this.names));
  }

  /** Runs the task, and rolls it back if it throws or has met a conflict. */
  private attempt<T>(task: () => T, undoStart: number, effectStart: number): T {
    try {
      const result = task();
      if (this.hasConflict) {
        // The `Conflict` did not reach this code, because the game caught it or it became a rejected promise. The
        // transaction must be undone all the same.
        if (isThenable(result)) result.then(undefined, () => {});
        throw new Conflict(new Set(this.names));
      }
      return result;
    } catch (error) {
      this.undo.rollBack(undoStart);
      this.effects.length = effectStart;
      if (this.hasConflict) {
        this.counts.retried++;
        throw new Conflict(new Set(this.names));
      }
      this.counts.failed++;
      throw error;
    }
  }
}

/** Carries out a committed transaction's effects in order. See `Transactions.effects` for the layout of the list. */
function perform(effects: readonly unknown[]): void {
  for (let index = 0; index < effects.length; index += 2) {
    const outgoing = effects[index + 1] as Outgoing | undefined;
    if (outgoing === undefined) (effects[index] as () => void)();
    else (effects[index] as Recipient).enqueue(outgoing);
  }
}

/**
 * Whether a hook is declared with `async`. A plain function that returns a promise is not, and runs as a transaction.
 */
export function isAsync(hook: unknown): boolean {
  return (hook as { [Symbol.toStringTag]?: string } | undefined)?.[Symbol.toStringTag] === "AsyncFunction";
}

/**
 * Wraps a task so that it throws if it is async or returns a promise, because changes after an `await` could not be
 * undone.
 */
export function synchronous<T>(what: string, task: () => T): () => T {
  const refusal = (): TypeError =>
    invalidArgument(`the task of ${what} cannot be async: await first, and then make the changes`);
  if (isAsync(task)) throw refusal();
  return () => {
    const result = task();
    if (isThenable(result)) throw refusePromise(result, refusal());
    return result;
  };
}
