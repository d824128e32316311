// The inn's furniture and its yard. Each function adds one piece to the scenery. All numbers are metres.
import type { Vector } from "zstar";
import { box, column, paving, type Span } from "../common/blocks.ts";
import type { Face, Rgb } from "../common/faces.ts";
import { type Dice, pick, roll } from "../common/random.ts";
import type { Scenery } from "../common/scenery.ts";
import { OAK, STONE, TIMBER, UPSTAIRS } from "./building.ts";

export const HEARTH: Vector = [-7.35, 0.3, 2];
const IRON: Rgb = [0.16, 0.16, 0.18];
const LINEN: Rgb = [0.95, 0.93, 0.86];
const FLAME: Rgb = [1, 0.85, 0.45];
const GLASS: readonly Rgb[] = [
  [0.25, 0.55, 0.3],
  [0.6, 0.2, 0.2],
  [0.8, 0.6, 0.2],
  [0.3, 0.4, 0.65],
];

const around = (middle: number, half: number): Span => [middle - half, middle + half];

function candle(scenery: Scenery, [x, y, z]: Vector): void {
  scenery.decorate(column(x, [y, y + 0.16], z, [0.03, 0.03], LINEN, 4));
  scenery.glow(column(x, [y + 0.16, y + 0.25], z, [0.025, 0], FLAME, 4));
}

function table(scenery: Scenery, x: number, z: number): void {
  scenery.decorate(
    column(x, [0.72, 0.8], z, [0.75, 0.75], [0.66, 0.45, 0.25]),
    column(x, [0, 0.72], z, [0.28, 0.1], TIMBER, 4),
  );
  scenery.block(column(x, [0, 0.8], z, [0.75, 0.75], OAK, 6));
  for (const side of [-1.15, 1.15]) scenery.build(column(x + side, [0, 0.45], z + side / 4, [0.2, 0.24], OAK, 5));
  scenery.decorate(column(x + 0.35, [0.8, 0.95], z + 0.2, [0.06, 0.06], [0.7, 0.7, 0.72], 5));
  candle(scenery, [x, 0.8, z]);
}

function barrel(scenery: Scenery, x: number, z: number): void {
  scenery.decorate(column(x, [0, 0.5], z, [0.34, 0.43], OAK), column(x, [0.5, 1], z, [0.43, 0.34], OAK));
  scenery.decorate(column(x, [0.46, 0.54], z, [0.44, 0.44], IRON));
  scenery.block(column(x, [0, 1], z, [0.43, 0.43], OAK, 6));
}

function bed(scenery: Scenery, x: number, quilt: Rgb): void {
  const at = (from: number, to: number): Span => [UPSTAIRS + from, UPSTAIRS + to];
  scenery.build(
    box(around(x, 0.8), at(0, 0.55), [3.5, 5.2], quilt),
    box(around(x, 0.8), at(0, 0.52), [5.2, 5.75], LINEN),
  );
  scenery.decorate(
    box(around(x, 0.5), at(0.52, 0.68), [5.3, 5.7], LINEN),
    box(around(x, 0.85), at(0, 1.1), [5.75, 5.85], TIMBER),
  );
  scenery.build(
    box(around(x + 1.4, 0.3), at(0, 0.7), [5.2, 5.8], OAK),
    box(around(x, 0.55), at(0, 0.5), [2.9, 3.4], TIMBER),
  );
  scenery.decorate(rug(around(x, 1.4), UPSTAIRS, [-0.6, 2], quilt));
  candle(scenery, [x + 1.4, UPSTAIRS + 0.7, 5.5]);
}

function rug(x: Span, y: number, z: Span, color: Rgb): Face[] {
  const inset = ([from, to]: Span): Span => [from + 0.2, to - 0.2];
  return [...box(x, [y, y + 0.02], z, [0.8, 0.68, 0.4]), ...box(inset(x), [y, y + 0.03], inset(z), color)];
}

function hearth(scenery: Scenery): void {
  const [x, , z] = HEARTH;
  const depth: Span = [-7.9, -6.9];
  scenery.build(
    box(depth, [0, 1.4], around(z - 1.05, 0.25), STONE),
    box(depth, [0, 1.4], around(z + 1.05, 0.25), STONE),
  );
  scenery.build(box([-7.9, -7.05], [1.4, 3], around(z, 1.15), STONE));
  scenery.decorate(
    box([-7.9, -6.75], [1.35, 1.55], around(z, 1.45), TIMBER),
    box([-7.9, -7.82], [0, 1.4], around(z, 0.8), IRON),
  );
  scenery.decorate(box([-7.9, -6.5], [0, 0.08], around(z, 1.4), STONE));
  scenery.glow(box(around(x, 0.3), [0.08, 0.12], around(z, 0.5), [0.9, 0.25, 0.05]));
  for (const side of [-0.15, 0.15]) scenery.decorate(box(around(x + side, 0.08), [0.1, 0.26], around(z, 0.55), TIMBER));
}

