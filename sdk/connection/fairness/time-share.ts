import type { Clock } from "../../core/clock.ts";
import { LoadAverage } from "./load-average.ts";
import type { Scheduler, WorkClass } from "./scheduler.ts";
import type { Source } from "./sources.ts";

/**
 * An interactive connection that takes fewer milliseconds a second than this is light, and can skip the scheduler's
 * queue.
 */
const LIGHT_LOAD = 50;
/**
 * Work that has taken this long without a break stops at the next message. Until then, its replies leave in one write.
 */
const MAX_TURN_MS = 4;
/** This is added to each load, so that workers with no load are ranked in the order of their arrival. */
const MIN_LOAD = 0.01;

/** A connection or a room, whose work the scheduler can postpone. */
export interface Schedulable {
  readonly source: Source;
  readonly workClass: WorkClass;
  /** Stops the work until `release`. */
  hold(reason: "scheduler"): void;
  /** Goes on with the work, because its turn has come. */
  release(reason: "scheduler"): void;
}

interface SchedulingContext {
  readonly clock: Clock;
  readonly scheduler: Scheduler;
}

/**
 * Measures the time that one worker (a connection or a room) takes, and makes the worker wait in the `Scheduler` while
 * it takes more than its share. The worker calls `begin` and `end` around each stretch of work, and `check` after each
 * message in it.
 */
export class TimeShare extends LoadAverage {
  private readonly context: SchedulingContext;
  private readonly worker: Schedulable;
  /**
   * The state `called` means that the scheduler has just given the worker its turn, so the next stretch does not have
   * to wait.
   */
  private state: "idle" | "working" | "called" = "idle";
  /** Whether the worker has a turn in the scheduler's queue. */
  private isWaiting = false;
  /** Whether the current stretch of work began before the connection had greeted. */
  private isJoining = false;
  private startedAt = 0;

  constructor(context: SchedulingContext, worker: Schedulable) {
    super();
    this.context = context;
    this.worker = worker;
  }

  get isWorking(): boolean {
    return this.state === "working";
  }

  /** How long the current stretch of work has taken. */
  get elapsedMs(): number {
    return this.context.clock.now() - this.startedAt;
  }

  /**
   * Starts a stretch of work, which `end` must follow. If the worker has to wait, it is held before this returns.
   * `canWait` is false on a client, which has no other connections to be fair to.
   */
  begin(canWait = true): void {
    const { clock, scheduler } = this.context;
    const now = clock.now();
    const { workClass, source } = this.worker;
    const mayWait = canWait && this.state !== "called" && (scheduler.isBusy || workClass === "throttled");
    this.state = "working";
    this.startedAt = now;
    this.isJoining = workClass === "newcomers";
    if (!mayWait) return;
    const isLight = workClass === "interactive" && this.at(now) < LIGHT_LOAD;
    if (!isLight || !scheduler.hasTimeForLightWork(source)) this.wait();
  }

  /** Holds the worker if the current stretch of work has taken too long. */
  check(): void {
    if (this.state === "working" && this.elapsedMs >= MAX_TURN_MS) this.wait();
  }

  end(): void {
    const now = this.context.clock.now();
    const spentMs = now - this.startedAt;
    this.state = "idle";
    // Joining can be costly, and says nothing about how a player will behave.
    if (!this.isJoining) this.add(spentMs, now);
    this.context.scheduler.spend(this.worker.source, spentMs);
  }

  /** Holds the worker until its next turn. */
  wait(): void {
    if (this.isWaiting) return;
    const { worker } = this;
    const now = this.context.clock.now();
    const load = this.at(now) + (this.isWorking ? now - this.startedAt : 0) + MIN_LOAD;
    this.isWaiting = true;
    worker.hold("scheduler");
    // The turn is an object of its own, so that a connection that never waits does not store a rank.
    const turn = { rank: LoadAverage.rank(load, now), takeTurn: () => this.takeTurn() };
    this.context.scheduler.add(worker.source, worker.workClass, turn);
  }

  private takeTurn(): void {
    this.isWaiting = false;
    this.state = "called";
    try {
      this.worker.release("scheduler");
    } finally {
      this.state = "idle";
    }
  }
}
