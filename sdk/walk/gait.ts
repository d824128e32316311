// A body's size and movement settings: their defaults and ranges, and their form in the `walkBody` message.

import type { CoreMessages } from "../../protocol/catalogue-data.ts";
import { invalidArgument } from "../../protocol/errors.ts";

/** A body's size and movement settings. The body is an upright cylinder, and lengths are in metres. */
export interface Gait {
  /** The cylinder's radius. The default is 0.375. */
  readonly radius: number;
  /** The cylinder's height. The default is 1.75. */
  readonly height: number;
  /** The height of the eyes above the feet. The default is 0.125 less than `height`. */
  readonly eyes: number;
  /** The walking speed in metres per second. The default is 4. */
  readonly speed: number;
  /** The upward speed with which a jump starts. The default is 5. */
  readonly jump: number;
  /** The downward acceleration in metres per second squared. The default is 15. */
  readonly gravity: number;
  /** The highest step that the body can walk up. The default is 0.5. */
  readonly knee: number;
  /** The steepest ground that the body can stand on, in degrees. The default is 45. */
  readonly slope: number;
  /** How many seconds pass for the body in one real second. The default is 1. */
  readonly pace: number;
}

type BodyValues = CoreMessages["walkBody"]["values"];

export const clamp = (number: number, min: number, max: number): number => Math.min(max, Math.max(min, number));

/** Fills in the defaults, and gives each number the range and the precision that it has on the wire. */
export function gaitOf(given: Partial<Gait> = {}): Gait {
  const read = (name: keyof Gait, fallback: number, min: number, max: number): number => {
    const number = given[name] ?? fallback;
    if (!Number.isFinite(number))
      throw invalidArgument(`a gait's ${name} must be a finite number, not ${String(number)}`);
    return Math.fround(clamp(number, min, max));
  };
  const radius = read("radius", 0.375, 0.05, 10);
  const height = read("height", 1.75, 2 * radius, 40);
  return {
    radius,
    height,
    eyes: read("eyes", height - 0.125, 0, height),
    speed: read("speed", 4, 0, 100),
    jump: read("jump", 5, 0, 100),
    gravity: read("gravity", 15, 0, 1000),
    knee: read("knee", 0.5, 0, height / 2),
    slope: read("slope", 45, 0, 80),
    pace: read("pace", 1, 0, 10),
  };
}

export function readGait([, , [radius, height, eyes], speed, jump, gravity, knee, slope, pace]: BodyValues): Gait {
  return gaitOf({ radius, height, eyes, speed, jump, gravity, knee, slope, pace });
}

export function bodyValues({ mesh, eye, scale }: Record<"mesh" | "eye" | "scale", number>, gait: Gait): BodyValues {
  const { radius, height, eyes, speed, jump, gravity, knee, slope, pace } = gait;
  return [mesh, eye, [radius, height, eyes], speed, jump, gravity, knee, slope, pace, scale];
}
