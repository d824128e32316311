import type { Clock } from "../clock.ts";
import { LoadAverage } from "../flow/load-average.ts";
import type { Source } from "../flow/sources.ts";
import type { Rota, Turn } from "./rota.ts";

/** Work below these loads, in milliseconds a second, never waits: for one connection or room, and for its source. */
const LIGHT_LOAD = 20;
const LIGHT_SOURCE_LOAD = 500;
/** Work that has taken this long at a stretch stops at the next message. Until then its replies leave in one write. */
const LONGEST_TURN_MS = 4;

/** A connection or a room, whose work can be put off. */
export interface Worker {
  readonly source: Source;
  /** Does no more work until `release`. */
  hold(): void;
  release(): void;
}

/** Measures the time that one connection or room takes, and makes it wait in the rota while it takes more than its share. */
export class TimeShare extends LoadAverage implements Turn {
  rank = 0;
  private readonly shared: { readonly clock: Clock; readonly rota: Rota };
  private readonly worker: Worker;
  private state: "idle" | "working" | "called" = "idle";
  private isWaiting = false;
  private startedAt = 0;

  constructor(shared: { readonly clock: Clock; readonly rota: Rota }, worker: Worker) {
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
   * Starts a stretch of work, which `end` must follow. If it has to wait, the worker is held first. One that `isNew` has
   * no load by which to judge it, and is not taken for light.
   */
  begin(isNew = false, canWait = true): void {
    const now = this.shared.clock.now();
    const mayWait = canWait && this.state !== "called" && this.shared.rota.isBusy;
    this.state = "working";
    this.startedAt = now;
    if (mayWait && (isNew || this.at(now) >= LIGHT_LOAD || this.worker.source.load.at(now) >= LIGHT_SOURCE_LOAD))
      this.wait(isNew ? LIGHT_LOAD : 0);
  }

  /** Comes after each message. */
  check(): void {
    if (this.state === "working" && this.elapsedMs >= LONGEST_TURN_MS) this.wait();
  }

  end(): void {
    const now = this.shared.clock.now();
    const spent = now - this.startedAt;
    this.state = "idle";
    this.add(spent, now);
    this.worker.source.load.add(spent, now);
    this.shared.rota.spend(spent);
  }

  /** Holds the worker until its next turn. */
  wait(leastLoad = 0): void {
    if (this.isWaiting) return;
    const now = this.shared.clock.now();
    this.isWaiting = true;
    // The small term keeps the order of arrival among those with no load.
    this.rank = LoadAverage.rank(Math.max(leastLoad, this.at(now) + now - this.startedAt) + 0.01, now);
    this.worker.hold();
    this.shared.rota.add(this.worker.source, this);
  }

  takeTurn(): void {
    this.isWaiting = false;
    this.state = "called";
    try {
      this.worker.release();
    } finally {
      this.state = "idle";
    }
  }
}
