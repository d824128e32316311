import { MAX_PORT } from "../../protocol/message.ts";
import { isString } from "../../protocol/validate.ts";
import type { Cancel } from "../clock.ts";
import type { Outgoing } from "../link/packer.ts";
import type { Thing } from "../scene/thing.ts";
import { Tracker } from "../state/tracker.ts";
import { LiveAudience } from "./audience.ts";
import type { ServerContext } from "./context.ts";
import { guard, isThenable } from "./guard.ts";
import { Heartbeat } from "./heartbeat.ts";
import { LiveChannel } from "./live-channel.ts";
import type { LivePlayer } from "./live-player.ts";
import { Replicator } from "./replicator.ts";
import type { Room } from "./room.ts";
import { Sweep, type Sweepable } from "./sweep.ts";
import { Things } from "./things.ts";
import { Timers } from "./timers.ts";

/** How a room keeps its directory up to date. */
export interface RoomEvents {
  occupied(room: LiveRoom): void;
  emptied(room: LiveRoom): void;
  closed(room: LiveRoom): void;
  /** Game code that is still running, which a closing server waits for. */
  track(work: Promise<unknown>): void;
}

export class LiveRoom extends LiveAudience implements Room {
  readonly name: string;

  readonly players = new Set<LivePlayer>();
  readonly channels = new Map<string, LiveChannel>();
  readonly timers: Timers;
  readonly heartbeat: Heartbeat;
  readonly tracker = new Tracker();
  /** Made by the first `spawn`. */
  spawned: Things | undefined;
  isClosed = false;
  /** Set while an async `onCreate` runs. If it rejects, the room has closed. */
  creating: Promise<void> | undefined;
  private readonly events: RoomEvents;
  private readonly root: object | undefined;
  private readonly replicator: Replicator | undefined;
  private readonly sweeps = new Set<() => void>();
  private lastChannelId = 0;
  /** What is sent between two ticks has the time of the first, or interpolation would take it for a pause. */
  private tickedAt: number | undefined;
  private hasFailed = false;

  /** Throws if the game's `state` or `onCreate` does. */
  constructor(context: ServerContext, name: string, events: RoomEvents) {
    super(context);
    const { hooks, controlDefinitions, shape, tickRate } = context.game;
    this.name = name;
    this.events = events;
    this.timers = new Timers(context.clock);
    this.heartbeat = new Heartbeat(
      context.clock,
      this.timers,
      1000 / tickRate,
      () => this.tick(),
      () => this.sendChanges(),
    );
    const state = hooks.state?.(name);
    if (isThenable(state)) throw new TypeError("state cannot be async; load what it needs in an async onCreate");
    const root = state === undefined ? undefined : this.tracker.trackRoot(state, shape);
    this.root = root?.face;
    this.replicator = root && new Replicator(context, root);
    for (const definition of controlDefinitions) this.sendMessage(definition);
    try {
      const created = hooks.onCreate?.(this);
      if (isThenable(created)) this.creating = this.finishCreating(created);
    } catch (error) {
      this.timers.stop();
      throw error;
    }
    this.creating?.catch((error) => context.log({ level: "error", message: `onCreate failed in room ${name}`, error }));
  }

  get state(): unknown {
    return this.root;
  }

  set state(_value: unknown) {
    throw new TypeError("room.state cannot be replaced: change its fields, as with Object.assign(room.state, fresh)");
  }

  deliver(outgoing: Outgoing, except?: ReadonlySet<unknown>): void {
    const key = outgoing.keyed?.key;
    if (key !== undefined) for (const channel of this.channels.values()) channel.forget(key);
    for (const player of this.players) if (!except?.has(player)) player.share(outgoing);
  }

  channel(name: string): LiveChannel {
    let channel = this.channels.get(name);
    if (channel === undefined) {
      if (!isString(name)) throw new TypeError("a channel's name is a string");
      channel = new LiveChannel(this.context, this, this.nextChannelId(), name);
      this.channels.set(name, channel);
    }
    return channel;
  }

  now(): number {
    return this.context.clock.date();
  }

  after(milliseconds: number, task: () => unknown): Cancel {
    return this.timers.after(milliseconds, () => this.run("a timer", task));
  }

  every(milliseconds: number, task: () => unknown): Cancel {
    return this.timers.every(milliseconds, () => this.run("a timer", task));
  }

  despawn(thing: Thing): void {
    this.spawned?.despawn(thing);
  }

  sweep<Value, Key>(
    collection: Sweepable<Value, Key>,
    budgetMs: number,
    visit: (value: Value, key: Key) => void,
  ): Cancel {
    if (!(budgetMs > 0)) throw new TypeError(`a sweep needs a budget in milliseconds, but got ${budgetMs}`);
    const sweep = new Sweep(collection);
    const slice = (): void => void sweep.slice(budgetMs, visit);
    this.sweeps.add(slice);
    this.beatIfNeeded();
    return () => void this.sweeps.delete(slice);
  }

