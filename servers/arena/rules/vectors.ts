// The little vector arithmetic that the arena needs.
import type { Vector } from "zstar";

/** Returns `from + times * way`. */
export const along = (from: Vector, way: Vector, times: number): Vector => [
  from[0] + times * way[0],
  from[1] + times * way[1],
  from[2] + times * way[2],
];

export const scaled = (way: Vector, times: number): Vector => along([0, 0, 0], way, times);

export const wayBetween = (from: Vector, to: Vector): Vector => along(to, from, -1);

export const distance = (from: Vector, to: Vector): number => Math.hypot(...wayBetween(from, to));

/** The middle of a body whose feet are at this position. */
export const chestOf = ([x, y, z]: Vector): Vector => [x, y + 1.1, z];
