// Where the wells, previews and captions go, in a solo game and in a match.
import { HEIGHT } from "./rules/well.ts";

/**
 * The height of the view in metres, where a cell is one metre. In a terminal of 80x24, a cell is then as high as one
 * line of text, which is two pixels.
 */
export const VIEW_HEIGHT = 23;
/** The y at the top of the view, which leaves one line above the wells. The wells' floors are at y = 0. */
export const VIEW_TOP = HEIGHT + 1;

/** The centre of a label or a preview: metres from the middle of the view, and lines from its top. */
export type Spot = readonly [x: number, line: number];

/** The place and size of a preview, which is a piece that is shown beside a well. */
export interface Slot {
  readonly at: Spot;
  readonly scale: number;
}

/** Where one board's parts go. */
export interface Layout {
  /** The middle of the well. */
  readonly x: number;
  readonly next: readonly Slot[];
  readonly held: Slot;
  /** The centres of the captions. Each number goes below its caption. */
  readonly captions: Readonly<Record<"next" | "hold" | "score" | "level" | "lines" | "record", Spot>>;
}

const SOLO: Layout = {
  x: 0,
  next: [4, 7, 10].map((line) => ({ at: [8.5, line], scale: 1 })),
  held: { at: [-8.5, 4], scale: 1 },
  captions: {
    next: [8.5, 1.5],
    hold: [-8.5, 1.5],
    score: [-8.5, 7.5],
    level: [-8.5, 10.5],
    lines: [-8.5, 13.5],
    record: [8.5, 13.5],
  },
};

/**
 * The layout of one side of a match. Text is placed by fractions of the view's width, which the server does not know.
 * So the captions go between the wells, where the error is smallest.
 */
function matchSide(side: -1 | 1): Layout {
  const x = 2.5 * side;
  return {
    x: 10 * side,
    next: [
      { at: [x, 3], scale: 1 },
      { at: [x, 5], scale: 0.5 },
      { at: [x, 6.5], scale: 0.5 },
    ],
    held: { at: [x, 10], scale: 0.5 },
    captions: {
      next: [x, 1.5],
      hold: [x, 8.5],
      score: [x, 12.5],
      level: [x, 14.5],
      lines: [x, 16.5],
      record: [x, 18.5],
    },
  };
}

export function layoutOf(index: number, boards: number): Layout {
  return boards === 1 ? SOLO : matchSide(index === 0 ? -1 : 1);
}
