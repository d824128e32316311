// The points, garbage and levels that clearing lines earns.
import { TICK_RATE } from "./time.ts";

/** One piece's clearing of lines. */
export interface Clear {
  readonly lines: number;
  /** Whether the clear was made by a T-spin. */
  readonly isSpin: boolean;
  /** Whether both this clear and the one before it were hard ones, as `isHard` defines that. */
  readonly isBackToBack: boolean;
  /** How many pieces in a row cleared lines just before this one. */
  readonly combo: number;
}

const LINES_A_LEVEL = 10;
const FASTEST_LEVEL = 20;

// The index in these lists is the number of lines.
const POINTS = { plain: [0, 100, 300, 500, 800], spin: [0, 800, 1200, 1600] };
const ATTACK = { plain: [0, 0, 1, 2, 4], spin: [0, 2, 4, 6] };

export function isHard({ lines, isSpin }: Pick<Clear, "lines" | "isSpin">): boolean {
  return lines === 4 || isSpin;
}

export function pointsFor({ lines, isSpin, isBackToBack, combo }: Clear, level: number): number {
  const points = POINTS[isSpin ? "spin" : "plain"][lines] ?? 0;
  return (points * (isBackToBack ? 1.5 : 1) + 50 * combo) * level;
}

/** The rows of garbage that a clear sends to the other player. */
export function attackFor({ lines, isSpin, isBackToBack, combo }: Clear): number {
  const rows = ATTACK[isSpin ? "spin" : "plain"][lines] ?? 0;
  return rows + (isBackToBack ? 1 : 0) + Math.floor(combo / 2);
}

export function levelAt(lines: number): number {
  return 1 + Math.floor(lines / LINES_A_LEVEL);
}

/** A row takes a second at level 1, and 64 ms at level 10. */
export function ticksPerRow(level: number): number {
  const steps = Math.min(level, FASTEST_LEVEL) - 1;
  return (0.8 - 0.007 * steps) ** steps * TICK_RATE;
}
