// The part of the scene that never changes: the camera, the lights, the backdrop and its ornaments.
import type { Audience } from "zstar";
import { VIEW_HEIGHT, VIEW_TOP } from "./layout.ts";
import { defineMeshes, MESH } from "./meshes.ts";
import { colorOf, SKY, WHITE } from "./palette.ts";
import { cellsOf, type Kind } from "./rules/pieces.ts";

/** The field of view is narrow, so that cells keep their size and shape all over the view. */
const FIELD_OF_VIEW = 14;

// biome-ignore format: a table
const ORNAMENTS: readonly (readonly [Kind, x: number, y: number, tilt: number])[] = [
  ["T", -20, 17, 25], ["S", -17, 6, -20], ["I", -25, 7, 60],
  ["L", 17, 13, -30], ["Z", 19, 1, 15], ["J", 25, 14, 130], ["O", 11, 1, 20],
];

export function buildScenery(room: Audience): void {
  const distance = VIEW_HEIGHT / 2 / Math.tan((FIELD_OF_VIEW / 2) * (Math.PI / 180));
  room.send("camera", [0, VIEW_TOP - VIEW_HEIGHT / 2, distance], [0, 0, 0], FIELD_OF_VIEW);
  room.send("sky", SKY);
  room.send("light", 1, "ambient", WHITE, 0.55);
  room.send("light", 2, "directional", WHITE, 0.75, [-0.4, 0.7, 1]);
  defineMeshes(room);
  room.spawn({ mesh: MESH.backdrop, glow: 1 });
  for (const [kind, x, y, tilt] of ORNAMENTS) {
    const { id } = room.spawn({ position: [x, y, -18], rotation: [20, x, tilt], scale: [1.5, 1.5, 1.5] });
    for (const [right, up] of cellsOf({ kind, x: -1, y: -1, turns: 0 })) {
      room.spawn({ mesh: MESH.cube, parent: id, position: [right, up, 0], color: [...colorOf(kind), 0.13] });
    }
  }
}
