// Measures what comparing costs one tracker, and decides from that how the tracker should look for changes. The work is
// counted in values that have been compared, at about 5 ns each.
import type { Clock } from "../../core/clock.ts";

const WINDOW_MS = 1000;
/** Below this much work in a second, a tracker can afford the slow checks for properties that are not data. */
const THOROUGH_WORK = 50_000;
/** From this much work in a second, a tracker does not compare before each transaction as well as after it. */
const BUSY_WORK = 1_000_000;
/** From this much work in a second, records may be intercepted. */
const RECORDS_WORK = 3_000_000;
/** From this much work in a second, objects that are no records may be intercepted. */
const HEAVY_WORK = 8_000_000;
/** A smaller state is never intercepted, so its transactions are not timed. */
const TIMED_SIZE = 1024;
/**
 * An accessor can make the game's own reads up to 40 times slower. So interception pays only if comparing takes this
 * many times as long as the game's code does. The accessors of records do less work, and so pay sooner.
 */
const COMPARING_SHARE = { all: 40, records: 12 };

/** Which objects a tracker intercepts, if it has many with the same keys. It never goes back to an earlier level. */
export type Interception = "none" | "records" | "all";

export class ScanBudget {
  interception: Interception = "none";
  private readonly clock: Pick<Clock, "now">;
  private windowStart: number;
  private work = 0;
  private lastWork = 0;
  /** The real time that scans, the commits after them and the game's code have taken in this window. */
  private scanMs = 0;
  private commitMs = 0;
  private gameMs = 0;
  private startedAt = Number.NaN;
  private scannedAt = Number.NaN;

  constructor(clock: Pick<Clock, "now">) {
    this.clock = clock;
    this.windowStart = clock.now();
  }

  get allowsThoroughChecks(): boolean {
    return Math.max(this.work, this.lastWork) < THOROUGH_WORK;
  }

  get isBusy(): boolean {
    return Math.max(this.work, this.lastWork) >= BUSY_WORK;
  }

  /** Notes that the game's code is about to run on a state with `size` compared values. */
  startGame(size: number): void {
    if (size >= TIMED_SIZE) this.startedAt = performance.now();
  }

  /** Notes that a scan of `size` values begins. Returns the value to pass to `endScan`. */
  startScan(size: number): number {
    const time = this.clock.now();
    if (time - this.windowStart >= WINDOW_MS) this.startWindow(time);
    this.work += size;
    if (size < TIMED_SIZE) return Number.NaN;
    const start = performance.now();
    this.gameMs += start - this.startedAt || 0;
    this.startedAt = Number.NaN;
    return start;
  }

  endScan(start: number): void {
    this.scannedAt = Number.isNaN(start) ? start : performance.now();
    if (Number.isNaN(start)) return;
    this.scanMs += this.scannedAt - start;
    if (this.work >= HEAVY_WORK && this.scanMs >= COMPARING_SHARE.all * this.gameMs) this.interception = "all";
  }

  /** Notes that the last scan's changes are committed. The setters of records save this work too, as they commit. */
  endCommit(): void {
    if (Number.isNaN(this.scannedAt) || this.interception !== "none") return;
    this.commitMs += performance.now() - this.scannedAt;
    this.scannedAt = Number.NaN;
    const pays = this.scanMs + this.commitMs >= COMPARING_SHARE.records * this.gameMs;
    if (pays && this.work >= RECORDS_WORK) this.interception = "records";
  }

  private startWindow(time: number): void {
    this.lastWork = time - this.windowStart < 2 * WINDOW_MS ? this.work : 0;
    this.windowStart = time;
    this.work = 0;
    this.scanMs = 0;
    this.commitMs = 0;
    this.gameMs = 0;
  }
}
