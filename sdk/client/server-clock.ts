import type { Clock } from "../core/clock.ts";

/**
 * How many recent samples are kept. The one with the shortest round trip is used, because a slower one was delayed in
 * one direction or the other, which skews it.
 */
const KEPT_SAMPLES = 8;

/** Estimates the server's clock, for `client.serverNow()`, from the round trips of `timeAsk` and `timeNow`. */
export class ServerClock {
  private readonly clock: Clock;
  private samples: { readonly offset: number; readonly roundTrip: number }[] = [];
  /**
   * The server's clock minus the client's, estimated from the times in patches. It is too low by a patch's travel time,
   * so it is used only while there is no sample.
   */
  private roughOffset: number | undefined;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  now(): number {
    const offset = this.best?.offset ?? this.roughOffset;
    return offset === undefined ? this.clock.date() : this.clock.now() + offset;
  }

  /** The largest possible error of `now()` at the time of the measurement. It is undefined while there is no sample. */
  get uncertainty(): number | undefined {
    return this.best && this.best.roundTrip / 2;
  }

  /** Records a `timeNow`. `askedAt` is when the `timeAsk` was sent, on the client's clock. */
  addSample(askedAt: number, serverTime: number): void {
    const roundTrip = this.clock.now() - askedAt;
    if (!(roundTrip >= 0)) return;
    this.samples = [
      ...this.samples.slice(1 - KEPT_SAMPLES),
      { offset: serverTime - askedAt - roundTrip / 2, roundTrip },
    ];
  }

  /**
   * Improves the rough estimate. The largest offset is the best, because it comes from the patch that travelled
   * fastest.
   */
  notePatchTime(serverTime: number): void {
    this.roughOffset = Math.max(this.roughOffset ?? Number.NEGATIVE_INFINITY, serverTime - this.clock.now());
  }

  reset(): void {
    this.samples = [];
    this.roughOffset = undefined;
  }

  private get best(): ServerClock["samples"][number] | undefined {
    return this.samples.reduce(
      (best, other) => (best === undefined || other.roundTrip <= best.roundTrip ? other : best),
      this.samples[0],
    );
  }
}
