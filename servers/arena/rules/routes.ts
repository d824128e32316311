import type { Vector } from "zstar";
import { aimAt, type Body, walk } from "zstar/walk";
import { LEVEL, WAYPOINTS } from "../level.ts";
import { GAIT } from "./fighter.ts";
import { isOpenBetween } from "./shots.ts";
import { chestOf, distance } from "./vectors.ts";

export const ARRIVED = 0.7;
const FARTHEST = 13;
const STEP_SECONDS = 0.1;

/** The level never changes, so every match can share these. */
const known = new WeakMap<Vector, Vector[]>();

/** The waypoints that one can walk straight to from another, found by trying. */
export function waysFrom(from: Vector): Vector[] {
  const ways =
    known.get(from) ?? WAYPOINTS.filter((to) => to !== from && distance(from, to) < FARTHEST && canWalk(from, to));
  known.set(from, ways);
  return ways;
}

function canWalk(from: Vector, to: Vector): boolean {
  const body: Body = { position: from, velocity: [0, 0, 0], isGrounded: true };
  for (let left = 0.3 + distance(from, to) / GAIT.speed; left > 0; left -= STEP_SECONDS) {
    walk(LEVEL.terrain, body, { forward: 1, heading: aimAt(body.position, to).heading }, STEP_SECONDS, GAIT);
    if (distance(body.position, to) < ARRIVED) return true;
  }
  return false;
}

/** For one that has lost its way. */
export function nearestWaypoint(place: Vector): Vector {
  const cost = (to: Vector): number =>
    distance(place, to) + (to[1] < place[1] + 0.5 && isOpenBetween(chestOf(place), chestOf(to)) ? 0 : 100);
  return WAYPOINTS.reduce((best, to) => (cost(to) < cost(best) ? to : best));
}
