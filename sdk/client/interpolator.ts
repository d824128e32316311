import { invalidArgument } from "../../protocol/errors.ts";

/** Options of an {@link Interpolator}. */
export interface InterpolatorOptions {
  /**
   * The time between two patches while a value is changing. 50 by default. After a longer pause, the value is held until
   * this long before the next sample, since a server sends nothing for what stands still.
   */
  stepMs?: number;
  /** The names of fields that are angles in degrees, and go the short way round. */
  angles?: readonly string[];
}

const MAX_SAMPLES = 256;
/** A sample that is this many steps late was held up, and does not follow a pause. */
const PAUSE_STEPS = 3;

/** Gives a value for any moment from samples of it: a number, or plain objects, arrays and Maps that hold numbers. */
export class Interpolator<Value> {
  private readonly samples: { time: number; value: Value }[] = [];
  private readonly stepMs: number;
  private readonly angles: ReadonlySet<string>;

  constructor({ stepMs = 50, angles = [] }: InterpolatorOptions = {}) {
    this.stepMs = stepMs;
    this.angles = new Set(angles);
  }

  /** Keeps a copy. One that is older than the newest is ignored, and one as old replaces it. */
  add(time: number, value: Value): void {
    const { samples, stepMs } = this;
    const last = samples.at(-1);
    if (!Number.isFinite(time)) throw invalidArgument(`a sample's time is a number of milliseconds, not ${time}`);
    if (last !== undefined && time < last.time) return;
    if (last?.time === time) samples.pop();
    else if (last !== undefined && time - last.time > PAUSE_STEPS * stepMs)
      samples.push({ time: time - stepMs, value: last.value });
    samples.push({ time, value: structuredClone(value) });
    samples.splice(0, samples.length - MAX_SAMPLES);
  }

  /** Before the first sample and after the last, that sample. Undefined while there is none. */
  at(time: number): Value | undefined {
    const index = this.samples.findLastIndex((sample) => sample.time <= time);
    const [before, after] = [this.samples[index], this.samples[index + 1]];
    if (before === undefined || after === undefined) return (before ?? after)?.value;
    return this.blend(before.value, after.value, (time - before.time) / (after.time - before.time), false) as Value;
  }

  /** Anything but a number changes at its sample. */
  private blend(from: unknown, to: unknown, part: number, isAngle: boolean): unknown {
    if (typeof from === "number" && typeof to === "number") {
      const way = to - from;
      return from + part * (isAngle ? way - 360 * Math.round(way / 360) : way);
    }
    if (typeof from !== "object" || typeof to !== "object" || from === null || to === null) return from;
    const blendKey = (key: string | number): unknown =>
      this.blend(from[key as never], to[key as never], part, isAngle || this.angles.has(key as string));
    if (from instanceof Map && to instanceof Map)
      return new Map(Array.from(from, ([key, value]) => [key, this.blend(value, to.get(key), part, isAngle)]));
    if (Array.isArray(from)) return from.map((_item, index) => blendKey(index));
    return Object.getPrototypeOf(from) === Object.prototype
      ? Object.fromEntries(Object.keys(from).map((key) => [key, blendKey(key)]))
      : from;
  }
}
