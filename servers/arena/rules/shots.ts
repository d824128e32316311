// Works out what a shot hits. Each target is placed where the shooter's screen showed it, which is lag compensation.
import type { Vector } from "zstar";
import { directionOf, raycastBody } from "zstar/walk";
import { LEVEL } from "../level.ts";
import type { Fighter } from "./fighter.ts";
import { along, chestOf, distance, wayBetween } from "./vectors.ts";

export const ROCKET = { speed: 14, radius: 4.5, push: 11, lifeMs: 6000 };

export interface Rocket {
  readonly number: number;
  readonly owner: Fighter;
  readonly direction: Vector;
  position: Vector;
  leftMs: number;
}

export interface Impact {
  readonly point: Vector;
  readonly victim?: Fighter;
}

export const isOpenBetween = (from: Vector, to: Vector): boolean =>
  LEVEL.terrain.raycast(from, wayBetween(from, to), distance(from, to)) === undefined;

/** The heading with the longest free view from a position. A fighter respawns facing that way. */
export function mostOpenHeading(feet: Vector): number {
  const sight = (heading: number): number =>
    Math.min(
      ...[-6, 0, 6].map((aside) => LEVEL.terrain.raycast(chestOf(feet), directionOf(heading + aside))?.distance ?? 0),
    );
  return Array.from({ length: 24 }, (_, at) => 15 * at).reduce((best, one) => (sight(one) > sight(best) ? one : best));
}

/**
 * Finds the first wall or living target along a ray, within `far` metres. The targets are placed as they were at
 * `moment`.
 */
export function trace(
  origin: Vector,
  direction: Vector,
  far: number,
  targets: Iterable<Fighter>,
  moment: number,
): Impact | undefined {
  let nearest = LEVEL.terrain.raycast(origin, direction, far)?.distance;
  let victim: Fighter | undefined;
  for (const target of targets) {
    const reach = target.isAlive ? raycastBody(origin, direction, target.placeAt(moment)) : undefined;
    if (reach !== undefined && reach <= (nearest ?? far)) {
      nearest = reach;
      victim = target;
    }
  }
  // The point is a little short of the surface, so that a blast is on the near side of a wall.
  return nearest === undefined ? undefined : { point: along(origin, direction, Math.max(0, nearest - 0.05)), victim };
}

/** The force of a blast on a fighter: 1 at the blast's centre, falling to 0 at its edge, and 0 behind cover. */
export function blastAt(point: Vector, feet: Vector): number {
  const parts = [along(feet, [0, 1, 0], 0.2), chestOf(feet)].filter((part) => isOpenBetween(point, part));
  return Math.max(0, ...parts.map((part) => 1 - distance(point, part) / ROCKET.radius));
}
