// Finds the ways between the level's waypoints, for the bots.
import type { Vector } from "zstar";
import { aimAt, type Body, walk } from "zstar/walk";
import { LEVEL, WAYPOINTS } from "../level.ts";
import { GAIT } from "./fighter.ts";
import { isOpenBetween } from "./shots.ts";
import { chestOf, distance } from "./vectors.ts";

/** A bot has reached a waypoint when it is within this many metres. */
export const ARRIVED = 0.7;
const FARTHEST = 13;
const STEP_SECONDS = 0.1;

/** Caches the results of `waysFrom`. The level never changes, so all matches share them. */
const known = new WeakMap<Vector, Vector[]>();

/** The waypoints that can be reached from `from` in a straight line. They are found by simulating each walk. */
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

/** The nearest waypoint, for a bot that is lost. Waypoints that are in sight and not above the bot come first. */
export function nearestWaypoint(place: Vector): Vector {
  const cost = (to: Vector): number =>
    distance(place, to) + (to[1] < place[1] + 0.5 && isOpenBetween(chestOf(place), chestOf(to)) ? 0 : 100);
  return WAYPOINTS.reduce((best, to) => (cost(to) < cost(best) ? to : best));
}
