// The inn's walls, floors, stairs and roof. The building runs from x = -8 to 8 and from z = -6 to 6, and its door faces
// +z.
import { box, paving, type Span, wedge } from "../common/blocks.ts";
import type { Face, Rgb } from "../common/faces.ts";
import type { Dice } from "../common/random.ts";
import type { Scenery } from "../common/scenery.ts";

export const UPSTAIRS = 3.2;
export const OAK: Rgb = [0.55, 0.36, 0.2];
export const TIMBER: Rgb = [0.3, 0.19, 0.12];
export const STONE: Rgb = [0.55, 0.53, 0.52];
const PLASTER: Rgb = [0.93, 0.86, 0.72];
const TILES: Rgb = [0.56, 0.24, 0.18];
const CEILING = 3;
const EAVES = 6;
const STOREYS: readonly Span[] = [
  [0, UPSTAIRS],
  [UPSTAIRS, EAVES],
];
const STAIRS = { x: [6.2, 7.9], foot: 3, steps: 16, run: 0.35 } as const;
const HEAD_OF_STAIRS = STAIRS.foot - STAIRS.steps * STAIRS.run;
const DOOR = { half: 0.75, height: 2.25 };

type Axis = "x" | "z";

/** A box that runs along an axis, `depth` to either side of the line at `at`. */
function slab(axis: Axis, along: Span, at: number, heights: Span, depth: number, color: Rgb): Face[] {
  const across: Span = [at - depth, at + depth];
  return axis === "x" ? box(along, heights, across, color) : box(across, heights, along, color);
}

/** Adds a wall of plaster between timbers. `doors` holds the middle of each doorway. */
function wall(
  scenery: Scenery,
  axis: Axis,
  [from, to]: Span,
  at: number,
  [floor, top]: Span,
  doors: number[] = [],
): void {
  const edges = [from, ...doors.flatMap((door) => [door - DOOR.half, door + DOOR.half]), to];
  const post = (middle: number): Face[] =>
    slab(axis, [middle - 0.135, middle + 0.135], at, [floor, top - 0.01], 0.14, TIMBER);
  for (let index = 0; index + 1 < edges.length; index++) {
    const [start, end] = edges.slice(index, index + 2) as [number, number];
    const isDoor = index % 2 === 1;
    const lintel = floor + DOOR.height;
    scenery.build(slab(axis, [start, end], at, [isDoor ? lintel : floor, top], 0.1, PLASTER));
    scenery.decorate(
      slab(
        axis,
        [start, end],
        at,
        isDoor ? [lintel - 0.02, lintel + 0.18] : [floor + 0.85, floor + 0.97],
        0.125,
        TIMBER,
      ),
    );
    const bays = Math.ceil((end - start) / 4);
    for (let bay = 0; bay <= bays && !isDoor; bay++) scenery.decorate(post(start + ((end - start) * bay) / bays));
  }
  scenery.decorate(slab(axis, [from, to], at, [top - 0.42, top - 0.005], 0.13, TIMBER));
}

/** Adds a window, which shows lamplight from outside and dusk from inside. `outward` is 1 or -1, and points outside. */
function window(scenery: Scenery, axis: Axis, middle: number, at: number, floor: number, outward: number): void {
  const along: Span = [middle - 0.55, middle + 0.55];
  const heights: Span = [floor + 1.15, floor + 2.2];
  scenery.glow(slab(axis, along, at + 0.06 * outward, heights, 0.06, [1, 0.8, 0.4]));
  scenery.glow(slab(axis, along, at - 0.06 * outward, heights, 0.06, [0.27, 0.33, 0.6]));
  scenery.decorate(slab(axis, [middle - 0.04, middle + 0.04], at, heights, 0.14, TIMBER));
  scenery.decorate(slab(axis, along, at, [floor + 1.64, floor + 1.71], 0.135, TIMBER));
}

