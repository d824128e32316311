import type { Source } from "../../connection/fairness/sources.ts";
import type { NodeAddress } from "../../core/node-address.ts";
import type { GroupCommit } from "../../store/group-commit.ts";
import type { Records } from "../../store/store.ts";
import type { CompiledGame } from "../compile-game.ts";
import type { ServerContext } from "../context.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import type { RoomRegistry } from "../rooms/room-registry.ts";
import { BlankRooms } from "./blank-rooms.ts";
import { RoomQuota } from "./room-quota.ts";
import { type Loaded, loadRoom, StoredRoom } from "./stored-room.ts";

/** A room that could not be loaded is tried again after this long, for its tasks' sake. */
const AGAIN_MS = 60_000;

/** Undefined if there is no place for it, or if it had to exist and does not. */
export type RoomLocation = LiveRoom | NodeAddress | undefined;

/** Brings rooms from the store into a directory. */
export class RoomLoader {
  private readonly context: ServerContext;
  private readonly groupCommit: GroupCommit;
  private readonly roomRegistry: RoomRegistry;
  private readonly quota: RoomQuota;
  private readonly blankRooms = new Map<CompiledGame, BlankRooms>();
  private readonly loading = new Map<string, Promise<RoomLocation>>();
  /** Those that have left this process in a commit that may not have reached the store. */
  private readonly leaving = new Map<string, Promise<void>>();
  /** Goes up when the lease is lost, which voids whatever was being loaded. */
  private epoch = 0;

  constructor(context: ServerContext, groupCommit: GroupCommit, roomRegistry: RoomRegistry) {
    this.context = context;
    this.groupCommit = groupCommit;
    this.roomRegistry = roomRegistry;
    this.quota = new RoomQuota(context.clock, context.limits.storedRoomsPerHour);
  }

  /** `asker` is the client that wants it, if any. Rejects if the game cannot make or take the room. */
  async locate(name: string, mustExist: boolean, asker?: Source): Promise<RoomLocation> {
    for (let loading = this.loading.get(name); loading !== undefined; loading = this.loading.get(name)) {
      const reached = await loading;
      if (reached !== undefined && "node" in reached) return reached;
    }
    const known = this.roomRegistry.rooms.get(name);
    if (known !== undefined && !known.isClosed) return known;
    const loading = this.load(name, mustExist, asker).finally(
      () => this.loading.get(name) === loading && this.loading.delete(name),
    );
    this.loading.set(name, loading);
    return loading;
  }

  /** For a room that has closed or been unloaded. `gone` resolves when its last change has been handed to the ledger. */
  left(name: string, gone: Promise<unknown>): void {
    const leaving = gone
      .then(() => this.groupCommit.durable())
      .then(() => void (this.leaving.get(name) === leaving && this.leaving.delete(name)));
    this.leaving.set(name, leaving);
  }

  forgetAll(): void {
    this.epoch++;
    this.loading.clear();
    this.leaving.clear();
  }

  private async load(name: string, mustExist: boolean, asker: Source | undefined): Promise<RoomLocation> {
    const { epoch, roomRegistry } = this;
    await this.leaving.get(name);
    if (epoch !== this.epoch) return undefined;
    const taken = await this.groupCommit.store.takeRoom(name, mustExist);
    if (epoch !== this.epoch) return undefined;
    if (!(taken instanceof Map)) return taken;
    if (taken.size === 0 && mustExist) return undefined;
    let [room, stored, loaded]: [LiveRoom?, StoredRoom?, Loaded?] = [];
    try {
      if (taken.size === 0 && asker !== undefined && !this.quota.allows(asker.key)) return undefined;
      const context = roomRegistry.roomContextOf(name);
      loaded = taken.size === 0 ? undefined : loadRoom(context, name, taken);
      const follow = (made: LiveRoom): StoredRoom => {
        stored = new StoredRoom(made, this.groupCommit, this.blankRoomsOf(context.game), loaded);
        if (loaded === undefined && asker !== undefined) stored.onLeftInStore = () => this.quota.charge(asker.key);
        return stored;
      };
      room = roomRegistry.create(name, asker, { origin: loaded, follow });
      await room?.lifecycle.creating;
    } finally {
      if (stored === undefined && epoch === this.epoch) this.giveBack(name, taken);
    }
    if (loaded?.closingFor !== undefined) room?.close(loaded.closingFor);
    else if (room !== undefined && roomRegistry.hasExpired(room)) room.close();
    if (room === undefined || room.isClosed)
      // A stored room that has closed on loading leaves its name to a new one.
      return stored && loaded && epoch === this.epoch ? this.load(name, mustExist, asker) : undefined;
    room.expectPlayers();
    return room;
  }

  private blankRoomsOf(game: CompiledGame): BlankRooms {
    const blankRooms = this.blankRooms.get(game) ?? new BlankRooms(game);
    this.blankRooms.set(game, blankRooms);
    return blankRooms;
  }

  /** Releases a room without changing its stored records. */
  private giveBack(name: string, records: Records): void {
    const wakeAt = records.size === 0 ? undefined : this.context.clock.date() + AGAIN_MS;
    this.groupCommit.markDirty({ write: ({ rooms }) => rooms.set(name, { records: new Map(), release: { wakeAt } }) });
    this.left(name, Promise.resolve());
  }
}
