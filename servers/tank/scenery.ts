// The part of the scene that never changes: the camera, the lights, the floor and the walls.
import type { Audience, Vector } from "zstar";
import { defineMeshes, MESH } from "./meshes.ts";
import { NIGHT } from "./palette.ts";

/**
 * The camera is far away and has a narrow view, so that tanks at the back look as large as those in front. The arena
 * fits a 4:3 view.
 */
export const CAMERA: Vector = [0, 70, 28];
const CAMERA_PITCH = -68.2;
const FIELD_OF_VIEW = 24.4;

export const LIGHT = { ambient: 1, sun: 2, flash: 3 } as const;

export function buildScenery(room: Audience): void {
  defineMeshes(room);
  room.send("sky", NIGHT);
  room.send("camera", CAMERA, [CAMERA_PITCH, 0, 0], FIELD_OF_VIEW);
  room.send("light", LIGHT.ambient, "ambient", [0.8, 0.87, 1], 0.35);
  room.send("light", LIGHT.sun, "directional", [1, 0.96, 0.88], 0.85, [-20, 36, -12]);
  room.spawn({ mesh: MESH.floor });
  room.spawn({ mesh: MESH.walls });
}
