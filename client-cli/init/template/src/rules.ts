// The rules that the game and the page share. Squares are numbered row by row, from 0.

/** The number of squares along each side of the island. */
export const SIZE = 6;
export const SQUARES = SIZE * SIZE;

/** Counts the steps from one square to another, with no diagonal steps. */
export function stepsBetween(from: number, to: number): number {
  const across = Math.abs((from % SIZE) - (to % SIZE));
  const down = Math.abs(Math.floor(from / SIZE) - Math.floor(to / SIZE));
  return across + down;
}
