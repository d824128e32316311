// The build bundles this file with three.js and three-mesh-bvh.
import { Box3, BufferAttribute, BufferGeometry, DoubleSide, Ray, Vector3 } from "three";
import { MeshBVH } from "three-mesh-bvh";
import type { Vector } from "../scene/scene.ts";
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
  private readonly box = new Box3();

  /** Takes what `meshInline` does: x, y and z for each vertex, and three vertices for each triangle, by default in order. */
  constructor(vertices: ArrayLike<number>, triangles: ArrayLike<number> = []) {
    const places = Float32Array.from(vertices);
    const count = places.length / 3;
    if (!Number.isInteger(count) || !places.every(Number.isFinite))
      throw new TypeError("a terrain needs three finite numbers for each vertex");
    const corners = triangles.length > 0 ? Array.from(triangles) : Array.from({ length: count }, (_, index) => index);
    if (corners.length % 3 !== 0) throw new TypeError("a terrain needs three vertices for each triangle");
    const stray = corners.findIndex((index) => !Number.isInteger(index) || index < 0 || index >= count);
    if (stray >= 0) throw new TypeError(`a triangle has the vertex ${corners[stray]}, of ${count}`);
    const geometry = new BufferGeometry().setAttribute("position", new BufferAttribute(places, 3)).setIndex(corners);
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
   * At least the triangles that touch a box.
   *
   * @internal
   */
  near(min: Vector, max: Vector): Facet[] {
    const { box, facets } = this;
    const found: Facet[] = [];
    box.min.fromArray(min);
    box.max.fromArray(max);
    this.tree?.shapecast({
      intersectsBounds: (bounds) => bounds.intersectsBox(box),
      intersectsTriangle({ a, b, c }, index) {
        if (Math.max(a.x, b.x, c.x) < min[0] || Math.min(a.x, b.x, c.x) > max[0]) return;
        if (Math.max(a.z, b.z, c.z) < min[2] || Math.min(a.z, b.z, c.z) > max[2]) return;
        facets[index] ??= facetOf(a.toArray(), b.toArray(), c.toArray());
        found.push(facets[index]);
      },
    });
    return found;
  }
}
