import type { Cancel, Clock } from "../clock.ts";
import type { Timers } from "./timers.ts";

/**
 * A room's ticks, and the sending of its changes. Those go out after each tick, and between ticks when a barrier asks for
 * them. In a quiet room without `onTick`, a lone change leaves at once.
 */
export class Heartbeat {
  private readonly clock: Clock;
  private readonly timers: Timers;
  private readonly periodMs: number;
  private readonly tick: () => boolean;
  private readonly send: () => boolean;
  private stopTicking: Cancel | undefined;
  private busyAt = Number.NEGATIVE_INFINITY;
  /** Whether the game's code has run since the last sending. */
  private isStale = false;
  private isDeferred = false;

  /** Each function tells whether it had anything to do. */
  constructor(clock: Clock, timers: Timers, periodMs: number, tick: () => boolean, send: () => boolean) {
    this.clock = clock;
    this.timers = timers;
    this.periodMs = periodMs;
    this.tick = tick;
    this.send = send;
  }

  start(): void {
    this.stopTicking ??= this.timers.every(this.periodMs, () => {
      if (this.tick()) this.busyAt = this.clock.now();
      this.flush();
    });
  }

  stop(): void {
    this.stopTicking?.();
    this.stopTicking = undefined;
  }

  /** The game's code has run. `isUrgent` is for a player who waits for its first state. */
  touch(isUrgent = false): void {
    this.isStale = true;
    if (this.isDeferred || (!isUrgent && this.clock.now() - this.busyAt < this.periodMs)) return;
    this.isDeferred = true;
    this.clock.defer(() => {
      this.isDeferred = false;
      this.catchUp();
    });
  }

  catchUp(): void {
    if (this.isStale) this.flush();
  }

  flush(): void {
    this.isStale = false;
    if (this.send()) this.busyAt = this.clock.now();
  }
}
