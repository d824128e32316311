// The position and heading of a moving object, as the scene, the viewer and the walking module share them.
import type { Value } from "../../protocol/message.ts";
import type { Vector } from "../core/api/scene.ts";

/** Where something is, and which way it faces. */
export interface Pose {
  /** The position, in metres. */
  readonly position: Vector;
  /** The angle around the y axis, in degrees: 0 faces -z, and 90 faces -x. */
  readonly heading: number;
}

/** Reads the pose from the values of an `objectTrack` message, whose position is in centimetres. */
export function poseOf(values: readonly Value[]): Pose {
  const [x, y, z] = values[2] as Vector;
  return { position: [x / 100, y / 100, z / 100], heading: values[3] as number };
}
