import { invalidArgument } from "../../../protocol/errors.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import { MessageEncoder } from "../../connection/message-encoder.ts";
import type { Cancel } from "../../core/clock.ts";
import type { Sessions } from "../admission/sessions.ts";
import { type CompiledGame, compileGame } from "../compile-game.ts";
import type { ServerContext } from "../context.ts";
import { parseMatchName, queueGame } from "../matchmaking/queue-game.ts";
import { RoomLoader } from "../persistence/room-loader.ts";
import { LiveRoom, type RoomEvents } from "./live-room.ts";
import { chooseRoomToEvict } from "./room-eviction.ts";
import type { RoomStorage } from "./room-lifecycle.ts";

export const DEFAULT_ROOM = "main";

const EVICTED = "the server has too many rooms, and this address has the most";

export const ROOM_NAME_RULE = "a room's name has at most 64 characters, and no control characters";

export function isRoomName(name: unknown): name is string {
  return typeof name === "string" && /^[^\p{Cc}\p{Cs}]{1,64}$/u.test(name);
}

export const gameKeyOf = (room: string): string => String(room).split("/", 1)[0] as string;

/** The rooms that a process has in memory, by name, within its limit. */
export class RoomRegistry implements RoomEvents {
  readonly rooms = new Map<string, LiveRoom>();
  readonly sessions: Sessions;
  /** Undefined without a store. */
  readonly loader: RoomLoader | undefined;
  /** While this holds, the rooms count as being at their limit. */
  isMemoryShort: () => boolean = () => false;
  private readonly context: ServerContext;
  /** Those of the game's further games, by their keys, and of all queues, by their rooms. */
  private readonly further = new Map<string, ServerContext>();
  private readonly queues = new Map<string, ServerContext>();
  /** Rooms that can make way, the longest empty first, each with the end of its time. */
  private readonly idle = new Map<LiveRoom, Cancel>();
  /** The names of rooms that the server's own code asked for, which never make way. */
  private readonly kept = new Set([DEFAULT_ROOM]);
  /** They have left `rooms`, and can still have hooks to run. */
  private readonly closing = new Set<LiveRoom>();
  /** They have made way, and are unloaded when their players' `onLeave` has run. */
  private readonly evicted = new Set<LiveRoom>();
  private readonly running = new Set<Promise<unknown>>();
  /** Set when the server closes: the rooms that it had. */
  private lastRooms: Map<string, LiveRoom> | undefined;

  constructor(context: ServerContext, sessions: Sessions) {
    const { limits, groupCommit } = context;
    const contextFor = (game: CompiledGame): ServerContext => ({
      ...context,
      vocabulary: game.vocabulary,
      encoder: new MessageEncoder("server", game.vocabulary, limits.messageBytes),
      game,
    });
    this.context = context;
    this.sessions = sessions;
    this.loader = groupCommit && new RoomLoader(context, groupCommit, this);
    for (const [key, game] of context.game.games) this.further.set(key, contextFor(game));
    for (const [prefix, { hooks }] of [
      ["", context.game] as const,
      ...Array.from(context.game.games, ([key, game]) => [`${key}/`, game] as const),
    ])
      for (const [key, queue] of Object.entries(hooks.queues ?? {}))
        this.queues.set(prefix + key, contextFor(compileGame(queueGame(hooks, key, queue))));
  }

  /** Of the game that a room of this name belongs to. */
  gameContextOf(name: string): ServerContext {
    return this.further.get(gameKeyOf(name)) ?? this.context;
  }

  /** Of the game that it runs, which for a queue is another. */
  roomContextOf(name: string): ServerContext {
    return this.queues.get(name) ?? this.gameContextOf(name);
  }

  matchOf(name: string): ReturnType<typeof parseMatchName> {
    const match = this.queues.size === 0 ? undefined : parseMatchName(name);
    return match !== undefined && this.queues.has(match.queue) ? match : undefined;
  }

  /** For the server's own code. Throws if there is no place, or if the game cannot make the room. */
  pin(name: string): LiveRoom {
    if (!isRoomName(name)) throw invalidArgument(ROOM_NAME_RULE);
    // So that `onLeave` can still reach another room while the server stops, and cannot bring one back to life.
    const last = this.lastRooms?.get(name);
    if (last !== undefined) return last;
    if (this.lastRooms !== undefined) throw new Error("the server has closed");
    const room = this.loader === undefined ? this.open(name) : this.rooms.get(name);
    if (room === undefined && this.loader !== undefined)
      throw new Error(`the room ${name} is not loaded here; await server.open(name) loads it`);
    if (room === undefined) throw new RangeError(`the limit of ${this.context.limits.rooms} rooms is reached`);
    this.kept.add(name);
    this.occupied(room);
    return room;
  }

  /** Undefined if another node has it. */
  async loadAndPin(name: string): Promise<LiveRoom | undefined> {
    const reached = isRoomName(name) ? await this.loader?.locate(name, false) : undefined;
    if (reached !== undefined && "node" in reached) return undefined;
    if (reached === undefined && this.loader !== undefined && isRoomName(name))
      throw new RangeError(`there is no place for the room ${name}`);
    const room = this.pin(name);
    await room.lifecycle.creating;
    return room;
  }

