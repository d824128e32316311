import { invalidArgument, withCode } from "../../../protocol/errors.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import { MessageEncoder } from "../../connection/message-encoder.ts";
import type { Cancel } from "../../core/clock.ts";
import type { ResumableSessions } from "../admission/resumable-sessions.ts";
import { type CompiledGame, compileGame } from "../compile-game.ts";
import type { ServerContext } from "../context.ts";
import { Lobby } from "../lobby/lobby.ts";
import { entryOf } from "../lobby/room-entry.ts";
import { type MatchName, parseMatchName } from "../matchmaking/match.ts";
import { queueGame } from "../matchmaking/queue-game.ts";
import { type Creation, RoomLoader } from "../persistence/room-loader.ts";
import type { RoomStorage } from "../persistence/stored-room.ts";
import { LiveRoom, type RoomOwner } from "./live-room.ts";
import { canBeUnloaded, chooseRoomToEvict } from "./room-eviction.ts";

export const DEFAULT_ROOM = "main";

const EVICTION_REASON = "the server has too many rooms, and this address has the most";

export const ROOM_NAME_RULE = "a room's name has at most 64 characters, and no control characters";

export function isRoomName(name: unknown): name is string {
  return typeof name === "string" && /^[^\p{Cc}\p{Cs}]{1,64}$/u.test(name);
}

/**
 * The part of a room's name before its first slash. If that is a key in the game's `games`, the room runs that game.
 */
export const gameKeyOf = (room: string): string => String(room).split("/", 1)[0] as string;

/**
 * Holds the rooms that this process has in memory, by name. It creates them, picks the game that each runs, closes or
 * unloads those that stay empty, and evicts one when the limit `rooms` is reached. On a server with a store, every room
 * is opened through `loader`, which reads the room's records and then calls `create`.
 */
export class RoomRegistry implements RoomOwner {
  readonly rooms = new Map<string, LiveRoom>();
  /** Those of `rooms` that run one of the user's games, which a matchmaking queue does not. */
  readonly gameRooms = new Map<string, LiveRoom>();
  readonly sessions: ResumableSessions;
  readonly lobby: Lobby;
  /** Undefined if the server has no store. */
  readonly loader: RoomLoader | undefined;
  /** While this returns true, a client's new room has to evict another, as if the limit `rooms` were reached. */
  isMemoryShort: () => boolean = () => false;
  private readonly context: ServerContext;
  /** The context of each game in the main game's `games`, by its key. */
  private readonly gameContexts = new Map<string, ServerContext>();
  /** The context of each matchmaking queue, by the name of the queue's room. */
  private readonly queueContexts = new Map<string, ServerContext>();
  /** The empty rooms that are not pinned, the longest empty first. Each has the timer that will close or unload it. */
  private readonly idle = new Map<LiveRoom, Cancel>();
  /** The names of the rooms that the server's own code has asked for. These are never evicted, and never expire. */
  private readonly pinned = new Set([DEFAULT_ROOM]);
  /** The rooms that have left `rooms` and can still have hooks to run, each with the promise of their end. */
  private readonly closing = new Map<LiveRoom, Promise<unknown>>();
  /**
   * The evicted rooms that will be unloaded when their players' `onLeave` has run. They do not count towards the limit.
   */
  private readonly evicted = new Set<LiveRoom>();
  /** The rooms that the server had when it began to close. Undefined until then. */
  private roomsAtClose: Map<string, LiveRoom> | undefined;

  constructor(context: ServerContext, sessions: ResumableSessions) {
    const { game: mainGame, groupCommit } = context;
    this.context = context;
    this.sessions = sessions;
    this.lobby = new Lobby(context, this.rooms);
    this.loader = groupCommit && new RoomLoader(context, groupCommit, this);
    this.addQueues("", mainGame);
    for (const [key, game] of mainGame.games) {
      this.gameContexts.set(key, this.contextFor(game));
      this.addQueues(`${key}/`, game);
    }
  }

  /**
   * The context of the game that a room of this name belongs to. For a queue, that is the game that declares the queue.
   */
  gameContextOf(name: string): ServerContext {
    return this.gameContexts.get(gameKeyOf(name)) ?? this.context;
  }

  /** The context of the game that runs in a room of this name. For a queue, that is the game that `queueGame` makes. */
  roomContextOf(name: string): ServerContext {
    return this.queueContexts.get(name) ?? this.gameContextOf(name);
  }

  /** What the names of a game's rooms start with: an inner game's key and a slash, and nothing for the main game. */
  prefixOf(name: string): string {
    return this.gameContexts.has(gameKeyOf(name)) ? `${gameKeyOf(name)}/` : "";
  }

  /** Whether a name is that of a matchmaking queue, or of one of its matches. */
  isMadeByQueues(name: string): boolean {
    return this.queueContexts.has(name) || this.matchOf(name) !== undefined;
  }

  /**
   * Splits the name of a match into its parts. Undefined unless the name is that of a match of one of this server's
   * queues.
   */
  matchOf(name: string): MatchName | undefined {
    const match = this.queueContexts.size === 0 ? undefined : parseMatchName(name);
    return match !== undefined && this.queueContexts.has(match.queue) ? match : undefined;
  }

