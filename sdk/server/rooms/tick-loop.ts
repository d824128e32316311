import type { Source } from "../../connection/fairness/sources.ts";
import { type Schedulable, TimeShare } from "../../connection/fairness/time-share.ts";
import type { Room } from "../../core/api/room.ts";
import type { Cancel } from "../../core/clock.ts";
import type { ServerContext } from "../context.ts";
import { BarrierFlush } from "../replication/barrier-flush.ts";
import type { Routine } from "./failure-monitor.ts";
import type { HookRunner } from "./hook-runner.ts";
import { MAX_CATCH_UP, type Timers } from "./timers.ts";

/** A flush that takes at least this many milliseconds is costly, so several pings should share one. */
const COSTLY_FLUSH_MS = 1;
/** The longest time for which a room that only changes in its own transactions can skip its ticks. */
const IDLE_MS = 250;

/** What a tick loop uses of its room. It includes the public `Room`, which the game's `onTick` is given. */
export interface TickedRoom extends Room {
  readonly source: Source;
  readonly data: { onTick(): void };
  readonly isClosed: boolean;
  /** Whether the room's `onCreate` has yet to finish. */
  readonly isCreating: boolean;
  readonly hasConnectedPlayers: boolean;
  /** The room's `ChangeSender`. */
  readonly changes: {
    readonly hasReplicatedData: boolean;
    readonly hadOutput: boolean;
    flush(time: number | undefined): boolean;
  };
}

/**
 * Runs a room's ticks, and decides when the room flushes, which means that it sends its changes to its players.
 *
 * A tick calls the game's `onTick` and then runs one slice of each sweep. A flush follows each tick. Between ticks
 * there is a flush when a `ping` or a held message needs one, and when something changes in a room that has been quiet
 * for a whole tick period. While the process has more work than time, the loop waits for its turn in the scheduler as a
 * connection does.
 */
export class TickLoop implements Schedulable {
  readonly workClass = "rooms";
  /** Each function runs one slice of a sweep. `GameTimers` adds and removes them. */
  readonly sweeps = new Set<() => void>();
  /** How long the last flush took. */
  lastFlushMs = 0;
  private readonly context: ServerContext;
  private readonly room: TickedRoom;
  private readonly timers: Timers;
  private readonly hookRunner: HookRunner;
  private readonly timeShare: TimeShare;
  private readonly periodMs: number;
  private readonly routine: Routine;
  private stopTicking: Cancel | undefined;
  /** How many ticks are due and have not run. */
  private dueTicks = 0;
  /**
   * The time since 1970 of the last `onTick`. Changes that are sent between two ticks carry this time too, or a
   * client's interpolation would see a pause in the movement.
   */
  private tickedAt: number | undefined;
  /** When the room last ran `onTick` or sent a change. */
  private busyAt = Number.NEGATIVE_INFINITY;
  /** Whether the game's code has run since the last flush. */
  private mayHaveChanges = false;
  /** Whether a flush has ever found changes that no code of this room had announced, as when a rule reads the clock. */
  private changesUnannounced = false;
  private flushedAt = Number.NEGATIVE_INFINITY;
  private isFlushDeferred = false;
  /** Whether the scheduler is making this room wait for its turn. */
  private isHeld = false;
  private barrierFlush: BarrierFlush | undefined;

  constructor(context: ServerContext, room: TickedRoom, timers: Timers, hookRunner: HookRunner) {
    this.context = context;
    this.room = room;
    this.timers = timers;
    this.hookRunner = hookRunner;
    this.timeShare = new TimeShare(context, this);
    this.periodMs = 1000 / context.game.tickRate;
    this.routine = { what: "onTick", periodMs: this.periodMs };
  }

  get source(): Source {
    return this.room.source;
  }

  /** Whether `flushIfChanged` would take so long that the caller should use `flushSoon`. */
  get isFlushCostly(): boolean {
    return this.mayHaveChanges && this.lastFlushMs >= COSTLY_FLUSH_MS;
  }

  /** Starts or stops the ticks. A room needs none while no player is connected, or if it only passes messages on. */
  update(): void {
    const { room } = this;
    const hasWork =
      this.context.game.hooks.onTick !== undefined || room.changes.hasReplicatedData || this.sweeps.size > 0;
    if (!room.hasConnectedPlayers) this.stop();
    else if (hasWork && !room.isCreating) this.start();
  }

  hold(): void {
    this.isHeld = true;
  }

  release(): void {
    this.isHeld = false;
    this.work();
  }

