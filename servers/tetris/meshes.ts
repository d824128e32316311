// The game's meshes: the cube, the well and the backdrop.
import type { Sender, Vector } from "zstar";
import type { Rgb } from "./palette.ts";
import { HEIGHT, WIDTH } from "./rules/well.ts";

export const MESH = { cube: 1, box: 2, grid: 3, frame: 4, backdrop: 5 } as const;

/** A corner of a face, and its colour. */
type Corner = readonly [place: Vector, color: Rgb];
/** Four corners, counter-clockwise. */
type Face = readonly Corner[];

// A square's corners, counter-clockwise from the bottom left. So its edges are in the order bottom, right, top, left.
// biome-ignore format: a table
const SQUARE = [[-1, -1], [1, -1], [1, 1], [-1, 1]] as const;
const EDGE_SHADES = [0.5, 0.68, 1, 0.92];

/** The thickness of a well's wall, which is enough to cover the middle of a terminal's pixel. */
export const WALL = 0.3;

export function defineMeshes(room: Sender): void {
  room.send("meshShape", MESH.box, "box");
  define(room, MESH.cube, block(0, 0, 0.97, 0.97, 0.13));
  define(room, MESH.grid, grid());
  define(room, MESH.frame, frame());
  define(room, MESH.backdrop, backdrop());
}

/**
 * A bevelled block. Its front is at z = 0, where a metre is a whole number of pixels. It is grey, so that any colour
 * can tint it.
 */
function block(x: number, y: number, width: number, height: number, bevel: number): Face[] {
  const corner = (index: number, inset: number, z: number, shade: number): Corner => {
    const [right, up] = SQUARE[index % 4] ?? SQUARE[0];
    return [
      [x + right * (width / 2 - inset), y + up * (height / 2 - inset), z],
      [shade, shade, shade],
    ];
  };
  const band = (edge: number, inset: number, front: number, back: number, shade: number): Face => [
    corner(edge, 0, back, shade),
    corner(edge + 1, 0, back, shade),
    corner(edge + 1, inset, front, shade),
    corner(edge, inset, front, shade),
  ];
  return [
    [0.86, 0.82, 0.92, 0.98].map((shade, index) => corner(index, bevel, 0, shade)),
    ...EDGE_SHADES.map((shade, edge) => band(edge, bevel, 0, -bevel, shade)),
    ...EDGE_SHADES.map((shade, edge) => band(edge, 0, -bevel, -1, shade * 0.6)),
  ];
}

/** The walls and the floor, around a well whose bottom left corner is the origin. */
function frame(): Face[] {
  return [
    ...[-WALL / 2, WIDTH + WALL / 2].flatMap((x) => block(x, HEIGHT / 2, WALL, HEIGHT, 0.04)),
    ...block(WIDTH / 2, -WALL / 2, WIDTH + 2 * WALL, WALL, 0.04),
  ];
}

/** The back of a well. A terminal cannot show the thin lines, so the columns are also striped to help with aiming. */
function grid(): Face[] {
  const columns = Array.from({ length: WIDTH }, (_, x) => {
    const shade: Rgb = x % 2 === 0 ? [0.02, 0.02, 0.06] : [0.04, 0.045, 0.1];
    return sheet([x, 0], [x + 1, HEIGHT], -1, shade);
  });
  const lines = Array.from({ length: HEIGHT }, (_, y) =>
    sheet([0, y + 0.96], [WIDTH, y + 1.02], -0.9, [0.06, 0.07, 0.14]),
  );
  return [...columns, ...lines];
}

function backdrop(): Face[] {
  return [sheet([-80, -6], [80, 26], -30, [0.17, 0.07, 0.3], [0.02, 0.04, 0.13])];
}

function sheet(
  [left, low]: [number, number],
  [right, high]: [number, number],
  z: number,
  below: Rgb,
  above = below,
): Face {
  return SQUARE.map(([x, y]) => [[x < 0 ? left : right, y < 0 ? low : high, z], y < 0 ? below : above]);
}

/** Sends faces as a mesh. The faces share no vertex, which keeps their edges sharp. */
function define(room: Sender, id: number, faces: readonly Face[]): void {
  const corners = faces.flat();
  const triangles = faces.flatMap((_, face) => [0, 1, 2, 0, 2, 3].map((corner) => 4 * face + corner));
  const places = corners.flatMap(([place]) => place);
  const colors = corners.flatMap(([, color]) => color);
  room.send("meshInline", id, places, triangles, colors);
}
