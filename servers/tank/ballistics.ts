// Works out the whole flight of a shell or a mortar at the moment when it is fired.
import { FENCE, rangeToWall, WALL_HEIGHT } from "./arena.ts";
import { ahead, clamp, DEGREE, type Point } from "./geometry.ts";
import { type Flight, INCLINE, TANK_RADIUS } from "./world.ts";

type Gun = Point & { readonly heading: number };

export const MORTAR_RANGE = 22;
const SHELL_SPEED = 24;
/** Gravity is far stronger than on Earth, so that a mortar lands in under two seconds. */
const GRAVITY = 34;
/**
 * How far ahead of a tank's centre a shell starts. It starts inside the tank's collision circle and not at the end of
 * the barrel, because the barrel can poke through a wall.
 */
const MUZZLE = 0.9 * TANK_RADIUS;

export function shellFlight(gun: Gun): Flight {
  const { heading } = gun;
  const from = ahead(gun, heading, MUZZLE);
  return { from, heading, speed: SHELL_SPEED, climb: 0, gravity: 0, seconds: rangeToWall(from, heading) / SHELL_SPEED };
}

/** The flight of a mortar. One that would leave the arena is fired with less speed, so that it always lands in view. */
export function mortarFlight(gun: Gun, incline: number): Flight {
  const { x, z, heading } = gun;
  const reach = Math.min(MORTAR_RANGE * Math.sin(2 * incline * DEGREE), rangeToWall(gun, heading, 1, FENCE));
  const rise = reach * Math.tan(incline * DEGREE);
  const toGround = Math.sqrt((2 * (WALL_HEIGHT + rise)) / GRAVITY);
  const speed = reach / toGround;
  const climb = rise / toGround;

  // A mortar starts level with the tops of the walls, so it can hit a wall only after it has come back down to that
  // height.
  const toTops = (2 * climb) / GRAVITY;
  const toWall = toTops + rangeToWall(ahead(gun, heading, speed * toTops), heading) / speed;
  return { from: { x, z }, heading, speed, climb, gravity: GRAVITY, seconds: Math.min(toGround, toWall) };
}

/** The incline at which a mortar lands nearest to this distance. */
export function inclineFor(metres: number): number {
  return clamp(90 - Math.asin(Math.min(1, metres / MORTAR_RANGE)) / DEGREE / 2, INCLINE.min, INCLINE.max);
}

/** The position of a shot after some seconds of its flight, and by default at the end. */
export function placeOf(flight: Flight, seconds = flight.seconds): Point & { readonly y: number } {
  const y = WALL_HEIGHT + flight.climb * seconds - (flight.gravity * seconds ** 2) / 2;
  return { ...ahead(flight.from, flight.heading, flight.speed * seconds), y };
}