  /**
   * Implements `server.room`: returns a room, and keeps it in memory from then on. Without a store it creates a missing
   * room, and throws if the limit is reached or the game fails. With a store it throws unless the room is already
   * loaded.
   */
  pin(name: string): LiveRoom {
    if (!isRoomName(name)) throw invalidArgument(ROOM_NAME_RULE);
    if (this.roomsAtClose !== undefined) {
      // While the server stops, `onLeave` can still get a room that the server had, but cannot open one again.
      const room = this.roomsAtClose.get(name);
      if (room === undefined) throw withCode("closed", new Error("the server has closed"));
      return room;
    }
    const room = this.rooms.get(name) ?? (this.loader === undefined ? this.create(name, {}) : undefined);
    if (room === undefined && this.loader !== undefined) {
      const message = `the room ${name} is not loaded here; await server.open(name) loads it`;
      throw withCode("room-not-loaded", new Error(message));
    }
    if (room === undefined)
      throw withCode("limit-reached", new RangeError(`the limit of ${this.context.limits.rooms} rooms is reached`));
    this.pinned.add(name);
    this.stopIdleTimer(room);
    return room;
  }

  /**
   * Implements `server.open`: like `pin`, but loads the room first and waits for its `onCreate`. Undefined if another
   * node has it.
   */
  async loadAndPin(name: string): Promise<LiveRoom | undefined> {
    const location = isRoomName(name) ? await this.loader?.locate(name, {}) : undefined;
    if (location !== undefined && "node" in location) return undefined;
    if (location === undefined && this.loader !== undefined && isRoomName(name))
      throw withCode("limit-reached", new RangeError(`there is no place for the room ${name}`));
    const room = this.pin(name);
    await room.lifecycle.creating;
    return room;
  }

  /**
   * Creates a room. Returns undefined if there is no place for it, if the server is closing, or if `onCreate` has closed
   * it. Throws if the game fails. On a server with a store, only `loader` may call this.
   */
  create(name: string, { requester, settings }: Creation, storage?: RoomStorage): LiveRoom | undefined {
    if (this.roomsAtClose !== undefined) return undefined;
    const isFull = this.rooms.size - this.evicted.size >= this.context.limits.rooms;
    const mustEvict = isFull || (requester !== undefined && this.isMemoryShort());
    if (mustEvict && !this.evictFor(requester)) return undefined;
    const room = new LiveRoom(this.roomContextOf(name), name, this, storage, requester, settings);
    if (room.isClosed) return undefined;
    this.rooms.set(name, room);
    if (!this.queueContexts.has(name)) this.gameRooms.set(name, room);
    if (room.players.size === 0) this.onEmptied(room);
    const list = (): void => this.onListingChanged(room);
    void room.lifecycle.creating?.then(list, () => {});
    list();
    return room;
  }

  onListingChanged(room: LiveRoom): void {
    if (this.rooms.get(room.name) !== room || room.isCreating) return;
    const entry = entryOf(room, this.prefixOf(room.name));
    this.lobby.directory.setOwn(room.name, entry);
    if (!this.context.groupCommit?.store.isShared) return;
    room.directoryEntry = JSON.stringify(entry);
    if (entry !== undefined) room.stored?.markDirty();
  }

  onOccupied(room: LiveRoom): void {
    this.stopIdleTimer(room);
  }

  /**
   * Starts the timer after which an empty room is closed or unloaded. If the room still has work when the timer fires,
   * the timer starts again.
   */
  onEmptied(room: LiveRoom): void {
    const { clock, limits } = this.context;
    if (this.pinned.has(room.name)) return;
    let waitsForAsyncCall = false;
    const check = (): void => {
      // A store loads a room again when a task is due, so a stored room stays in memory only for a task that is due
      // soon.
      const { nextAt } = room.tasks;
      const isTaskWaiting =
        nextAt !== undefined && (room.stored === undefined || nextAt < clock.date() + limits.emptyMs);
      // An async function does not extend the time twice in a row, because it may never end.
      waitsForAsyncCall = !waitsForAsyncCall && room.jobs.isAwaiting;
      if ((isTaskWaiting && !this.hasExpired(room)) || waitsForAsyncCall || room.jobs.waiting > 0 || room.isCreating)
        this.idle.set(room, clock.after(this.idleCheckDelay(room), check));
      else this.closeOrUnload(room);
    };
    this.stopIdleTimer(room);
    this.idle.set(room, clock.after(this.idleCheckDelay(room), check));
  }

  onRemoved(room: LiveRoom, gone: Promise<unknown>): void {
    if (this.rooms.get(room.name) === room) {
      this.rooms.delete(room.name);
      this.gameRooms.delete(room.name);
      this.lobby.directory.removeOwn(room.name);
    }
    this.stopIdleTimer(room);
    this.evicted.delete(room);
    if (room.name !== DEFAULT_ROOM && room.stored === undefined) this.pinned.delete(room.name);
    this.loader?.onRoomRemoved(room.name, gone);
    const forgotten = gone.then(() => {
      this.closing.delete(room);
      if (!this.context.work.isStopping)
        room.jobs.limitPendingCalls(this.context.work, `the room ${room.name}, which has ended`);
    });
    this.closing.set(room, forgotten);
    this.context.work.track(forgotten);
  }