  /** Without a store. */
  open(name: string, asker?: Source): LiveRoom | undefined {
    return this.rooms.get(name) ?? this.create(name, asker);
  }

  /** Undefined if there is no place. Throws if the game cannot make the room. */
  create(name: string, asker: Source | undefined, storing?: RoomStorage): LiveRoom | undefined {
    if (this.lastRooms !== undefined) return undefined;
    const isFull = this.rooms.size - this.evicted.size >= this.context.limits.rooms;
    if ((isFull || (asker !== undefined && this.isMemoryShort())) && !this.makePlaceFor(asker)) return undefined;
    const room = new LiveRoom(this.roomContextOf(name), name, this, storing, asker);
    if (room.isClosed) return undefined;
    this.rooms.set(name, room);
    if (room.players.size === 0) this.emptied(room);
    return room;
  }

  occupied(room: LiveRoom): void {
    this.idle.get(room)?.();
    this.idle.delete(room);
  }

  emptied(room: LiveRoom): void {
    const { clock, limits } = this.context;
    if (this.kept.has(room.name)) return;
    let hasWaited = false;
    const expire = (): void => {
      // A store wakes a room for its task, unless that would be at once.
      const { nextAt } = room.tasks;
      const isNeeded = nextAt !== undefined && (room.stored === undefined || nextAt < clock.date() + limits.emptyMs);
      // Only once, since an async function may never end.
      hasWaited = !hasWaited && room.jobs.isAwaiting;
      if ((isNeeded && !this.hasExpired(room)) || hasWaited || room.jobs.waiting > 0 || room.lifecycle.creating)
        this.idle.set(room, clock.after(limits.emptyMs, expire));
      else this.retire(room);
    };
    this.occupied(room);
    this.idle.set(room, clock.after(limits.emptyMs, expire));
  }

  /** Unloads the empty rooms that a store keeps. */
  unloadIdleRooms(): void {
    for (const room of this.idle.keys())
      if (room.stored !== undefined && room.match === undefined && !room.jobs.isAwaiting && !room.jobs.isStalled)
        room.lifecycle.unload();
  }

  /** Whether a room has been empty for longer than its game keeps one. */
  hasExpired(room: LiveRoom): boolean {
    return !this.kept.has(room.name) && room.lifecycle.expiresAt <= this.context.clock.date();
  }

  /** For a node that has lost its lease. */
  forgetAll(): void {
    for (const room of [...this.rooms.values(), ...this.closing]) room.lifecycle.abandon();
    this.loader?.forgetAll();
  }

  left(room: LiveRoom, gone: Promise<unknown>): void {
    if (this.rooms.get(room.name) === room) this.rooms.delete(room.name);
    this.occupied(room);
    this.evicted.delete(room);
    if (room.name !== DEFAULT_ROOM && room.stored === undefined) this.kept.delete(room.name);
    this.loader?.left(room.name, gone);
    this.closing.add(room);
    this.track(gone.then(() => this.closing.delete(room)));
  }

  track(work: Promise<unknown>): void {
    this.running.add(work);
    void work.then(() => this.running.delete(work));
  }

  /** Resolves when every `onLeave` and `onClose` has finished. With `keepsPlayers`, another node can go on with them. */
  async close(reason: string, keepsPlayers: boolean): Promise<void> {
    this.lastRooms ??= new Map(this.rooms);
    for (const room of this.rooms.values()) {
      if (this.loader === undefined) room.close(reason);
      else if (keepsPlayers) room.lifecycle.unload();
      else for (const player of room.players) player.kick(reason);
    }
    await Promise.all(this.running);
    for (const room of this.rooms.values()) room.lifecycle.unload();
  }

  /** Tells whether a room has made way for a new one. */
  private makePlaceFor(asker: Source | undefined): boolean {
    const candidates = [...this.idle.keys()];
    for (const room of this.rooms.values())
      if (room.players.size > 0 && !this.kept.has(room.name)) candidates.push(room);
    const room = chooseRoomToEvict(
      candidates.filter((one) => !this.evicted.has(one)),
      asker,
    );
    if (room === undefined) return false;
    if (room.players.size === 0 || room.stored === undefined || room.match !== undefined) this.retire(room, EVICTED);
    else this.emptyAndUnload(room);
    return true;
  }

  /** A store would load a room again at once if it still had players. */
  private emptyAndUnload(room: LiveRoom): void {
    this.evicted.add(room);
    for (const player of room.players) player.kick(EVICTED);
    void room
      .runSoon("making way", undefined, () => {})
      .then(() => {
        this.evicted.delete(room);
        // An async `onLeave` can still need the room, which then goes as any empty one does.
        if (room.players.size === 0 && !room.jobs.isAwaiting) room.lifecycle.unload();
      });
  }

  /** A store keeps no match, which is over once it has been empty for a while. */
  private retire(room: LiveRoom, reason?: string): void {
    if (room.stored === undefined || room.match !== undefined || this.hasExpired(room)) room.close(reason);
    else room.lifecycle.unload();
  }
}
