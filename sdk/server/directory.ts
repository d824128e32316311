import { createEndpoint } from "../link/endpoint.ts";
import type { ServerContext } from "./context.ts";
import { LiveRoom, type RoomEvents } from "./live-room.ts";

export const DEFAULT_ROOM = "main";

export const ROOM_NAME_RULE = "a room's name has at most 64 characters, and no control characters";

export function isRoomName(name: unknown): name is string {
  return typeof name === "string" && /^[^\p{Cc}\p{Cs}]{1,64}$/u.test(name);
}

export const gameKeyOf = (room: string): string => String(room).split("/", 1)[0] as string;

/** A server's rooms, by name, within its limit. */
export class Directory implements RoomEvents {
  readonly rooms = new Map<string, LiveRoom>();
  private readonly context: ServerContext;
  /** Those of the game's further games, by their keys. */
  private readonly further: ReadonlyMap<string, ServerContext>;
  /** Rooms that can close to make way, the longest empty first. */
  private readonly idle = new Set<LiveRoom>();
  /** The names of rooms that the server's own code asked for, which never make way. */
  private readonly kept = new Set<string>();
  private readonly running = new Set<Promise<unknown>>();
  /** Set when the server closes: the rooms that it had. */
  private lastRooms: Map<string, LiveRoom> | undefined;

  constructor(context: ServerContext) {
    this.context = context;
    const { limits, clock } = context;
    this.further = new Map(
      Array.from(context.game.games, ([key, game]) => [
        key,
        { ...context, ...createEndpoint("server", game.vocabulary, limits, clock), flusher: context.flusher, game },
      ]),
    );
  }

  /** Of the game that a room of this name runs. */
  contextOf(name: string): ServerContext {
    return this.further.get(gameKeyOf(name)) ?? this.context;
  }

  /** For the server's own code. Throws if there is no place, or if the game cannot make the room. */
  keep(name: string): LiveRoom {
    if (!isRoomName(name)) throw new TypeError(ROOM_NAME_RULE);
    // So that `onLeave` can still reach another room while the server stops, and cannot bring one back to life.
    const last = this.lastRooms?.get(name);
    if (last !== undefined) return last;
    if (this.lastRooms !== undefined) throw new Error("the server has closed");
    const room = this.open(name);
    if (room === undefined) throw new RangeError(`the limit of ${this.context.limits.rooms} rooms is reached`);
    this.kept.add(name);
    this.idle.delete(room);
    return room;
  }

  /** Undefined if there is no place. Throws if the game cannot make the room. */
  open(name: string): LiveRoom | undefined {
    const existing = this.rooms.get(name);
    if (existing !== undefined) return existing;
    if (this.rooms.size >= this.context.limits.rooms) {
      const [longestEmpty] = this.idle;
      if (longestEmpty === undefined) return undefined;
      longestEmpty.close();
    }
    const room = new LiveRoom(this.contextOf(name), name, this);
    if (room.isClosed) return undefined;
    this.rooms.set(name, room);
    this.emptied(room);
    return room;
  }

  occupied(room: LiveRoom): void {
    this.idle.delete(room);
  }

  emptied(room: LiveRoom): void {
    if (!this.kept.has(room.name)) this.idle.add(room);
  }

  closed(room: LiveRoom): void {
    this.rooms.delete(room.name);
    this.idle.delete(room);
    if (room.name !== DEFAULT_ROOM) this.kept.delete(room.name);
  }

  track(work: Promise<unknown>): void {
    this.running.add(work);
    void work.then(() => this.running.delete(work));
  }

  /** Resolves when every `onLeave` and `onClose` has finished. */
  async close(reason: string): Promise<void> {
    this.lastRooms ??= new Map(this.rooms);
    for (const room of this.rooms.values()) room.close(reason);
    await Promise.all(this.running);
  }
}
