// The seven kinds of piece, and how they turn.

export const KINDS = ["I", "J", "L", "O", "S", "T", "Z"] as const;
export type Kind = (typeof KINDS)[number];

/** A column from the left and a row from the floor. */
export type Cell = readonly [x: number, y: number];

export interface Piece {
  readonly kind: Kind;
  /** The leftmost column of the square in which the piece turns. */
  readonly x: number;
  /** The bottom row of that square. */
  readonly y: number;
  /** Quarter turns clockwise, from 0 to 3. */
  readonly turns: number;
}

/** 1 is clockwise or to the right, and -1 is the opposite. */
export type Direction = 1 | -1;

const PICTURES: Record<Kind, readonly string[]> = {
  I: ["....", "####", "....", "...."],
  J: ["#..", "###", "..."],
  L: ["..#", "###", "..."],
  O: ["##", "##"],
  S: [".##", "##.", "..."],
  T: [".#.", "###", "..."],
  Z: ["##.", ".##", "..."],
};

// The wall kicks of the Super Rotation System: for a clockwise turn from each orientation, the offsets that are tried
// in order.
// biome-ignore format: a table
const KICKS: readonly (readonly Cell[])[] = [
  [[0, 0], [-1, 0], [-1,  1], [0, -2], [-1, -2]],
  [[0, 0], [ 1, 0], [ 1, -1], [0,  2], [ 1,  2]],
  [[0, 0], [ 1, 0], [ 1,  1], [0, -2], [ 1, -2]],
  [[0, 0], [-1, 0], [-1, -1], [0,  2], [-1,  2]],
];
// biome-ignore format: a table
const I_KICKS: readonly (readonly Cell[])[] = [
  [[0, 0], [-2, 0], [ 1, 0], [-2, -1], [ 1,  2]],
  [[0, 0], [-1, 0], [ 2, 0], [-1,  2], [ 2, -1]],
  [[0, 0], [ 2, 0], [-1, 0], [ 2,  1], [-1, -2]],
  [[0, 0], [ 1, 0], [-2, 0], [ 1, -2], [-2,  1]],
];

/** An unturned piece in the middle of `width` columns, whose square ends just below the row `top`. */
export function pieceBelow(kind: Kind, width: number, top: number): Piece {
  const size = PICTURES[kind].length;
  return { kind, x: Math.floor((width - size) / 2), y: top - size, turns: 0 };
}

/**
 * The four cells of a piece. Each keeps its index as the piece turns, so a view can glide each cube to its new place.
 */
export function cellsOf({ kind, x, y, turns }: Piece): Cell[] {
  const last = PICTURES[kind].length - 1;
  let cells = PICTURES[kind].flatMap((line, row) =>
    [...line].flatMap((mark, column): Cell[] => (mark === "#" ? [[column, last - row]] : [])),
  );
  for (let turn = 0; turn < turns; turn++) cells = cells.map(([across, up]) => [up, last - across]);
  return cells.map(([across, up]) => [x + across, y + up]);
}

export function shifted(piece: Piece, right: number, up: number): Piece {
  return { ...piece, x: piece.x + right, y: piece.y + up };
}

/** The places that a turn tries, best first. */
export function turnsOf(piece: Piece, direction: Direction): Piece[] {
  const turns = (piece.turns + direction + 4) % 4;
  // A turn to the left uses the offsets of the right turn that would undo it, with their signs changed.
  const kicks = (piece.kind === "I" ? I_KICKS : KICKS)[direction === 1 ? piece.turns : turns] ?? [];
  return kicks.map(([right, up]) => shifted({ ...piece, turns }, right * direction, up * direction));
}
