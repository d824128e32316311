// The part of the scene that never changes: the camera, the lights, the ground and the trees.
import type { Audience } from "zstar";
import { roll } from "../../common/random.ts";
import { BASE_RADIUS, BASES, EDGE, type Point, TEAMS, TREES } from "../rules/field.ts";
import { defineMeshes, MESH } from "./meshes.ts";
import { NIGHT, PAINTS, type Rgb, rgba } from "./palette.ts";

/** The colour of the field. It is darker than a snowman, which would otherwise be hard to see. */
const CLEARING: Rgb = [0.38, 0.54, 0.71];
const WOODS: Rgb = [0.27, 0.39, 0.57];
const BANK: Rgb = [0.72, 0.83, 0.97];
/** The metres from the field's edge to the snow bank, which leave room for a snowman's width. */
const MARGIN = 1.9;

export function buildScenery(room: Audience): void {
  defineMeshes(room);
  room.send("sky", NIGHT);
  room.send("fog", NIGHT, 92, 112);
  // The whole field fits a 4:3 view.
  room.send("camera", [0, 53, 62], [-39.2, 0, 0], 18.4);
  room.send("light", 1, "ambient", [0.7, 0.8, 1], 0.48);
  room.send("light", 2, "directional", [1, 0.96, 0.88], 0.62, [-14, 24, 18]);
  const width = 2 * (EDGE.x + MARGIN);
  const depth = 2 * (EDGE.y + MARGIN);
  room.spawn({ mesh: MESH.box, position: { y: -0.7 }, scale: [160, 1, 120], color: WOODS, glow: 1 });
  room.spawn({ mesh: MESH.box, position: { y: -0.5 }, scale: [width, 1, depth], color: CLEARING, glow: 1 });
  for (const team of TEAMS) {
    const { x, y } = BASES[team];
    const scale = [BASE_RADIUS, 1, BASE_RADIUS];
    room.spawn({ mesh: MESH.disc, position: [x, 0.04, y], scale, color: rgba(PAINTS[team], 0.6), glow: 1 });
    room.spawn({ mesh: MESH.ring, position: [x, 0.08, y], scale, glow: 1 });
  }
  for (const tree of TREES) plant(room, tree, 1);
  surround(room);
}

function plant(room: Audience, { x, y }: Point, size: number): void {
  room.spawn({ mesh: MESH.tree, position: [x, 0, y], scale: [size, size, size] });
  const scale = [1.8 * size, 1, 1.6 * size];
  room.spawn({ mesh: MESH.disc, position: [x + 0.6, 0.03, y - 0.3], scale, color: rgba(NIGHT, 0.25) });
}

/** Adds snow drifts, a bank of snow all round, and woods on the three sides where they hide nothing. */
function surround(room: Audience): void {
  const dice = { seed: 5 };
  const right = EDGE.x + MARGIN;
  const near = EDGE.y + MARGIN;
  const heap = (x: number, z: number, width: number, depth: number): unknown =>
    room.spawn({
      mesh: MESH.ball,
      position: [x, 0, z],
      scale: [width, roll(dice, 0.5, 1), depth],
      color: BANK,
      glow: 0.3,
    });
  const wild = (x: number, y: number): void =>
    plant(room, { x: x + roll(dice, -1, 1), y: y + roll(dice, -1, 1) }, roll(dice, 1, 1.6));
  for (let drift = 0; drift < 22; drift++) {
    const position = [roll(dice, -EDGE.x, EDGE.x), 0.015, roll(dice, -EDGE.y, EDGE.y)];
    const radius = roll(dice, 0.6, 2);
    room.spawn({ mesh: MESH.disc, position, scale: [radius, 1, radius / 2], color: [0.41, 0.57, 0.74], glow: 1 });
  }
  for (const side of [-1, 1]) {
    for (let x = -15; x <= 15; x += 3.75) heap(x, side * near, 2.5, roll(dice, 0.7, 1));
    for (let y = -10; y <= 10; y += 4) heap(side * right, y, roll(dice, 0.7, 1), 2.6);
    for (let y = -11; y <= 14; y += 4) wild(side * (right + 3.5 + 2.5 * (((y + 11) / 4) % 2)), y);
  }
  for (let x = -26; x <= 26; x += 3.25) wild(x, -near - 3.5 - 2.5 * (((x + 26) / 3.25) % 2));
}
