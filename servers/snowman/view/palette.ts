// The game's colours.
import type { Rgba } from "zstar";
import type { Team } from "../rules/field.ts";

export type Rgb = readonly [red: number, green: number, blue: number];

export const WHITE: Rgb = [1, 1, 1];
export const GOLD: Rgb = [1, 0.86, 0.35];
export const NIGHT: Rgb = [0.03, 0.05, 0.14];
export const PAINTS: Readonly<Record<Team, Rgb>> = { red: [1, 0.14, 0.14], blue: [0.08, 0.42, 1] };

/** Lighter versions of the teams' colours, for text on a dark background. */
export const INKS: Readonly<Record<Team, Rgb>> = { red: [1, 0.42, 0.38], blue: [0.4, 0.72, 1] };

export function rgba([r, g, b]: Rgb, a = 1): Rgba {
  return { r, g, b, a };
}
