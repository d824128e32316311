// Traces the outlines in a bitmap. The browser viewer extrudes the outlines of drawn letters to make 3D text.

import { Path, Shape, ShapeUtils, Vector2 } from "three";

/** How far a simplified outline may be from the traced one, in pixels. */
const TOLERANCE = 0.25;
const HALF = 127.5;

/**
 * Traces the opaque areas of an image by marching squares. The image's border must be transparent. In the result, y
 * runs down, as in the image.
 */
export function traceOutlines({ data, width, height }: Pick<ImageData, "data" | "width" | "height">): Shape[] {
  const opacity = (pixel: number): number => data[4 * pixel + 3] as number;
  // `next` maps each edge that an outline crosses to the following one. An edge joins two neighbouring pixels. Its
  // number is twice the first pixel's index, plus one if the second pixel is below the first.
  const next = new Map<number, number>();
  for (let pixel = 0; pixel < width * (height - 1) - 1; pixel++) {
    const sum = opacity(pixel) + opacity(pixel + 1) + opacity(pixel + width) + opacity(pixel + width + 1);
    if (sum < HALF || sum === 4 * 255) continue;
    const inside = [pixel, pixel + 1, pixel + width + 1, pixel + width].map((corner) => opacity(corner) > HALF);
    const edges = [2 * pixel, 2 * (pixel + 1) + 1, 2 * (pixel + width), 2 * pixel + 1];
    for (let side = 0; side < 4; side++) {
      if (inside[side] || !inside[(side + 1) % 4]) continue;
      let last = side + 1;
      while (inside[(last + 1) % 4]) last++;
      next.set(edges[side] as number, edges[last % 4] as number);
    }
  }
  const pointAt = (edge: number): Vector2 => {
    const pixel = edge >> 1;
    const leadsDown = edge & 1;
    const part = (HALF - opacity(pixel)) / (opacity(pixel + (leadsDown ? width : 1)) - opacity(pixel));
    return new Vector2((pixel % width) + (leadsDown ? 0 : part), Math.floor(pixel / width) + (leadsDown ? part : 0));
  };
  const loops: Vector2[][] = [];
  for (const start of next.keys()) {
    const loop: Vector2[] = [];
    for (let edge: number | undefined = start; edge !== undefined; ) {
      loop.push(pointAt(edge));
      const following = next.get(edge);
      next.delete(edge);
      edge = following;
    }
    loops.push(simplify(loop));
  }
  return nest(loops.filter(({ length }) => length >= 3));
}

/** Simplifies a line with the Douglas-Peucker algorithm. The result leaves out the last point. */
function simplify(points: readonly Vector2[]): Vector2[] {
  const first = points[0] as Vector2;
  const last = points.at(-1) as Vector2;
  const direction = last.clone().sub(first).normalize();
  let farthest = 0;
  let distance = TOLERANCE;
  for (let at = 1; at < points.length - 1; at++) {
    const offset = (points[at] as Vector2).clone().sub(first);
    const deviation = first.equals(last) ? offset.length() : Math.abs(offset.cross(direction));
    if (deviation > distance) {
      farthest = at;
      distance = deviation;
    }
  }
  return farthest === 0 ? [first] : [...simplify(points.slice(0, farthest + 1)), ...simplify(points.slice(farthest))];
}

/**
 * Groups loops into shapes. A hole winds the opposite way to an outline, and belongs to the smallest outline around it.
 */
function nest(loops: Vector2[][]): Shape[] {
  const outlines = loops
    .filter((loop) => ShapeUtils.area(loop) < 0)
    .sort((one, other) => ShapeUtils.area(other) - ShapeUtils.area(one));
  const shapes = outlines.map((outline) => new Shape(outline));
  for (const hole of loops.filter((loop) => ShapeUtils.area(loop) > 0))
    shapes[outlines.findIndex((outline) => surrounds(outline, hole[0] as Vector2))]?.holes.push(new Path(hole));
  return shapes;
}

function surrounds(loop: readonly Vector2[], { x, y }: Vector2): boolean {
  const crossings = loop.filter((from, at) => {
    const to = loop[(at + 1) % loop.length] as Vector2;
    return from.y > y !== to.y > y && x < from.x + ((y - from.y) * (to.x - from.x)) / (to.y - from.y);
  });
  return crossings.length % 2 === 1;
}
