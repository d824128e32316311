// The game's meshes, built from the shapes in solids.ts.
import type { Sender, Vector } from "zstar";
import { type Rgb, WHITE } from "./palette.ts";
import { ball, bent, meshOf, type Solid, tube } from "./solids.ts";

export const MESH = { none: -1, body: 1, clothes: 2, tree: 3, flag: 4, ring: 5, disc: 6, ball: 7, box: 8, arrow: 9 };

const COAL: Rgb = [0.05, 0.05, 0.08];
const CARROT: Rgb = [1, 0.5, 0.05];
const WOOD: Rgb = [0.4, 0.24, 0.12];
const NEEDLES: Rgb = [0.03, 0.45, 0.28];
const FROST: Rgb = [0.72, 0.86, 0.92];

export function defineMeshes(to: Sender): void {
  to.send("meshInline", MESH.body, ...meshOf(body()));
  to.send("meshInline", MESH.clothes, ...meshOf(clothes()));
  to.send("meshInline", MESH.tree, ...meshOf(tree()));
  to.send("meshInline", MESH.flag, ...meshOf(flag()));
  to.send("meshInline", MESH.ring, ...meshOf([tube(WHITE, 1, 0, 0.975, 0, 48)]));
  to.send("meshInline", MESH.disc, ...meshOf([tube(WHITE, 1, 0, 0, 0, 32)]));
  // Like the ring and the disc, the ball has a radius of 1, so that an object's scale is its radius.
  to.send("meshShape", MESH.ball, "sphere", [2, 2, 2]);
  to.send("meshShape", MESH.box, "box");
  to.send("meshShape", MESH.arrow, "cone", [1.3, 1.2, 1.3]);
}

/** A snowman's body, which faces +z, towards the camera. */
function body(): Solid[] {
  const nose = bent(tube(CARROT, 0.17, 0, 0, 0.85, 6), ([x, y, z]) => [x, 3.05 - z, 0.55 + y]);
  const arm = (side: number): Solid =>
    bent(tube(WOOD, 0.1, 0.6, 0.06, 1.8, 5), ([x, y, z]) => [side * y, 1.7 + 0.5 * y - side * x, z]);
  return [
    ball(WHITE, 1.15, [0, 0.9, 0], 16),
    ball(WHITE, 0.86, [0, 2.05, 0]),
    ball(WHITE, 0.68, [0, 3.1, 0]),
    nose,
    ...[-1, 1].flatMap((side) => [arm(side), ball(COAL, 0.11, [side * 0.25, 3.3, 0.58], 4)]),
    ball(COAL, 0.12, [0, 2.05, 0.85], 4),
    ball(COAL, 0.13, [0, 1.4, 1.03], 4),
  ];
}

/**
 * A hat and a scarf. They are white, so that the team's colour tints them. The hat sits back, or it would hide the
 * face.
 */
function clothes(): Solid[] {
  const hat = [tube(WHITE, 0.72, 0, 0.44, 0.05), tube(WHITE, 0.44, 0, 0.5, 0.8), tube(WHITE, 0.5, 0.8, 0, 0.8)].map(
    (part) => bent(part, ([x, y, z]) => [x, 3.62 + 0.92 * y + 0.38 * z, -0.2 + 0.92 * z - 0.38 * y]),
  );
  const tail = bent(tube(WHITE, 0.2, 1.6, 0.16, 2.5, 6), ([x, y, z]) => [x + 0.5, y, z + 1.7 - 0.42 * y]);
  return [...hat, tube(WHITE, 0.86, 2.38, 0.56, 2.72), tail];
}

function tree(): Solid[] {
  const tiers = [0, 1, 2].flatMap((tier) => {
    const radius = 1.65 - 0.45 * tier;
    const y = 0.6 + 1.2 * tier;
    return [tube(NEEDLES, radius, y, 0.66 * radius, y + 0.65, 9), tube(FROST, 0.66 * radius, y + 0.65, 0, y + 1.8, 9)];
  });
  return [tube(WOOD, 0.3, 0, 0.3, 0.7, 6), ...tiers];
}

/** The cloth leans back to face the camera, and is large enough to be a few pixels in a terminal. */
function flag(): Solid[] {
  const edge = (side: number): Vector[] =>
    [0, 1, 2, 3, 4, 5].map((at) => [0.55 * at, 4 + side * (1 - 0.18 * at), 0.25 * Math.sin(1.6 * at) - 0.2 * side]);
  return [
    tube([0.8, 0.8, 0.8], 0.13, 0, 0.1, 5.2, 6),
    ball(WHITE, 0.25, [0, 5.3, 0], 6),
    { color: WHITE, rows: [edge(-1), edge(1)] },
  ];
}
