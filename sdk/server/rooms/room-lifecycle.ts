import type { Room } from "../../core/api/room.ts";
import { guard, isThenable } from "../../core/guard.ts";
import type { ServerContext } from "../context.ts";
import { deleteMatchRecord, NoSuchMatch, Seating } from "../matchmaking/match.ts";
import type { Channels } from "../messaging/channels.ts";
import type { StoredRoom } from "../persistence/stored-room.ts";
import type { LivePlayer } from "../players/live-player.ts";
import type { RoomData } from "../transactions/room-data.ts";
import { isAsync } from "../transactions/transactions.ts";
import type { HookRunner } from "./hook-runner.ts";
import type { PresenceHooks } from "./presence-hooks.ts";
import type { Tasks } from "./tasks.ts";
import type { TickLoop } from "./tick-loop.ts";
import type { Timers } from "./timers.ts";

/** The parts of a room that its lifecycle starts and stops, and the callbacks through which it reports. */
interface LifecycleParts {
  readonly players: Set<LivePlayer>;
  readonly data: RoomData;
  readonly hookRunner: HookRunner;
  readonly presence: Pick<PresenceHooks, "afterLeaves">;
  readonly timers: Pick<Timers, "stop">;
  readonly tickLoop: Pick<TickLoop, "flushIfChanged">;
  readonly tasks: Pick<Tasks, "start">;
  readonly channels: Pick<Channels, "leaveChannelRouter">;
  /** Whether the room is named as a match of one of the game's queues. */
  readonly isMatch: boolean;
  /** Brings every player up to date, before all of them are disconnected. */
  sendLastChanges(): void;
  /** Starts writing the room to the store. Returns undefined if the server has none. */
  startStoring(): StoredRoom | undefined;
  /** Called when the room has closed or left memory. `gone` resolves when the room has made its last change. */
  onRemoved(gone: Promise<unknown>): void;
}

/**
 * Takes a room from its creation to its end, and calls the game's `onCreate`, `onClose` and `onUnload` on the way.
 *
 * A room is stored, and runs its tasks, only once `onCreate` has succeeded. It ends in one of three ways. `close` ends
 * it for good and deletes it from the store. `unload` leaves it in the store, to be loaded again. `abandon` drops it
 * from memory and writes nothing more.
 */
export class RoomLifecycle {
  /**
   * Pending while `onCreate` has not finished, and undefined afterwards. If it rejects, the room has been abandoned.
   */
  creating: Promise<void> | undefined;
  /** Whether the room has been closed, unloaded or abandoned. */
  hasEnded = false;
  /** The seats of a match. Undefined for any other room. */
  seating: Seating | undefined;
  /** Writes the room to the store. Undefined without a store, and until `onCreate` has succeeded. */
  stored: StoredRoom | undefined;
  /** The time since 1970 from which the room has had no player. Undefined while it has one. */
  emptySince: number | undefined;
  private readonly context: ServerContext;
  /** The room as the game's hooks see it. */
  private readonly room: Room;
  private readonly parts: LifecycleParts;
  private isCreatingAsync = false;
  private isActive = false;

  constructor(context: ServerContext, room: Room, parts: LifecycleParts) {
    this.context = context;
    this.room = room;
    this.parts = parts;
  }

  /**
   * The time since 1970 at which the room will have been empty for the game's `expireAfterMs`. Infinity if never. A
   * match gets at least the limit `emptyMs`, in which its players can come back with their tickets.
   */
  get expiresAt(): number {
    const { game, limits } = this.context;
    const afterMs = this.parts.isMatch ? Math.max(game.expireAfterMs, limits.emptyMs) : game.expireAfterMs;
    return (this.emptySince ?? Number.POSITIVE_INFINITY) + afterMs;
  }

  /** Whether an async `onCreate` is running, whose failure would drop the room. */
  get isTentative(): boolean {
    return !this.isActive && this.isCreatingAsync;
  }

  /** Calls `prepare` and then the game's `onCreate`. If either throws at once, this stops the room and throws too. */
  open(prepare: () => void): void {
    try {
      prepare();
      const created = this.context.transactions.outsideAsyncCall(() => this.create());
      if (isThenable(created)) this.creating = this.finishCreating(created);
    } catch (error) {
      this.stop();
      throw error;
    }
    if (this.creating !== undefined) this.context.work.track(this.creating);
    this.creating?.catch((error) => {
      if (!(error instanceof NoSuchMatch)) this.parts.hookRunner.report("onCreate", error);
    });
  }

