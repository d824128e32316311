// The scene of `!walkdemo`: a small obstacle course for trying the walking physics without a server.
import { coreVocabulary } from "../../../protocol/vocabulary.ts";
import type { Vector } from "../../core/api/scene.ts";
import { compose } from "../../core/messages.ts";
import { WALK_CONTROLS } from "../../walk/step.ts";
import { Layer } from "./layer.ts";

const COURSE = 1;
const EYE = 0;
const GRASS: Vector = [0.42, 0.6, 0.34];
const DARK_GRASS: Vector = [0.38, 0.55, 0.31];
const STONE: Vector = [0.62, 0.63, 0.68];
const SAND: Vector = [0.87, 0.74, 0.48];
const CLAY: Vector = [0.78, 0.42, 0.3];
const ICE: Vector = [0.62, 0.8, 0.92];

const SIGNS: readonly [text: string, position: Vector][] = [
  ["stairs", [-7, 4, -9]],
  ["ramp", [-2.5, 4, -9]],
  ["too steep", [2.5, 4, -9]],
  ["jump", [7.5, 4, -9]],
];

/**
 * Lists the course's blocks, which all stand on the ground. `sides` holds the x of a block's left and right sides, and
 * then the z of its far and near sides. `heights` holds its height at the far side and at the near side.
 */
function blocks(): [sides: [number, number, number, number], heights: [number, number], color: Vector][] {
  const all: ReturnType<typeof blocks> = [];
  for (let x = -12; x < 12; x += 2)
    for (let z = -14; z < 10; z += 2) all.push([[x, x + 2, z, z + 2], [0, 0], (x + z) % 4 === 0 ? GRASS : DARK_GRASS]);
  for (const [x, z] of [
    [-13, -15],
    [12, -15],
  ] as const)
    all.push([[x, x + 1, z, z + 26], [5, 5], STONE]);
  for (const z of [-15, 10]) all.push([[-12, 12, z, z + 1], [5, 5], STONE]);
  all.push([[-9, 10, -12, -8], [2.5, 2.5], STONE]);
  for (let step = 1; step <= 10; step++)
    all.push([[-8.5, -5.5, -3 - step / 2, -2.5 - step / 2], [step / 4, step / 4], SAND]);
  all.push([[-4, -1, -8, -2], [2.5, 0], CLAY], [[1, 4, -8, -6.4], [2.5, 0], ICE]);
  for (let hop = 0; hop < 3; hop++)
    all.push([[6.5, 8.5, -2 - 2.4 * hop, -0.4 - 2.4 * hop], [0.75 + 0.7 * hop, 0.75 + 0.7 * hop], SAND]);
  return all;
}

function course(): [vertices: number[], triangles: number[], colors: number[]] {
  const vertices: number[] = [];
  const colors: number[] = [];
  for (const [[left, right, far, near], [back, front], color] of blocks()) {
    const top: Vector[] = [
      [left, back, far],
      [left, front, near],
      [right, front, near],
      [right, back, far],
    ];
    const sides = top.map((from, at): Vector[] => {
      const to = top[(at + 1) % 4] as Vector;
      return [[from[0], 0, from[2]], [to[0], 0, to[2]], to, from];
    });
    for (const corners of back === 0 ? [top] : [top, ...sides]) {
      for (const corner of [0, 1, 2, 0, 2, 3]) {
        vertices.push(...(corners[corner] as Vector));
        colors.push(...color);
      }
    }
  }
  return [vertices, [], colors];
}

export function walkDemo(): Layer {
  const layer = new Layer();
  const emit = (name: string, ...values: unknown[]): boolean => layer.apply(compose(coreVocabulary, name, values));
  emit("sky", [0.55, 0.74, 0.95]);
  emit("light", 1, "ambient", [0.7, 0.75, 0.85], 0.9);
  emit("light", 2, "directional", [1, 0.95, 0.85], 0.7, [0.5, 0.9, 0.6]);
  emit("meshInline", COURSE, ...course());
  emit("object", COURSE, COURSE, [0, 0, 0]);
  for (const [at, [text, position]] of SIGNS.entries()) {
    emit("meshText", 10 + at, text, 0.5, 0.1);
    emit("object", 10 + at, 10 + at, position);
    emit("objectColor", 10 + at, [0.1, 0.13, 0.25, 1]);
  }
  for (const [id, [name, control]] of Object.entries(WALK_CONTROLS).entries())
    emit(
      "controlDef",
      name,
      control.description,
      id,
      "min" in control ? control.min : 0,
      "max" in control ? control.max : 1,
      1,
    );
  emit("object", EYE, -1, [0, 3.6, 6]);
  emit("cameraParent", EYE);
  emit("walkBody", COURSE, EYE);
  emit("walkAt", 0, [0, 2, 6]);
  return layer;
}
