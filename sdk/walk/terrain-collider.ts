import type { Vector } from "../core/api/scene.ts";
import { nearestOf, slice } from "./facet.ts";
import type { Gait } from "./gait.ts";
import type { Terrain } from "./terrain.ts";

/** A body is pushed this much further than it has to be, so that rounding does not put it back. */
const SKIN = 0.002;
const MAX_PUSHES = 8;

/** The questions that a body of some gait asks of a terrain. */
export class TerrainCollider {
  /** The tangent of the steepest ground. */
  readonly grade: number;
  private readonly gait: Gait;
  private readonly terrain: Terrain;
  /** A wall is in the way from this height on. */
  private readonly knee: number;
  /** The same for a floor, which must not be in the way of its own slope. */
  private readonly reach: number;

  constructor(terrain: Terrain, gait: Gait) {
    const { radius, height } = gait;
    this.terrain = terrain;
    this.gait = gait;
    // A ramp that was built at the limit counts, however its corners were rounded.
    this.grade = Math.fround(Math.tan((gait.slope * Math.PI) / 180) + 0.001);
    this.knee = gait.knee + 5 * SKIN;
    this.reach = Math.max(this.knee, Math.min(0.75 * height, radius * Math.max(0.25, this.grade + 0.05)));
  }

  /** The height at which the foot comes to rest, on the floors that the body can reach from here. */
  groundAt([x, y, z]: Vector): number {
    const { grade, reach } = this;
    const { radius } = this.gait;
    // No move goes further down than this.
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

  /** The nearest place beside this one where the body has room, if that is within `leeway`. */
  freePositionNear(
    [startX, startY, startZ]: Vector,
    leeway: number,
    region: "all" | "knee up" = "all",
  ): Vector | undefined {
    let place: Vector = [Math.fround(startX), Math.fround(startY), Math.fround(startZ)];
    for (let pushes = 0; pushes < MAX_PUSHES; pushes++) {
      const push = this.pushOfBody(place) ?? (region === "all" ? this.pushOfFoot(place) : undefined);
      // A push can end over a floor that is a little higher.
      const ground = push === undefined && pushes > 0 && region === "all" ? this.groundAt(place) : place[1];
      if (push === undefined && ground <= place[1]) return place;
      if (ground > startY + this.reach) break;
      const [x, z] = push ?? [0, 0];
      place = [Math.fround(place[0] + x), ground, Math.fround(place[2] + z)];
      // Also for NaN, from a triangle that the axis runs through.
      if (!(Math.sqrt((place[0] - startX) ** 2 + (place[2] - startZ) ** 2) <= leeway)) break;
    }
    return undefined;
  }

  /** Only the deepest triangle pushes, or the seams in a flat wall would catch. */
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

  /** Steep ground that is below the knee all round can still be above the foot. */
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

/** Far from the origin, a 32-bit float has coarser steps than the skin. */
const skinAt = (x: number, z: number): number => SKIN + 2e-7 * Math.max(Math.abs(x), Math.abs(z));
