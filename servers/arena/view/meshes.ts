// The meshes of the weapons, supplies, projectiles and fighters.
import type { Sender } from "zstar";
import { box, type Span } from "../../common/blocks.ts";
import { type Face, meshOf, type Rgb } from "../../common/faces.ts";
import { defineFigure } from "../../common/figure.ts";

const METAL: Rgb = [0.36, 0.39, 0.46];
const GRIP: Rgb = [0.2, 0.19, 0.2];
const wide = (half: number): Span => [-half, half];

/** The guns point along -z, and their origin is where the hand is. */
const MODELS = {
  pistol: [
    box(wide(0.03), [0.04, 0.11], [-0.26, 0.06], [0.66, 0.69, 0.76]),
    box(wide(0.026), [-0.13, 0.04], [-0.04, 0.05], GRIP),
    box(wide(0.006), [0.11, 0.13], [-0.25, -0.22], [1, 0.5, 0.15]),
  ],
  machineGun: [
    box(wide(0.045), [0, 0.12], [-0.4, 0.14], METAL),
    box(wide(0.018), [0.05, 0.09], [-0.72, -0.4], GRIP),
    box(wide(0.05), [0.03, 0.06], [-0.36, 0.05], [1, 0.8, 0.2]),
    box(wide(0.025), [-0.2, 0], [-0.25, -0.15], GRIP),
    box(wide(0.026), [-0.14, 0], [0, 0.08], GRIP),
    box(wide(0.012), [0.12, 0.16], [-0.38, -0.33], GRIP),
  ],
  launcher: [
    box(wide(0.08), [0.02, 0.18], [-0.6, 0.14], [0.35, 0.47, 0.28]),
    box(wide(0.1), [0, 0.2], [-0.7, -0.56], [0.9, 0.25, 0.2]),
    box(wide(0.026), [-0.14, 0.02], [-0.04, 0.05], GRIP),
  ],
  health: [
    box(wide(0.3), wide(0.1), wide(0.1), [0.3, 1, 0.45]),
    box(wide(0.1), wide(0.3), wide(0.099), [0.3, 1, 0.45]),
  ],
  glasses: [
    ...[-0.3, 0.05].map((x) => box([x, x + 0.25], wide(0.09), wide(0.04), [1, 0.15, 0.15])),
    box(wide(0.34), [0.04, 0.11], wide(0.03), METAL),
  ],
  pulse: [0.32, 0.22, 0.12].map((half, at) =>
    box(wide(half), wide(0.42 - half), wide(half), [0.6 + 0.15 * at, 0.35 + 0.2 * at, 1]),
  ),
  rocket: [
    box(wide(0.09), wide(0.09), wide(0.3), [0.95, 0.95, 0.9]),
    box(wide(0.13), wide(0.13), [0.3, 0.6], [1, 0.6, 0.1]),
  ],
  bullet: [box(wide(0.035), wide(0.035), wide(0.035), [1, 0.93, 0.5])],
} satisfies Record<string, Face[][]>;

const FIRST_MESH = 10;

export const meshFor = (name: keyof typeof MODELS): number => FIRST_MESH + Object.keys(MODELS).indexOf(name);

export function defineMeshes(to: Sender): void {
  for (const [at, solids] of Object.values(MODELS).entries())
    to.send("meshInline", FIRST_MESH + at, ...meshOf(solids.flat()));
  const faceplate = box(wide(0.15), [1.56, 1.66], [-0.16, -0.02], [0.1, 0.13, 0.2]);
  defineFigure(to, [0.85, 0.87, 0.92], [...faceplate, ...box([0.2, 0.3], [1.05, 1.18], [-0.65, 0.05], GRIP)]);
}
