// Geometry for aiming and shooting: conversions between angles and directions, and rays against a body.

import type { Vector } from "../core/api/scene.ts";
import { type Gait, gaitOf } from "./gait.ts";

/** Returns the unit vector for a view direction. Both angles are in degrees, and a positive pitch looks up. */
export function directionOf(heading: number, pitch = 0): Vector {
  const yaw = (heading * Math.PI) / 180;
  const tilt = (pitch * Math.PI) / 180;
  return [-Math.sin(yaw) * Math.cos(tilt), Math.sin(tilt), -Math.cos(yaw) * Math.cos(tilt)];
}

/** Returns the heading and the pitch, in degrees, with which an eye at `from` looks at `to`. */
export function aimAt(from: Vector, to: Vector): { heading: number; pitch: number } {
  const x = to[0] - from[0];
  const y = to[1] - from[1];
  const z = to[2] - from[2];
  return { heading: (Math.atan2(-x, -z) * 180) / Math.PI, pitch: (Math.atan2(y, Math.hypot(x, z)) * 180) / Math.PI };
}

/**
 * Returns the distance in metres at which a ray hits the cylinder of a body that stands at `feet`, or undefined if the
 * ray misses.
 *
 * @throws A `TypeError` with the code `invalid-argument` if a value of the gait is not a finite number.
 *
 * @example
 * ```ts
 * const distance = raycastBody(shooter.eyes, directionOf(shooter.heading, shooter.pitch), target.position);
 * ```
 */
export function raycastBody(origin: Vector, direction: Vector, feet: Vector, gait?: Partial<Gait>): number | undefined {
  const { radius, height } = gaitOf(gait);
  const length = Math.hypot(...direction);
  const dx = direction[0] / length;
  const dy = direction[1] / length;
  const dz = direction[2] / length;
  const x = origin[0] - feet[0];
  const y = origin[1] - feet[1];
  const z = origin[2] - feet[2];
  const flat = dx * dx + dz * dz;
  const towards = -(x * dx + z * dz);
  const outside = x * x + z * z - radius * radius;
  if ((flat === 0 && outside > 0) || (dy === 0 && (y < 0 || y > height))) return undefined;
  const root = Math.sqrt(towards * towards - flat * outside);
  const always = [0, Number.POSITIVE_INFINITY];
  const inRadius = flat === 0 ? always : [(towards - root) / flat, (towards + root) / flat];
  const inHeight = dy === 0 ? always : [-y / dy, (height - y) / dy];
  const enters = Math.max(0, Math.min(...inRadius), Math.min(...inHeight));
  return enters <= Math.min(Math.max(...inRadius), Math.max(...inHeight)) ? enters : undefined;
}
