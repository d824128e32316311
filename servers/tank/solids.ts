// Flat outlines, and the solids that are made by raising them.
import type { Vector } from "zstar";
import type { Face } from "../common/faces.ts";
import { ahead, type Box, type Point } from "./geometry.ts";
import type { Rgb } from "./palette.ts";

/** A convex polygon on the ground, counter-clockwise from above. */
export type Outline = readonly Point[];

export function rectangle({ x, z, width, depth }: Box): Outline {
  const left = x - width / 2;
  const right = x + width / 2;
  const far = z - depth / 2;
  const near = z + depth / 2;
  return [
    { x: left, z: far },
    { x: left, z: near },
    { x: right, z: near },
    { x: right, z: far },
  ];
}

export function circle(centre: Point, radius: number, sides: number): Outline {
  return Array.from({ length: sides }, (_, side) => ahead(centre, (360 * (side + 0.5)) / sides, radius));
}

/** Makes an outline that is symmetric about the z axis. `half` lists the corners of one side, from front to back. */
export function symmetric(...half: [halfWidth: number, z: number][]): Outline {
  return [...half.map(([x, z]) => ({ x: -x, z })), ...half.map(([x, z]) => ({ x, z })).reverse()];
}

export function flat(outline: Outline, y: number, color: Rgb): Face {
  return { corners: outline.map(({ x, z }) => [x, y, z]), color };
}

/**
 * The faces between two outlines that have the same number of corners. If both are at the same height, the faces make a
 * flat ring.
 */
export function band(lower: Outline, bottom: number, upper: Outline, top: number, color: Rgb): Face[] {
  const below = flat(lower, bottom, color).corners;
  const above = flat(upper, top, color).corners;
  const edge = (corners: readonly Vector[], at: number): Vector[] => [...corners, ...corners].slice(at, at + 2);
  return below.map((_, at) => ({ corners: [...edge(below, at), ...edge(above, at).reverse()], color }));
}

/** A solid with no underside, whose sides slope in to a `lid` if it has one. */
export function prism(base: Outline, bottom: number, top: number, color: Rgb, lid = base): Face[] {
  return [...band(base, bottom, lid, top, color), flat(lid, top, color)];
}
