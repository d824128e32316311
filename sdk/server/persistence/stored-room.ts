import { notAsync } from "../../core/guard.ts";
import type { FieldShape } from "../../state/shape.ts";
import type { GroupCommit, Writer } from "../../store/group-commit.ts";
import type { Batch, Records, RoomWrite } from "../../store/store.ts";
import { migrateValue } from "../../store/versions.ts";
import type { ServerContext } from "../context.ts";
import type { LivePlayer } from "../players/live-player.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import type { RoomOrigin } from "../rooms/room-lifecycle.ts";
import type { BlankRooms } from "./blank-rooms.ts";
import { type LoadedNodes, loadNodes, StoredNodes } from "./stored-nodes.ts";
import { type LoadedPlayers, loadPlayers, StoredPlayers } from "./stored-players.ts";
import { fillUnstored, pathsOfShapes } from "./stored-shapes.ts";

const HEAD = "room";
/** Holds the reason, from `room.close()` until `onClose` has run. */
const CLOSING = "closing";
/** Holds the time since 1970 at which the room's last player left, while it has none. */
const EMPTY_SINCE = "empty";
/** Holds the digest of the state after the first `onCreate`, while the room can still turn out to be blank. */
const START = "start";

/** The record from which a room's others are found. */
interface Head {
  readonly version: number;
  readonly state: number | undefined;
  readonly tasks: number;
}

/** A room as the store has given it. */
export interface Loaded extends RoomOrigin, LoadedNodes, LoadedPlayers {
  readonly closingFor: string | undefined;
}

/** Throws if the game cannot take it. */
export function loadRoom({ game, encoder }: ServerContext, name: string, records: Records): Loaded {
  const head = JSON.parse(records.get(HEAD) ?? "") as Head;
  const { containers } = loadNodes(records, head.state === undefined ? [head.tasks] : [head.tasks, head.state]);
  const fresh = notAsync("state", game.hooks.state?.(name));
  const stored = containers.get(head.state as number)?.value;
  const state = stored === undefined || !game.shape.isStored ? fresh : migrateValue(game, head.version, stored);
  // A container keeps its shape wherever it has been put, so that what was hidden stays hidden.
  const byPath = new Map(Array.from(pathsOfShapes(game.shape), ([shape, path]) => [path, shape]));
  const shapes = new Map<object, FieldShape>();
  for (const { value, flat } of head.version === game.version && state === stored ? containers.values() : []) {
    const shape = byPath.get(flat[1]);
    if (shape !== undefined) shapes.set(value, shape);
  }
  if (state !== fresh) fillUnstored(state, game.shape, fresh);
  for (const [value, shape] of shapes) if (!shape.isAllStored) fillUnstored(value, shape);
  return {
    records,
    closingFor: JSON.parse(records.get(CLOSING) ?? "null") ?? undefined,
    containers,
    state,
    shapes,
    tasks: containers.get(head.tasks)?.value,
    emptySince: records.has(EMPTY_SINCE) ? Number(records.get(EMPTY_SINCE)) : undefined,
    ...loadPlayers(records, encoder),
  };
}

/** Keeps the store's copy of one room up to date. */
export class StoredRoom implements Writer {
  /** Is told when the room leaves this process and stays in the store. */
  onLeftInStore: (() => void) | undefined;
  private readonly room: LiveRoom;
  private readonly groupCommit: GroupCommit;
  private readonly nodes: StoredNodes;
  private readonly players: StoredPlayers;
  private readonly blankRooms: BlankRooms;
  /** For the next batch. */
  private pending: RoomWrite = { records: new Map() };
  private storedEmptySince: number | undefined;
  /** Undefined for a room that is kept whatever its state becomes. */
  private start: string | undefined;
  private hasEnded = false;

  constructor(room: LiveRoom, groupCommit: GroupCommit, blankRooms: BlankRooms, loaded: Loaded | undefined) {
    const { shape, version } = room.context.game;
    const { records } = this.pending;
    this.room = room;
    this.groupCommit = groupCommit;
    this.blankRooms = blankRooms;
    this.storedEmptySince = loaded?.emptySince;
    this.nodes = new StoredNodes(pathsOfShapes(shape), this.markDirty);
    this.players = new StoredPlayers(room.members, loaded, this.markDirty);
    if (loaded !== undefined) {
      this.nodes.adopt(loaded, records);
      this.start = loaded.records.get(START);
    } else if (!room.hasReadWasLoaded) {
      this.start = blankRooms.digestOf(room.state);
      records.set(START, this.start);
    }
    const state = room.root !== undefined && shape.isStored ? this.nodes.addRoot(room.root) : undefined;
    records.set(HEAD, JSON.stringify({ version, state, tasks: this.nodes.addRoot(room.tasks.node) } satisfies Head));
    // Each container is compared with its record now, so that its next change can be a delta.
    this.nodes.write(records);
    this.markDirty();
  }

  readonly markDirty = (): void => {
    if (!this.hasEnded) this.groupCommit.markDirty(this);
  };

  /** Comes before anything is sent to a player who joins. */
  follow(player: LivePlayer): void {
    this.players.follow(player);
  }

  /** The room leaves this process as it is now. If nothing has happened in it, it leaves the store too. */
  release(): void {
    const { members, tasks, lifecycle: life } = this.room;
    if (this.hasEnded) return;
    const taskAt = tasks.nextAt;
    if (members.size === 0 && taskAt === undefined) {
      if (this.isBlank()) {
        this.erase();
        return;
      }
      this.keepForGood();
    }
    this.onLeftInStore?.();
    this.gather();
    this.nodes.collect(this.pending.records);
    const wakeAt = members.size > 0 ? 0 : Math.min(taskAt ?? Number.POSITIVE_INFINITY, life.expiresAt);
    this.end({ ...this.pending, release: { wakeAt: Number.isFinite(wakeAt) ? wakeAt : undefined } });
  }

  markClosing(reason: string): void {
    this.pending.records.set(CLOSING, JSON.stringify(reason));
    this.markDirty();
  }

  erase(): void {
    if (!this.hasEnded) this.end({ records: new Map(), isErased: true, release: { wakeAt: undefined } });
  }

  /** It no longer counts, and must not be written. */
  abandon(): void {
    this.hasEnded = true;
  }

  write(batch: Batch): void {
    if (!this.hasEnded) this.gather();
    if (this.pending.records.size > 0 || this.pending.release) batch.rooms.set(this.room.name, this.pending);
    this.pending = { records: new Map() };
  }

  private isBlank(): boolean {
    const { name, state, match, hasReadWasLoaded } = this.room;
    if (this.start === undefined || hasReadWasLoaded || match !== undefined) return false;
    return this.blankRooms.isBlank(name, state, this.start);
  }

  private keepForGood(): void {
    if (this.start !== undefined) this.pending.records.set(START, undefined);
    this.start = undefined;
  }

  private gather(): void {
    const { members, players, lifecycle: life } = this.room;
    const { records } = this.pending;
    if (this.room.hasReadWasLoaded) this.keepForGood();
    this.nodes.write(records);
    this.players.write(members, players, records);
    if (life.emptySince !== this.storedEmptySince) records.set(EMPTY_SINCE, life.emptySince?.toString());
    this.storedEmptySince = life.emptySince;
  }

  private end(last: RoomWrite): void {
    this.markDirty();
    [this.pending, this.hasEnded] = [last, true];
  }
}
