import type { Vector } from "../core/api/scene.ts";
import { nearestOf, slice } from "./facet.ts";
import type { Gait } from "./gait.ts";
import type { Terrain } from "./terrain.ts";

/** A body is pushed this many metres further than needed, so that rounding does not put it back into a triangle. */
const SKIN = 0.002;
const MAX_PUSHES = 8;

/** Answers the collision queries of `walk` for a body of one gait: where the ground is, and where the body fits. */
export class TerrainCollider {
  /** The tangent of the steepest slope that counts as ground. */
  readonly grade: number;
  private readonly gait: Gait;
  private readonly terrain: Terrain;
  /** The height above the feet from which a steep triangle blocks the body. */
  private readonly knee: number;
  /**
   * The height above the feet from which a walkable triangle blocks the body. It can be above `knee`, so that a slope
   * does not block a body that stands on it.
   */
  private readonly reach: number;

  constructor(terrain: Terrain, gait: Gait) {
    const { radius, height } = gait;
    this.terrain = terrain;
    this.gait = gait;
    // The margin lets a ramp of exactly the steepest slope count as ground, however its corners were rounded.
    this.grade = Math.fround(Math.tan((gait.slope * Math.PI) / 180) + 0.001);
    this.knee = gait.knee + 5 * SKIN;
    this.reach = Math.max(this.knee, Math.min(0.75 * height, radius * Math.max(0.25, this.grade + 0.05)));
  }

  /** Returns the height at which the feet rest on the highest reachable ground, or -Infinity if there is none. */
  groundAt([x, y, z]: Vector): number {
    const { grade, reach } = this;
    const { radius } = this.gait;
    // No single move goes further down than this, so lower triangles need not be searched.
    const lowest = y - radius * (1 + grade);
    let ground = Number.NEGATIVE_INFINITY;
    this.terrain.search(
      x,
      z,
      (distance, bottom, top) =>
        distance < radius && bottom <= y + reach && top - distance * grade > Math.max(lowest, ground),
      (facet) => {
        const nearest = facet.steepness <= grade ? nearestOf(facet, facet.corners, x, z) : undefined;
        if (nearest !== undefined && nearest.distance < radius && nearest.y <= y + reach)
          ground = Math.max(ground, nearest.y - nearest.distance * grade);
      },
    );
    return Math.fround(ground);
  }

  /**
   * Returns a nearby position at which the body touches nothing, or undefined if none is found within `leeway` metres.
   * `region` says whether the whole body is tested, or only the part above the knee.
   */
  freePositionNear(
    [startX, startY, startZ]: Vector,
    leeway: number,
    region: "all" | "knee up" = "all",
  ): Vector | undefined {
    let place: Vector = [Math.fround(startX), Math.fround(startY), Math.fround(startZ)];
    for (let pushes = 0; pushes < MAX_PUSHES; pushes++) {
      const push = this.pushOfBody(place) ?? (region === "all" ? this.pushOfFoot(place) : undefined);
      // A push can end over slightly higher ground, so the ground is checked again afterwards.
      const ground = push === undefined && pushes > 0 && region === "all" ? this.groundAt(place) : place[1];
      if (push === undefined && ground <= place[1]) return place;
      if (ground > startY + this.reach) break;
      const [x, z] = push ?? [0, 0];
      place = [Math.fround(place[0] + x), ground, Math.fround(place[2] + z)];
      // The negated test also stops on NaN, which results when the body's axis passes through a triangle.
      if (!(Math.sqrt((place[0] - startX) ** 2 + (place[2] - startZ) ** 2) <= leeway)) break;
    }
    return undefined;
  }

  /**
   * Returns the horizontal push that frees the body above the knee. Only the deepest triangle pushes, because the body
   * would otherwise catch on the seams of a flat wall.
   */
  private pushOfBody([x, y, z]: Vector): readonly [number, number] | undefined {
    const { radius, height } = this.gait;
    let deepest = { x, z, distance: radius };
    this.terrain.search(
      x,
      z,
      (distance, bottom, top) => distance < deepest.distance && bottom < y + height && top > y + this.knee,
      (facet) => {
        const corners = slice(facet, y + (facet.steepness <= this.grade ? this.reach : this.knee), y + height);
        const nearest = corners.length > 0 ? nearestOf(facet, corners, x, z) : deepest;
        if (nearest.distance < deepest.distance) deepest = nearest;
      },
    );
    if (deepest.distance === radius) return undefined;
    const factor = (radius + skinAt(x, z) - deepest.distance) / deepest.distance;
    return [(x - deepest.x) * factor, (z - deepest.z) * factor];
  }

  /** Returns the push that moves the feet out of steep ground which is too low for `pushOfBody` to find. */
  private pushOfFoot([x, y, z]: Vector): readonly [number, number] | undefined {
    let push: readonly [number, number] | undefined;
    this.terrain.search(
      x,
      z,
      (distance, bottom, top) => push === undefined && distance === 0 && top > y + SKIN && bottom <= y + this.knee,
      (facet) => {
        if (facet.steepness <= this.grade || !Number.isFinite(facet.steepness)) return;
        const nearest = nearestOf(facet, facet.corners, x, z);
        if (nearest.distance > 0 || nearest.y <= y + SKIN || nearest.y > y + this.knee) return;
        const factor = -((nearest.y - y) / facet.steepness + skinAt(x, z) / 4) / facet.steepness;
        push = [facet.riseX * factor, facet.riseZ * factor];
      },
    );
    return push;
  }
}

/**
 * Returns `SKIN` plus a margin that grows with the distance from the origin, because far from the origin 32-bit floats
 * are coarser than `SKIN`.
 */
const skinAt = (x: number, z: number): number => SKIN + 2e-7 * Math.max(Math.abs(x), Math.abs(z));
