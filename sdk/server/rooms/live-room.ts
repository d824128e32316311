import { invalidCall } from "../../../protocol/errors.ts";
import { Source } from "../../connection/fairness/sources.ts";
import type { Journal } from "../../connection/journal.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Listing } from "../../core/api/lobby.ts";
import type { ListNamedOptions, NamedPage } from "../../core/api/named.ts";
import type { Match, Room, Schedule, Sweepable } from "../../core/api/room.ts";
import type { Thing } from "../../core/api/thing.ts";
import type { Cancel } from "../../core/clock.ts";
import { wellFormed } from "../../core/well-formed.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import type { PlayerStream } from "../admission/player-stream.ts";
import type { ResumableSessions } from "../admission/resumable-sessions.ts";
import { interruptCalls } from "../calls/answer-call.ts";
import type { ServerContext } from "../context.ts";
import type { Failure } from "../game.ts";
import { NO_SETTINGS, RoomSettings } from "../lobby/room-settings.ts";
import { LiveAudience } from "../messaging/audience.ts";
import { Channels } from "../messaging/channels.ts";
import type { LiveChannel } from "../messaging/live-channel.ts";
import { type ClassNames, storableClassCheck } from "../persistence/class-table.ts";
import { startingState } from "../persistence/starting-state.ts";
import type { SavedPlayer } from "../persistence/stored-players.ts";
import type { RoomStorage, StoredRoom } from "../persistence/stored-room.ts";
import type { LivePlayer, PlayerRoom } from "../players/live-player.ts";
import { ChangeSender } from "../replication/change-sender.ts";
import type { Things } from "../things/things.ts";
import { JobQueue } from "../transactions/job-queue.ts";
import { checkNotReserved } from "../transactions/named-keys.ts";
import type { NamedObjects } from "../transactions/named-objects.ts";
import { RoomData } from "../transactions/room-data.ts";
import { synchronous } from "../transactions/transactions.ts";
import { FailureMonitor } from "./failure-monitor.ts";
import { GameTimers } from "./game-timers.ts";
import { HookRunner } from "./hook-runner.ts";
import { PresenceHooks } from "./presence-hooks.ts";
import { RoomLifecycle } from "./room-lifecycle.ts";
import { Tasks } from "./tasks.ts";
import { TickLoop } from "./tick-loop.ts";
import { Timers } from "./timers.ts";

/** What a room uses of the `RoomRegistry` that holds it. */
export interface RoomOwner {
  readonly sessions: ResumableSessions;
  /** Undefined unless the name is that of a match. */
  matchOf(name: string): unknown;
  /** Something that the list of rooms shows may have changed. */
  onListingChanged(room: LiveRoom): void;
  /** The room has at least one player. */
  onOccupied(room: LiveRoom): void;
  /** The room's last player has left. */
  onEmptied(room: LiveRoom): void;
  /** The room has closed or been unloaded. `gone` resolves when it has made its last change. */
  onRemoved(room: LiveRoom, gone: Promise<unknown>): void;
}

/**
 * A room in memory: the object behind the `Room` that a game's hooks are given. It keeps the set of players, and it
 * builds and connects the parts that do the rest. No part imports this class. Each is given only what it uses.
 *
 * - `JobQueue` runs the game's code in order, each call as a transaction, and `HookRunner` puts the hooks into it.
 * - `PresenceHooks` tells the game of the players who come and go.
 * - `TickLoop` runs the ticks, and decides when `ChangeSender` sends the changes of the state and the things.
 * - `GameTimers` has the game's timers and sweeps, and `Tasks` the scheduled tasks, which are stored.
 * - `FailureMonitor` reports the ticks, timers, tasks and sweeps that fail.
 * - `Channels` has the room's groups of players, and `RoomSettings` what the lobby needs to know.
 * - `RoomLifecycle` opens, closes and unloads the room, and `StoredRoom` writes it to the store.
 */
