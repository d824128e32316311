// How a room is laid out in a store. A room is a set of text records, each under a key:
//
//   room, closing, empty, start,  the room's own records, which are described below
//   settings
//   n<id>, n<id>.<number>         a container of its state or tasks, and its deltas (stored-nodes.ts)
//   p<id>, d<id>                  a player, and the player's data (stored-players.ts)
//   b<serial>                     a message that some players have not acknowledged (stored-messages.ts)

import type { Match } from "../../core/api/room.ts";
import type { FieldShape } from "../../state/shape.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import type { GroupCommit, Writer } from "../../store/group-commit.ts";
import type { Batch, Records, RoomWrite } from "../../store/store.ts";
import type { CompiledGame } from "../compile-game.ts";
import type { ServerContext } from "../context.ts";
import { NO_SETTINGS, type SettingValues } from "../lobby/room-settings.ts";
import type { LivePlayer } from "../players/live-player.ts";
import type { BlankRooms } from "./blank-rooms.ts";
import { type ClassNames, ClassResolver } from "./class-table.ts";
import { type StartingState, startingState, upgradeState } from "./starting-state.ts";
import type { Outline } from "./state-template.ts";
import { type LoadedNodes, loadNodes, StoredNodes } from "./stored-nodes.ts";
import { type LoadedPlayers, loadPlayers, StoredPlayers } from "./stored-players.ts";
import { pathsOfShapes } from "./stored-shapes.ts";

/** The key of the room's `Head`. */
const HEAD = "room";
/** The key of the reason that `room.close()` was given. The record exists from that call until `onClose` has run. */
const CLOSING = "closing";
/** The key of the time since 1970 at which the room's last player left. The record exists while the room is empty. */
const EMPTY_SINCE = "empty";
/**
 * The key of the digest of the state after the first `onCreate`. The record exists while the room may still turn out to
 * be blank (see `BlankRooms`).
 */
const START_DIGEST = "start";
/** The key of the room's `SettingValues`. A room that has none has no such record. */
const SETTINGS = "settings";

/**
 * The record that loading starts from: the game's version, and the ids of the root containers of the state and the
 * tasks.
 */
interface Head {
  readonly version: number;
  readonly state: number | undefined;
  readonly tasks: number;
  /** The fields that the game's `state` made when the room was last created or loaded. Release 0.1.0 wrote none. */
  readonly outline: Outline | undefined;
}

/** A room's records, decoded. `LiveRoom` is built from this. */
export interface LoadedRoom extends LoadedNodes, LoadedPlayers, StartingState {
  /** The shape that each container of the state had when it was stored. */
  readonly shapes: ReadonlyMap<object, FieldShape>;
  readonly tasks: object | undefined;
  readonly emptySince: number | undefined;
  readonly settings: SettingValues;
  /** Set if the room had begun to close when its process stopped. */
  readonly closeReason: string | undefined;
}

/** The parts of a `LiveRoom` that `StoredRoom` reads. */
export interface StorableRoom {
  readonly name: string;
  readonly root: StateNode | undefined;
  readonly classes: ClassNames;
  readonly match: Match | undefined;
  readonly hasReadWasLoaded: boolean;
  readonly settings: { readonly values: SettingValues };
  readonly directoryEntry: string | undefined;
  readonly players: ReadonlySet<LivePlayer>;
  readonly members: ReadonlySet<LivePlayer>;
  readonly tasks: { readonly node: StateNode; readonly nextAt: number | undefined };
  readonly lifecycle: { readonly emptySince: number | undefined; readonly expiresAt: number };
}

/** What `RoomLoader` gives to a room that it creates. */
export interface RoomStorage {
  /** Undefined for a new room. */
  readonly loaded: LoadedRoom | undefined;
  /**
   * Called in the same turn as the end of `onCreate`, so that one commit has both the room and all that the hook has
   * done.
   */
  startStoring(room: StorableRoom, outline: Outline | undefined): StoredRoom;
}

/**
 * Decodes a room's records. Throws if one is missing, if the game's `state` or `migrate` fails, or if the room has an
 * instance of a class that the game no longer has.
 */
