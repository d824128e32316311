// Puts the inn together as a `Place`: the building, the furniture, the lights and the descriptions of its rooms.
import type { Sender, Vector } from "zstar";
import { HULL, Scenery } from "../common/scenery.ts";
import { SCRIPT_FILES } from "../common/script-files.ts";
import { building, UPSTAIRS } from "./building.ts";
import { furnish, HEARTH, yard } from "./furniture.ts";
import type { NamedRoom, Place } from "./place.ts";

const SIGN = 199;
const DUSK = [0.2, 0.22, 0.42] as const;
const UPPER = UPSTAIRS - 0.1;

/**
 * The parts of the inn, each with the box that it fills. A box extends through the part's doorways, and the yard's box
 * contains all the others.
 */
const ROOMS: readonly NamedRoom[] = [
  {
    name: "The yard",
    min: [-16, -1, -12],
    max: [16, 12, 22],
    description: "Dusk is falling on the Lantern Inn. A paved path runs past the well to its open door.",
  },
  {
    name: "The taproom",
    min: [-8, -1, -6],
    max: [8, UPPER, 6.1],
    description:
      "A fire crackles under low beams. The bar is at the back, the kitchen behind the fire, and the stairs are by the east wall.",
  },
  {
    name: "The kitchen",
    min: [-8, -1, -6],
    max: [-2, UPPER, -2.5],
    description: "A copper pot mutters on the stove. Someone has left bread and a cheese unguarded.",
  },
  {
    name: "The stairs",
    min: [6.2, 0.3, -3],
    max: [8, UPSTAIRS + 1, 3],
    description: "Sixteen oak steps, and each has a creak of its own.",
  },
  {
    name: "The landing",
    min: [-8, UPPER, -6],
    max: [8, 6, -2.3],
    description: "A red runner leads along a row of dark windows. Two bedroom doors stand open.",
  },
  {
    name: "The blue room",
    min: [-8, UPPER, -2.9],
    max: [-0.5, 6, 6],
    description: "The best room in the house. The chimney runs behind its wall and keeps it warm.",
  },
  {
    name: "The green room",
    min: [-0.5, UPPER, -2.9],
    max: [6.1, 6, 6],
    description: "A plain bed and a locked chest. You can hear every word from the bar below.",
  },
];

const LAMPS: readonly [position: Vector, intensity: number, range: number][] = [
  [[-5.9, 1.1, 2], 1.3, 7],
  [[0, 2.1, 2], 0.9, 9],
  [[2, 2.1, -3.6], 0.9, 7],
  [[-5, 2, -4.2], 0.8, 4.5],
  [[6.8, 4.6, -1], 0.9, 8],
  [[-3.5, 5, -4.3], 0.8, 8],
  [[-4, 4.7, 2.5], 0.55, 7],
  [[2.8, 4.7, 2.5], 0.6, 7],
  [[0, 2.4, 8.5], 0.9, 10],
];

function light(to: Sender): void {
  to.send("sky", DUSK);
  to.send("fog", DUSK, 18, 50);
  to.send("light", 0, "ambient", [0.85, 0.82, 1], 0.3);
  to.send("light", 1, "directional", [0.7, 0.75, 1], 0.2, [-0.5, 0.7, 0.5]);
  for (const [index, [position, intensity, range]] of LAMPS.entries())
    to.send(
      "light",
      2 + index,
      "point",
      [1, index === 0 ? 0.68 : 0.85, index === 0 ? 0.4 : 0.64],
      intensity,
      position,
      range,
    );
}

export function buildInn(): Place {
  const scenery = new Scenery();
  const dice = { seed: 7 };
  for (const part of [building, furnish, yard]) part(scenery, dice);
  const { terrain, draw } = scenery.finish();
  const [x, y, z] = HEARTH;
  return {
    terrain,
    mesh: HULL,
    scale: 1,
    start: [0, 0, 16],
    rooms: ROOMS,
    assets: SCRIPT_FILES,
    hasBarkeeper: true,
    scripts: [`scripts/fire.js?x=${x}&y=${y}&z=${z}&width=0.9`],
    draw(to) {
      draw(to);
      light(to);
      to.send("meshText", SIGN, "The Lantern", 0.34, 0.03);
      to.send("object", SIGN, SIGN, [0, 2.96, 6.24]);
      to.send("objectColor", SIGN, [1, 0.82, 0.4, 1]);
      to.send("objectMaterial", SIGN, -1, 0.8);
    },
  };
}