  atomically<T>(task: () => T): T {
    return this.tracker.atomically(() => {
      const result = task();
      if (isThenable(result))
        throw new TypeError("the task of atomically cannot be async: its later changes could not be undone");
      return result;
    });
  }

  openThings(): Things {
    this.spawned ??= new Things(this.context, this.tracker);
    this.beatIfNeeded();
    return this.spawned;
  }

  resend(player: LivePlayer): void {
    if (this.replicator?.resend(player)) this.heartbeat.touch(true);
  }

  /** Tells the game that a player has gone away or come back. */
  announce(hook: "onDrop" | "onResume", player: LivePlayer): void {
    this.runSoon(hook, () => this.context.game.hooks[hook]?.(this, player));
  }

  close(reason = "the room has closed"): void {
    if (this.isClosed) return;
    this.heartbeat.flush();
    this.isClosed = true;
    this.timers.stop();
    this.events.closed(this);
    for (const player of this.players) player.kick(reason);
    this.runSoon("onClose", () => this.context.game.hooks.onClose?.(this));
  }

  join(player: LivePlayer): void {
    const { hooks } = this.context.game;
    // So that the stored scene has no thing that has just been removed or hidden.
    this.spawned?.flush(this.players);
    this.players.add(player);
    this.events.occupied(this);
    for (const outgoing of this.replay()) player.deliver(outgoing);
    this.replicator?.add(player);
    this.beatIfNeeded();
    this.heartbeat.touch(true);
    player.run("onJoin", () => hooks.onJoin?.(this, player));
  }

  leave(player: LivePlayer, reason: string): void {
    this.players.delete(player);
    this.replicator?.remove(player);
    this.spawned?.forget(player);
    player.link.close();
    // The player keeps its own list of channels, for `onLeave` to read.
    for (const channel of player.channels) channel.players.delete(player);
    this.runSoon("onLeave", () => this.context.game.hooks.onLeave?.(this, player, reason));
    if (this.players.size > 0) return;
    this.heartbeat.stop();
    this.tickedAt = undefined;
    if (!this.isClosed) this.events.emptied(this);
  }

  protected wider(): LiveAudience[] {
    return [];
  }

  protected get home(): LiveRoom {
    return this;
  }

  /** A room that only passes messages on needs no timer. */
  private beatIfNeeded(): void {
    const isNeeded = this.context.game.hooks.onTick ?? this.replicator ?? this.spawned ?? this.sweeps.size > 0;
    if (isNeeded && this.players.size > 0) this.heartbeat.start();
  }

  private tick(): boolean {
    const { hooks, tickRate } = this.context.game;
    if (hooks.onTick !== undefined) {
      this.tickedAt = this.now();
      this.run("onTick", () => hooks.onTick?.(this, 1 / tickRate));
    }
    for (const slice of this.sweeps) this.run("a sweep", slice);
    return hooks.onTick !== undefined;
  }

  private sendChanges(): boolean {
    if (this.hasFailed) return false;
    try {
      const hasChangedScene = this.spawned?.flush(this.players) ?? false;
      return (this.replicator?.flush(this.tickedAt ?? this.now()) ?? false) || hasChangedScene;
    } catch (error) {
      // Nobody knows what the players hold now. The other rooms go on.
      this.hasFailed = true;
      this.context.log({ level: "error", message: `the changes of room ${this.name} could not be sent`, error });
      this.close("the room has failed");
      return false;
    }
  }

  private async finishCreating(created: PromiseLike<unknown>): Promise<void> {
    try {
      await created;
    } catch (error) {
      this.close();
      throw error;
    } finally {
      this.creating = undefined;
    }
  }

  private run(what: string, task: () => unknown): Promise<unknown> | undefined {
    const pending = guard(task, (error) => {
      this.context.log({ level: "error", message: `${what} failed in room ${this.name}`, error });
    });
    this.heartbeat.touch();
    return pending;
  }

  /** A player can leave in the middle of a handler or a broadcast, which must not be interrupted by another. */
  private runSoon(what: string, task: () => unknown): void {
    this.events.track(Promise.resolve().then(() => this.run(what, task)));
  }

  private nextChannelId(): number {
    if (this.lastChannelId < MAX_PORT) return ++this.lastChannelId;
    const taken = new Set(Array.from(this.channels.values(), ({ id }) => id));
    for (let id = 1; id <= MAX_PORT; id++) if (!taken.has(id)) return id;
    throw new RangeError(`a room has at most ${MAX_PORT} channels; close those that are no longer used`);
  }
}