function bar(scenery: Scenery, dice: Dice): void {
  scenery.build(box([-0.6, 4.4], [0, 1.05], [-3.7, -3.1], [0.42, 0.26, 0.15]));
  scenery.decorate(box([-0.7, 4.5], [1.05, 1.13], [-3.8, -2.95], [0.7, 0.5, 0.28]));
  for (const y of [1.35, 1.95]) {
    scenery.decorate(box([0.2, 3.8], [y - 0.05, y], [-5.9, -5.55], TIMBER));
    for (let x = 0.45; x < 3.7; x += 0.39)
      scenery.decorate(column(x, [y, y + roll(dice, 0.26, 0.4)], -5.7, [0.08, 0.035], pick(dice, GLASS) as Rgb, 4));
  }
  for (const x of [0.4, 1.9, 3.4]) scenery.build(column(x, [0, 0.7], -2.5, [0.16, 0.22], OAK, 5));
  for (const x of [-1.2, 4.6, 5.5]) barrel(scenery, x, -5.3);
  candle(scenery, [3.9, 1.13, -3.3]);
}

function kitchen(scenery: Scenery): void {
  scenery.build(box([-7.9, -7], [0, 0.9], [-4.8, -3.2], IRON), box([-5, -2.6], [0, 0.9], [-5.9, -5.1], OAK));
  scenery.glow(box([-7.01, -6.98], [0.25, 0.55], [-4.3, -3.7], [1, 0.45, 0.1]));
  scenery.decorate(column(-7.45, [0.9, 1.3], -4, [0.26, 0.32], [0.72, 0.42, 0.25]));
  scenery.decorate(
    column(-4.3, [0.9, 1.05], -5.5, [0.22, 0.22], [0.95, 0.8, 0.35], 6),
    box([-3.6, -3.1], [0.9, 1.04], [-5.6, -5.35], [0.8, 0.58, 0.3]),
  );
}

export function furnish(scenery: Scenery, dice: Dice): void {
  hearth(scenery);
  bar(scenery, dice);
  kitchen(scenery);
  for (const [x, z] of [
    [-3.4, 4.2],
    [-3.2, -0.3],
    [2.9, 0.6],
  ] as const)
    table(scenery, x, z);
  scenery.decorate(
    rug([-6.3, -4.3], 0, [0.6, 3.4], [0.6, 0.15, 0.15]),
    rug([-7, 5.5], UPSTAIRS, [-5, -3.6], [0.6, 0.15, 0.15]),
  );
  bed(scenery, -4.5, [0.25, 0.38, 0.7]);
  bed(scenery, 2.5, [0.28, 0.55, 0.33]);
}

export function yard(scenery: Scenery, dice: Dice): void {
  const x: Span = [-15, 15];
  const z: Span = [-11, 21];
  scenery.block(box(x, [-1, 0], z, STONE));
  scenery.decorate(
    paving([-45, 45], -0.02, [-40, 50], [9, 9], [0.27, 0.43, 0.23], dice),
    paving([-1.2, 1.2], 0.005, [6, 21], [3, 16], STONE, dice),
  );
  const hedges: [Span, Span][] = [
    ...x.map((edge): [Span, Span] => [around(edge, 0.5), z]),
    ...z.map((edge): [Span, Span] => [x, around(edge, 0.5)]),
  ];
  for (const [along, across] of hedges) scenery.build(box(along, [0, 1.7], across, [0.16, 0.33, 0.17]));
  for (const [east, south] of [
    [-11.5, 10],
    [12, 8],
    [-12, -3],
    [12.5, -6],
    [-8, 18],
    [10, 17.5],
  ] as const) {
    scenery.build(column(east, [0, 1.9], south, [0.3, 0.22], TIMBER, 5));
    for (const tier of [0, 1, 2])
      scenery.decorate(
        column(east, [1.9 + 1.4 * tier, 4.6 + 1.4 * tier], south, [2.1 - 0.5 * tier, 0], [0.14, 0.36, 0.22], 6),
      );
  }
  scenery.build(column(5.5, [0, 0.9], 11, [0.9, 0.9], STONE));
  scenery.decorate(column(5.5, [0.9, 0.91], 11, [0.7, 0.7], [0.1, 0.15, 0.3]));
  for (const side of [-1.3, 1.3]) scenery.glow(column(side, [1.9, 2.2], 6.3, [0.08, 0.13], FLAME, 4));
  scenery.decorate(box([-1.7, 1.7], [2.62, 3.3], [6.14, 6.22], TIMBER));
  barrel(scenery, -4.3, 6.8);
}
