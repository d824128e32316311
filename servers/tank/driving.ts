// How a tank turns, speeds up, and is kept out of walls and other tanks.
import { clearOfWalls } from "./arena.ts";
import { ahead, bearing, clamp, distance, type Point } from "./geometry.ts";
import { topSpeedOf } from "./shop.ts";
import { type Input, TANK_RADIUS, type Tank, TICK } from "./world.ts";

/** The full rate of turning, in degrees a second. */
export const TURN_RATE = 160;
/** A turn takes this many ticks to reach its full rate, so that a tap is fine enough to aim with. */
const TURN_RAMP = 4;
const ACCELERATION = 30;
const REVERSE = 0.7;
/**
 * The most metres that a tank moves in a tick. This is less than its radius, so no push can carry its centre into a
 * wall.
 */
const LONGEST_STEP = 0.6;

/** Moves a tank by one tick. It slides along walls and round its rivals. */
export function drive(tank: Tank, { turn, thrust }: Input, rivals: readonly Point[]): void {
  const { inner } = tank;
  inner.turning = turn === 0 ? 0 : Math.min(TURN_RAMP, inner.turning + 1);
  if (turn !== 0) tank.heading = (tank.heading - (turn * TURN_RATE * TICK * inner.turning) / TURN_RAMP + 360) % 360;

  const wantedSpeed = thrust * topSpeedOf(tank) * (thrust < 0 ? REVERSE : 1);
  inner.speed = clamp(wantedSpeed, inner.speed - ACCELERATION * TICK, inner.speed + ACCELERATION * TICK);

  const wanted = rivals.reduce(clearOfTank, ahead(tank, tank.heading, inner.speed * TICK));
  const step = Math.min(LONGEST_STEP, distance(tank, wanted));
  if (step > 0) Object.assign(tank, clearOfWalls(ahead(tank, bearing(tank, wanted), step), TANK_RADIUS));
}

function clearOfTank(place: Point, rival: Point): Point {
  return distance(rival, place) < 2 * TANK_RADIUS ? ahead(rival, bearing(rival, place), 2 * TANK_RADIUS) : place;
}
