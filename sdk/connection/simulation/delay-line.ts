import type { Cancel, Clock } from "../../core/clock.ts";

/** Each waiting step counts as this many bytes more than its size. */
const OVERHEAD = 128;

/**
 * Runs steps in order, each no sooner than its own delay. It stands for the packets that are on their way through a
 * simulated network.
 */
export class DelayLine {
  /** Roughly the memory that the waiting steps take. */
  bytes = 0;
  private readonly clock: Clock;
  private readonly onProgress: (() => void) | undefined;
  private readonly steps: { due: number; size: number; run: () => void }[] = [];
  private isSkipping = false;
  private cancelTimer: Cancel | undefined;

  constructor(clock: Clock, onProgress?: () => void) {
    this.clock = clock;
    this.onProgress = onProgress;
  }

  add(delayMs: number, size: number, run: () => void): void {
    this.bytes += size + OVERHEAD;
    if (this.steps.push({ due: this.clock.now() + delayMs, size, run }) === 1) this.schedule();
  }

  /** Runs the waiting steps, and all later ones, without their delay. */
  skip(): void {
    this.isSkipping = true;
    this.schedule();
  }

  private schedule(): void {
    this.cancelTimer?.();
    const [first] = this.steps;
    if (first === undefined) return;
    this.cancelTimer = this.clock.after(this.isSkipping ? 0 : Math.max(0, first.due - this.clock.now()), () => {
      // A timer can fire a fraction of a millisecond early.
      const now = this.isSkipping ? Number.POSITIVE_INFINITY : Math.max(first.due, this.clock.now());
      const later = this.steps.findIndex(({ due }) => due > now);
      for (const { size, run } of this.steps.splice(0, later < 0 ? this.steps.length : later)) {
        this.bytes -= size + OVERHEAD;
        run();
      }
      this.schedule();
      this.onProgress?.();
    });
  }
}
