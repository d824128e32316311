// The game's meshes, built from the shapes in solids.ts.
import type { Sender } from "zstar";
import { type Face, meshOf } from "../common/faces.ts";
import { FENCE, FLOOR, OBSTACLES, WALL_HEIGHT } from "./arena.ts";
import type { Box, Point } from "./geometry.ts";
import { type Rgb, shade, WHITE } from "./palette.ts";
import { band, circle, flat, prism, rectangle, symmetric } from "./solids.ts";

export const MESH = {
  none: -1,
  floor: 1,
  walls: 2,
  hull: 3,
  gun: 4,
  ring: 5,
  sight: 6,
  disc: 7,
  ball: 8,
  box: 9,
  you: 10,
} as const;

const CENTRE: Point = { x: 0, z: 0 };
const TILE = 2;
const GROUND: Rgb = [0.1, 0.14, 0.3];
const STONE: Rgb = [0.88, 0.7, 0.5];

export function defineMeshes(to: Sender): void {
  to.send("meshInline", MESH.floor, ...meshOf(floor()));
  to.send("meshInline", MESH.walls, ...meshOf(walls()));
  to.send("meshInline", MESH.hull, ...meshOf(hull()));
  to.send("meshInline", MESH.gun, ...meshOf(gun()));
  to.send("meshInline", MESH.ring, ...meshOf(ring(0.86)));
  to.send("meshInline", MESH.sight, ...meshOf(sight()));
  to.send("meshInline", MESH.disc, ...meshOf([flat(circle(CENTRE, 1, 24), 0, WHITE)]));
  // Like the ring and the disc, the ball has a radius of 1, so that an object's scale is its radius.
  to.send("meshShape", MESH.ball, "sphere", [2, 2, 2]);
  to.send("meshShape", MESH.box, "box");
  to.send("meshText", MESH.you, "YOU", 1.6, 0.1);
}

/** The floor has faint tiles, which help a player to judge speed and distance. */
function floor(): Face[] {
  const faces: Face[] = [];
  for (let column = 0; column < FLOOR.width / TILE; column++) {
    for (let row = 0; row < FLOOR.depth / TILE; row++) {
      const x = (column + 0.5) * TILE - FLOOR.width / 2;
      const z = (row + 0.5) * TILE - FLOOR.depth / 2;
      faces.push(flat(rectangle({ x, z, width: TILE, depth: TILE }), 0, shade(GROUND, (column + row) % 2 ? 1 : 1.14)));
    }
  }
  return faces;
}

function walls(): Face[] {
  const wall = (box: Box, color: Rgb): Face[] => prism(rectangle(box), 0, WALL_HEIGHT, color);
  return [...FENCE.flatMap((box) => wall(box, shade(STONE, 0.7))), ...OBSTACLES.flatMap((box) => wall(box, STONE))];
}

/** A tank's body. It is grey, so that the object's colour tints it. */
function hull(): Face[] {
  const tracks = [-1.1, 1.1].flatMap((x) => [
    ...prism(rectangle({ x, z: 0, width: 0.6, depth: 3 }), 0, 0.6, shade(WHITE, 0.25)),
    ...[-1.25, -0.75, -0.25, 0.25, 0.75, 1.25].flatMap((z) =>
      prism(rectangle({ x, z, width: 0.64, depth: 0.3 }), 0.4, 0.68, shade(WHITE, 0.55)),
    ),
  ]);
  const body = symmetric([0.55, -1.6], [1.05, -0.8], [1.05, 1.4]);
  const deck = symmetric([0.45, -1.15], [0.9, -0.6], [0.9, 1.25]);
  const vents = [-0.45, 0.45].map((x) =>
    flat(rectangle({ x, z: 1.08, width: 0.6, depth: 0.2 }), 1.02, shade(WHITE, 0.3)),
  );
  const turret = prism(circle({ x: 0, z: 0.15 }, 0.85, 8), 1, 1.65, WHITE, circle({ x: 0, z: 0.2 }, 0.6, 8));
  return [...tracks, ...prism(body, 0.6, 1, shade(WHITE, 0.85), deck), ...vents, ...turret];
}

/**
 * A tank's gun. It is white, long and a whole pixel wide in a terminal, where nothing else shows the tank's heading.
 */
function gun(): Face[] {
  const tube = (z: number, width: number, depth: number, top: number): Face[] =>
    prism(rectangle({ x: 0, z, width, depth }), 1.2, top, WHITE, rectangle({ x: 0, z, width: width * 0.6, depth }));
  return [
    ...tube(-1.2, 0.62, 2, 1.6),
    ...tube(-2.3, 0.8, 0.45, 1.68),
    ...prism(circle({ x: 0, z: 0.2 }, 0.32, 8), 1.6, 1.78, WHITE),
  ];
}

function ring(inside: number): Face[] {
  return band(circle(CENTRE, 1, 32), 0, circle(CENTRE, inside, 32), 0, WHITE);
}

/** The mortar's sight: a broken ring with a dot. */
function sight(): Face[] {
  return [...ring(0.74).filter((_, at) => (at + 3) % 8 < 5), flat(circle(CENTRE, 0.3, 12), 0, WHITE)];
}
