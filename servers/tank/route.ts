// Finds a bot's shortest way round the walls, on a graph of the walls' corners.
import { clearOfWalls, isOpenBetween, OBSTACLES } from "./arena.ts";
import { cheapest, distance, type Point } from "./geometry.ts";
import { TANK_RADIUS } from "./world.ts";

/**
 * Walls are widened by this many metres when testing whether a straight way is open. A round tank that touches a wall's
 * square corner must still have its centre outside the widened wall, so the factor is under 1 / √2.
 */
const MARGIN = 0.7 * TANK_RADIUS;
/** How far a route's points lie outside the corners of the walls. */
const CORNER_OFFSET = TANK_RADIUS + 0.2;
const REACHED = 0.75;

/** A shortest way bends only at the corners of walls, so these are all the places that a route needs. */
const CORNERS: readonly Point[] = OBSTACLES.flatMap(({ x, z, width, depth }) =>
  [-1, 1].flatMap((across) =>
    [-1, 1].map((down) => ({ x: x + across * (width / 2 + CORNER_OFFSET), z: z + down * (depth / 2 + CORNER_OFFSET) })),
  ),
).filter((corner) => distance(corner, clearOfWalls(corner, TANK_RADIUS)) === 0);

const NEIGHBOURS = new Map(CORNERS.map((corner) => [corner, cornersSeenFrom(corner)]));

/** Where to drive next, on the shortest way round the walls. */
export function nextStop(from: Point, to: Point): Point {
  if (isOpenBetween(from, to, MARGIN)) return { x: to.x, z: to.z };
  const remaining = distancesTo(to);
  const stops = cornersSeenFrom(from).filter((corner) => distance(from, corner) > REACHED);
  return cheapest(stops, (stop) => distance(from, stop) + (remaining.get(stop) ?? Infinity)) ?? { x: to.x, z: to.z };
}

function cornersSeenFrom(place: Point): Point[] {
  return CORNERS.filter((corner) => isOpenBetween(place, corner, MARGIN));
}

/**
 * The length of the shortest way from each corner to the goal. A corner is queued again whenever a shorter way is
 * found.
 */
function distancesTo(goal: Point): Map<Point, number> {
  const lengths = new Map(cornersSeenFrom(goal).map((corner) => [corner, distance(corner, goal)]));
  const queue = [...lengths];
  for (const [corner, length] of queue) {
    for (const neighbour of NEIGHBOURS.get(corner) ?? []) {
      const through = length + distance(corner, neighbour);
      if (through >= (lengths.get(neighbour) ?? Infinity)) continue;
      lengths.set(neighbour, through);
      queue.push([neighbour, through]);
    }
  }
  return lengths;
}
