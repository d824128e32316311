// Simple solids, each returned as a list of faces. The inn, the arena and the MUD's board are built from them.
import type { Vector } from "zstar";
import { type Face, type Rgb, shaded } from "./faces.ts";
import { type Dice, roll } from "./random.ts";

/** A range along one axis, from the lower value to the higher. */
export type Span = readonly [from: number, to: number];

/** Colour factors for a side's four corners. The two lower corners are darker, since less light reaches the ground. */
const FOOT_SHADES = [0.72, 0.72, 1, 1];

/**
 * The solid between two outlines that have the same number of corners. It gets an underside only if it is off the
 * ground.
 */
function between(lower: readonly Vector[], upper: readonly Vector[], color: Rgb): Face[] {
  const sides = lower.map((corner, at): Face => {
    const next = (at + 1) % lower.length;
    return { corners: [corner, lower[next], upper[next], upper[at]] as Vector[], color, shades: FOOT_SHADES };
  });
  const isRaised = lower.some(([, y]) => y > 0);
  return [...sides, { corners: upper, color }, ...(isRaised ? [{ corners: lower.toReversed(), color }] : [])];
}

/** The corners of a level rectangle at height `y`. */
const level = ([left, right]: Span, y: number, [far, near]: Span): Vector[] => [
  [left, y, far],
  [left, y, near],
  [right, y, near],
  [right, y, far],
];

export function box(x: Span, [bottom, top]: Span, z: Span, color: Rgb): Face[] {
  return between(level(x, bottom, z), level(x, top, z), color);
}

/** A box whose top has these heights at its low and its high end along an axis. */
export function wedge(x: Span, bottom: number, z: Span, axis: "x" | "z", heights: Span, color: Rgb): Face[] {
  const isLowEnd = (corner: Vector): boolean => (axis === "x" ? corner[0] === x[0] : corner[2] === z[0]);
  const lower = level(x, bottom, z);
  return between(
    lower,
    lower.map((corner) => [corner[0], heights[isLowEnd(corner) ? 0 : 1], corner[2]]),
    color,
  );
}

/** An upright cylinder or cone. `radii` are its radius at the bottom and at the top. */
export function column(x: number, [bottom, top]: Span, z: number, radii: Span, color: Rgb, sides = 8): Face[] {
  const ring = (y: number, radius: number): Vector[] =>
    Array.from({ length: sides }, (_, side) => {
      const angle = (2 * Math.PI * (side + 0.5)) / sides;
      return [x + radius * Math.sin(angle), y, z + radius * Math.cos(angle)];
    });
  return between(ring(bottom, radii[0]), ring(top, radii[1]), color);
}

/** A floor of tiles or boards, each a little lighter or darker. */
export function paving(x: Span, y: number, z: Span, [across, along]: Span, color: Rgb, dice: Dice): Face[] {
  const cuts = ([from, to]: Span, count: number): Span[] =>
    Array.from({ length: count }, (_, at) => [
      from + ((to - from) * at) / count,
      from + ((to - from) * (at + 1)) / count,
    ]);
  return cuts(x, across).flatMap((width) =>
    cuts(z, along).map((depth) => ({ corners: level(width, y, depth), color: shaded(color, roll(dice, 0.88, 1.08)) })),
  );
}
