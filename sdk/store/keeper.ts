import type { ServerContext } from "../server/context.ts";
import type { Directory } from "../server/directory.ts";
import type { LiveRoom } from "../server/live-room.ts";
import type { Ledger } from "./ledger.ts";
import type { Elsewhere, Records } from "./store.ts";
import { type Loaded, loadRoom, StoredRoom } from "./stored-room.ts";

/** A room that could not be loaded is tried again after this long, for its tasks' sake. */
const AGAIN_MS = 60_000;

/** Undefined if there is no place for it, or if it had to exist and does not. */
export type Reached = LiveRoom | Elsewhere | undefined;

/** Brings rooms from the store into a directory. */
export class Keeper {
  private readonly context: ServerContext;
  private readonly ledger: Ledger;
  private readonly directory: Directory;
  private readonly loading = new Map<string, Promise<Reached>>();
  /** Those that have left this process in a commit that may not have reached the store. */
  private readonly leaving = new Map<string, Promise<void>>();
  /** Goes up when the lease is lost, which voids whatever was being loaded. */
  private epoch = 0;

  constructor(context: ServerContext, ledger: Ledger, directory: Directory) {
    this.context = context;
    this.ledger = ledger;
    this.directory = directory;
  }

  /** Rejects if the game cannot make or take the room. */
  async reach(name: string, mustExist: boolean): Promise<Reached> {
    for (let loading = this.loading.get(name); loading !== undefined; loading = this.loading.get(name)) {
      const reached = await loading;
      if (reached !== undefined && "node" in reached) return reached;
    }
    const known = this.directory.rooms.get(name);
    if (known !== undefined && !known.isClosed) return known;
    const loading = this.load(name, mustExist).finally(
      () => this.loading.get(name) === loading && this.loading.delete(name),
    );
    this.loading.set(name, loading);
    return loading;
  }

  /** For a room that has closed or been unloaded. `gone` resolves when its last change has been handed to the ledger. */
  left(name: string, gone: Promise<unknown>): void {
    const leaving = gone
      .then(() => this.ledger.durable())
      .then(() => void (this.leaving.get(name) === leaving && this.leaving.delete(name)));
    this.leaving.set(name, leaving);
  }

  forgetAll(): void {
    this.epoch++;
    this.loading.clear();
    this.leaving.clear();
  }

  private async load(name: string, mustExist: boolean): Promise<Reached> {
    const { epoch, directory } = this;
    await this.leaving.get(name);
    if (epoch !== this.epoch) return undefined;
    const taken = await this.ledger.store.takeRoom(name, mustExist);
    if (epoch !== this.epoch) return undefined;
    if (!(taken instanceof Map)) return taken;
    if (taken.size === 0 && mustExist) return undefined;
    let [room, stored, loaded]: [LiveRoom?, StoredRoom?, Loaded?] = [];
    try {
      loaded = taken.size === 0 ? undefined : loadRoom(directory.contextOf(name).game, name, taken);
      const follow = (made: LiveRoom): StoredRoom => {
        stored = new StoredRoom(made, this.ledger, loaded);
        return stored;
      };
      room = directory.create(name, { origin: loaded, follow });
      await room?.life.creating;
    } finally {
      if (stored === undefined && epoch === this.epoch) this.giveBack(name, taken);
    }
    if (loaded?.closingFor !== undefined) room?.close(loaded.closingFor);
    if (room === undefined || room.isClosed)
      // A stored room that has closed on loading leaves its name to a new one.
      return stored && loaded && epoch === this.epoch ? this.load(name, mustExist) : undefined;
    room.expectPlayers();
    return room;
  }

  /** Untouched. */
  private giveBack(name: string, records: Records): void {
    const wakeAt = records.size === 0 ? undefined : this.context.clock.date() + AGAIN_MS;
    this.ledger.mark({ write: ({ rooms }) => rooms.set(name, { records: new Map(), release: { wakeAt } }) });
    this.left(name, Promise.resolve());
  }
}
