// The game's colours.
import type { Kind } from "./rules/pieces.ts";

export type Rgb = readonly [r: number, g: number, b: number];

const PIECES: Record<Kind, Rgb> = {
  I: [0.1, 0.88, 1],
  J: [0.22, 0.42, 1],
  L: [1, 0.55, 0.1],
  O: [1, 0.87, 0.12],
  S: [0.25, 0.9, 0.3],
  T: [0.75, 0.3, 1],
  Z: [1, 0.22, 0.3],
};

export const SKY: Rgb = [0.03, 0.03, 0.09];
export const WHITE: Rgb = [1, 1, 1];
export const GREY: Rgb = [0.5, 0.53, 0.62];
export const PALE: Rgb = [0.6, 0.68, 0.9];
export const GOLD: Rgb = [1, 0.85, 0.3];
export const DANGER: Rgb = [1, 0.15, 0.2];

/** The colour for a piece's kind, or for a character in a well's row. Garbage is grey. */
export function colorOf(mark: string): Rgb {
  return PIECES[mark as Kind] ?? GREY;
}

/** The colour of the frame and of the name for the board with this index. */
export function sideColor(index: number): Rgb {
  return index === 0 ? [0.35, 0.65, 1] : [1, 0.45, 0.75];
}
