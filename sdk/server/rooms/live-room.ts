import { invalidArgument } from "../../../protocol/errors.ts";
import { Source } from "../../connection/fairness/sources.ts";
import type { Outgoing } from "../../connection/outgoing.ts";
import type { Match, Room, Schedule, Sweepable } from "../../core/api/room.ts";
import type { Thing } from "../../core/api/thing.ts";
import type { Cancel } from "../../core/clock.ts";
import { isThenable, refusePromise } from "../../core/guard.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import { Tracker } from "../../state/tracking/tracker.ts";
import type { Admission } from "../../transport/connection-registry.ts";
import type { Sessions } from "../admission/sessions.ts";
import type { ServerContext } from "../context.ts";
import { LiveAudience } from "../messaging/audience.ts";
import { Channels } from "../messaging/channels.ts";
import type { LiveChannel } from "../messaging/live-channel.ts";
import type { StoredRoom } from "../persistence/stored-room.ts";
import type { Identity, LivePlayer } from "../players/live-player.ts";
import { Replicator } from "../replication/replicator.ts";
import { Things } from "../things/things.ts";
import { JobQueue, RoomGone } from "../transactions/job-queue.ts";
import { gamesOwn, type NamedObjects } from "../transactions/named-objects.ts";
import { isAsync, synchronous } from "../transactions/transactions.ts";
import { Pulse } from "./pulse.ts";
import { RoomLifecycle, type RoomStorage } from "./room-lifecycle.ts";
import { Tasks } from "./tasks.ts";
import { Timers } from "./timers.ts";

/** What a room needs of its directory. */
export interface RoomEvents {
  readonly sessions: Sessions;
  matchOf(name: string): unknown;
  occupied(room: LiveRoom): void;
  emptied(room: LiveRoom): void;
  /** It has closed or been unloaded. `gone` resolves when it has made its last change. */
  left(room: LiveRoom, gone: Promise<unknown>): void;
  /** Game code that is still running, which a closing server waits for. */
  track(work: Promise<unknown>): void;
}

export class LiveRoom extends LiveAudience implements Room {
  readonly name: string;
  /** A game that has asked can treat a new room differently from a loaded one, so a store must not forget this room. */
  hasReadWasLoaded = false;
  readonly players = new Set<LivePlayer>();
  /** Those whose `onJoin` has run, and whose `onLeave` has not. A store keeps these. */
  readonly members = new Set<LivePlayer>();
  readonly channels = new Channels(this);
  readonly timers: Timers;
  readonly tracker: Tracker;
  readonly root: StateNode | undefined;
  readonly replicator: Replicator | undefined;
  readonly jobs: JobQueue;
  readonly pulse: Pulse;
  readonly tasks: Tasks;
  /** Made by the first `spawn`. */
  things: Things | undefined;
  stored: StoredRoom | undefined;
  readonly lifecycle: RoomLifecycle;
  readonly events: RoomEvents;
  /** Who pays for it: the address of the client that has opened it, or has last brought it back to life. */
  source: Source;
  private readonly isLoaded: boolean;
  private awayCount = 0;

  /** Throws if the game's `state` or `onCreate` does. */
  constructor(
    context: ServerContext,
    name: string,
    events: RoomEvents,
    storing?: RoomStorage,
    source = new Source("server"),
  ) {
    super(context);
    this.source = source;
    const { hooks, shape } = context.game;
    const origin = storing?.origin;
    this.name = name;
    this.lifecycle = new RoomLifecycle(this, storing);
    this.events = events;
    this.isLoaded = origin !== undefined;
    this.timers = new Timers(context.clock);
    this.tracker = new Tracker(context.transactions.undo);
    this.pulse = new Pulse(this);
    this.jobs = new JobQueue(context, () => {
      this.tickLoop.markChanged();
      this.stored?.markDirty();
    });
    const state = origin === undefined ? hooks.state?.(name) : origin.state;
    if (isThenable(state))
      throw refusePromise(state, invalidArgument("state cannot be async; load what it needs in an async onCreate"));
    this.root = state === undefined ? undefined : this.tracker.trackRoot(state, shape, origin?.shapes);
    this.replicator = this.root && new Replicator(context, this.root);
    this.tasks = new Tasks(this, origin?.tasks);
    this.lifecycle.open();
  }

