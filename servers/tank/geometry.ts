// Geometry on the ground. A heading is in degrees about the scene's y axis, so it needs no conversion for the scene: 0
// faces -z, and 90 faces -x.

/** A place on the ground, in the scene's metres: +x is to the right and +z is towards the camera. */
export interface Point {
  readonly x: number;
  readonly z: number;
}

/** A rectangle on the ground, by its centre. */
export interface Box extends Point {
  readonly width: number;
  readonly depth: number;
}

/** Radians in a degree. */
export const DEGREE = Math.PI / 180;

export function clamp(value: number, min: number, max: number): number {
  return Math.min(max, Math.max(min, value));
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(b.x - a.x, b.z - a.z);
}

/** The point that lies some metres from `from` along a heading. */
export function ahead(from: Point, heading: number, metres: number): Point {
  return { x: from.x - Math.sin(heading * DEGREE) * metres, z: from.z - Math.cos(heading * DEGREE) * metres };
}

/** The heading from one point to another. */
export function bearing(from: Point, to: Point): number {
  return Math.atan2(from.x - to.x, from.z - to.z) / DEGREE;
}

/** The shorter turn from one heading to another. Positive is to the left. */
export function turnBetween(from: number, to: number): number {
  return to - from - 360 * Math.round((to - from) / 360);
}

/** The item with the lowest cost. If several have that cost, the first of them. */
export function cheapest<Item>(items: readonly Item[], costOf: (item: Item) => number): Item | undefined {
  const costs = items.map(costOf);
  return items[costs.indexOf(Math.min(...costs))];
}

export function nearestInBox(point: Point, { x, z, width, depth }: Box): Point {
  return { x: clamp(point.x, x - width / 2, x + width / 2), z: clamp(point.z, z - depth / 2, z + depth / 2) };
}

/** How far a ray goes before it is within `margin` of a box: 0 from inside, and Infinity if it misses. */
export function rayToBox(from: Point, heading: number, box: Box, margin: number): number {
  const step = ahead({ x: 0, z: 0 }, heading, 1);
  const [enterX, leaveX] = crossing(box.x - from.x, step.x, box.width / 2 + margin);
  const [enterZ, leaveZ] = crossing(box.z - from.z, step.z, box.depth / 2 + margin);
  const enter = Math.max(0, enterX, enterZ);
  return enter <= Math.min(leaveX, leaveZ) ? enter : Infinity;
}

/** How far a ray goes before it meets a circle: 0 from inside, and Infinity if it misses. */
export function rayToCircle(from: Point, heading: number, centre: Point, radius: number): number {
  const gap = distance(from, centre);
  const angle = (bearing(from, centre) - heading) * DEGREE;
  if (gap <= radius) return 0;
  const along = gap * Math.cos(angle);
  const aside = gap * Math.sin(angle);
  return along > 0 && Math.abs(aside) <= radius ? along - Math.sqrt(radius ** 2 - aside ** 2) : Infinity;
}

/** Where a ray enters and leaves a band on one axis. If it is parallel, the division gives the right infinities. */
function crossing(offset: number, step: number, half: number): [enter: number, leave: number] {
  const a = (offset - half) / step;
  const b = (offset + half) / step;
  return [Math.min(a, b), Math.max(a, b)];
}
