import type { Source } from "../../connection/fairness/sources.ts";
import { type Schedulable, TimeShare } from "../../connection/fairness/time-share.ts";
import type { Cancel, Clock } from "../../core/clock.ts";
import type { ListenerContext } from "../../transport/listener-context.ts";
import { BarrierFlush } from "../replication/barrier-flush.ts";
import { MAX_CATCH_UP, type Timers } from "./timers.ts";

const COSTLY_MS = 1;

/** What a heartbeat needs of its room. */
interface Owner {
  readonly context: Pick<ListenerContext, "clock" | "scheduler">;
  readonly timers: Timers;
  readonly source: Source;
}

/**
 * A room's ticks, and the sending of its changes. Those go out after each tick, and between ticks when a barrier asks for
 * them. In a quiet room without `onTick`, a lone change leaves at once. While the process has more work than time, a
 * room waits for its turn as a connection does.
 */
export class Heartbeat implements Schedulable {
  readonly workClass = "rooms";
  private readonly clock: Clock;
  private readonly room: Owner;
  private readonly time: TimeShare;
  private readonly periodMs: number;
  private readonly tick: () => boolean;
  private readonly send: () => boolean;
  private stopTicking: Cancel | undefined;
  private busyAt = Number.NEGATIVE_INFINITY;
  /** Whether the game's code has run since the last sending. */
  private isStale = false;
  private isDeferred = false;
  private dueTicks = 0;
  private isHeld = false;
  /** How long the last sending took. */
  private flushMs = 0;
  private barrierFlush: BarrierFlush | undefined;

  /** Each function tells whether it had anything to do. */
  constructor(room: Owner, periodMs: number, tick: () => boolean, send: () => boolean) {
    this.clock = room.context.clock;
    this.room = room;
    this.time = new TimeShare(room.context, this);
    this.periodMs = periodMs;
    this.tick = tick;
    this.send = send;
  }

  get source(): Source {
    return this.room.source;
  }

  start(): void {
    this.stopTicking ??= this.room.timers.every(this.periodMs, () => {
      this.dueTicks = Math.min(MAX_CATCH_UP, this.dueTicks + 1);
      this.work();
    });
  }

  hold(): void {
    this.isHeld = true;
  }

  release(): void {
    this.isHeld = false;
    this.work();
  }

  stop(): void {
    this.stopTicking?.();
    this.stopTicking = undefined;
    this.dueTicks = 0;
  }

  /** The game's code has run. `isUrgent` is for a player who waits for its first state. */
  markChanged(isUrgent = false): void {
    this.isStale = true;
    if (this.isDeferred || (!isUrgent && this.clock.now() - this.busyAt < this.periodMs)) return;
    this.isDeferred = true;
    this.clock.defer(() => {
      this.isDeferred = false;
      if (this.isStale) this.work();
    });
  }

  /** Whether `catchUp` would take so long that several barriers should share one. */
  get isFlushCostly(): boolean {
    return this.isStale && this.flushMs >= COSTLY_MS;
  }

  /** Catches up in a later turn, and then calls back. */
  flushSoon(source: Source, onFlushed: () => void): void {
    this.barrierFlush ??= new BarrierFlush(this.room.context, source, () => this.flushIfChanged());
    this.barrierFlush.request(source, onFlushed);
  }

  flushIfChanged(): void {
    if (this.isStale) this.flush();
  }

  flush(): void {
    const start = this.clock.now();
    this.isStale = false;
    const hasSent = this.send();
    const end = this.clock.now();
    this.flushMs = end - start;
    if (hasSent) this.busyAt = end;
  }

  private work(): void {
    const { time } = this;
    if (this.isHeld) return;
    time.begin();
    try {
      if (!this.isHeld && this.dueTicks === 0) this.flushIfChanged();
      while (!this.isHeld && this.dueTicks > 0) {
        this.dueTicks--;
        if (this.tick()) this.busyAt = this.clock.now();
        this.flush();
        if (this.dueTicks > 0) time.check();
      }
    } finally {
      time.end();
    }
  }
}