  get tickLoop(): Pulse["heartbeat"] {
    return this.pulse.heartbeat;
  }

  get sessions(): Sessions {
    return this.events.sessions;
  }

  get wasLoaded(): boolean {
    this.hasReadWasLoaded = true;
    return this.isLoaded;
  }

  get isClosed(): boolean {
    return this.lifecycle.isOver;
  }

  get hasConnectedPlayers(): boolean {
    return this.players.size > this.awayCount;
  }

  get state(): unknown {
    return this.root?.container;
  }

  set state(_value: unknown) {
    throw invalidArgument("room.state cannot be replaced: change its fields, as with Object.assign(room.state, fresh)");
  }

  get match(): Match | undefined {
    return this.lifecycle.seating?.match;
  }

  sendOutgoing(outgoing: Outgoing, except?: ReadonlySet<unknown>): void {
    const key = outgoing.keyed?.key;
    if (key !== undefined) for (const channel of this.channels.values()) channel.forget(key);
    for (const player of this.players) if (!except?.has(player)) player.sendBroadcast(outgoing);
  }

  channel(name: string, options?: { readonly everywhere?: boolean }): LiveChannel {
    return this.channels.open(name, options?.everywhere);
  }

  now(): number {
    return this.context.clock.date();
  }

  after(milliseconds: number, task: () => unknown): Cancel {
    return this.pulse.timer("after", milliseconds, task);
  }

  every(milliseconds: number, task: () => unknown): Cancel {
    return this.pulse.timer("every", milliseconds, task);
  }

  sweep<Value, Key>(
    collection: Sweepable<Value, Key>,
    budgetMs: number,
    visit: (value: Value, key: Key) => void,
  ): Cancel {
    return this.pulse.sweep(collection, budgetMs, visit);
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
    return this.namedObjects.get(this.context.game, gamesOwn(name), make) as T;
  }

  deleteNamed(name: string): void {
    this.namedObjects.delete(this.context.game, gamesOwn(name));
  }

  atomically<T>(task: () => T): T {
    return this.context.transactions.nest(synchronous("atomically", task));
  }

  transaction<T>(task: () => T): Promise<T> {
    const outcome: Promise<T> = this.runTransaction(task).catch((error) => {
      // A lost lease is no fault of the game's, and must not end the process if nobody awaits this.
      if (error instanceof RoomGone) outcome.catch(() => {});
      throw error;
    });
    return outcome;
  }

  private async runTransaction<T>(given: () => T): Promise<T> {
    const { transactions, groupCommit } = this.context;
    const task = synchronous("a transaction", given);
    const results: T[] = [];
    if (transactions.serial !== 0)
      throw invalidArgument("this is a transaction already; room.atomically runs a part that can fail alone");
    await this.jobs.call(() => results.push(task()));
    if ((await groupCommit?.durable()) === false)
      throw new RoomGone("the room has left this process before its commit was confirmed, so the store may lack it");
    return results.at(-1) as T;
  }

  close(reason = "the room has closed"): void {
    this.context.transactions.onCommit(() => this.lifecycle.close(reason));
  }

  /** From now on the players that it was loaded with can come back. */
  expectPlayers(): void {
    for (const player of this.players) {
      this.replicator?.add(player);
      this.events.occupied(this);
      this.events.sessions.expect(player);
    }
    this.pulse.update();
  }

  /** A player has gone away, or is no longer away. */
  countAway(change: 1 | -1): void {
    this.awayCount += change;
    this.pulse.update();
  }

  openThings(): Things {
    this.things ??= new Things(this.context, this.tracker);
    this.pulse.update();
    return this.things;
  }

  resend(player: LivePlayer): void {
    if (this.replicator?.resend(player)) this.tickLoop.markChanged(true);
  }

