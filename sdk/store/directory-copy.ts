import type { Store } from "./store.ts";

/**
 * A copy in memory of a shared store's directory of rooms. The server passes the store's `onDirectoryChange` to `apply`, and
 * calls `refresh` at the start and on `onDirectoryStale`. The copy then converges on what the store has.
 *
 * A node's own commits must reach the copy in the same way. Only the store's notifications are in the order of the
 * commits, which matters when a room moves from one node to another.
 */
export class DirectoryCopy {
  private readonly store: Pick<Store, "readDirectory">;
  private readonly onChange: (room: string, entry: string | undefined) => void;
  private readonly current = new Map<string, string>();
  /** The newest read in progress, with the rooms that have been notified since it began. */
  private reading: { readonly notified: Set<string>; readonly done: Promise<void> } | undefined;

  /** `onChange` is called for each real change of the copy, whether a notification or a read has brought it. */
  constructor(store: Pick<Store, "readDirectory">, onChange: (room: string, entry: string | undefined) => void) {
    this.store = store;
    this.onChange = onChange;
  }

  /** The entries, by room. */
  get entries(): ReadonlyMap<string, string> {
    return this.current;
  }

  apply(room: string, entry: string | undefined): void {
    this.reading?.notified.add(room);
    this.set(room, entry);
  }

  /** Reads the whole directory again, and resolves when the copy has it. Rejects if the store closes first. */
  refresh(): Promise<void> {
    const notified = new Set<string>();
    const entries = this.store.readDirectory?.() ?? Promise.resolve(new Map<string, string>());
    const done: Promise<void> = entries.then((read) => {
      // A later read has begun, because this one may have missed notifications.
      if (this.reading?.notified !== notified) return this.reading?.done;
      this.reading = undefined;
      // A notification wins over the read. If it is the older of the two, another notification is on its way.
      for (const room of new Set([...this.current.keys(), ...read.keys()])) {
        if (!notified.has(room)) this.set(room, read.get(room));
      }
      return undefined;
    });
    this.reading = { notified, done };
    return done;
  }

  private set(room: string, entry: string | undefined): void {
    if (this.current.get(room) === entry) return;
    if (entry === undefined) this.current.delete(room);
    else this.current.set(room, entry);
    this.onChange(room, entry);
  }
}