  /**
   * If a room of this name has closed and waits to run its `onClose`, returns a promise of that. A new room should wait
   * for it, so that its `onCreate` comes afterwards. With a store, `loader` does that by itself.
   */
  whenClosed(name: string): Promise<unknown> | undefined {
    if (this.rooms.has(name)) return undefined;
    for (const [room, forgotten] of this.closing) if (room.name === name) return forgotten;
    return undefined;
  }

  /** Frees memory by unloading the empty rooms that a store keeps and that have no work in progress. */
  unloadIdleRooms(): void {
    for (const room of this.idle.keys())
      if (canBeUnloaded(room) && !room.jobs.isAwaiting && !room.jobs.isStalled) room.lifecycle.unload();
  }

  /** Whether a room has been empty for longer than its game's `expireAfterMs`. */
  hasExpired(room: LiveRoom): boolean {
    return !this.pinned.has(room.name) && room.lifecycle.expiresAt <= this.context.clock.date();
  }

  /**
   * Drops every room without writing it. A node does this when it has lost its lease, since others may then have its
   * rooms.
   */
  forgetAll(): void {
    for (const room of [...this.rooms.values(), ...this.closing.keys()]) room.lifecycle.abandon();
    this.loader?.forgetAll();
  }

  /**
   * Opens no more rooms. Without a store it closes every room. With a store it disconnects only the players who cannot
   * resume, and the caller unloads the rooms when the hooks of those players have finished.
   */
  close(reason: string): void {
    this.roomsAtClose ??= new Map(this.rooms);
    for (const room of this.rooms.values()) {
      if (this.loader === undefined) room.close(reason);
      else room.disconnectUnresumable(reason);
    }
  }

  /** A copy of the server's context for another game, which has its own vocabulary. */
  private contextFor(game: CompiledGame): ServerContext {
    const { vocabulary } = game;
    const encoder = new MessageEncoder("server", vocabulary, this.context.limits.messageBytes);
    return { ...this.context, vocabulary, encoder, game };
  }

  private addQueues(roomPrefix: string, { hooks, classes }: CompiledGame): void {
    for (const [key, queue] of Object.entries(hooks.queues ?? {})) {
      // A queue handles its game's named objects and the data of its players, and so needs that game's classes.
      const game = { ...compileGame(queueGame(hooks, key, queue)), classes };
      this.queueContexts.set(roomPrefix + key, this.contextFor(game));
    }
  }

  private stopIdleTimer(room: LiveRoom): void {
    const cancel = this.idle.get(room);
    cancel?.();
    this.idle.delete(room);
  }

  /**
   * Milliseconds until an empty room is next considered for closing or unloading: the limit `emptyMs`, or less if the
   * room expires sooner.
   */
  private idleCheckDelay(room: LiveRoom): number {
    const { clock, limits } = this.context;
    const untilExpiry = room.lifecycle.expiresAt - clock.date();
    if (untilExpiry <= 0) return limits.emptyMs;
    // A timer can fire a millisecond early by the wall clock, and the room would then be unloaded and not closed.
    return Math.min(limits.emptyMs, untilExpiry + 1);
  }

  /** Evicts one room to make place for a new one. Returns false if no room may be evicted for this requester. */
  private evictFor(requester: Source | undefined): boolean {
    const candidates = [...this.idle.keys()];
    for (const room of this.rooms.values())
      if (room.players.size > 0 && !this.pinned.has(room.name)) candidates.push(room);
    const room = chooseRoomToEvict(
      candidates.filter((candidate) => !this.evicted.has(candidate)),
      requester,
    );
    if (room === undefined) return false;
    if (room.players.size > 0 && canBeUnloaded(room)) this.emptyAndUnload(room);
    else this.closeOrUnload(room, EVICTION_REASON);
    return true;
  }

  /**
   * Kicks the players before it unloads the room, because a room that is stored with players is loaded again at once.
   */
  private emptyAndUnload(room: LiveRoom): void {
    this.evicted.add(room);
    for (const player of room.players) player.kick(EVICTION_REASON);
    // This empty job has its turn after every `onLeave` that the kicks have queued.
    void room.hookRunner
      .runSoon("eviction", undefined, () => {})
      .then(() => {
        this.evicted.delete(room);
        // An async `onLeave` can still need the room. The idle timer then unloads it, like any other empty room.
        if (room.players.size === 0 && !room.jobs.isAwaiting && !room.presence.isLeaving) room.lifecycle.unload();
      });
  }

  private closeOrUnload(room: LiveRoom, reason?: string): void {
    if (canBeUnloaded(room) && !this.hasExpired(room)) room.lifecycle.unload();
    else room.close(reason);
  }
}
