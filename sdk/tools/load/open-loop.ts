import type { Cancel, Clock } from "../../core/clock.ts";
import { deferred } from "../../core/deferred.ts";
import type { Tally } from "./tally.ts";

export interface Schedule {
  readonly firstAt: number;
  readonly periodMs: number;
  readonly maxOutstanding: number;
}

/**
 * Starts one bot's actions on a schedule that no answer can move. An action's time follows from its number, so those
 * that are held back need no queue, and are still measured from when they were due.
 */
export class OpenLoop {
  private readonly schedule: Schedule;
  private readonly clock: Clock;
  private readonly tally: Tally;
  private readonly act: (dueAt: number) => Promise<unknown>;
  private readonly outstanding = new Set<number>();
  private readonly idle = deferred<void>();
  private due = 0;
  private started = 0;
  private status: "running" | "finishing" | "stopped" = "running";
  private cancelTimer: Cancel | undefined;

  constructor(schedule: Schedule, clock: Clock, tally: Tally, act: (dueAt: number) => Promise<unknown>) {
    this.schedule = schedule;
    this.clock = clock;
    this.tally = tally;
    this.act = act;
    this.wake();
  }

  /** For the end of the measured time. Resolves when no action waits. */
  finish(): Promise<void> {
    if (this.status === "running") {
      this.status = "finishing";
      this.wake();
    }
    return this.idle.promise;
  }

  /** Gives up on all that waits. */
  stop(): void {
    this.status = "stopped";
    this.cancelTimer?.();
    for (const number of this.outstanding) this.tally.settle(this.timeOf(number), "unanswered");
    this.outstanding.clear();
    while (this.started < this.due) this.tally.settle(this.timeOf(this.started++), "unanswered");
    this.idle.resolve();
  }

  private timeOf(number: number): number {
    return this.schedule.firstAt + number * this.schedule.periodMs;
  }

  private wake(): void {
    const now = this.clock.now();
    let next = this.timeOf(this.due);
    for (; next <= now && next < this.tally.until; next = this.timeOf(++this.due)) {
      this.tally.fallDue(next, this.outstanding.size + this.due - this.started >= this.schedule.maxOutstanding);
    }
    this.cancelTimer?.();
    if (next < this.tally.until) this.cancelTimer = this.clock.after(Math.ceil(next - now), () => this.wake());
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
    this.tally.settle(this.timeOf(number), outcome);
    this.startDue();
  }
}
