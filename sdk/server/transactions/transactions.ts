// Every call of a game's code that is not async is a transaction. Its changes are made in place, and its messages and
// other effects are held back. If the call succeeds, the trackers that it has used commit their changes. If it throws,
// they restore their data, the `UndoLog` restores the rest, and the effects are dropped. "Commit" here means only that
// the call has succeeded. `GroupCommit` writes its changes to a store later.
import { AsyncLocalStorage } from "node:async_hooks";
import { type FailureCode, invalidArgument, invalidCall } from "../../../protocol/errors.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { isThenable, refusePromise } from "../../core/guard.ts";
import { refills } from "../../state/contents.ts";
import { forgetReveals, revealListeners } from "../../state/reveal.ts";
import { type ChangeSet, commitTogether, verifyTogether } from "../../state/tracking/change-set.ts";
import type { Tracker } from "../../state/tracking/tracker.ts";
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

/** The tracked data of a room or a named object. It is enlisted in a transaction when the game's code asks for it. */
export interface Participant {
  readonly tracker: Tracker;
  /** Whether a running transaction will commit or restore the data. */
  isEnlisted: boolean;
  /** Deals with the changes that have been made since the last commit, before a transaction makes its own. */
  begin(): void;
  /** Only on a named object: undoes any change that has been made without asking for the object, and then throws. */
  refuseKept?(): void;
  /** Only on a room: called after the code of one of its transactions, with all the participants. */
  checkKept?(participants: readonly Participant[]): void;
}

/** A call of one of the game's async functions, and the player's message that has started it, if any. */
export interface AsyncCall {
  isPending: boolean;
  /** Set when the function has changed tracked data outside a transaction. The call then fails with this error. */
  refusal?: TypeError;
  readonly cause?: MessageCharge | undefined;
  /** What the function and its transactions have passed to `reveal`. It may send those until it ends. */
  revealed?: Set<object>;
  /** The player that waits for the function's result, if the function answers a call. */
  caller?: object;
  /** Makes the server treat the call as finished. A function that awaits `server.close()` must not be waited for. */
  readonly stopWaiting?: (() => void) | undefined;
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
const NO_SAVEPOINTS: readonly (() => void)[] = [];

/**
 * A loop over a Map meets a key again if `atomically` has put it back, and may then fail in the same way for ever. So a
 * transaction is given up when this many of its parts have put keys back.
 */
const MAX_REFILLS = 10_000;
const ENDLESS_LOOP =
  "room.atomically keeps putting deleted keys back into a Map or a Set, where a loop meets them again: loop over a copy, such as [...map]";

export const CHANGE_IN_ASYNC_CALL =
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
  /** For each effect that ends a player's stay or a room, that player or room. */
  private readonly endedBy = new WeakMap<object, object>();
  private readonly noteRevealed = (container: object): void => {
    const call = this.asyncCall;
    if (call === undefined) return;
    call.revealed ??= new Set();
    call.revealed.add(container);
  };
  /** The untracked data that the running transactions have accessed. */
  private readonly untracked: Untracked[] = [];
  /** The participants of the running transactions, outermost first. */
  private readonly participants: Participant[] = [];
  private lastSerial = 0;
  /**
   * The named objects that the running transaction has asked for. Undefined if it cannot be retried, and so may use
   * none.
   */
  private names: string[] | undefined;
  /** Whether the running transaction has asked for a named object that this process does not hold. */
  private hasConflict = false;
  /** How many failed parts of the running transactions have put keys back into a Map or a Set. */
  private refillCount = 0;

  constructor() {
    this.undo.checkUnlogged = () => {
      if (this.asyncCall !== undefined) throw invalidCall(CHANGE_IN_ASYNC_CALL);
    };
  }

  /** The player's message that has led to the code which is running now, if any has. */
  get currentCause(): MessageCharge | undefined {
    return this.cause ?? this.asyncCall?.cause;
  }

  /** The trackers of the data that the running transactions have used. */
  get trackers(): Tracker[] {
    return this.participants.map(({ tracker }) => tracker);
  }

  /** The unfinished call of an async function that the running code belongs to, if any. */
  get asyncCall(): AsyncCall | undefined {
    const call = this.pendingCalls === 0 ? undefined : this.asyncCalls.getStore();
    return call?.isPending ? call : undefined;
  }

