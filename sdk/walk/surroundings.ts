import type { Vector } from "../scene/scene.ts";
import { type Facet, nearestOf, slice } from "./facet.ts";
import type { Gait } from "./gait.ts";
import type { Terrain } from "./terrain.ts";

/** A body is pushed this much further than it has to be, so that rounding does not put it back. */
const SKIN = 0.002;
const MOST_PUSHES = 8;

/** The triangles around a body, for one move of up to half its radius, and the questions that the move asks of them. */
export class Surroundings {
  /** The tangent of the steepest ground. */
  readonly grade: number;
  private readonly gait: Gait;
  private readonly floors: Facet[] = [];
  private readonly walls: Facet[] = [];
  /** A wall is in the way from this height on. */
  private readonly knee: number;
  /** The same for a floor, which must not be in the way of its own slope. */
  private readonly reach: number;

  constructor(terrain: Terrain, [x, y, z]: Vector, gait: Gait) {
    const { radius, height } = gait;
    this.gait = gait;
    // A ramp that was built at the limit counts, however its corners were rounded.
    this.grade = Math.fround(Math.tan((gait.slope * Math.PI) / 180) + 0.001);
    this.knee = gait.knee + 5 * SKIN;
    this.reach = Math.max(this.knee, Math.min(0.75 * height, radius * Math.max(0.25, this.grade + 0.05)));
    const [wide, tall] = [3 * radius, height + this.reach + radius];
    for (const facet of terrain.near([x - wide, y - wide, z - wide], [x + wide, y + tall, z + wide]))
      (facet.steepness <= this.grade ? this.floors : this.walls).push(facet);
  }

  /** The height at which the foot comes to rest, on the floors that the body can reach from here. */
  groundAt([x, y, z]: Vector): number {
    let ground = Number.NEGATIVE_INFINITY;
    for (const facet of this.floors) {
      if (facet.bottom > y + this.reach || facet.top <= ground) continue;
      const nearest = nearestOf(facet, facet.corners, x, z);
      if (nearest.distance < this.gait.radius && nearest.y <= y + this.reach)
        ground = Math.max(ground, nearest.y - nearest.distance * this.grade);
    }
    return Math.fround(ground);
  }

  /** The nearest place beside this one where the body has room, if that is within `leeway`. */
  roomNear([startX, startY, startZ]: Vector, leeway: number, minds: "all" | "knee up" = "all"): Vector | undefined {
    let place: Vector = [Math.fround(startX), Math.fround(startY), Math.fround(startZ)];
    for (let pushes = 0; pushes < MOST_PUSHES; pushes++) {
      const push = this.pushOfBody(place) ?? (minds === "all" ? this.pushOfFoot(place) : undefined);
      // A push can end over a floor that is a little higher.
      const ground = push === undefined && pushes > 0 && minds === "all" ? this.groundAt(place) : place[1];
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
    for (const facets of [this.walls, this.floors]) {
      const bottom = y + (facets === this.walls ? this.knee : this.reach);
      for (const facet of facets) {
        const corners = slice(facet, bottom, y + height);
        const nearest = corners.length > 0 ? nearestOf(facet, corners, x, z) : deepest;
        if (nearest.distance < deepest.distance) deepest = nearest;
      }
    }
    if (deepest.distance === radius) return undefined;
    const factor = (radius + skinAt(x, z) - deepest.distance) / deepest.distance;
    return [(x - deepest.x) * factor, (z - deepest.z) * factor];
  }

  /** Steep ground that is below the knee all round can still be above the foot. */
  private pushOfFoot([x, y, z]: Vector): readonly [number, number] | undefined {
    for (const facet of this.walls) {
      if (facet.top <= y || facet.bottom > y + this.knee || !Number.isFinite(facet.steepness)) continue;
      const nearest = nearestOf(facet, facet.corners, x, z);
      if (nearest.distance > 0 || nearest.y <= y + SKIN || nearest.y > y + this.knee) continue;
      const factor = -((nearest.y - y) / facet.steepness + skinAt(x, z) / 4) / facet.steepness;
      return [facet.riseX * factor, facet.riseZ * factor];
    }
    return undefined;
  }
}

/** Far from the origin, a 32-bit float has coarser steps than the skin. */
const skinAt = (x: number, z: number): number => SKIN + 2e-7 * Math.max(Math.abs(x), Math.abs(z));
