import { isContainer } from "../state/path.ts";
import { DataSnapshot } from "./data-snapshot.ts";
import type { Transactions, Untracked } from "./transactions.ts";

/** Holds `player.data`, and lets a transaction that fails or runs again take back its changes to it. */
export class PlayerData implements Untracked {
  private readonly transactions: Transactions;
  private readonly onAccess: () => void;
  private value: unknown;
  private latest: DataSnapshot | undefined;
  /** The last transaction that has logged how to restore the data. */
  private protectedIn = 0;

  /** `onAccess` tells the player's room that the data can change, since the code that runs can be another room's. */
  constructor(transactions: Transactions, value: unknown, onAccess: () => void) {
    this.onAccess = onAccess;
    this.transactions = transactions;
    this.value = value;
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
