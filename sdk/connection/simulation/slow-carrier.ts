import type { Clock } from "../../core/clock.ts";
import type { Carrier, CarrierEvents } from "../carriers/carrier.ts";
import { DelayLine } from "./delay-line.ts";

/** How many bytes can be on their way in one direction before their sender is told to wait. */
const WINDOW_BYTES = 256 * 1024;

/** Wraps a carrier and delays all that passes through it, in order. Backpressure still works in both directions. */
export class SlowCarrier implements Carrier {
  readonly packets: boolean;
  private readonly inner: Carrier;
  private readonly nextDelay: () => number;
  private readonly outward: DelayLine;
  private readonly inward: DelayLine;
  private events: CarrierEvents | undefined;
  private isPaused = false;
  private isInnerBehind = false;
  private awaitsDrain = false;

  constructor(inner: Carrier, clock: Clock, nextDelay: () => number) {
    this.packets = inner.packets;
    this.inner = inner;
    this.nextDelay = nextDelay;
    this.outward = new DelayLine(clock, () => this.checkDrain());
    this.inward = new DelayLine(clock, () => this.updateReading());
  }

  get bufferedBytes(): number {
    return this.inner.bufferedBytes ?? 0;
  }

  get ping(): Carrier["ping"] {
    return this.inner.ping?.bind(this.inner);
  }

  listen(events: CarrierEvents): void {
    const { inward } = this;
    this.events = events;
    this.inner.listen({
      onData: (bytes) => {
        inward.add(this.nextDelay(), bytes.length, () => events.onData(bytes));
        this.updateReading();
      },
      onUnreliable: (bytes) => inward.add(this.nextDelay(), bytes.length, () => events.onUnreliable(bytes)),
      onEnd: () => inward.add(this.nextDelay(), 0, () => events.onEnd()),
      onPartial: (byteCount) => events.onPartial?.(byteCount),
      onProgress: () => events.onProgress(),
      onTooLarge: () => events.onTooLarge(),
      onDrain: () => {
        this.isInnerBehind = false;
        this.checkDrain();
      },
      onClose: (cause) => {
        this.outward.skip();
        inward.add(this.nextDelay(), 0, () => events.onClose(cause));
      },
    });
  }

  write(bytes: Uint8Array): boolean {
    this.outward.add(this.nextDelay(), bytes.length, () => {
      this.isInnerBehind = !this.inner.write(bytes);
    });
    this.awaitsDrain = this.isInnerBehind || this.outward.bytes > WINDOW_BYTES;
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
    this.outward.add(this.nextDelay(), 0, () => this.inner.end());
  }

  destroy(): void {
    this.outward.skip();
    this.inner.destroy();
    this.inward.skip();
  }

  private checkDrain(): void {
    if (!this.awaitsDrain || this.isInnerBehind || this.outward.bytes > WINDOW_BYTES) return;
    this.awaitsDrain = false;
    this.events?.onDrain();
  }

  private updateReading(): void {
    if (this.isPaused || this.inward.bytes > WINDOW_BYTES) this.inner.pause();
    else this.inner.resume();
  }
}
