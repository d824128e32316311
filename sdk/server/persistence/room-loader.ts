import type { Source } from "../../connection/fairness/sources.ts";
import type { NodeAddress } from "../../core/node-address.ts";
import type { GroupCommit } from "../../store/group-commit.ts";
import type { Records } from "../../store/store.ts";
import type { CompiledGame } from "../compile-game.ts";
import type { ServerContext } from "../context.ts";
import type { SettingValues } from "../lobby/room-settings.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import { BlankRooms } from "./blank-rooms.ts";
import { RoomQuota } from "./room-quota.ts";
import type { Outline } from "./state-template.ts";
import { type LoadedRoom, loadRoom, type RoomStorage, type StorableRoom, StoredRoom } from "./stored-room.ts";

/** A stored room that could not be opened is tried again after this long, so that its tasks still run. */
const RETRY_MS = 60_000;

/**
 * Where a room is: in this process, or on the node with this address. Undefined if this process has no place for the
 * room, or if the room had to exist already and does not.
 */
export type RoomLocation = LiveRoom | NodeAddress | undefined;

/** How a room is created if it is missing. */
export interface Creation {
  /** The client that wants the room. Undefined if the server itself does. */
  readonly requester?: Source | undefined;
  readonly settings?: SettingValues;
}

/** The parts of the `RoomRegistry` that the loader uses. */
interface RoomsInMemory {
  readonly rooms: ReadonlyMap<string, LiveRoom>;
  roomContextOf(name: string): ServerContext;
  create(name: string, creation: Creation, storage: RoomStorage): LiveRoom | undefined;
  hasExpired(room: LiveRoom): boolean;
}

/**
 * Opens rooms on a server that has a store. It takes a room from the store, which makes this process the room's only
 * writer, decodes its records, and has the registry create it. Only one load runs at a time for each name. If a room of
 * that name has just left memory, the load first waits for that room's last commit.
 */
export class RoomLoader {
  private readonly context: ServerContext;
  private readonly groupCommit: GroupCommit;
  private readonly registry: RoomsInMemory;
  private readonly quota: RoomQuota;
  private readonly blankRooms = new Map<CompiledGame, BlankRooms>();
  private readonly loading = new Map<string, Promise<RoomLocation>>();
  /**
   * The rooms that have left this process, each with a promise that resolves when its last commit has reached the
   * store.
   */
  private readonly leaving = new Map<string, Promise<void>>();
  /** Goes up when this node loses its lease. A load that began in an earlier epoch is dropped. */
  private epoch = 0;

  constructor(context: ServerContext, groupCommit: GroupCommit, registry: RoomsInMemory) {
    this.context = context;
    this.groupCommit = groupCommit;
    this.registry = registry;
    this.quota = new RoomQuota(context.clock, context.limits.storedRoomsPerHour);
  }

  /**
   * Finds a room in memory, in the store or on another node, and otherwise creates it if `creation` is given.
   * Rejects if the game fails to create the room or to migrate its state.
   */
  async locate(name: string, creation?: Creation): Promise<RoomLocation> {
    while (this.loading.has(name)) {
      const location = await this.loading.get(name);
      if (location !== undefined && "node" in location) return location;
    }
    const room = this.registry.rooms.get(name);
    if (room !== undefined && !room.isClosed) return room;
    const loading = this.load(name, creation).finally(() => {
      if (this.loading.get(name) === loading) this.loading.delete(name);
    });
    this.loading.set(name, loading);
    return loading;
  }

  /**
   * Notes a room that has closed or been unloaded. `gone` resolves when the group commit has been given its last
   * change.
   */
  onRoomRemoved(name: string, gone: Promise<unknown>): void {
    const leaving = gone
      .then(() => this.groupCommit.durable())
      .then(() => {
        if (this.leaving.get(name) === leaving) this.leaving.delete(name);
      });
    this.leaving.set(name, leaving);
  }

  /** Drops the loads in progress, for a node that has lost its lease. */
  forgetAll(): void {
    this.epoch++;
    this.loading.clear();
    this.leaving.clear();
  }

  private async load(name: string, creation: Creation | undefined): Promise<RoomLocation> {
    const mustExist = creation === undefined;
    const requester = creation?.requester;
    const { epoch, registry, quota } = this;
    await this.leaving.get(name);
    if (epoch !== this.epoch) return undefined;
    const taken = await this.groupCommit.store.takeRoom(name, mustExist);
    if (epoch !== this.epoch) return undefined;
    // The store gives the room's records, or the address of the node that has the room.
    if (!(taken instanceof Map)) return taken;
    const isNew = taken.size === 0;
    if (isNew && mustExist) return undefined;

    let room: LiveRoom | undefined;
    let stored: StoredRoom | undefined;
    let loaded: LoadedRoom | undefined;
    try {
      if (isNew && requester !== undefined && !quota.allows(requester.key)) return undefined;
      const context = registry.roomContextOf(name);
      loaded = isNew ? undefined : loadRoom(context, name, taken);
      const startStoring = (created: StorableRoom, outline: Outline | undefined): StoredRoom => {
        stored = new StoredRoom(
          created,
          context.game,
          this.groupCommit,
          this.blankRoomsOf(context.game),
          loaded,
          outline,
        );
        if (isNew && requester !== undefined) stored.onLeftInStore = () => quota.charge(requester.key);
        return stored;
      };
      room = registry.create(name, creation ?? {}, { loaded, startStoring });
      await room?.lifecycle.creating;
    } finally {
      if (stored === undefined && epoch === this.epoch) this.releaseUnchanged(name, taken);
    }

    // A room whose process stopped between `room.close()` and `onClose` finishes closing here.
    if (loaded?.closeReason !== undefined) room?.close(loaded.closeReason);
    else if (room !== undefined && registry.hasExpired(room)) room.close();
    if (room !== undefined && !room.isClosed) {
      room.expectPlayers();
      return room;
    }
    // A stored room that has closed while it was being loaded leaves its name free for a new room.
    const isNameFree = stored !== undefined && !isNew && epoch === this.epoch;
    return isNameFree ? this.load(name, creation) : undefined;
  }

  private blankRoomsOf(game: CompiledGame): BlankRooms {
    const blankRooms = this.blankRooms.get(game) ?? new BlankRooms(game);
    this.blankRooms.set(game, blankRooms);
    return blankRooms;
  }

  /** Releases a room that was taken and could not be opened, without changing its stored records. */
  private releaseUnchanged(name: string, records: Records): void {
    const wakeAt = records.size === 0 ? undefined : this.context.clock.date() + RETRY_MS;
    this.groupCommit.markDirty({ write: ({ rooms }) => rooms.set(name, { records: new Map(), release: { wakeAt } }) });
    this.onRoomRemoved(name, Promise.resolve());
  }
}
