import type { Cancel, Clock } from "../../core/clock.ts";
import { deferred } from "../../core/deferred.ts";
import type { LoadStats } from "./stats.ts";

export interface Schedule {
  readonly firstAt: number;
  readonly periodMs: number;
  readonly maxOutstanding: number;
}

/**
 * Starts one bot's actions on a fixed schedule, however slowly the server answers. A bot that waited for each answer
 * would send less to a slow server, and so hide its slowness.
 *
 * An action's due time follows from its number. So actions that `maxOutstanding` holds back need no queue, and their
 * latency still counts from when they were due.
 */
export class OpenLoop {
  private readonly schedule: Schedule;
  private readonly clock: Clock;
  private readonly stats: LoadStats;
  private readonly act: (dueAt: number) => Promise<unknown>;
  /** The numbers of the actions that have started and have no answer yet. */
  private readonly outstanding = new Set<number>();
  private readonly idle = deferred<void>();
  /** How many actions have become due. */
  private due = 0;
  /** How many of the due actions have started. */
  private started = 0;
  private status: "running" | "finishing" | "stopped" = "running";
  private cancelTimer: Cancel | undefined;

  constructor(schedule: Schedule, clock: Clock, stats: LoadStats, act: (dueAt: number) => Promise<unknown>) {
    this.schedule = schedule;
    this.clock = clock;
    this.stats = stats;
    this.act = act;
    this.wake();
  }

  /**
   * Called at the end of the measured time. Resolves when every action that was due has been answered or has failed.
   */
  finish(): Promise<void> {
    if (this.status === "running") {
      this.status = "finishing";
      this.wake();
    }
    return this.idle.promise;
  }

  /** Stops, and counts every action that is still waiting as unanswered. */
  stop(): void {
    this.status = "stopped";
    this.cancelTimer?.();
    for (const number of this.outstanding) this.stats.recordOutcome(this.timeOf(number), "unanswered");
    this.outstanding.clear();
    while (this.started < this.due) this.stats.recordOutcome(this.timeOf(this.started++), "unanswered");
    this.idle.resolve();
  }

  private timeOf(number: number): number {
    return this.schedule.firstAt + number * this.schedule.periodMs;
  }

  private wake(): void {
    const now = this.clock.now();
    let next = this.timeOf(this.due);
    for (; next <= now && next < this.stats.until; next = this.timeOf(++this.due)) {
      this.stats.recordDue(next, this.outstanding.size + this.due - this.started >= this.schedule.maxOutstanding);
    }
    this.cancelTimer?.();
    if (next < this.stats.until) this.cancelTimer = this.clock.after(Math.ceil(next - now), () => this.wake());
    this.startDue();
  }

  private startDue(): void {
    while (this.started < this.due && this.outstanding.size < this.schedule.maxOutstanding) {
      const number = this.started++;
      this.outstanding.add(number);
      this.act(this.timeOf(number)).then(
        () => this.settle(number, "answered"),
        () => this.settle(number, "unanswered"),
      );
    }
    if (this.status === "finishing" && this.outstanding.size === 0) this.idle.resolve();
  }

  private settle(number: number, outcome: "answered" | "unanswered"): void {
    if (!this.outstanding.delete(number)) return;
    this.stats.recordOutcome(this.timeOf(number), outcome);
    this.startDue();
  }
}