export function loadRoom(context: ServerContext, name: string, records: Records): LoadedRoom {
  const head = JSON.parse(records.get(HEAD) ?? "") as Head;
  const fresh = startingState(context, name);
  const resolver = new ClassResolver(fresh.classes);
  const roots = head.state === undefined ? [head.tasks] : [head.tasks, head.state];
  const { containers } = loadNodes(records, roots, resolver.resolve);
  const stored = { ...head, containers, state: containers.get(head.state as number)?.value };
  const { state, shapes } = upgradeState(context, name, stored, fresh.state);
  const tasks = containers.get(head.tasks)?.value;
  const loadedPlayers = loadPlayers(records, context.encoder, resolver.resolve);
  resolver.requireNoneMissing(state, "state", true);
  resolver.requireNoneMissing(tasks, "tasks");
  for (const { data } of loadedPlayers.players) resolver.requireNoneMissing(data, "player.data");
  return {
    ...fresh,
    records,
    closeReason: JSON.parse(records.get(CLOSING) ?? "null") ?? undefined,
    containers,
    state,
    shapes,
    tasks,
    emptySince: records.has(EMPTY_SINCE) ? Number(records.get(EMPTY_SINCE)) : undefined,
    settings: records.has(SETTINGS) ? JSON.parse(records.get(SETTINGS) as string) : NO_SETTINGS,
    ...loadedPlayers,
  };
}

/**
 * Keeps the store's copy of one room up to date. Whatever changes the room calls `markDirty`. The `GroupCommit` later
 * calls `write`, between two transactions, and this class then adds the records that have changed to the batch.
 */
export class StoredRoom implements Writer {
  /** Called when the room leaves this process and stays in the store. */
  onLeftInStore: (() => void) | undefined;
  private readonly room: StorableRoom;
  private readonly groupCommit: GroupCommit;
  private readonly nodes: StoredNodes;
  private readonly players: StoredPlayers;
  private readonly blankRooms: BlankRooms;
  /** What the next batch gets for this room. */
  private pending: RoomWrite = { records: new Map() };
  private storedEmptySince: number | undefined;
  private storedSettings: SettingValues;
  /** The room's entry in the directory as it was last written. Null until then, since an earlier node can have left one. */
  private storedEntry: string | undefined | null = null;
  /**
   * The digest by which `BlankRooms` recognises an unused room. Undefined for a room that is kept whatever its state
   * is.
   */
  private startDigest: string | undefined;
  /** Whether the room has been released, erased or abandoned, after which its changes are not written. */
  private hasEnded = false;

  constructor(
    room: StorableRoom,
    { shape, version }: CompiledGame,
    groupCommit: GroupCommit,
    blankRooms: BlankRooms,
    loaded: LoadedRoom | undefined,
    outline: Outline | undefined,
  ) {
    const { records } = this.pending;
    this.room = room;
    this.groupCommit = groupCommit;
    this.blankRooms = blankRooms;
    this.storedEmptySince = loaded?.emptySince;
    this.storedSettings = room.settings.values;
    if (this.storedSettings !== NO_SETTINGS) records.set(SETTINGS, JSON.stringify(this.storedSettings));
    this.nodes = new StoredNodes(pathsOfShapes(shape), room.classes, this.markDirty);
    this.players = new StoredPlayers(room.members, loaded, this.markDirty);
    if (loaded !== undefined) {
      this.nodes.adopt(loaded, room.tasks.node.tracker, records);
      this.startDigest = loaded.records.get(START_DIGEST);
    } else if (!room.hasReadWasLoaded && !isMadeToOrder(this.storedSettings)) {
      this.startDigest = blankRooms.digestOf(room.root?.container);
      records.set(START_DIGEST, this.startDigest);
    }
    const state = room.root !== undefined && shape.isStored ? this.nodes.addRoot(room.root) : undefined;
    const tasks = this.nodes.addRoot(room.tasks.node);
    records.set(HEAD, JSON.stringify({ version, state, tasks, outline } satisfies Head));
    // Each container is compared with its record now, so that its next change can be written as a delta.
    this.nodes.write(records);
    this.markDirty();
  }

