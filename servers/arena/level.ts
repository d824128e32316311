// The arena's level: a walled yard of 40 by 40 metres, with a keep in the middle and a gallery on either side. This
// file also says where the supplies lie, where fighters start and where bots go.
import type { Vector } from "zstar";
import { box, column, paving, type Span, wedge } from "../common/blocks.ts";
import { type Rgb, shaded } from "../common/faces.ts";
import { Scenery } from "../common/scenery.ts";
import type { Supply } from "./rules/kit.ts";

const HALF = 20;
const WALL = 7;
const DECK = 2.8;
const CONCRETE: Rgb = [0.62, 0.64, 0.69];
const STEEL: Rgb = [0.38, 0.44, 0.55];
const CRATE: Rgb = [0.78, 0.56, 0.28];
/** Each half has a colour of its own, so that players know where they are. */
const NEON = (side: number): Rgb => (side < 0 ? [0.15, 0.85, 1] : [1, 0.45, 0.15]);
const SIDES = [-1, 1];

/** Mirrors a range of positive values to the negative side if `side` is -1. */
const on = (side: number, from: number, to: number): Span => (side < 0 ? [-to, -from] : [from, to]);
const around = (middle: number, half: number): Span => [middle - half, middle + half];
const eachCorner = (x: number, y: number, z: number): Vector[] =>
  SIDES.flatMap((east) => SIDES.map((south): Vector => [east * x, y, south * z]));
const opposite = (x: number, y: number, z: number): Vector[] => SIDES.map((side) => [side * x, y, side * z]);

function build(): Scenery {
  const scenery = new Scenery();
  const dice = { seed: 3 };
  const whole: Span = [-HALF, HALF];
  scenery.block(box(whole, [-1, 0], whole, STEEL));
  scenery.decorate(paving(whole, 0, whole, [10, 10], [0.46, 0.48, 0.53], dice));
  scenery.build(box([-4, 4], [0, DECK], [-4, 4], CONCRETE));
  scenery.glow(box([-4.03, 4.03], [DECK - 0.35, DECK - 0.25], [-4.03, 4.03], [0.75, 0.45, 1]));
  for (const side of SIDES) {
    scenery.build(
      box(on(side, HALF, HALF + 1), [0, WALL], whole, CONCRETE),
      box(whole, [0, WALL], on(side, HALF, HALF + 1), CONCRETE),
    );
    // A rocket's blast can throw a player higher than the walls, so invisible walls stand on top of them.
    scenery.block(
      box(on(side, HALF, HALF + 1), [WALL, 40], whole, STEEL),
      box(whole, [WALL, 40], on(side, HALF, HALF + 1), STEEL),
    );
    scenery.glow(box(on(side, HALF - 0.05, HALF), [5.4, 5.6], whole, NEON(side)));
    for (const end of SIDES) scenery.glow(box(on(side, 0.5, HALF), [5.4, 5.6], on(end, HALF - 0.05, HALF), NEON(side)));
    for (const x of [-10, 0, 10]) scenery.build(box(around(x, 0.5), [0, WALL], on(side, HALF - 0.4, HALF), STEEL));
    scenery.build(wedge([-1.6, 1.6], 0, on(side, 4, 11), "z", side < 0 ? [0, DECK] : [DECK, 0], STEEL));
    gallery(scenery, side);
  }
  for (const [x, , z] of eachCorner(9, 0, 8)) {
    scenery.build(column(x, [0, WALL], z, [1.3, 1.1], STEEL));
    scenery.glow(column(x, [3.6, 3.75], z, [1.24, 1.24], NEON(x)));
  }
  for (const [x, , z] of eachCorner(3.2, 0, 3.2))
    scenery.build(box(around(x, 0.8), [DECK, DECK + 1.1], around(z, 0.8), STEEL));
  for (const [x, , z] of [...opposite(6, 0, 15), ...opposite(-8.5, 0, 0)]) {
    crate(scenery, x, z, 2);
    crate(scenery, x - 1.55 * Math.sign(x), z, 1);
  }
  for (const [x, , z] of opposite(-6, 0, 14.5)) scenery.build(box(around(x, 2.2), [0, 2.4], around(z, 0.3), CONCRETE));
  return scenery;
}

function crate(scenery: Scenery, x: number, z: number, size: number): void {
  const half = size / 2;
  const strap = size / 14;
  const dark = shaded(CRATE, 0.55);
  scenery.build(box(around(x, half), [0, size], around(z, half), CRATE));
  for (const side of SIDES) {
    scenery.decorate(box(around(x + side * 0.6 * half, strap / 2), [0, size + 0.02], around(z, half + 0.02), dark));
  }
  scenery.decorate(box(around(x, half + 0.02), around(half, strap), around(z, half + 0.01), dark));
}

/** A deck along a wall, with a passage below it and stairs at both ends. */
function gallery(scenery: Scenery, side: number): void {
  scenery.build(box(on(side, 14, HALF), [DECK - 0.3, DECK], [-7, 7], STEEL));
  scenery.glow(box(on(side, 13.95, 14), [DECK - 0.22, DECK - 0.1], [-7, 7], NEON(side)));
  for (const z of [-6.6, 0, 6.6])
    scenery.build(box(on(side, 14.05, 14.75), [0, DECK + (z === 0 ? 1.1 : -0.3)], around(z, 0.35), CONCRETE));
  for (const end of SIDES)
    for (let step = 0; step < 7; step++)
      scenery.build(
        box(on(side, 17, HALF), [0, DECK - 0.35 * (step + 1)], on(end, 7 + 0.7 * step, 7.7 + 0.7 * step), CONCRETE),
      );
}

export const LEVEL = build().finish();

export const SUPPLIES: readonly { readonly supply: Supply; readonly place: Vector }[] = [
  { supply: "pulse", place: [0, DECK, 0] },
  ...opposite(18.4, DECK, 0).map((place) => ({ supply: "launcher" as const, place })),
  ...[...opposite(0, 0, 16), ...opposite(12, 0, 0)].map((place) => ({ supply: "machineGun" as const, place })),
  ...eachCorner(17, 0, 17).map((place) => ({ supply: "health" as const, place })),
  ...opposite(17.5, 0, 0).map((place) => ({ supply: "glasses" as const, place })),
];

export const SPAWNS: readonly Vector[] = [
  ...eachCorner(13, 0, 13),
  ...eachCorner(18.4, DECK, 5),
  ...eachCorner(5.5, 0, 6),
  ...eachCorner(10, 0, 18),
];

/** The points between which bots walk. rules/routes.ts finds out which of them are connected. */
export const WAYPOINTS: readonly Vector[] = [
  ...SUPPLIES.map(({ place }) => place),
  ...SPAWNS,
  ...opposite(0, 0, 12),
  ...eachCorner(18.4, 0, 13),
  ...eachCorner(12, 0, 3.5),
];