function stairs(scenery: Scenery): void {
  const { x, foot, steps, run } = STAIRS;
  for (let step = 1; step <= steps; step++) {
    const top = (step * UPSTAIRS) / steps;
    const near = foot - (step - 1) * run;
    scenery.build(box(x, [0, top], [near - run, near], step % 2 ? OAK : [0.5, 0.32, 0.18]));
    scenery.decorate(
      box([x[0] - 0.02, x[1]], [top - 0.05, top + 0.01], [near - 0.08, near + 0.03], [0.68, 0.48, 0.28]),
    );
    if (step % 2 === 1)
      scenery.decorate(box([x[0] + 0.02, x[0] + 0.1], [top, top + 0.95], [near - 0.2, near - 0.12], TIMBER));
  }
  const rail = (z: number, lift: number): [number, number, number] => [
    x[0] + 0.06,
    lift + ((foot - z) * UPSTAIRS) / (steps * run),
    z,
  ];
  const corners = [rail(foot, 0.98), rail(HEAD_OF_STAIRS, 0.98), rail(HEAD_OF_STAIRS, 1.1), rail(foot, 1.1)];
  scenery.build([corners, corners.toReversed()].map((side) => ({ corners: side, color: TIMBER })));
}

export function building(scenery: Scenery, dice: Dice): void {
  for (const [index, storey] of STOREYS.entries()) {
    wall(scenery, "x", [-8, 8], 6, storey, index === 0 ? [0] : []);
    wall(scenery, "x", [-8, 8], -6, storey);
    for (const x of [-8, 8]) wall(scenery, "z", [-6, 6], x, storey);
    for (const x of index === 0 ? [-6.2, -2.6, 2.6, 6.2] : [-6, -2, 2]) window(scenery, "x", x, 6, storey[0], 1);
    for (const x of index === 0 ? [-6] : [-6, -2, 2, 6]) window(scenery, "x", x, -6, storey[0], -1);
  }
  window(scenery, "x", 7, 6, UPSTAIRS, 1);
  wall(scenery, "x", [-8, -2], -2.5, [0, UPSTAIRS], [-3.5]);
  wall(scenery, "z", [-6, -2.5], -2, [0, UPSTAIRS]);
  wall(scenery, "x", [-8, 6.1], HEAD_OF_STAIRS, [UPSTAIRS, EAVES], [-4, 3]);
  for (const x of [-0.5, 6.05]) wall(scenery, "z", [HEAD_OF_STAIRS, 6], x, [UPSTAIRS, EAVES]);
  stairs(scenery);

  scenery.decorate(paving([-8, 8], 0.01, [-6, 6], [32, 3], OAK, dice));
  const upperFloor: [Span, Span][] = [
    [
      [-8, 6.1],
      [HEAD_OF_STAIRS, 6],
    ],
    [
      [-8, 8],
      [-6, HEAD_OF_STAIRS],
    ],
  ];
  for (const [x, z] of upperFloor) {
    scenery.build(box(x, [CEILING, UPSTAIRS], z, [0.62, 0.48, 0.33]));
    scenery.decorate(paving(x, UPSTAIRS + 0.01, z, [30, 1], OAK, dice));
  }
  for (let z = -4; z <= 4; z += 2)
    scenery.decorate(box([-8, 6.1], [CEILING - 0.22, CEILING], [z - 0.1, z + 0.1], TIMBER));
  scenery.build(box([-8, 8], [EAVES, EAVES + 0.1], [-6, 6], [0.52, 0.4, 0.28]));
  scenery.decorate(wedge([-8.7, 8.7], EAVES + 0.05, [0, 6.8], "z", [9.8, EAVES + 0.2], TILES));
  scenery.decorate(wedge([-8.7, 8.7], EAVES + 0.05, [-6.8, 0], "z", [EAVES + 0.2, 9.8], TILES));
  scenery.decorate(box([-8.6, -7.4], [EAVES, 10.6], [1.3, 2.7], STONE));
}
