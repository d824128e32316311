// Makes a `Place` from a model file, for `zstar serve walk --model FILE`.
import type { LoadedModel, Vector } from "zstar";
import { Terrain } from "zstar/walk";
import { SCRIPT_FILES } from "../common/script-files.ts";
import type { Place } from "./place.ts";

/** The model's mesh id if it is not scaled. This id makes it the scene's background. */
const BACKGROUND = -1;
/** The id of the model's mesh and of its object, if the model is scaled. */
const SCALED = 1;
/** The search for a starting point tries this many points along each side of the model. */
const GRID = 24;
const HEADROOM = 1.9;
/** A surface counts as a floor if the y part of its normal is above this. */
const LEVEL = 0.8;
const ELBOW_ROOM = 0.4;
const MAX_FLOORS = 64;
const UP: Vector = [0, 1, 0];
const DOWN: Vector = [0, -1, 0];

const rounded = (metres: number): number => Math.round(100 * metres) / 100;

/**
 * Makes a place from a model. `given` is where players start, and by default a spot is searched for. Throws an error
 * that is worded for the user if there is nowhere to stand.
 */
export function ownPlace(model: LoadedModel, name: string, scale = 1, given?: Vector): Place {
  const terrain = new Terrain(model.vertices.map((part) => part * Math.fround(scale)));
  const { min, max } = terrain;
  const size = `${max.map((edge, axis) => rounded(edge - (min[axis] as number))).join(" by ")} metres`;
  const start = given ?? findStart(terrain);
  if (start === undefined)
    throw new Error(`it is ${size}, with no level place to stand; export it with y up, or try --scale or --start`);
  if (terrain.raycast([start[0], start[1] + 0.5, start[2]], DOWN) === undefined)
    throw new Error(
      `there is no ground below the start; the model runs from ${min.map(rounded)} to ${max.map(rounded)}`,
    );
  const grown = (corner: Vector, by: number): Vector => [corner[0] + by, corner[1] + by, corner[2] + by];
  return {
    terrain,
    // An unscaled model is the scene's background, which keeps its own lights, fog and sky. Only an object can be
    // scaled.
    mesh: scale === 1 ? BACKGROUND : SCALED,
    scale,
    start,
    rooms: [{ name, description: `It measures ${size}.`, min: grown(min, -1000), max: grown(max, 1000) }],
    assets: { ...SCRIPT_FILES, ...model.assets },
    scripts: [],
    hasBarkeeper: false,
    draw(to) {
      to.send("objectDef", model.url, this.mesh);
      if (this.mesh === BACKGROUND) return;
      to.send("object", SCALED, SCALED, [0, 0, 0]);
      to.send("objectScale", SCALED, [scale, scale, scale]);
    },
  };
}

/** Finds the place to stand that is nearest to the model's origin, or to its middle if the origin is outside it. */
function findStart(terrain: Terrain): Vector | undefined {
  const { min, max } = terrain;
  const along = (axis: 0 | 2, part: number): number => min[axis] + part * (max[axis] - min[axis]);
  const hasOrigin = min[0] < 0 && max[0] > 0 && min[2] < 0 && max[2] > 0;
  const wanted: Vector = hasOrigin ? [0, 0, 0] : [along(0, 0.5), min[1], along(2, 0.5)];
  const places = floorsAt(terrain, wanted[0], wanted[2]);
  for (let row = 0.5; row < GRID; row++)
    for (let column = 0.5; column < GRID; column++)
      places.push(...floorsAt(terrain, along(0, column / GRID), along(2, row / GRID)));
  // Height counts ten times, or a table or a roof would be chosen over the floor beside it.
  const distance = ([x, y, z]: Vector): number => Math.hypot(x - wanted[0], 10 * (y - wanted[1]), z - wanted[2]);
  return places.sort((one, other) => distance(one) - distance(other)).find((place) => hasRoom(terrain, place));
}

/** Returns the points where a vertical line meets a floor, from the top down. */
function floorsAt(terrain: Terrain, x: number, z: number): Vector[] {
  const floors: Vector[] = [];
  let hit = terrain.raycast([x, terrain.max[1] + 1, z], DOWN);
  for (let count = 0; hit !== undefined && count < MAX_FLOORS; count++) {
    if (hit.normal[1] > LEVEL) floors.push(hit.point);
    hit = terrain.raycast([x, hit.point[1] - 0.01, z], DOWN);
  }
  return floors;
}

/** Whether a player fits at a point: there is headroom, there is floor all round, and no wall is near. */
function hasRoom(terrain: Terrain, [x, y, z]: Vector): boolean {
  const ways: Vector[] = [
    [1, 0, 0],
    [-1, 0, 0],
    [0, 0, 1],
    [0, 0, -1],
  ];
  const isFirm = ([east, , south]: Vector): boolean =>
    terrain.raycast([x + 0.2 * east, y + 0.5, z + 0.2 * south], DOWN, 1) !== undefined;
  return (
    terrain.raycast([x, y + 0.005, z], UP, HEADROOM) === undefined &&
    ways.every((way) => isFirm(way) && terrain.raycast([x, y + 1, z], way, ELBOW_ROOM) === undefined)
  );
}
