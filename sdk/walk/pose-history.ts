import type { Value } from "../../protocol/message.ts";
import { type Pose, poseOf } from "../scene/pose.ts";

/** How many milliseconds clients show tracked objects behind everything else. */
export const SHOWN_DELAY_MS = 100;
const MAX_SAMPLES = 128;

/** The turn from one heading to another, the short way round. */
export const turnBetween = (from: number, to: number): number => to - from - 360 * Math.round((to - from) / 360);

/** One object's recent samples. Clients draw by it and servers rewind by it, so that both get the same place. */
export class PoseHistory {
  private samples: (Pose & { readonly moment: number })[] = [];

  /** Takes the values of an `objectTrack`, and tells whether the server's time has gone back. */
  add(values: readonly Value[]): boolean {
    const moment = values[4] as number;
    const last = this.samples.at(-1)?.moment ?? moment;
    if (moment < last) this.samples = [];
    else if (moment === last) this.samples.pop();
    if (this.samples.push({ ...poseOf(values), moment }) > MAX_SAMPLES) this.samples.shift();
    return moment < last;
  }

  /** WALK-9. Undefined while there is no sample. */
  at(moment: number): Pose | undefined {
    const index = this.samples.findLastIndex((sample) => sample.moment <= moment);
    const [from, to] = [this.samples[index], this.samples[index + 1]];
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
