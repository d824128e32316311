// Where shots go. Every fighter is taken to be where the shooter's screen had it.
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

/** The way in which one who stands there sees furthest. */
export function openestHeading(feet: Vector): number {
  const sight = (heading: number): number =>
    Math.min(
      ...[-6, 0, 6].map((aside) => LEVEL.terrain.raycast(chestOf(feet), directionOf(heading + aside))?.distance ?? 0),
    );
  return Array.from({ length: 24 }, (_, at) => 15 * at).reduce((best, one) => (sight(one) > sight(best) ? one : best));
}

/** The first wall or living target within `far` metres. */
export function trace(
  origin: Vector,
  direction: Vector,
  far: number,
  targets: Iterable<Fighter>,
  moment: number,
): Impact | undefined {
  let [nearest, victim] = [LEVEL.terrain.raycast(origin, direction, far)?.distance, undefined as Fighter | undefined];
  for (const target of targets) {
    const reach = target.isAlive ? raycastBody(origin, direction, target.placeAt(moment)) : undefined;
    if (reach !== undefined && reach <= (nearest ?? far)) [nearest, victim] = [reach, target];
  }
  // A little short of it, so that a blast is on this side of the wall.
  return nearest === undefined ? undefined : { point: along(origin, direction, Math.max(0, nearest - 0.05)), victim };
}

/** From 1 at the blast to 0 at its edge, and 0 behind cover. */
export function blastAt(point: Vector, feet: Vector): number {
  const parts = [along(feet, [0, 1, 0], 0.2), chestOf(feet)].filter((part) => isOpenBetween(point, part));
  return Math.max(0, ...parts.map((part) => 1 - distance(point, part) / ROCKET.radius));
}
