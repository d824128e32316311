import { isContainer } from "../../state/path.ts";
import { toTracked } from "../../state/tracking/node.ts";
import { kindOf } from "../persistence/graph.ts";
import { isStorable, type Removed } from "../persistence/player-data.ts";
import type { Transactions, Untracked } from "../transactions/transactions.ts";
import { DataSnapshot } from "./data-snapshot.ts";

export interface GivenData {
  /** From a login or a store. It is laid over what the game's `playerData` makes. */
  readonly data?: unknown;
  /** From a store. It does not come back from `playerData`, while a field that is new there does appear. */
  readonly removed?: Removed | undefined;
}

/** Holds `player.data`, and lets a transaction that fails or runs again take back its changes to it. */
export class PlayerData implements Untracked {
  private readonly transactions: Transactions;
  private readonly onAccess: () => void;
  /** The fields that `playerData` has made. Undefined if it has made no object with fields. */
  private readonly initialKeys: readonly string[] | undefined;
  private readonly hasInitial: boolean;
  private value: unknown;
  private latest: DataSnapshot | undefined;
  /** The last transaction that has logged how to restore the data. */
  private protectedIn = 0;

  /** `onAccess` tells the player's room that the data can change, since the code that runs can be another room's. */
  constructor(transactions: Transactions, initial: unknown, given: GivenData, onAccess: () => void) {
    this.onAccess = onAccess;
    this.transactions = transactions;
    this.initialKeys = hasFields(initial) ? Object.keys(initial) : undefined;
    this.hasInitial = initial !== undefined;
    this.value = mergeData(initial, given);
  }

  /** What `playerData` would wrongly bring back when the player is loaded. */
  get removed(): Removed | undefined {
    const { value, initialKeys } = this;
    if (value === undefined || value === null) return this.hasInitial ? "all" : undefined;
    if (initialKeys === undefined) return undefined;
    if (!isContainer(value) || kindOf(toTracked(value)) !== "o") return isStorable(value) ? "all" : undefined;
    const keys = initialKeys.filter((key) => !Object.hasOwn(value, key));
    return keys.length > 0 ? keys : undefined;
  }

  /** Whoever gets the data can change it, so a transaction's first look logs what it held. */
  get(): unknown {
    const { serial } = this.transactions;
    this.onAccess();
    if (serial !== 0 && serial !== this.protectedIn && isContainer(this.value)) {
      this.protectedIn = serial;
      this.transactions.protect(this);
    }
    return this.value;
  }

  set(value: unknown): void {
    const before = this.value;
    this.onAccess();
    this.transactions.undo.push(() => {
      this.value = before;
    });
    this.value = value;
  }

  /** What the data holds now. It is the same object as last time if nothing has changed. */
  snapshot(): DataSnapshot {
    const { latest, value } = this;
    if (latest !== undefined && Object.is(latest.value, value) && latest.isCurrent()) return latest;
    this.latest = new DataSnapshot(value);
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

function mergeData(initial: unknown, { data, removed = [] }: GivenData): unknown {
  if (removed === "all") return data;
  if (!hasFields(initial)) return data ?? initial;
  for (const key of removed) Reflect.deleteProperty(initial, key);
  return Object.assign(initial, data);
}
