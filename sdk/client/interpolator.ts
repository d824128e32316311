import { invalidArgument } from "../../protocol/errors.ts";

/** Options of an {@link Interpolator}. */
export interface InterpolatorOptions {
  /**
   * The time between two patches while a value is changing, in milliseconds. The default is 50. A server sends nothing
   * for a value that stands still, so after a longer pause the old value is held until `stepMs` before the next sample.
   */
  stepMs?: number;
  /** The names of fields that are angles in degrees. They turn the short way round, so 350 goes to 10 through 0. */
  angles?: readonly string[];
}

const MAX_SAMPLES = 256;
/**
 * A gap between samples of up to this many times `stepMs` counts as network delay. A longer gap means that the value
 * stood still.
 */
const PAUSE_STEPS = 3;

/**
 * Computes a value for any moment from timed samples of it, so that a client can draw smooth motion between patches.
 * The value is a number, or plain objects, arrays and Maps that hold numbers.
 *
 * @example
 * ```ts
 * const ball = new Interpolator<{ x: number; y: number }>();
 * client.onPatch((time) => ball.add(time, client.state.ball));
 * // In each frame, draw the ball as it was 100 ms ago.
 * const position = ball.at(client.serverNow() - 100);
 * ```
 */
export class Interpolator<Value> {
  private readonly samples: { time: number; value: Value }[] = [];
  private readonly stepMs: number;
  private readonly angles: ReadonlySet<string>;

  constructor({ stepMs = 50, angles = [] }: InterpolatorOptions = {}) {
    this.stepMs = stepMs;
    this.angles = new Set(angles);
  }

  /**
   * Adds a copy of a value as a sample. A sample that is older than the newest is ignored, and one with the same time
   * replaces it.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the time is not a finite number.
   */
  add(time: number, value: Value): void {
    const { samples, stepMs } = this;
    const last = samples.at(-1);
    if (!Number.isFinite(time)) throw invalidArgument(`a sample's time must be a number of milliseconds, not ${time}`);
    if (last !== undefined && time < last.time) return;
    if (last?.time === time) samples.pop();
    else if (last !== undefined && time - last.time > PAUSE_STEPS * stepMs)
      samples.push({ time: time - stepMs, value: last.value });
    samples.push({ time, value: structuredClone(value) });
    samples.splice(0, samples.length - MAX_SAMPLES);
  }

  /**
   * Returns the value at a time. Outside the samples' range it is the first or last sample, and with no samples it is
   * undefined.
   */
  at(time: number): Value | undefined {
    const index = this.samples.findLastIndex((sample) => sample.time <= time);
    const before = this.samples[index];
    const after = this.samples[index + 1];
    if (before === undefined || after === undefined) return (before ?? after)?.value;
    return this.blend(before.value, after.value, (time - before.time) / (after.time - before.time), false) as Value;
  }

  /** Blends the numbers in two values. Anything else keeps its old value until the time of the next sample. */
  private blend(from: unknown, to: unknown, fraction: number, isAngle: boolean): unknown {
    if (typeof from === "number" && typeof to === "number") {
      const distance = to - from;
      return from + fraction * (isAngle ? distance - 360 * Math.round(distance / 360) : distance);
    }
    if (typeof from !== "object" || typeof to !== "object" || from === null || to === null) return from;
    const blendKey = (key: string | number): unknown =>
      this.blend(from[key as never], to[key as never], fraction, isAngle || this.angles.has(key as string));
    if (from instanceof Map && to instanceof Map)
      return new Map(Array.from(from, ([key, value]) => [key, this.blend(value, to.get(key), fraction, isAngle)]));
    if (Array.isArray(from)) return from.map((_item, index) => blendKey(index));
    return Object.getPrototypeOf(from) === Object.prototype
      ? Object.fromEntries(Object.keys(from).map((key) => [key, blendKey(key)]))
      : from;
  }
}