  /**
   * Notes that the game's code has run. A quiet room then flushes right after this turn, and a busy one with its next
   * tick. With `isUrgent` a busy room does not wait either, because a player is waiting for a snapshot.
   */
  markChanged(isUrgent = false): void {
    const { clock, flusher } = this.context;
    this.mayHaveChanges = true;
    if (this.isFlushDeferred || (!isUrgent && clock.now() - this.busyAt < this.periodMs)) return;
    this.isFlushDeferred = true;
    flusher.beforeFlush(() => {
      this.isFlushDeferred = false;
      if (this.mayHaveChanges) this.work();
    });
  }

  /** Makes the next `flushIfChanged` flush, without scheduling it. */
  expectChanges(): void {
    this.mayHaveChanges = true;
  }

  /** Flushes in a later turn of the scheduler, once for all who have asked by then, and then calls `onFlushed`. */
  flushSoon(source: Source, onFlushed: () => void): void {
    this.barrierFlush ??= new BarrierFlush(this.context, source, () => this.flushIfChanged());
    this.barrierFlush.request(source, onFlushed);
  }

  flushIfChanged(): void {
    if (this.mayHaveChanges) this.flush();
  }

  flush(): void {
    const { clock } = this.context;
    const start = clock.now();
    const wasAnnounced = this.mayHaveChanges;
    this.mayHaveChanges = false;
    const hasSent = this.room.changes.flush(this.tickedAt);
    const end = clock.now();
    this.lastFlushMs = end - start;
    this.flushedAt = end;
    if (hasSent) this.busyAt = end;
    if (!wasAnnounced && (hasSent || this.room.changes.hadOutput)) this.changesUnannounced = true;
  }

  private start(): void {
    if (this.stopTicking !== undefined) return;
    const { timers, periodMs } = this;
    const { game, sharedTicks, transactions } = this.context;
    const onDue = (): void => {
      if (game.hooks.onTick === undefined && this.canSkipTick) return;
      this.dueTicks = Math.min(MAX_CATCH_UP, this.dueTicks + 1);
      this.work();
    };
    if (game.hooks.onTick !== undefined) this.stopTicking = timers.every(periodMs, onDue);
    // Other rooms use the shared timer too, so it must not belong to an async call of this room's game.
    else this.stopTicking = timers.adopt(transactions.outsideAsyncCall(() => sharedTicks.every(periodMs, onDue)));
  }

  private stop(): void {
    this.stopTicking?.();
    this.stopTicking = undefined;
    this.dueTicks = 0;
    this.tickedAt = undefined;
  }

  /**
   * Runs the ticks that are due, or only a flush if none is. The time share's `begin` and `check` can call `hold`,
   * which stops the work.
   */
  private work(): void {
    const { timeShare } = this;
    if (this.isHeld) return;
    timeShare.begin();
    try {
      if (!this.isHeld && this.dueTicks === 0) this.flushIfChanged();
      while (!this.isHeld && this.dueTicks > 0) {
        this.dueTicks--;
        if (this.tick()) this.busyAt = this.context.clock.now();
        this.flush();
        if (this.dueTicks > 0) timeShare.check();
      }
    } finally {
      timeShare.end();
    }
  }

  /**
   * Runs one tick. Returns whether the room counts as busy: it has an `onTick`, or it cannot run the game's code now.
   */
  private tick(): boolean {
    const { room } = this;
    const { game, clock, meter } = this.context;
    const { onTick } = game.hooks;
    room.data.onTick();
    if (!this.canRunGame) return true;
    const start = clock.now();
    if (onTick !== undefined) {
      this.tickedAt = room.now();
      this.hookRunner.run(this.routine, onTick, () => onTick(room, 1 / game.tickRate));
    }
    for (const runSlice of this.sweeps) if (this.canRunGame) runSlice();
    if (onTick !== undefined || this.sweeps.size > 0) meter.onTick?.(clock.now() - start);
    return onTick !== undefined;
  }

  /**
   * Without `onTick` or a sweep, a tick only looks for unannounced changes. Most games never make any, so on a server
   * with many rooms, each looks less often until it has found one.
   */
  private get canSkipTick(): boolean {
    const { sharedTicks, clock } = this.context;
    if (!sharedTicks.isCrowded || this.mayHaveChanges || this.changesUnannounced || this.sweeps.size > 0) return false;
    return clock.now() - this.flushedAt + this.periodMs <= IDLE_MS;
  }

  private get canRunGame(): boolean {
    return !this.hookRunner.jobs.isStalled && !this.room.isClosed && !this.context.work.isStopping;
  }
}
