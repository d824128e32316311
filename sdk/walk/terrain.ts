// The build bundles this file with three.js and three-mesh-bvh.
import { Box3, BufferAttribute, BufferGeometry, DoubleSide, Ray, Vector3 } from "three";
import { MeshBVH } from "three-mesh-bvh";
import { invalidArgument } from "../../protocol/errors.ts";
import type { Vector } from "../core/api/scene.ts";
import { type Facet, facetOf } from "./facet.ts";

/** Where a ray meets a terrain. */
export interface Hit {
  /** In metres from the ray's origin. */
  readonly distance: number;
  /** The place. */
  readonly point: Vector;
  /** The surface's direction, of length 1, on the side from which the ray came. */
  readonly normal: Vector;
}

/** Triangles to walk on and to cast rays at. They need not be closed or joined, and both sides are solid. */
export class Terrain {
  /** The lowest corner of the box around it. */
  readonly min: Vector;
  /** The highest corner of that box. */
  readonly max: Vector;
  private readonly tree: MeshBVH | undefined;
  private readonly facets: (Facet | undefined)[];

  /** Takes what `meshInline` does: x, y and z for each vertex, and three vertices for each triangle, by default in order. */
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
    [this.min, this.max] = [min.toArray(), max.toArray()];
  }

  /** The first triangle along a ray, within `far` metres. `direction` can have any length but 0. */
  raycast(origin: Vector, direction: Vector, far = Number.POSITIVE_INFINITY): Hit | undefined {
    const ray = new Ray(new Vector3(...origin), new Vector3(...direction).normalize());
    const hit = ray.direction.lengthSq() > 0 ? this.tree?.raycastFirst(ray, DoubleSide, 0, far) : undefined;
    if (!hit?.face) return undefined;
    const { normal } = hit.face;
    if (normal.dot(ray.direction) > 0) normal.negate();
    return { distance: hit.distance, point: hit.point.toArray(), normal: normal.addScalar(0).toArray() };
  }

  /**
   * Visits the triangles around a vertical line, the nearest first. `matters` is asked of each box of them, with its distance
   * from the line and its heights, so that a search passes over what cannot beat its best.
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
