import type { CoreMessages } from "../../protocol/catalogue-data.ts";
import { invalidArgument } from "../../protocol/errors.ts";

/** A body's size and how it moves. Lengths are in metres. */
export interface Gait {
  /** 0.375 by default. */
  readonly radius: number;
  /** 1.75 by default. */
  readonly height: number;
  /** How high its eyes are. 1.625 by default. */
  readonly eyes: number;
  /** Metres a second. 4 by default. */
  readonly speed: number;
  /** The upward speed with which a jump starts. 5 by default. */
  readonly jump: number;
  /** Metres a second, each second. 15 by default. */
  readonly gravity: number;
  /** The highest step that it walks up. 0.5 by default. */
  readonly knee: number;
  /** The steepest ground that it stands on, in degrees. 45 by default. */
  readonly slope: number;
  /** How many of its seconds pass in a real one. 1 by default. */
  readonly pace: number;
}

type BodyValues = CoreMessages["walkBody"]["values"];

export const clamp = (number: number, min: number, max: number): number => Math.min(max, Math.max(min, number));

/** Fills in the defaults, and gives each number the range and the precision that it has on the wire. */
export function gaitOf(given: Partial<Gait> = {}): Gait {
  const read = (name: keyof Gait, fallback: number, min: number, max: number): number => {
    const number = given[name] ?? fallback;
    if (!Number.isFinite(number)) throw invalidArgument(`a gait's ${name} is a number, not ${String(number)}`);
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
