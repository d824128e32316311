// Collision geometry for one triangle of a terrain. Seen from above, a body is a circle, so most of this is 2D
// geometry.
import type { Vector } from "../core/api/scene.ts";

/** A triangle, with the measures that collision tests need. */
export interface Facet {
  readonly corners: readonly Vector[];
  readonly bottom: number;
  readonly top: number;
  /** How much the triangle rises for each metre along x. It is not finite for a vertical wall. */
  readonly riseX: number;
  /** How much the triangle rises for each metre along z. It is not finite for a vertical wall. */
  readonly riseZ: number;
  /** The tangent of the triangle's slope. */
  readonly steepness: number;
}

/** The point of a polygon that is nearest to a vertical line. */
export interface Nearest {
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly distance: number;
}

export function facetOf(a: Vector, b: Vector, c: Vector): Facet {
  const ux = b[0] - a[0];
  const uy = b[1] - a[1];
  const uz = b[2] - a[2];
  const vx = c[0] - a[0];
  const vy = c[1] - a[1];
  const vz = c[2] - a[2];
  const upward = uz * vx - ux * vz;
  const riseX = (uz * vy - uy * vz) / upward;
  const riseZ = (uy * vx - ux * vy) / upward;
  return {
    corners: [a, b, c],
    bottom: Math.min(a[1], b[1], c[1]),
    top: Math.max(a[1], b[1], c[1]),
    riseX,
    riseZ,
    steepness: upward === 0 ? Number.POSITIVE_INFINITY : Math.sqrt(riseX * riseX + riseZ * riseZ),
  };
}

/** The corners of the part of a facet that lies between two heights. */
export function slice(facet: Facet, bottom: number, top: number): readonly Vector[] {
  if (facet.top <= bottom || facet.bottom >= top) return [];
  const above = facet.bottom < bottom ? cut(facet.corners, bottom, 1) : facet.corners;
  return facet.top > top ? cut(above, top, -1) : above;
}

function cut(corners: readonly Vector[], height: number, side: 1 | -1): Vector[] {
  const kept: Vector[] = [];
  let from = corners.at(-1) as Vector;
  for (const to of corners) {
    const before = side * (from[1] - height);
    const after = side * (to[1] - height);
    if (before < 0 !== after < 0) {
      const fraction = before / (before - after);
      kept.push([from[0] + fraction * (to[0] - from[0]), height, from[2] + fraction * (to[2] - from[2])]);
    }
    if (after >= 0) kept.push(to);
    from = to;
  }
  return kept;
}

/**
 * Finds the point of a polygon that is nearest to the vertical line at `x` and `z`. `corners` are the corners of
 * `facet`, or of a slice of it.
 */
export function nearestOf(facet: Facet, corners: readonly Vector[], x: number, z: number): Nearest {
  let bestX = 0;
  let bestY = 0;
  let bestZ = 0;
  let bestSquare = Number.POSITIVE_INFINITY;
  let isLeft = false;
  let isRight = false;
  let from = corners.at(-1) as Vector;
  for (const to of corners) {
    const alongX = to[0] - from[0];
    const alongZ = to[2] - from[2];
    const awayX = x - from[0];
    const awayZ = z - from[2];
    const side = alongX * awayZ - alongZ * awayX;
    isLeft ||= side < 0;
    isRight ||= side > 0;
    const fraction = Math.min(
      1,
      Math.max(0, (awayX * alongX + awayZ * alongZ) / (alongX * alongX + alongZ * alongZ) || 0),
    );
    const square = (awayX - fraction * alongX) ** 2 + (awayZ - fraction * alongZ) ** 2;
    if (square < bestSquare) {
      bestSquare = square;
      bestX = from[0] + fraction * alongX;
      bestY = from[1] + fraction * (to[1] - from[1]);
      bestZ = from[2] + fraction * alongZ;
    }
    from = to;
  }
  // Use the nearest edge if the line is outside the polygon, or if the polygon is a wall, which has no inside from
  // above.
  if (isLeft === isRight || !(facet.steepness < 1e4))
    return { x: bestX, y: bestY, z: bestZ, distance: Math.sqrt(bestSquare) };
  return { x, y: from[1] + facet.riseX * (x - from[0]) + facet.riseZ * (z - from[2]), z, distance: 0 };
}
