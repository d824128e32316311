// The build bundles this file with three.js and three-mesh-bvh.
import { Box3, BufferAttribute, BufferGeometry, DoubleSide, Ray, Vector3 } from "three";
import { MeshBVH } from "three-mesh-bvh";
import { invalidArgument } from "../../protocol/errors.ts";
import type { Vector } from "../core/api/scene.ts";
import { type Facet, facetOf } from "./facet.ts";

/** Where a ray meets a terrain. */
export interface Hit {
  /** The distance from the ray's origin, in metres. */
  readonly distance: number;
  /** The position of the hit. */
  readonly point: Vector;
  /** The surface's unit normal, on the side from which the ray came. */
  readonly normal: Vector;
}

/**
 * Triangles to walk on and to cast rays at. They need not be closed or joined, and both sides are solid.
 *
 * @example
 * ```ts
 * const terrain = new Terrain([-9, 0, -9, 0, 0, 9, 9, 0, -9]);
 * console.log(terrain.raycast([0, 4, 0], [0, -1, 0])?.distance); // 4
 * ```
 */
export class Terrain {
  /** The lowest corner of the bounding box. */
  readonly min: Vector;
  /** The highest corner of the bounding box. */
  readonly max: Vector;
  private readonly tree: MeshBVH | undefined;
  private readonly facets: (Facet | undefined)[];

  /**
   * Takes the same arrays as `meshInline`: x, y and z for each vertex, and three vertex indices for each triangle.
   * Without `triangles`, every three vertices form a triangle.
   *
   * @throws A `TypeError` with the code `invalid-argument` if a number is not finite, an index is out of range, or an
   * array's length is not a multiple of three.
   */
  constructor(vertices: ArrayLike<number>, triangles: ArrayLike<number> = []) {
    const positions = Float32Array.from(vertices);
    const count = positions.length / 3;
    if (!Number.isInteger(count) || !positions.every(Number.isFinite))
      throw invalidArgument("a terrain needs three finite numbers for each vertex");
    const corners = triangles.length > 0 ? Array.from(triangles) : Array.from({ length: count }, (_, index) => index);
    if (corners.length % 3 !== 0) throw invalidArgument("a terrain needs three vertices for each triangle");
    const badIndex = corners.findIndex((index) => !Number.isInteger(index) || index < 0 || index >= count);
    if (badIndex >= 0) throw invalidArgument(`a triangle has the vertex ${corners[badIndex]}, of ${count}`);
    const geometry = new BufferGeometry().setAttribute("position", new BufferAttribute(positions, 3)).setIndex(corners);
    this.tree = corners.length === 0 ? undefined : new MeshBVH(geometry, { verbose: false });
    this.facets = new Array(corners.length / 3);
    const { min, max } = this.tree?.getBoundingBox(new Box3()) ?? new Box3(new Vector3(), new Vector3());
    this.min = min.toArray();
    this.max = max.toArray();
  }

  /** Returns a ray's first hit within `far` metres, or undefined. `direction` can have any length but 0. */
  raycast(origin: Vector, direction: Vector, far = Number.POSITIVE_INFINITY): Hit | undefined {
    const ray = new Ray(new Vector3(...origin), new Vector3(...direction).normalize());
    const hit = ray.direction.lengthSq() > 0 ? this.tree?.raycastFirst(ray, DoubleSide, 0, far) : undefined;
    if (!hit?.face) return undefined;
    const { normal } = hit.face;
    if (normal.dot(ray.direction) > 0) normal.negate();
    return { distance: hit.distance, point: hit.point.toArray(), normal: normal.addScalar(0).toArray() };
  }

  /**
   * Visits the triangles around a vertical line, the nearer boxes first. `isRelevant` is called for each bounding box,
   * with its distance from the line and its heights, so that a search can skip what cannot beat its best result.
   *
   * @internal
   */
  search(
    x: number,
    z: number,
    isRelevant: (distance: number, bottom: number, top: number) => boolean,
    visit: (facet: Facet) => void,
  ): void {
    const { facets } = this;
    this.tree?.shapecast({
      boundsTraverseOrder: ({ min, max }) =>
        Math.sqrt(Math.max(0, min.x - x, x - max.x) ** 2 + Math.max(0, min.z - z, z - max.z) ** 2),
      intersectsBounds: ({ min, max }, _isLeaf, distance = 0) => isRelevant(distance, min.y, max.y),
      intersectsTriangle({ a, b, c }, index) {
        const awayX = Math.max(0, Math.min(a.x, b.x, c.x) - x, x - Math.max(a.x, b.x, c.x));
        const awayZ = Math.max(0, Math.min(a.z, b.z, c.z) - z, z - Math.max(a.z, b.z, c.z));
        if (!isRelevant(Math.sqrt(awayX ** 2 + awayZ ** 2), Math.min(a.y, b.y, c.y), Math.max(a.y, b.y, c.y))) return;
        facets[index] ??= facetOf(a.toArray(), b.toArray(), c.toArray());
        visit(facets[index]);
      },
    });
  }
}
