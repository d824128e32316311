import { type Cell, cellsOf, type Piece, shifted } from "./pieces.ts";

export const WIDTH = 10;
export const HEIGHT = 20;
export const EMPTY = ".";
export const GARBAGE = "#";

/**
 * A well is the shaft into which the pieces fall. This type holds the cells that have landed there, as one string for
 * each row, from the floor up to the highest row that is not empty. An example is `["###.######", "TTT......."]`. A
 * well is open at the top, so a piece can turn above the rim.
 */
export type Well = readonly string[];

export function isFree(well: Well, [x, y]: Cell): boolean {
  return x >= 0 && x < WIDTH && y >= 0 && (well[y]?.[x] ?? EMPTY) === EMPTY;
}

export function fits(well: Well, piece: Piece): boolean {
  return cellsOf(piece).every((cell) => isFree(well, cell));
}

/** Where the piece comes to rest if it falls straight down. */
export function landing(well: Well, piece: Piece): Piece {
  const lower = shifted(piece, 0, -1);
  return fits(well, lower) ? landing(well, lower) : piece;
}

export function withPiece(well: Well, piece: Piece): Well {
  const rows = [...well];
  for (const [x, y] of cellsOf(piece)) rows[y] = withMark(rows[y] ?? EMPTY.repeat(WIDTH), x, piece.kind);
  return rows;
}

export function withGarbage(well: Well, count: number, hole: number): Well {
  return [...new Array<string>(count).fill(withMark(GARBAGE.repeat(WIDTH), hole, EMPTY)), ...well];
}

export function isFull(row: string): boolean {
  return !row.includes(EMPTY);
}

function withMark(row: string, x: number, mark: string): string {
  return row.slice(0, x) + mark + row.slice(x + 1);
}
