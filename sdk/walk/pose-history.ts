import type { Value } from "../../protocol/message.ts";
import { type Pose, poseOf } from "../scene/pose.ts";

/** The interpolation delay: clients show tracked objects this many milliseconds behind everything else. */
export const SHOWN_DELAY_MS = 100;
const MAX_SAMPLES = 128;

/** Returns the shortest turn from one heading to another, in degrees. */
export const turnBetween = (from: number, to: number): number => to - from - 360 * Math.round((to - from) / 360);

/**
 * The recent samples of one tracked object. Clients interpolate with it and servers rewind with it, so that both get
 * the same pose for the same moment.
 */
export class PoseHistory {
  private samples: (Pose & { readonly moment: number })[] = [];

  /**
   * Adds the values of an `objectTrack`. Returns true, and forgets older samples, if the server's time has gone back.
   */
  add(values: readonly Value[]): boolean {
    const moment = values[4] as number;
    const last = this.samples.at(-1)?.moment ?? moment;
    if (moment < last) this.samples = [];
    else if (moment === last) this.samples.pop();
    this.samples.push({ ...poseOf(values), moment });
    if (this.samples.length > MAX_SAMPLES) this.samples.shift();
    return moment < last;
  }

  /** Interpolates between the samples before and after a moment (WALK-9). Returns undefined if there is no sample. */
  at(moment: number): Pose | undefined {
    const index = this.samples.findLastIndex((sample) => sample.moment <= moment);
    const from = this.samples[index];
    const to = this.samples[index + 1];
    if (from === undefined || to === undefined) return from ?? to;
    const start = Math.max(from.moment, to.moment - SHOWN_DELAY_MS);
    const fraction = Math.max(0, moment - start) / (to.moment - start);
    const along = (axis: 0 | 1 | 2): number =>
      from.position[axis] + fraction * (to.position[axis] - from.position[axis]);
    return {
      position: [along(0), along(1), along(2)],
      heading: from.heading + fraction * turnBetween(from.heading, to.heading),
    };
  }
}
