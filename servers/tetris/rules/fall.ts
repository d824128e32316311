// The movement of the falling piece: sliding, turning, gravity and the lock delay.
import { type Direction, type Piece, shifted, turnsOf } from "./pieces.ts";
import { ticks } from "./time.ts";
import { fits, isFree, landing, type Well } from "./well.ts";

export const LOCK_TICKS = ticks(0.5);
export const LOCK_RESETS = 15;

/** One piece on its way down. */
export interface Fall {
  piece: Piece;
  /** The ticks since gravity last moved the piece. */
  airTicks: number;
  /** The ticks for which the piece has rested on something. It locks at `LOCK_TICKS`. */
  restTicks: number;
  /** How many more moves can restart the lock delay. The count is refilled when the piece reaches a new lowest row. */
  resets: number;
  lowest: number;
  wasTurnedLast: boolean;
}

export function startFall(piece: Piece): Fall {
  return { piece, airTicks: 0, restTicks: 0, resets: LOCK_RESETS, lowest: piece.y, wasTurnedLast: false };
}

/** Moves the piece sideways. Like `turn` and `descend`, this returns whether there was room. */
export function slide(fall: Fall, well: Well, direction: Direction): boolean {
  const piece = shifted(fall.piece, direction, 0);
  if (!fits(well, piece)) return false;
  steer(fall, piece);
  return true;
}

export function turn(fall: Fall, well: Well, direction: Direction): boolean {
  // A wall kick that lifts the piece needs one of the resets. Otherwise a spinning piece could stay in the air for
  // ever.
  const isAllowed = (piece: Piece): boolean => fits(well, piece) && (fall.resets > 0 || piece.y <= fall.piece.y);
  const piece = turnsOf(fall.piece, direction).find(isAllowed);
  if (piece === undefined) return false;
  steer(fall, piece);
  return true;
}

export function descend(fall: Fall, well: Well): boolean {
  const piece = shifted(fall.piece, 0, -1);
  if (!fits(well, piece)) return false;
  moveTo(fall, piece);
  return true;
}

/** Takes the piece all the way down, and returns how many rows that was. */
export function plunge(fall: Fall, well: Well): number {
  const piece = landing(well, fall.piece);
  const rows = fall.piece.y - piece.y;
  if (rows > 0) moveTo(fall, piece);
  return rows;
}

/** One tick of gravity. Tells whether the piece has now rested long enough to lock. */
export function sink(fall: Fall, well: Well, ticksPerRow: number): boolean {
  fall.airTicks++;
  while (fall.airTicks >= ticksPerRow && descend(fall, well)) fall.airTicks -= ticksPerRow;
  if (fits(well, shifted(fall.piece, 0, -1))) return false;
  fall.airTicks = 0;
  fall.restTicks++;
  return fall.restTicks >= LOCK_TICKS;
}

/**
 * Whether the piece has made a T-spin: it is a T, its last move was a turn, and at least three corners of its square
 * are taken.
 */
export function isSpin({ piece, wasTurnedLast }: Fall, well: Well): boolean {
  const free = [0, 2].flatMap((right) => [0, 2].filter((up) => isFree(well, [piece.x + right, piece.y + up])));
  return piece.kind === "T" && wasTurnedLast && free.length <= 1;
}

function steer(fall: Fall, piece: Piece): void {
  // Once the piece has touched down at this depth, every move uses up a reset, even a move in the air.
  const hasTouched = fall.restTicks > 0 || fall.resets < LOCK_RESETS || piece.y > fall.piece.y;
  if (hasTouched && fall.resets > 0) {
    fall.resets--;
    fall.restTicks = 0;
  }
  moveTo(fall, piece);
}

function moveTo(fall: Fall, piece: Piece): void {
  fall.wasTurnedLast = piece.turns !== fall.piece.turns;
  fall.piece = piece;
  if (piece.y >= fall.lowest) return;
  fall.lowest = piece.y;
  fall.resets = LOCK_RESETS;
  fall.restTicks = 0;
}
