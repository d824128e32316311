import { DirectoryCopy } from "../../store/directory-copy.ts";
import type { Store } from "../../store/store.ts";
import type { RoomEntry } from "./room-entry.ts";

/** Is called when a room's entry has changed. Undefined stands for a room that is not listed. */
type Listener = (name: string, before: RoomEntry | undefined, after: RoomEntry | undefined) => void;

/**
 * The listed rooms of the whole server or cluster, in memory. This process's own rooms are exact. Those of other nodes
 * come from the store, and can be a moment behind.
 */
export class RoomDirectory {
  /** The store's copy of the directory. Undefined unless other nodes share the store. */
  readonly shared: DirectoryCopy | undefined;
  private readonly all = new Map<string, RoomEntry>();
  /** The names of the rooms that this process has, and that are or have been listed. The store's copy lags for those. */
  private readonly own = new Set<string>();
  private readonly listeners: Listener[] = [];

  constructor(store: Store | undefined) {
    if (!store?.isShared) return;
    this.shared = new DirectoryCopy(store, (name, json) => {
      if (!this.own.has(name)) this.set(name, json === undefined ? undefined : (JSON.parse(json) as RoomEntry));
    });
  }

  get entries(): ReadonlyMap<string, RoomEntry> {
    return this.all;
  }

  onChange(listener: Listener): void {
    this.listeners.push(listener);
  }

  /** Sets the entry of a room that this process has. */
  setOwn(name: string, entry: RoomEntry | undefined): void {
    if (entry === undefined && !this.all.has(name)) return;
    this.own.add(name);
    this.set(name, entry);
  }

  /** Removes a room that has closed or left this process. If another node lists it next, the store will say so. */
  removeOwn(name: string): void {
    if (this.own.delete(name)) this.set(name, undefined);
  }

  private set(name: string, entry: RoomEntry | undefined): void {
    const before = this.all.get(name);
    if (entry === undefined) this.all.delete(name);
    else this.all.set(name, entry);
    if (before !== entry) for (const listener of this.listeners) listener(name, before, entry);
  }
}