  /** Asks for the room to be written in the next commit. */
  readonly markDirty = (): void => {
    if (!this.hasEnded) this.groupCommit.markDirty(this);
  };

  /** Starts storing a player who joins. This must be called before anything is sent to the player. */
  addPlayer(player: LivePlayer): void {
    this.players.add(player);
  }

  /**
   * Writes the room for the last time, and lets another process take it. A room in which nothing has happened is
   * erased.
   */
  release(): void {
    const { members, tasks, lifecycle } = this.room;
    if (this.hasEnded) return;
    this.gatherSettings();
    const nextTaskAt = tasks.nextAt;
    if (members.size === 0 && nextTaskAt === undefined) {
      if (this.isBlank()) {
        this.erase();
        return;
      }
      this.markNotBlank();
    }
    this.onLeftInStore?.();
    this.gatherChanges();
    this.nodes.collectGarbage(this.pending.records);
    // A room with players is due to be loaded again at once, and an empty one for its next task or its expiry.
    const wakeAt = members.size > 0 ? 0 : Math.min(nextTaskAt ?? Number.POSITIVE_INFINITY, lifecycle.expiresAt);
    this.end({ ...this.pending, release: { wakeAt: Number.isFinite(wakeAt) ? wakeAt : undefined } });
  }

  /** Records that the room is closing, so that the next process finishes the closing if this one stops first. */
  markClosing(reason: string): void {
    this.pending.records.set(CLOSING, JSON.stringify(reason));
    this.markDirty();
  }

  /** Deletes the room from the store with the next commit. */
  erase(): void {
    if (!this.hasEnded) this.end({ records: new Map(), isErased: true, release: { wakeAt: undefined } });
  }

  /** Stops gathering the room's changes, because the room in memory is being discarded. */
  abandon(): void {
    this.hasEnded = true;
  }

  write(batch: Batch): void {
    if (!this.hasEnded) this.gatherChanges();
    const { records, release, entry } = this.pending;
    if (records.size > 0 || release || entry !== undefined) batch.rooms.set(this.room.name, this.pending);
    this.pending = { records: new Map() };
  }

  private isBlank(): boolean {
    const { name, root, match, hasReadWasLoaded } = this.room;
    if (this.startDigest === undefined || hasReadWasLoaded || match !== undefined) return false;
    return this.blankRooms.isBlank(name, root?.container, this.startDigest);
  }

  /** From this call on the room stays in the store, even if its state returns to what it was at the start. */
  private markNotBlank(): void {
    if (this.startDigest !== undefined) this.pending.records.set(START_DIGEST, undefined);
    this.startDigest = undefined;
  }

  private gatherChanges(): void {
    const { members, players, lifecycle } = this.room;
    const { records } = this.pending;
    if (this.room.hasReadWasLoaded) this.markNotBlank();
    this.gatherSettings();
    this.nodes.write(records);
    this.players.write(members, players, records);
    if (lifecycle.emptySince !== this.storedEmptySince) records.set(EMPTY_SINCE, lifecycle.emptySince?.toString());
    this.storedEmptySince = lifecycle.emptySince;
  }

  private gatherSettings(): void {
    const { settings, directoryEntry } = this.room;
    if (directoryEntry !== this.storedEntry) this.pending.entry = directoryEntry ?? null;
    this.storedEntry = directoryEntry;
    if (settings.values === this.storedSettings) return;
    this.storedSettings = settings.values;
    this.pending.records.set(SETTINGS, JSON.stringify(settings.values));
    // Creating the room again would not bring back a change that the game has made after `onCreate`.
    this.markNotBlank();
  }

  private end(lastWrite: RoomWrite): void {
    this.markDirty();
    this.pending = lastWrite;
    this.hasEnded = true;
  }
}

/** Whether a client has given a room something that creating it again by its name would lose. */
function isMadeToOrder({ options, invitation }: SettingValues): boolean {
  return options !== undefined || invitation !== undefined;
}
