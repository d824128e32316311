import { isContainer } from "../../state/path.ts";
import { prototypeOf } from "../../state/prototypes.ts";
import type { ClassNames } from "../persistence/class-table.ts";
import { kindOf } from "../persistence/graph.ts";
import { isStorable, type Removed } from "../persistence/player-data.ts";
import type { Transactions, Untracked } from "../transactions/transactions.ts";
import { DataSnapshot } from "./data-snapshot.ts";

/** What a new `PlayerData` starts from, in addition to the result of the game's `playerData` hook. */
export interface GivenData {
  /** The data from a login or from a store. Its fields override those that `playerData` has made. */
  readonly data?: unknown;
  /**
   * The fields that the game had deleted when the player was stored. They stay deleted, though `playerData` makes them.
   */
  readonly removed?: Removed | undefined;
}

/** What a player's data needs of the player's room. */
interface DataRoom {
  readonly classes: ClassNames;
  readonly stored: { markDirty(): void } | undefined;
}

/** Holds `player.data`, and lets a transaction that fails or runs again undo its changes to that data. */
export class PlayerData implements Untracked {
  private readonly transactions: Transactions;
  private readonly room: DataRoom;
  /**
   * The names of the fields that `playerData` has made. It is undefined if the hook's result was not an object with
   * fields.
   */
  private readonly initialKeys: readonly string[] | undefined;
  /** The prototype of the hook's result, or undefined if there was no result. */
  private readonly initialPrototype: object | null | undefined;
  private value: unknown;
  private latest: DataSnapshot | undefined;
  /** The serial number of the last transaction that has logged how to restore the data. */
  private protectedIn = 0;

  /**
   * Each access tells the player's `room` that the data may change, so that the room's next commit looks at it. The
   * room would not know otherwise, because the code that uses the data can belong to another room.
   */
  constructor(transactions: Transactions, initial: unknown, given: GivenData, room: DataRoom) {
    this.room = room;
    this.transactions = transactions;
    this.initialKeys = hasFields(initial) ? Object.keys(initial) : undefined;
    this.initialPrototype = initial === undefined ? undefined : prototypeOf(Object(initial));
    this.value = mergeData(initial, given);
  }

  /** The classes whose instances in the data are undone and stored. */
  get classes(): ClassNames {
    return this.room.classes;
  }

  /**
   * What the game has deleted from the initial data. A store saves this, or `playerData` would bring it back on
   * loading.
   */
  get removed(): Removed | undefined {
    const { value, initialKeys, initialPrototype, classes } = this;
    if (value === undefined || value === null) return initialPrototype === undefined ? undefined : "all";
    if (initialKeys === undefined) return undefined;
    if (!isContainer(value) || kindOf(value, classes) !== "o") return isStorable(value, classes) ? "all" : undefined;
    // Loading copies the stored fields over the initial data, which would give them the initial data's class.
    const nameOf = (prototype: object | null | undefined): unknown =>
      prototype ? classes.nameOf(prototype) : undefined;
    if (nameOf(prototypeOf(value)) !== nameOf(initialPrototype)) return "all";
    const keys = initialKeys.filter((key) => !Object.hasOwn(value, key));
    return keys.length > 0 ? keys : undefined;
  }

  /**
   * Returns the data. The caller's changes to it are not tracked, so the first call in each transaction logs a snapshot
   * for undo.
   */
  get(): unknown {
    const { serial } = this.transactions;
    this.room.stored?.markDirty();
    if (serial !== 0 && serial !== this.protectedIn && isContainer(this.value)) {
      this.protectedIn = serial;
      this.transactions.protect(this);
    }
    return this.value;
  }

  set(value: unknown): void {
    const before = this.value;
    this.room.stored?.markDirty();
    this.transactions.undo.push(() => {
      this.value = before;
    });
    this.value = value;
  }

  /** Returns a snapshot of the data as it is now. If nothing has changed, that is the same object as last time. */
  snapshot(): DataSnapshot {
    const { latest, value } = this;
    if (latest !== undefined && Object.is(latest.value, value) && latest.isCurrent()) return latest;
    this.latest = new DataSnapshot(value, this.classes);
    return this.latest;
  }

  logUndo(): void {
    const snapshot = this.snapshot();
    this.transactions.undo.push(() => snapshot.restore());
  }
}

function hasFields(data: unknown): data is object {
  return typeof data === "object" && data !== null && !(Symbol.iterator in data);
}

/** Combines the result of `playerData`, which this may change, with the data from a login or a store. */
export function mergeData(initial: unknown, { data, removed = [] }: GivenData): unknown {
  if (removed === "all") return data;
  if (!hasFields(initial)) return data ?? initial;
  for (const key of removed) Reflect.deleteProperty(initial, key);
  return Object.assign(initial, data);
}
