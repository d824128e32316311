import type { Clock } from "../core/clock.ts";

/** Of this many last samples the quickest counts, since a slow one has waited in one direction or the other. */
const KEPT_SAMPLES = 8;

/** The server's time, as far as round trips can tell it. */
export class ServerClock {
  private readonly clock: Clock;
  private samples: { readonly offset: number; readonly roundTrip: number }[] = [];
  /** From patches, which are late by the time that they travel. It does until there is a sample. */
  private roughOffset: number | undefined;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  now(): number {
    const offset = this.best?.offset ?? this.roughOffset;
    return offset === undefined ? this.clock.date() : this.clock.now() + offset;
  }

  /** The most by which `now` was wrong when it was measured. */
  get uncertainty(): number | undefined {
    return this.best && this.best.roundTrip / 2;
  }

  /** `askedAt` is on the client's clock. */
  sample(askedAt: number, serverTime: number): void {
    const roundTrip = this.clock.now() - askedAt;
    if (!(roundTrip >= 0)) return;
    this.samples = [
      ...this.samples.slice(1 - KEPT_SAMPLES),
      { offset: serverTime - askedAt - roundTrip / 2, roundTrip },
    ];
  }

  glimpse(serverTime: number): void {
    this.roughOffset = Math.max(this.roughOffset ?? Number.NEGATIVE_INFINITY, serverTime - this.clock.now());
  }

  reset(): void {
    [this.samples, this.roughOffset] = [[], undefined];
  }

  private get best(): ServerClock["samples"][number] | undefined {
    return this.samples.reduce(
      (best, other) => (best === undefined || other.roundTrip <= best.roundTrip ? other : best),
      this.samples[0],
    );
  }
}
