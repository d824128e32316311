// The arcade's scene: a row of cabinets that all players share, and a camera and a pointer for each player.
import type { Audience, Thing } from "zstar";
import { INKS } from "./emblems.ts";

export interface Cabinet {
  readonly name: string;
  readonly description: string;
  readonly emblem: readonly string[];
}

// The ids of the shared meshes.
const BOX = 0;
const BALL = 1;
const CONE = 2;
/** From this id on, each cabinet has three meshes: its name, its emblem and its number of players. */
const FIRST_OWN_MESH = 3;
/** The object id of the cone that points at the chosen cabinet. */
const POINTER = 0;
// The ids of the HUD's texts.
const TITLE = 0;
const DESCRIPTION = 1;
// The ids of the sounds.
const STEP_SOUND = 0;
const COIN_SOUND = 1;
/** The id of the light that shines on the chosen cabinet. */
const LAMP = 2;
/** The distance in metres from the middle of one cabinet to the middle of the next. */
const SPACING = 2.7;
const GLIDE_SECONDS = 0.35;
const NIGHT = [0.04, 0.02, 0.11] as const;
const TRIMS = ["c", "g", "y", "r", "p", "o"].map((letter) => INKS[letter] as number[]);

const meshesOf = (index: number): number[] => [0, 1, 2].map((which) => FIRST_OWN_MESH + 3 * index + which);
const dim = (color: readonly number[], part: number): number[] => color.map((channel) => channel * part);

/** Sends the part of the scene that all players share. */
export function buildHall(room: Audience, cabinets: readonly Cabinet[]): void {
  room.send("meshShape", BOX, "box");
  room.send("meshShape", BALL, "sphere");
  room.send("meshShape", CONE, "cone", [0.7, 0.42, 0.3]);
  room.send("objectRotation", POINTER, [0, 0, 180]);
  room.send("objectMaterial", POINTER, -1, 0.8);
  room.send("sky", NIGHT);
  room.send("fog", NIGHT, 8, 24);
  room.send("light", 0, "ambient", [0.75, 0.7, 1], 0.16);
  room.send("light", 1, "directional", [0.8, 0.8, 1], 0.25, [-0.4, 1, 0.6]);
  room.send("soundTone", STEP_SOUND, "triangle", 440, 660, 0.08);
  room.send("soundTone", COIN_SOUND, "square", 990, 1320, 0.25);
  room.send("hudText", TITLE, "z* ARCADE", [0.5, 0.02], 0.085, [1, 0.82, 0.25, 1]);
  const middle = (SPACING * (cabinets.length - 1)) / 2;
  const width = SPACING * cabinets.length + 60;
  room.spawn({ mesh: BOX, position: [middle, -0.06, -10], scale: [width, 0.1, 40], color: [0.22, 0.14, 0.42] });
  const line = { mesh: BOX, color: [0.62, 0.16, 0.66], glow: 1 };
  for (let x = -10.5; x < cabinets.length + 10; x++)
    room.spawn({ ...line, position: [x * SPACING, 0, -10], scale: [0.025, 0.01, 40] });
  for (let z = 1.6; z > -26; z -= SPACING)
    room.spawn({ ...line, position: [middle, 0, z], scale: [width, 0.01, 0.025] });
  for (const [index, cabinet] of cabinets.entries()) buildCabinet(room, index, cabinet);
}

function buildCabinet(room: Audience, index: number, { name, emblem }: Cabinet): void {
  const [nameMesh = 0, emblemMesh = 0, countMesh = 0] = meshesOf(index);
  const trim = TRIMS[index % TRIMS.length] as number[];
  const parent = room.spawn({ position: [index * SPACING, 0, 0] }).id;
  const part = (mesh: number, position: number[], scale: number[], color: readonly number[], glow = 0): Thing =>
    room.spawn({ parent, mesh, position, scale, color, glow });
  room.send("meshText", nameMesh, name.toUpperCase(), Math.min(0.27, 1.45 / name.length), 0.03);
  room.send("meshInline", emblemMesh, ...triangulate(emblem));

  part(BOX, [0, 1.6, -0.4], [1.8, 3.2, 0.8], dim(trim, 0.42));
  part(BOX, [0, 0.5, 0.2], [1.8, 1, 0.5], dim(trim, 0.42));
  part(BOX, [0, 1.06, 0.3], [1.8, 0.12, 0.7], [0.2, 0.2, 0.3]).rotation.x = 14;
  part(BOX, [0, 1.98, 0], [1.6, 1.3, 0.02], [0.02, 0.02, 0.06], 1);
  part(emblemMesh, [0, 1.98, 0.02], [0.165, 0.165, 1], [1, 1, 1], 1);
  part(BOX, [0, 2.96, 0.15], [1.8, 0.48, 0.3], trim, 0.9);
  part(nameMesh, [0, 2.96, 0.32], [1, 1, 1], [0.05, 0.03, 0.12], 1);
  part(countMesh, [0, 0.55, 0.47], [1, 1, 1], [1, 1, 1], 1);
  part(BOX, [-0.45, 1.2, 0.35], [0.035, 0.2, 0.035], [0.8, 0.8, 0.85]);
  part(BALL, [-0.45, 1.33, 0.35], [0.15, 0.15, 0.15], [1, 0.2, 0.25], 0.3);
  for (const x of [0.15, 0.38, 0.61]) part(BALL, [x, 1.11, 0.38], [0.14, 0.08, 0.14], trim, 0.6);
  for (const x of [-0.92, 0.92]) part(BOX, [x, 1.6, 0], [0.04, 3.2, 0.06], trim, 1);
}

/** Returns the values of a `meshInline` for an emblem, centred on the origin, with two triangles for each pixel. */
function triangulate(emblem: readonly string[]): [vertices: number[], triangles: number[], colors: number[]] {
  const corners = emblem.flatMap((row, y) =>
    [...row].flatMap((letter, x) => {
      const color = INKS[letter];
      const corner = (which: number): number[] => [
        x - row.length / 2 + 0.92 * (which & 1),
        emblem.length / 2 - y - 0.92 * (which >> 1),
        0,
      ];
      return color === undefined ? [] : [0, 2, 3, 0, 3, 1].map((which) => ({ place: corner(which), color }));
    }),
  );
  return [corners.flatMap(({ place }) => place), [], corners.flatMap(({ color }) => color)];
}

export function showCount(room: Audience, index: number, text: string): void {
  room.send("meshText", meshesOf(index)[2] as number, text, 0.125, 0.01);
}

/** Moves one player's camera, pointer and lamp to the cabinet that it has chosen. */
export function lookAt(player: Audience, index: number, cabinets: readonly Cabinet[]): void {
  const { name, description } = cabinets[index] as Cabinet;
  const x = index * SPACING;
  // Three cabinets stay in view, even at the ends of the row.
  const middle = SPACING * Math.max(1, Math.min(index, cabinets.length - 2));
  player.send("camera", [middle + 0.15 * (x - middle), 2.2, 7.6], [-3.2, 0, 0], 42, GLIDE_SECONDS);
  player.send("objectMove", POINTER, CONE, [x, 3.6, 0.2], GLIDE_SECONDS / 2);
  player.send("light", LAMP, "point", [1, 0.95, 0.85], 1.3, [x, 2.2, 2.2], 4);
  player.send("hudText", DESCRIPTION, description === "" ? name : description, [0.5, 0.92], 0.048);
}

export const playStep = (player: Audience): void => player.send("soundPlay", STEP_SOUND, 0.5);
export const playCoin = (player: Audience): void => player.send("soundPlay", COIN_SOUND, 0.5);
