import type { Cancel, Clock } from "../clock.ts";
import type { Carrier, CarrierEvents } from "../link/carrier.ts";

/** How much can be on its way in one direction before its source is told to wait. */
const WINDOW_BYTES = 256 * 1024;
/** What a delayed step costs beyond its bytes. */
const OVERHEAD = 128;

/** Delays all that passes through a carrier, in order, and carries backpressure through. */
export class SlowCarrier implements Carrier {
  readonly packets: boolean;
  private readonly inner: Carrier;
  private readonly outward: DelayLine;
  private readonly inward: DelayLine;
  private events: CarrierEvents | undefined;
  private isPaused = false;
  private isInnerBehind = false;
  private awaitsDrain = false;

  constructor(inner: Carrier, clock: Clock, nextDelay: () => number) {
    this.packets = inner.packets;
    this.inner = inner;
    this.outward = new DelayLine(clock, nextDelay, () => this.checkDrain());
    this.inward = new DelayLine(clock, nextDelay, () => this.updateReading());
  }

  listen(events: CarrierEvents): void {
    const { inward } = this;
    this.events = events;
    this.inner.listen({
      onData: (bytes) => {
        inward.add(bytes.length, () => events.onData(bytes));
        this.updateReading();
      },
      onUnreliable: (bytes) => inward.add(bytes.length, () => events.onUnreliable(bytes)),
      onEnd: () => inward.add(0, () => events.onEnd()),
      onTooLarge: () => events.onTooLarge(),
      onDrain: () => {
        this.isInnerBehind = false;
        this.checkDrain();
      },
      onClose: (cause) => {
        this.outward.skip();
        inward.add(0, () => events.onClose(cause));
      },
    });
  }

  write(bytes: Uint8Array): boolean {
    this.outward.add(bytes.length, () => {
      this.isInnerBehind = !this.inner.write(bytes);
    });
    this.awaitsDrain = this.isInnerBehind || this.outward.isFull;
    return !this.awaitsDrain;
  }

  pause(): void {
    this.isPaused = true;
    this.updateReading();
  }

  resume(): void {
    this.isPaused = false;
    this.updateReading();
  }

  end(): void {
    this.outward.add(0, () => this.inner.end());
  }

  destroy(): void {
    this.outward.skip();
    this.inner.destroy();
    this.inward.skip();
  }

  private checkDrain(): void {
    if (!this.awaitsDrain || this.isInnerBehind || this.outward.isFull) return;
    this.awaitsDrain = false;
    this.events?.onDrain();
  }

  private updateReading(): void {
    if (this.isPaused || this.inward.isFull) this.inner.pause();
    else this.inner.resume();
  }
}

/** Runs steps in order, each no sooner than its own delay. */
class DelayLine {
  private readonly clock: Clock;
  private readonly nextDelay: () => number;
  private readonly onProgress: () => void;
  private readonly steps: { due: number; size: number; run: () => void }[] = [];
  private bytes = 0;
  private isSkipping = false;
  private cancelTimer: Cancel | undefined;

  constructor(clock: Clock, nextDelay: () => number, onProgress: () => void) {
    this.clock = clock;
    this.nextDelay = nextDelay;
    this.onProgress = onProgress;
  }

  get isFull(): boolean {
    return this.bytes > WINDOW_BYTES;
  }

  add(size: number, run: () => void): void {
    this.bytes += size + OVERHEAD;
    if (this.steps.push({ due: this.clock.now() + this.nextDelay(), size, run }) === 1) this.schedule();
  }

  /** Delays nothing any more. */
  skip(): void {
    this.isSkipping = true;
    this.schedule();
  }

  private schedule(): void {
    this.cancelTimer?.();
    const [first] = this.steps;
    if (first === undefined) return;
    const wait = this.isSkipping ? 0 : Math.max(0, Math.ceil(first.due - this.clock.now()));
    this.cancelTimer = this.clock.after(wait, () => {
      const later = this.isSkipping ? -1 : this.steps.findIndex(({ due }) => due > this.clock.now());
      for (const { size, run } of this.steps.splice(0, later < 0 ? this.steps.length : later)) {
        this.bytes -= size + OVERHEAD;
        run();
      }
      this.schedule();
      this.onProgress();
    });
  }
}
