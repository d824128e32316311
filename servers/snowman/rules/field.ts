// The playing field: its size, bases and trees, and the geometry on it.

/** A place on the ground, in metres. +x is to the right and +y is towards the camera, so `y` is the scene's z. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

export type Team = "red" | "blue";

export const TEAMS: readonly Team[] = ["red", "blue"];
export const MAP_NAME = "clearing";
/**
 * How far from the middle a snowman can go. The field is small, so a snowman is four pixels wide in an 80 by 24
 * terminal.
 */
export const EDGE: Point = { x: 15, y: 10 };
/** Each team's base. The team's own flag stands there, and the team scores by bringing the rivals' flag there. */
export const BASES: Readonly<Record<Team, Point>> = { red: { x: -13, y: 0 }, blue: { x: 13, y: 0 } };
export const BASE_RADIUS = 2.5;

/** The trees are symmetric about the middle of the field, so that neither team has the better side. */
export const TREES: readonly Point[] = [
  { x: 0, y: 0 },
  { x: -6.5, y: -4.5 },
  { x: 6.5, y: 4.5 },
  { x: -4.5, y: 6.5 },
  { x: 4.5, y: -6.5 },
];
/** How near to the middle of a tree a walking snowman and a thrown snowball can come, in metres. */
export const TREE_MARGIN = { walk: 2, throw: 1.3 } as const;

export function rivalOf(team: Team): Team {
  return team === "red" ? "blue" : "red";
}

export function distance(a: Point, b: Point): number {
  return Math.hypot(b.x - a.x, b.y - a.y);
}

/** The point that lies `metres` along the line from `from` to `to`. It is never past `to`. */
export function towards(from: Point, to: Point, metres: number): Point {
  const length = distance(from, to);
  if (metres >= length) return { x: to.x, y: to.y };
  return { x: from.x + ((to.x - from.x) * metres) / length, y: from.y + ((to.y - from.y) * metres) / length };
}

export function withinField({ x, y }: Point): Point {
  return { x: Math.max(-EDGE.x, Math.min(EDGE.x, x)), y: Math.max(-EDGE.y, Math.min(EDGE.y, y)) };
}

/** The distance along a line until it comes within `margin` of a tree. Infinity if the whole line is clear. */
export function clearance(from: Point, to: Point, margin: number): number {
  const length = distance(from, to);
  const ranges = TREES.map((tree) => {
    const along = ((tree.x - from.x) * (to.x - from.x) + (tree.y - from.y) * (to.y - from.y)) / length;
    const insideSquared = margin ** 2 - distance(from, tree) ** 2 + along ** 2;
    // A tree that is behind is never in the way, so a snowman that touches one can always leave it.
    return along > 0 && insideSquared > 0 ? Math.max(0, along - Math.sqrt(insideSquared)) : Infinity;
  });
  return Math.min(...ranges.filter((range) => range < length));
}
