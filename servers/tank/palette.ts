// The game's colours.
import type { Rgba } from "zstar";
import type { Tank } from "./world.ts";

export type Rgb = readonly [red: number, green: number, blue: number];

export const WHITE: Rgb = [1, 1, 1];
export const GREY: Rgb = [0.55, 0.6, 0.68];
export const GOLD: Rgb = [1, 0.85, 0.3];
export const NIGHT: Rgb = [0.03, 0.04, 0.07];

/** A tank's colour for each seat. Apart from fire, these are the only strong colours in the arena. */
const PAINTS: readonly { readonly name: string; readonly rgb: Rgb }[] = [
  { name: "GREEN", rgb: [0.25, 0.95, 0.3] },
  { name: "RED", rgb: [1, 0.24, 0.2] },
  { name: "BLUE", rgb: [0.2, 0.62, 1] },
  { name: "YELLOW", rgb: [1, 0.86, 0.1] },
  { name: "PINK", rgb: [1, 0.35, 0.9] },
  { name: "ORANGE", rgb: [1, 0.52, 0.08] },
];

export function paintOf(tank: Tank | undefined): { readonly name: string; readonly rgb: Rgb } {
  return (tank && PAINTS[tank.seat]) ?? { name: "GREY", rgb: GREY };
}

export function shade([r, g, b]: Rgb, factor: number): Rgb {
  return [r * factor, g * factor, b * factor];
}

export function rgba([r, g, b]: Rgb, a = 1): Rgba {
  return { r, g, b, a };
}