export class LiveRoom extends LiveAudience implements Room, PlayerRoom {
  readonly name: string;
  /**
   * Whether the game has read `wasLoaded`. If it has, it can treat a new room differently from a loaded one, so a store
   * must keep this room.
   */
  hasReadWasLoaded = false;
  /** Whether a player has joined since the room came into memory. */
  hasHadPlayer = false;
  readonly settings: RoomSettings;
  /** The room's entry in a cluster's directory, as JSON. The `RoomRegistry` sets it. */
  directoryEntry: string | undefined;
  /** Everyone in the room, connected or away. */
  readonly players = new Set<LivePlayer>();
  /** The root of the tracked state. Undefined if the game has no state. */
  readonly root: StateNode | undefined;
  /** Tracks the state, the things and the tasks. */
  readonly data: RoomData;
  /** The classes whose instances the room can store. */
  readonly classes: ClassNames;
  readonly channels: Channels;
  readonly timers: Timers;
  readonly jobs: JobQueue;
  readonly hookRunner: HookRunner;
  readonly presence: PresenceHooks;
  readonly tickLoop: TickLoop;
  readonly tasks: Tasks;
  readonly failures: FailureMonitor;
  readonly lifecycle: RoomLifecycle;
  readonly changes: ChangeSender;
  /**
   * The address that the room's work is charged to: at first that of the client that opened the room. A player who
   * joins while nobody is connected takes that place.
   */
  source: Source;
  private readonly owner: RoomOwner;
  private readonly gameTimers: GameTimers;
  private readonly isLoaded: boolean;
  private awayCount = 0;

  /** Throws if the game's `state` or a plain `onCreate` does. `storage` is undefined if the server has no store. */
  constructor(
    context: ServerContext,
    name: string,
    owner: RoomOwner,
    storage?: RoomStorage,
    source = new Source("server"),
    settings = NO_SETTINGS,
  ) {
    super(context);
    const { game, clock, transactions, log } = context;
    const loaded = storage?.loaded;
    this.name = name;
    this.owner = owner;
    this.source = source;
    this.isLoaded = loaded !== undefined;
    this.settings = new RoomSettings(transactions, loaded?.settings ?? settings, () => {
      owner.onListingChanged(this);
      this.stored?.markDirty();
    });

    const onChanged = (): void => {
      this.tickLoop.markChanged();
      this.stored?.markDirty();
    };
    const data = new RoomData({ transactions, log, roomName: name, clock, onChangedOutside: onChanged });
    this.data = data;
    const { state, classes, outline } = loaded ?? startingState(context, name);
    this.classes = classes;
    if (storage !== undefined) data.tracker.checkClass = storableClassCheck(classes);
    const rootOptions = { storedShapes: loaded?.shapes, isStart: loaded === undefined };
    this.root = state === undefined ? undefined : data.tracker.addRoot(state, game.shape, "state", rootOptions);
    this.changes = new ChangeSender(context, this, this.root);

    this.failures = new FailureMonitor(context, this);
    const timers = new Timers(clock);
    const jobs = new JobQueue(context, data, () => {
      if (this.changes.hasKicks) this.tickLoop.flush();
      onChanged();
    });
    const hookRunner = new HookRunner(jobs, name, log, context.work, this.failures);
    const tickLoop = new TickLoop(context, this, timers, hookRunner);
    this.timers = timers;
    this.jobs = jobs;
    this.hookRunner = hookRunner;
    this.presence = new PresenceHooks(context, this, hookRunner);
    this.tickLoop = tickLoop;
    this.channels = new Channels(context, this);
    this.gameTimers = new GameTimers({
      transactions,
      work: context.work,
      data,
      timers,
      hookRunner,
      tickLoop,
      onSwept: () => this.stored?.markDirty(),
    });
    this.tasks = new Tasks(context, this, { data, timers, hookRunner }, loaded?.tasks);
    this.lifecycle = new RoomLifecycle(context, this, {
      players: this.players,
      data,
      hookRunner,
      presence: this.presence,
      timers,
      tickLoop,
      tasks: this.tasks,
      channels: this.channels,
      isMatch: owner.matchOf(name) !== undefined,
      sendLastChanges: () => this.sendLastChanges(),
      startStoring: () => storage?.startStoring(this, outline),
      onRemoved: (gone) => owner.onRemoved(this, gone),
    });

    const savedPlayers = loaded?.players ?? [];
    if (savedPlayers.length === 0) this.lifecycle.emptySince = loaded?.emptySince ?? clock.date();
    this.lifecycle.open(() => {
      for (const saved of savedPlayers) this.restorePlayer(saved);
      for (const definition of game.controlDefinitions) this.sendMessage(definition);
    });
  }

  // The public `Room`, whose members are described in core/api/room.ts.

  get wasLoaded(): boolean {
    this.hasReadWasLoaded = true;
    return this.isLoaded;
  }

  get state(): unknown {
    this.data.use();
    return this.root?.container;
  }

  set state(_value: unknown) {
    throw invalidCall("room.state cannot be replaced: change its fields, as with Object.assign(room.state, fresh)");
  }

  get match(): Match | undefined {
    return this.lifecycle.seating?.match;
  }

  get options(): unknown {
    return this.settings.values.options;
  }

  get invitation(): string | undefined {
    return this.settings.values.invitation;
  }