  /**
   * Ends the room for good: sends its last changes, kicks its players, waits for their `onLeave`, runs `onClose` and
   * deletes the room from the store. If the process stops before that, the next one finishes the closing.
   */
  close(reason: string): void {
    const { parts } = this;
    if (this.hasEnded) return;
    this.activate();
    this.stored?.markClosing(String(reason));
    parts.sendLastChanges();
    this.hasEnded = true;
    parts.timers.stop();
    parts.channels.leaveChannelRouter();
    for (const player of parts.players) player.kick(reason);
    const hasClosed = new Promise<void>((resolve) => {
      const runOnClose = parts.hookRunner.jobs.keepBlame(() => this.runOnClose(resolve));
      queueMicrotask(() => parts.presence.afterLeaves(runOnClose));
    });
    parts.onRemoved(hasClosed.then(() => parts.data.tracker.close()));
  }

  /** Writes the room to the store as it is, with any players that it has, and drops it from memory. */
  unload(): void {
    if (this.hasEnded) return;
    this.parts.data.commitLastChanges();
    // The flush releases the messages that wait for it.
    this.parts.tickLoop.flushIfChanged();
    this.stored?.release();
    this.abandon();
  }

  /** Drops the room from memory with no further change to the store. */
  abandon(): void {
    const hadEnded = this.hasEnded;
    this.stored?.abandon();
    this.stop();
    if (hadEnded) return;
    this.parts.onRemoved(Promise.resolve());
    if (this.stored === undefined) return;
    guard(
      () => {
        const result = this.context.game.hooks.onUnload?.(this.room);
        if (isThenable(result)) this.context.work.track(Promise.resolve(result));
        return result;
      },
      (error) => this.parts.hookRunner.report("onUnload", error),
    );
  }

  /** Claims the seats if the room is a match, and runs `onCreate`. Returns a promise if either has to wait. */
  private create(): unknown {
    const { context, room } = this;
    const { jobs } = this.parts.hookRunner;
    const { onCreate } = context.game.hooks;
    const callHook = (): unknown => {
      this.isCreatingAsync = isAsync(onCreate);
      this.parts.data.isBeingBuilt = this.isCreatingAsync;
      const result = onCreate?.(room);
      this.isCreatingAsync = isThenable(result);
      if (!this.isCreatingAsync) context.transactions.onCommit(() => this.activate());
      return result;
    };
    // An async `onCreate` may change the state outside any transaction, because its failure drops the whole room.
    const runHook = (): unknown => (onCreate === undefined || isAsync(onCreate) ? callHook() : jobs.call(callHook));
    if (!this.parts.isMatch) return runHook();
    const claiming = jobs.call(() => {
      this.seating = new Seating(context, room.name);
    });
    return claiming === undefined ? runHook() : claiming.then(runHook);
  }

  private async finishCreating(created: PromiseLike<unknown>): Promise<void> {
    try {
      await created;
      this.parts.data.finishBuilding();
      this.activate();
    } catch (error) {
      if (!this.hasEnded) this.abandon();
      throw error;
    } finally {
      this.creating = undefined;
    }
  }

  /** From this call on the room exists: it is written to the store, and its tasks run. */
  private activate(): void {
    if (this.isActive || this.hasEnded) return;
    this.isActive = true;
    this.stored = this.parts.startStoring();
    this.parts.tasks.start();
  }

  /**
   * If `onClose` is not async, its changes are in the same commit as the room's deletion, so a crash neither loses nor
   * repeats them. `onRan` is called when the hook has had its turn.
   */
  private runOnClose(onRan: () => void): void {
    const { context, room } = this;
    const { hookRunner } = this.parts;
    const { onClose } = context.game.hooks;
    const endMatch = (): void => {
      if (this.seating !== undefined) deleteMatchRecord(context, room.name);
    };
    const lastTransaction = (): unknown => {
      endMatch();
      return isAsync(onClose) ? undefined : onClose?.(room);
    };
    hookRunner.run("onClose", undefined, lastTransaction, () => this.stored?.erase());
    // An async `onClose` runs in this second job. If `onClose` is not async, the job calls `endMatch` again, because
    // the first call is undone if the hook throws.
    hookRunner.run("onClose", onClose, isAsync(onClose) ? () => onClose?.(room) : endMatch, () => onRan());
  }

  /** Stops everything in the room and disconnects its players, without calling any of the game's hooks. */
  private stop(): void {
    const { timers, hookRunner, channels, players, data } = this.parts;
    this.hasEnded = true;
    timers.stop();
    hookRunner.jobs.stop();
    channels.leaveChannelRouter();
    for (const player of players) player.detach();
    players.clear();
    data.tracker.close();
  }
}