  /** Who a client is here, or why it cannot come in. */
  seatFor(admission: Admission): Omit<Identity, "id"> | string {
    const { seating } = this.lifecycle;
    const identity: Omit<Identity, "id"> | undefined =
      seating === undefined ? admission : seating.holderOf(admission.ticket);
    if (this.isClosed) return `the room ${this.name} has closed`;
    if (identity === undefined) return "a match takes only the players that its queue has sent";
    if (identity.seat !== undefined)
      for (const player of this.players)
        if (player.seat === identity.seat) player.kick("your seat has been taken on another connection");
    return this.players.size < this.context.game.maxPlayers ? identity : `the room ${this.name} is full`;
  }

  join(player: LivePlayer): void {
    const { onJoin } = this.context.game.hooks;
    // So that the stored scene has no thing that has just been removed or hidden.
    this.things?.flush(this.players);
    if (!this.hasConnectedPlayers) this.source = player.link.source;
    this.players.add(player);
    player.isJoining = true;
    this.lifecycle.emptySince = undefined;
    this.stored?.follow(player);
    this.events.occupied(this);
    for (const outgoing of this.replay()) player.sendOutgoing(outgoing);
    this.replicator?.add(player);
    this.pulse.update();
    this.tickLoop.markChanged(true);
    player.run(
      "onJoin",
      onJoin,
      () => onJoin?.(this, player),
      () => {
        player.isJoining = false;
        if (!player.isUnknownToGame) this.members.add(player);
      },
      () => {
        // Or every tick would meet a player of whom the state knows nothing.
        player.isUnknownToGame = !isAsync(onJoin);
        player.kick("the game has failed to take this player");
      },
    );
  }

  leave(player: LivePlayer, reason: string): void {
    const { onLeave } = this.context.game.hooks;
    this.players.delete(player);
    this.replicator?.remove(player);
    this.things?.forget(player);
    player.link.close();
    player.token = undefined;
    // The player keeps its own list of channels, for `onLeave` to read.
    for (const channel of player.channels) channel.players.delete(player);
    void this.runSoon(
      "onLeave",
      onLeave,
      () => player.isUnknownToGame || onLeave?.(this, player, reason),
      () => this.members.delete(player),
    );
    this.pulse.update();
    if (this.players.size > 0) return;
    this.lifecycle.emptySince = this.now();
    if (!this.isClosed) this.events.emptied(this);
  }

  /** Tells the game that a player has gone away or come back. */
  announce(name: "onDrop" | "onResume", player: LivePlayer): void {
    const hook = this.context.game.hooks[name];
    void this.runSoon(
      name,
      hook,
      () => hook?.(this, player),
      () => {
        player.isToldAway = name === "onDrop";
        player.link.observer?.changed(true);
      },
    );
  }

  /** Runs a hook that no player waits for. `onEnd` is called when it has had its turn, or will never have one. */
  run(what: string, hook: unknown, task: () => unknown, onEnd?: (pending?: Promise<unknown>) => void): void {
    this.jobs.submit({
      task,
      isAsync: isAsync(hook),
      failed: (error) => this.report(what, error),
      ran: onEnd,
      dropped: onEnd,
    });
  }

  /** A player can leave in the middle of a broadcast, which must not be interrupted. Resolves when the hook has had its turn. */
  runSoon(what: string, hook: unknown, task: () => unknown, onRan?: () => void): Promise<unknown> {
    const hasRun = new Promise<[unknown]>((resolve) => {
      const run = (): void =>
        this.run(what, hook, task, (pending) => {
          onRan?.();
          resolve([pending]);
        });
      queueMicrotask(this.jobs.keepBlame(run));
    });
    this.events.track(hasRun.then(([pending]) => pending));
    return hasRun;
  }

  report(what: string, error: unknown): void {
    this.context.log({ level: "error", message: `${what} failed in room ${this.name}`, error, room: this.name });
  }

  protected wider(): LiveAudience[] {
    return [];
  }

  protected get home(): LiveRoom {
    return this;
  }

  private get namedObjects(): NamedObjects {
    if (this.lifecycle.isTentative)
      throw invalidArgument(
        "a room has no named objects until its async onCreate has ended, since it can still fail: use a plain onCreate, or schedule a task",
      );
    return this.context.named;
  }
}
