import { AsyncLocalStorage } from "node:async_hooks";
import { invalidArgument } from "../../../protocol/errors.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import { isThenable, refusePromise } from "../../core/guard.ts";
import { UndoLog } from "../../state/tracking/undo-log.ts";
import type { MessageCharge } from "../players/message-charge.ts";

/** Takes a message once the transaction that has sent it stands. */
export interface Recipient {
  enqueue(outgoing: Outgoing): void;
}

/** Data that no tracker watches. It logs how to restore all that it holds now. */
export interface Untracked {
  logUndo(): void;
}

/** An async function of the game, and the player's message that has started it, if any. */
interface AsyncCall {
  isPending: boolean;
  readonly cause?: MessageCharge | undefined;
}

/** A transaction has been undone because it needs named objects that are not here. It is to run again. */
export class Conflict extends Error {
  readonly names: ReadonlySet<string>;

  constructor(names: ReadonlySet<string>) {
    super("this transaction must wait for a named object, and will run again");
    this.names = names;
  }
}

/** Spares the many transactions that use none an allocation. It stays empty. */
const NO_NAMES: string[] = [];

const IN_ASYNC =
  "an async function is no transaction, so it cannot change the state by itself: use await room.transaction(() => { ... })";

/** Runs a game's code so that all that it does happens, or nothing. One runs at a time, since they are synchronous. */
export class Transactions {
  readonly undo = new UndoLog();
  /** Tells the one that is running from all others. 0 between them. */
  serial = 0;
  /** How many have stood, and how many were undone. */
  readonly counts = { committed: 0, failed: 0, retried: 0 };
  /** The player's message that is being handled, outside any async function. */
  cause: MessageCharge | undefined;
  /** In pairs: a recipient and a message, or a function and nothing. */
  private readonly effects: (Recipient | Outgoing | (() => void) | undefined)[] = [];
  private readonly asyncHook = new AsyncLocalStorage<AsyncCall>();
  private pendingCalls = 0;
  /** The untracked data that the running transactions have reached. */
  private readonly untracked: Untracked[] = [];
  private lastSerial = 0;
  /** The named objects that the running one has asked for. Undefined if it may use none. */
  private names: string[] | undefined;
  private hasMissed = false;

  constructor() {
    this.undo.checkUnlogged = () => {
      if (this.asyncHook.getStore()?.isPending) throw invalidArgument(IN_ASYNC);
    };
  }

  /** The player's message that has led to the code which is running now, if any has. */
  get currentCause(): MessageCharge | undefined {
    if (this.cause !== undefined || this.pendingCalls === 0) return this.cause;
    const call = this.asyncHook.getStore();
    return call?.isPending ? call.cause : undefined;
  }

  /** Throws what the task throws, or a `Conflict`. Started from inside another, it still stands by itself. */
  run<T>(task: () => T, canRetry = true): T {
    const { undo, effects, serial, names, hasMissed } = this;
    const undoStart = undo.length;
    const effectStart = effects.length;
    const untrackedStart = this.untracked.length;
    this.serial = ++this.lastSerial;
    this.names = canRetry ? NO_NAMES : undefined;
    this.hasMissed = false;
    undo.isOpen = true;
    try {
      const result = this.attempt(task, undoStart, effectStart);
      undo.forget(undoStart);
      this.serial = 0;
      undo.isOpen = false;
      this.counts.committed++;
      if (effects.length > effectStart) perform(effects.splice(effectStart));
      return result;
    } finally {
      if (this.untracked.length > untrackedStart) this.untracked.length = untrackedStart;
      this.serial = serial;
      this.names = names;
      this.hasMissed = hasMissed;
      undo.isOpen = serial !== 0;
    }
  }

  /** A part of the running transaction that can fail alone, or else one of its own. */
  nest<T>(task: () => T): T {
    if (this.serial === 0) return this.run(task, false);
    const [undoStart, effectStart] = [this.undo.length, this.effects.length];
    // The part can change data that the transaction has already reached, and must be able to undo just that.
    for (const data of this.untracked) data.logUndo();
    const untrackedStart = this.untracked.length;
    try {
      return task();
    } catch (error) {
      this.undo.rollBack(undoStart);
      // That has used up the only undo step of the data which the part reached first, and the rest can still change it.
      for (const data of this.untracked.slice(untrackedStart)) data.logUndo();
      this.effects.length = effectStart;
      throw error;
    }
  }

  /** Runs an async function, which may then change nothing but through transactions of its own. */
  runAsync(task: () => unknown): Promise<unknown> {
    const call = { isPending: true, cause: this.cause };
    const running = Promise.resolve(this.asyncHook.run(call, task));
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

  /** Runs code that does not belong to the async function that has caused it. */
  apart<T>(task: () => T): T {
    return this.asyncHook.getStore() === undefined ? task() : this.asyncHook.run({ isPending: false }, task);
  }

  send(recipient: Recipient, outgoing: Outgoing): void {
    if (this.serial === 0) recipient.enqueue(outgoing);
    else {
      outgoing.detach();
      this.effects.push(recipient, outgoing);
    }
  }

  /** For what cannot be undone. Outside a transaction it happens at once. */
  onCommit(effect: () => void): void {
    if (this.serial === 0) effect();
    else this.effects.push(effect, undefined);
  }

  /** Throws if the running code may not use a named object, or if that is not here. */
  need(name: string, isHere: boolean): void {
    if (this.names === undefined || this.serial === 0)
      throw invalidArgument(
        "a named object needs a transaction that can wait for it: a handler that is not async, or await room.transaction(() => { ... })",
      );
    if (this.names === NO_NAMES) this.names = [];
    this.names.push(name);
    this.hasMissed ||= !isHere;
    if (!isHere) throw new Conflict(new Set(this.names));
  }

  private attempt<T>(task: () => T, undoStart: number, effectStart: number): T {
    try {
      const result = task();
      // The game can have caught it.
      if (this.hasMissed && isThenable(result)) result.then(undefined, () => {});
      if (this.hasMissed) throw undefined;
      return result;
    } catch (error) {
      this.undo.rollBack(undoStart);
      this.effects.length = effectStart;
      this.counts[this.hasMissed ? "retried" : "failed"]++;
      throw this.hasMissed ? new Conflict(new Set(this.names)) : error;
    }
  }
}

function perform(effects: readonly unknown[]): void {
  for (let at = 0; at < effects.length; at += 2) {
    const outgoing = effects[at + 1] as Outgoing | undefined;
    if (outgoing === undefined) (effects[at] as () => void)();
    else (effects[at] as Recipient).enqueue(outgoing);
  }
}

export function isAsync(hook: unknown): boolean {
  return (hook as { [Symbol.toStringTag]?: string } | undefined)?.[Symbol.toStringTag] === "AsyncFunction";
}

/** Makes a task refuse to be async, whose later changes could not be undone. */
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
