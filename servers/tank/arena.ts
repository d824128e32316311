// The arena's floor, walls and starting points, and the tests of lines and circles against the walls.
import { ahead, type Box, bearing, distance, nearestInBox, type Point, rayToBox } from "./geometry.ts";

/** The floor is small, so that a tank is five pixels long when the whole arena is drawn in an 80 by 24 terminal. */
export const FLOOR: Box = { x: 0, z: 0, width: 38, depth: 24 };
export const WALL_HEIGHT = 1.4;

export const FENCE: readonly Box[] = mirrored([
  { x: 0, z: 12.5, width: 40, depth: 1 },
  { x: 19.5, z: 0, width: 1, depth: 24 },
]);

export const OBSTACLES: readonly Box[] = mirrored([
  { x: 0, z: 0, width: 3, depth: 3 },
  { x: 12.25, z: 0, width: 1.5, depth: 8 },
  { x: 13.75, z: 3.25, width: 1.5, depth: 1.5 },
  { x: 5.25, z: 6.25, width: 4.5, depth: 1.5 },
]);

export const WALLS: readonly Box[] = [...FENCE, ...OBSTACLES];

/** Where tanks enter. Each has open ground ahead of it. */
export const STARTS: readonly (Point & { readonly heading: number })[] = [
  { x: -16, z: -9.5, heading: 270 },
  { x: 16, z: -9.5, heading: 90 },
  { x: -16, z: 9.5, heading: 270 },
  { x: 16, z: 9.5, heading: 90 },
  { x: -9, z: 0, heading: 270 },
  { x: 9, z: 0, heading: 90 },
];

/** The distance along a heading until it comes within `margin` of a wall. */
export function rangeToWall(from: Point, heading: number, margin = 0, walls = WALLS): number {
  return Math.min(...walls.map((wall) => rayToBox(from, heading, wall, margin)));
}

export function isOpenBetween(from: Point, to: Point, margin = 0): boolean {
  return rangeToWall(from, bearing(from, to), margin) > distance(from, to);
}

/** Moves a circle out of the walls that it overlaps, so that it slides along them. Its centre must be outside them. */
export function clearOfWalls(centre: Point, radius: number): Point {
  return WALLS.reduce((place: Point, wall) => {
    const nearest = nearestInBox(place, wall);
    return distance(nearest, place) < radius ? ahead(nearest, bearing(nearest, place), radius) : place;
  }, centre);
}

/**
 * Mirrors the boxes of one quarter of the arena into the other three, so that opposite starting points are equally
 * good.
 */
function mirrored(quarter: readonly Box[]): Box[] {
  const sides = (value: number): number[] => (value === 0 ? [0] : [-value, value]);
  return quarter.flatMap((box) => sides(box.x).flatMap((x) => sides(box.z).map((z) => ({ ...box, x, z }))));
}
