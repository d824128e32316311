import { invalidArgument } from "../../protocol/errors.ts";
import { strictCopy } from "../state/copy.ts";
import { Blender } from "./blending.ts";

/** Options of an {@link Interpolator}. */
export interface InterpolatorOptions {
  /**
   * The time between two patches while a value is changing, in milliseconds. The default is 50. A server sends nothing
   * for a value that stands still, so after a longer pause the old value is held until `stepMs` before the next sample.
   */
  stepMs?: number;
  /** The names of fields that are angles in degrees. They turn the short way round, so 350 goes to 10 through 0. */
  angles?: readonly string[];
  /** The name of the field that tells entities apart. The default is `id`. */
  id?: string;
  /**
   * The names of further fields that jump from one value to the next. By default these are the ids, such as `ownerId`,
   * and the whole numbers whose names end in a word for a category or a count, such as `color`, `team` or `score`.
   */
  discrete?: readonly string[];
  /** The names of fields that are blended although they would be discrete by default. */
  continuous?: readonly string[];
}

const MAX_SAMPLES = 256;
/**
 * A gap between samples of up to this many times `stepMs` counts as network delay. A longer gap means that the value
 * stood still.
 */
const PAUSE_STEPS = 3;

/**
 * Computes a value for any moment from timed samples of it, so that a client can draw smooth motion between patches.
 * The value is a number, or any data that a state can hold. Entities in a collection are matched by their ids, so they
 * can appear, vanish and change places.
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
  private readonly blender: Blender;

  constructor({ stepMs = 50, id = "id", angles = [], discrete = [], continuous = [] }: InterpolatorOptions = {}) {
    this.stepMs = stepMs;
    this.blender = new Blender({ id, angles, discrete, continuous });
  }

  /**
   * Adds a copy of a value as a sample. A sample that is older than the newest is ignored, and one with the same time
   * replaces it.
   *
   * @throws A `TypeError` with the code `invalid-argument` if the time is not a finite number, or the value holds
   * something that cannot be copied, such as a function or an instance with `#private` members.
   */
  add(time: number, value: Value): void {
    const { samples, stepMs } = this;
    const last = samples.at(-1);
    if (!Number.isFinite(time)) throw invalidArgument(`a sample's time must be a number of milliseconds, not ${time}`);
    if (last !== undefined && time < last.time) return;
    const copy = strictCopy(value, "an Interpolator", (made, source) => this.blender.sources.set(made, source));
    if (last?.time === time) samples.pop();
    else if (last !== undefined && time - last.time > PAUSE_STEPS * stepMs)
      samples.push({ time: time - stepMs, value: last.value });
    samples.push({ time, value: copy });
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
    return this.blender.blend(before.value, after.value, (time - before.time) / (after.time - before.time)) as Value;
  }
}