  /**
   * Runs a task as a transaction. Throws what the task throws, or a `Conflict`. `home` is the data of the room that
   * the task is for. A transaction that is started inside another commits on its own, and stays committed if the outer
   * one fails, except for its changes to data that the outer one has used too.
   */
  run<T>(task: () => T, home?: Participant, canRetry = true): T {
    const { undo, effects, serial: outerSerial, names: outerNames, hasConflict: outerHasConflict } = this;
    const undoStart = undo.length;
    const effectStart = effects.length;
    const untrackedStart = this.untracked.length;
    this.serial = ++this.lastSerial;
    this.names = canRetry ? NO_NAMES : undefined;
    this.hasConflict = false;
    undo.isOpen = true;
    try {
      const result = this.attempt(task, home, undoStart, effectStart);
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
  nest<T>(task: () => T, home: Participant): T {
    if (this.serial === 0) return this.run(task, home, false);
    if (this.refillCount >= MAX_REFILLS) throw invalidCall(ENDLESS_LOOP);
    this.enlist(home);
    const undoStart = this.undo.length;
    const effectStart = this.effects.length;
    // The task can change untracked data that the transaction has already accessed, so it needs snapshots of its own.
    for (const data of this.untracked) data.logUndo();
    const untrackedStart = this.untracked.length;
    const savepoints = this.savepoints();
    try {
      const result = task();
      verifyTogether(this.participants.flatMap(({ tracker }) => tracker.findChanges(true) ?? []));
      return result;
    } catch (error) {
      const { total } = refills;
      this.rollBack(undoStart, savepoints);
      if (refills.total > total) this.refillCount++;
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
  runAsync(task: () => unknown, stopWaiting?: () => void): Promise<unknown> {
    const call: AsyncCall = { isPending: true, cause: this.cause, stopWaiting };
    const end = (): void => {
      call.isPending = false;
      if (--this.pendingCalls === 0) revealListeners.delete(this.noteRevealed);
      if (call.refusal !== undefined) throw call.refusal;
    };
    if (this.pendingCalls++ === 0) revealListeners.add(this.noteRevealed);
    return new Promise((resolve) => resolve(this.asyncCalls.run(call, task))).finally(end);
  }

  /** Throws if the running async function has changed tracked data outside a transaction, so that it goes no further. */
  checkAsyncCall(): void {
    const refusal = this.asyncCall?.refusal;
    if (refusal !== undefined) throw refusal;
  }

  /** Makes the running transaction commit or restore a participant's data when it ends. */
  enlist(participant: Participant): void {
    if (participant.isEnlisted) return;
    participant.begin();
    participant.isEnlisted = true;
    this.participants.push(participant);
    participant.tracker.budget.startGame(participant.tracker.scanner.size);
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

  /** Like `onCommit`, for an effect after which nothing more can be sent to a player or a room. */
  onCommitEnd(subject: object, effect: () => void): void {
    this.endedBy.set(effect, subject);
    this.onCommit(effect);
  }

  /** Like `onCommit`, but the effect goes ahead of any that ends one of these players or rooms. */
  onCommitBeforeEnd(subjects: readonly object[], effect: () => void): void {
    const at = this.effects.findIndex((other) => subjects.includes(this.endedBy.get(other as object) as object));
    if (at < 0) this.onCommit(effect);
    else this.effects.splice(at, 0, effect, undefined);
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

  /** Runs the task and commits its changes, or rolls it back if either throws or the task has met a conflict. */
  private attempt<T>(task: () => T, home: Participant | undefined, undoStart: number, effectStart: number): T {
    const { participants } = this;
    const start = participants.length;
    const savepoints = start === 0 ? NO_SAVEPOINTS : this.savepoints();
    try {
      if (home !== undefined) this.enlist(home);
      const result = task();
      if (this.hasConflict) {
        // The `Conflict` did not reach this code, because the game caught it or it became a rejected promise. The
        // transaction must be undone all the same.
        if (isThenable(result)) result.then(undefined, () => {});
        throw new Conflict(new Set(this.names));
      }
      if (this.refillCount >= MAX_REFILLS) throw invalidCall(ENDLESS_LOOP);
      home?.checkKept?.(participants);
      this.commitFrom(start);
      return result;
    } catch (error) {
      this.rollBack(undoStart, savepoints);
      this.effects.length = effectStart;
      if (this.hasConflict) {
        this.counts.retried++;
        throw new Conflict(new Set(this.names));
      }
      this.counts.failed++;
      throw error;
    } finally {
      while (participants.length > start) (participants.pop() as Participant).isEnlisted = false;
      if (start === 0) {
        forgetReveals();
        this.refillCount = 0;
      }
    }
  }

  /** Commits the participants from this index on, or throws and commits none. */
  private commitFrom(start: number): void {
    const { participants } = this;
    let changeSets: ChangeSet[] | undefined;
    for (let at = start; at < participants.length; at++) {
      const changes = (participants[at] as Participant).tracker.findChanges(true);
      if (changes !== undefined) changeSets = changeSets === undefined ? [changes] : [...changeSets, changes];
    }
    if (changeSets !== undefined) commitTogether(changeSets);
    for (let at = start; at < participants.length; at++) (participants[at] as Participant).tracker.reorganise();
  }

  /** Returns a function for each participant that brings its data back to what it is now. */
  private savepoints(): (() => void)[] {
    return this.participants.map(({ tracker }) => tracker.savepoint());
  }

  /** Undoes the changes since a savepoint. The participants that were enlisted after it go back to their last commit. */
  private rollBack(undoStart: number, savepoints: readonly (() => void)[]): void {
    this.undo.rollBack(undoStart);
    for (const { tracker } of this.participants.slice(savepoints.length)) tracker.restore();
    for (const backToSavepoint of savepoints) backToSavepoint();
    // Restoring writes through the setters of records, which log their writes.
    this.undo.forget(undoStart);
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