  get listing(): Listing | undefined {
    return this.settings.values.listing;
  }

  set listing(listing: Listing | undefined) {
    this.settings.setListing(listing);
  }

  get locked(): boolean {
    return this.settings.values.isLocked === true;
  }

  set locked(isLocked: boolean) {
    this.settings.setLocked(isLocked);
  }

  get maxPlayers(): number {
    const { maxPlayers = this.context.game.maxPlayers } = this.settings.values;
    return maxPlayers ?? Number.POSITIVE_INFINITY;
  }

  set maxPlayers(count: number) {
    this.settings.setMaxPlayers(count);
  }

  channel(name: string, options?: { readonly everywhere?: boolean }): LiveChannel {
    return this.channels.open(name, options?.everywhere);
  }

  now(): number {
    return this.context.clock.date();
  }

  after(milliseconds: number, task: () => unknown): Cancel {
    return this.gameTimers.after(milliseconds, task);
  }

  every(milliseconds: number, task: () => unknown): Cancel {
    return this.gameTimers.every(milliseconds, task);
  }

  sweep<Value, Key>(
    collection: Sweepable<Value, Key>,
    budgetMs: number,
    visit: (value: Value, key: Key) => void,
  ): Cancel {
    return this.gameTimers.sweep(collection, budgetMs, visit);
  }

  schedule(task: string, when: Schedule, ...values: unknown[]): string {
    return this.tasks.schedule(task, when ?? {}, values);
  }

  unschedule(id: string): boolean {
    return this.tasks.cancel(id);
  }

  despawn(thing: Thing): void {
    this.things?.despawn(thing);
  }

  named<T extends object>(name: string, make?: () => T): T {
    return this.namedObjects.get(this.context.game, checkNotReserved(wellFormed(name)), make) as T;
  }

  deleteNamed(name: string): void {
    this.namedObjects.delete(this.context.game, checkNotReserved(wellFormed(name)));
  }

  listNamed<T extends object>(options?: ListNamedOptions): Promise<NamedPage<T>> {
    return this.context.outside.list(this.context, options);
  }

  atomically<T>(task: () => T): T {
    return this.context.transactions.nest(synchronous("atomically", task), this.data);
  }

  transaction<T>(task: () => T): Promise<T> {
    return this.jobs.transaction(task);
  }

  close(reason = "the room has closed"): void {
    this.context.transactions.onCommitEnd(this, () => this.lifecycle.close(reason));
  }

  // What the room's parts and the rest of the server read.

  /** Whether the room has been closed, or has left memory. */
  get isClosed(): boolean {
    return this.lifecycle.hasEnded;
  }

  get isCreating(): boolean {
    return this.lifecycle.creating !== undefined;
  }

  get members(): ReadonlySet<LivePlayer> {
    return this.presence.members;
  }

  get hasConnectedPlayers(): boolean {
    return this.players.size > this.awayCount;
  }

  get things(): Things | undefined {
    return this.changes.things;
  }

  get stored(): StoredRoom | undefined {
    return this.lifecycle.stored;
  }

  get sessions(): ResumableSessions {
    return this.owner.sessions;
  }

  // Players.

  /** Adds a new player, sends it the room's scene, subscribes it to the state, and runs `onJoin`. */
  join(player: LivePlayer): void {
    // The things are flushed first, so that the stored scene holds none that has just been removed or hidden.
    this.changes.flushThings();
    if (!this.hasConnectedPlayers) this.source = player.link.source;
    this.players.add(player);
    player.isJoining = true;
    this.lifecycle.emptySince = undefined;
    this.stored?.addPlayer(player);
    this.hasHadPlayer = true;
    this.owner.onOccupied(this);
    this.owner.onListingChanged(this);
    this.sendEverything(player);
    this.presence.join(player);
    this.lifecycle.seating?.noteSeat(this, player);
  }

  /** Gives a player's new client, which has taken it over, all that a new player is sent. */
  restartSession(player: LivePlayer, stream: PlayerStream, journal: Journal | undefined): void {
    this.changes.flushThings();
    this.things?.forgetViewer(player);
    this.changes.replicator?.remove(player);
    player.link.state = undefined;
    player.controls = undefined;
    player.openCalls = undefined;
    player.link.restart(stream, journal);
    this.sendEverything(player);
  }

  private sendEverything(player: LivePlayer): void {
    for (const outgoing of player.wholeScene()) player.enqueueNow(outgoing);
    this.changes.replicator?.add(player);
    // The player's first snapshot has to go before the messages of `onJoin`.
    this.changes.suspect();
    this.tickLoop.update();
    this.tickLoop.markChanged(true);
  }

