import type { Value } from "../../protocol/message.ts";
import type { Vector } from "../core/api/scene.ts";

/** Where something is, and which way it faces. */
export interface Pose {
  /** In metres. */
  readonly position: Vector;
  /** A y angle in degrees: 0 faces -z, and 90 faces -x. */
  readonly heading: number;
}

/** Reads the values of an `objectTrack`. */
export function poseOf(values: readonly Value[]): Pose {
  const [x, y, z] = values[2] as Vector;
  return { position: [x / 100, y / 100, z / 100], heading: values[3] as number };
}
