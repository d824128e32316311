import type { Clock } from "../../core/clock.ts";
import { LoadAverage } from "./load-average.ts";
import type { Scheduler, Turn, WorkClass } from "./scheduler.ts";
import type { Source } from "./sources.ts";

/** An interactive connection that takes fewer milliseconds a second than this is light, and can pass the queue. */
const LIGHT_LOAD = 50;
/** Work that has taken this long at a stretch stops at the next message. Until then its replies leave in one write. */
const LONGEST_TURN_MS = 4;

/** A connection or a room, whose work can be put off. */
export interface Schedulable {
  readonly source: Source;
  readonly workClass: WorkClass;
  /** Does no more work until `release`. */
  hold(reason: "scheduler"): void;
  release(reason: "scheduler"): void;
}

/** Measures the time that one connection or room takes, and makes it wait in the rota while it takes more than its share. */
export class TimeShare extends LoadAverage implements Turn {
  rank = 0;
  private readonly shared: { readonly clock: Clock; readonly scheduler: Scheduler };
  private readonly worker: Schedulable;
  private state: "idle" | "working" | "called" = "idle";
  private isWaiting = false;
  private isJoining = false;
  private startedAt = 0;

  constructor(shared: { readonly clock: Clock; readonly scheduler: Scheduler }, worker: Schedulable) {
    super();
    this.shared = shared;
    this.worker = worker;
  }

  get isWorking(): boolean {
    return this.state === "working";
  }

  /** How long the present stretch of work has taken. */
  get elapsedMs(): number {
    return this.shared.clock.now() - this.startedAt;
  }

  /**
   * Starts a stretch of work, which `end` must follow. If it has to wait, the worker is held first. A client has no other
   * connections to be fair to, and gives false for `canWait`.
   */
  begin(canWait = true): void {
    const now = this.shared.clock.now();
    const { workClass, source } = this.worker;
    const mayWait = canWait && this.state !== "called" && (this.shared.scheduler.isBusy || workClass === "throttled");
    this.state = "working";
    this.startedAt = now;
    this.isJoining = workClass === "newcomers";
    if (!mayWait) return;
    const isLight = workClass === "interactive" && this.at(now) < LIGHT_LOAD;
    if (!isLight || !this.shared.scheduler.hasTimeForLightWork(source)) this.wait();
  }

  /** Comes after each message. */
  check(): void {
    if (this.state === "working" && this.elapsedMs >= LONGEST_TURN_MS) this.wait();
  }

  end(): void {
    const now = this.shared.clock.now();
    const spent = now - this.startedAt;
    this.state = "idle";
    // Joining can be costly, and says nothing of how a player will behave.
    if (!this.isJoining) this.add(spent, now);
    this.shared.scheduler.spend(this.worker.source, spent);
  }

  /** Holds the worker until its next turn. */
  wait(): void {
    if (this.isWaiting) return;
    const now = this.shared.clock.now();
    this.isWaiting = true;
    // The small term keeps the order of arrival among those with no load.
    this.rank = LoadAverage.rank(this.at(now) + (this.isWorking ? now - this.startedAt : 0) + 0.01, now);
    this.worker.hold("scheduler");
    this.shared.scheduler.add(this.worker.source, this.worker.workClass, this);
  }

  takeTurn(): void {
    this.isWaiting = false;
    this.state = "called";
    try {
      this.worker.release("scheduler");
    } finally {
      this.state = "idle";
    }
  }
}