  /** Removes a player at once, and runs `onLeave` soon afterwards. Only `LivePlayer.leave` calls this. */
  leave(player: LivePlayer, reason: string, onLeft?: () => void): void {
    this.players.delete(player);
    this.changes.replicator?.remove(player);
    this.things?.forget(player);
    player.link.close();
    player.token = undefined;
    // The stored player loses its token at once, so that it cannot resume after a crash while `onLeave` waits.
    player.link.observer?.changed(true);
    // The player keeps its own list of channels, for `onLeave` to read.
    for (const channel of player.channels) channel.players.delete(player);
    this.lifecycle.seating?.noteSeat(this, player);
    this.presence.leave(player, reason, onLeft);
    this.tickLoop.update();
    this.owner.onListingChanged(this);
    if (this.players.size > 0) return;
    this.lifecycle.emptySince = this.now();
    if (!this.isClosed) this.owner.onEmptied(this);
  }

  /**
   * Lets the players that were loaded with the room resume their sessions. `RoomLoader` calls this after `onCreate`.
   */
  expectPlayers(): void {
    for (const player of this.players) {
      this.changes.replicator?.add(player);
      this.owner.onOccupied(this);
      this.sessions.expect(player);
    }
    this.tickLoop.update();
  }

  /** Counts a player who has gone away (1), or who is no longer away (-1). */
  countAway(change: 1 | -1): void {
    this.awayCount += change;
    this.tickLoop.update();
  }

  announce(name: "onDrop" | "onResume", player: LivePlayer): void {
    this.presence.announce(name, player);
  }

  /** Runs a hook that no player waits for. See `HookRunner.run`. */
  run(what: string, hook: unknown, task: () => unknown, onEnd?: (pending?: Promise<unknown>) => void): void {
    this.hookRunner.run(what, hook, task, onEnd);
  }

  /** Tells the game that one of its routines has failed. */
  onFailure(error: unknown, failure: Failure): void {
    const { onError } = this.context.game.hooks;
    if (onError === undefined || this.isClosed) return;
    this.hookRunner.run({ what: "onError" }, onError, () => onError(this, error, failure));
  }

  /** Puts back a player that was stored with the room, and its channels. The player is away until it resumes. */
  private restorePlayer(saved: SavedPlayer): void {
    const player = this.sessions.revive(this, saved);
    this.players.add(player);
    this.presence.members.add(player);
    for (const channel of saved.channels) this.channels.restore(channel).addMember(player, channel.name);
    interruptCalls(player, saved.openCalls);
  }

  // Sending.

  sendOutgoing(outgoing: Outgoing, except?: ReadonlySet<unknown>): void {
    const key = outgoing.keyed?.key;
    if (key !== undefined) for (const channel of this.channels.values()) channel.forget(key);
    for (const player of this.players) if (!except?.has(player)) player.sendBroadcast(outgoing);
  }

  /** Gives the last changes to the players who cannot resume, and then disconnects them. The room stays open. */
  disconnectUnresumable(reason: string): void {
    const leaving = [...this.players].filter(({ token }) => token === undefined);
    for (const player of leaving) player.link.prepareToClose();
    this.tickLoop.flush();
    for (const player of leaving) player.disconnect(reason);
  }

  private sendLastChanges(): void {
    for (const player of this.players) player.link.prepareToClose();
    this.tickLoop.flush();
  }

  /** What the players have received is unknown, so this room cannot go on. Other rooms do, and a store keeps this one. */
  onSendFailure(error: unknown): void {
    this.hookRunner.report("sending the changes", error);
    if (this.stored === undefined) this.close("the room has failed");
    else for (const player of this.players) player.kick("the room has failed");
    this.lifecycle.unload();
  }

  /** Answers a player's `stateResend` with a new snapshot of the state. */
  resend(player: LivePlayer): void {
    if (this.changes.replicator?.resend(player)) this.tickLoop.markChanged(true);
  }

  openThings(): Things {
    const things = this.changes.openThings();
    this.tickLoop.update();
    return things;
  }

  protected override *overlapping(): Iterable<LiveAudience> {
    yield* this.channels.values();
    yield* this.players;
  }

  protected wider(): LiveAudience[] {
    return [];
  }

  protected get home(): LiveRoom {
    return this;
  }

  private get namedObjects(): NamedObjects {
    if (this.lifecycle.isTentative)
      throw invalidCall(
        "a room has no named objects until its async onCreate has ended, since it can still fail: use a plain onCreate, or schedule a task",
      );
    return this.context.named;
  }
}
