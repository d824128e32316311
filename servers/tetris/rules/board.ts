// The rules for one player's board: moving and locking pieces, clearing rows, and taking garbage. Garbage is rows with
// one hole each, which the opponent's clears push in from below.
import { type Bag, createBag, draw } from "./bag.ts";
import { descend, type Fall, isSpin, plunge, sink, slide, startFall, turn } from "./fall.ts";
import type { Action } from "./keys.ts";
import { cellsOf, type Kind, type Piece, pieceBelow } from "./pieces.ts";
import { type Random, randomBelow, randomSeed } from "./random.ts";
import { attackFor, type Clear, isHard, levelAt, pointsFor, ticksPerRow } from "./scoring.ts";
import { ticks } from "./time.ts";
import { fits, HEIGHT, isFull, type Well, WIDTH, withGarbage, withPiece } from "./well.ts";

export const PREVIEWS = 3;
export const CLEAR_TICKS = ticks(0.3);
const MAX_GARBAGE_AT_ONCE = 8;

/** One player's game. */
export interface Board {
  readonly player: number;
  readonly name: string;
  well: Well;
  /** The falling piece. Null before the start, while full rows are shown, and after the end. */
  piece: Piece | null;
  next: Kind[];
  held: Kind | null;
  canHold: boolean;
  score: number;
  lines: number;
  level: number;
  /** Rows of garbage that rise when a piece next locks without clearing a line. */
  incoming: number;
  hasLost: boolean;
  readonly secret: Secret;
}

/** The part of a board that clients do not get: the random generators, and counters that change in every tick. */
interface Secret {
  readonly bag: Bag;
  readonly holes: Random;
  fall: Fall | null;
  /** The ticks until the full rows vanish and the next piece comes. */
  waitTicks: number;
  combo: number;
  wasHard: boolean;
}

/** Something that happened on a board in a tick. The views turn events into effects and sounds. */
export type BoardEvent =
  | { readonly type: "spawn" | "slide" | "turn" | "hold" | "levelUp" }
  | { readonly type: "drop"; readonly piece: Piece; readonly rows: number }
  | { readonly type: "lock"; readonly piece: Piece }
  | { readonly type: "clear"; readonly clear: Clear; readonly rows: readonly number[]; readonly attack: number }
  | { readonly type: "collapse"; readonly rows: readonly number[] }
  | { readonly type: "garbage"; readonly count: number };

export function createBoard(player: number, name: string, seed: number): Board {
  const holes = { seed };
  const bag = createBag(randomSeed(holes));
  return {
    player,
    name,
    well: [],
    piece: null,
    next: Array.from({ length: PREVIEWS }, () => draw(bag)),
    held: null,
    canHold: true,
    score: 0,
    lines: 0,
    level: 1,
    incoming: 0,
    hasLost: false,
    secret: { bag, holes, fall: null, waitTicks: 0, combo: 0, wasHard: false },
  };
}

/** One tick: the player's actions in order, and then gravity. */
export function stepBoard(board: Board, actions: readonly Action[]): BoardEvent[] {
  const { secret } = board;
  const events: BoardEvent[] = [];
  if (board.hasLost) return events;
  if (secret.fall === null) {
    secret.waitTicks--;
    if (secret.waitTicks <= 0) events.push(...collapse(board));
  }
  for (const action of actions) if (secret.fall !== null) events.push(...act(board, secret.fall, action));
  if (secret.fall !== null && sink(secret.fall, board.well, ticksPerRow(board.level))) {
    events.push(...lock(board, secret.fall));
  }
  publishPiece(board);
  return events;
}

export function forfeit(board: Board): void {
  board.hasLost = true;
  board.piece = null;
}

function act(board: Board, fall: Fall, action: Action): BoardEvent[] {
  switch (action) {
    case "left":
    case "right":
      return slide(fall, board.well, action === "right" ? 1 : -1) ? [{ type: "slide" }] : [];
    case "turn":
    case "counterturn":
      return turn(fall, board.well, action === "turn" ? 1 : -1) ? [{ type: "turn" }] : [];
    case "down":
      if (descend(fall, board.well)) board.score += 1;
      return [];
    case "drop": {
      const rows = plunge(fall, board.well);
      board.score += 2 * rows;
      return [{ type: "drop", piece: fall.piece, rows }, ...lock(board, fall)];
    }
    case "hold":
      return board.canHold ? hold(board, fall.piece.kind) : [];
    default:
      return [];
  }
}

function hold(board: Board, kind: Kind): BoardEvent[] {
  const events = spawn(board, board.held ?? takeNext(board));
  board.held = kind;
  board.canHold = false;
  return [{ type: "hold" }, ...events];
}

function lock(board: Board, fall: Fall): BoardEvent[] {
  const { piece } = fall;
  const wasSpun = isSpin(fall, board.well);
  board.secret.fall = null;
  board.well = withPiece(board.well, piece);
  board.canHold = true;
  if (board.well.some(isFull)) return [{ type: "lock", piece }, ...score(board, wasSpun)];

  board.secret.combo = 0;
  board.hasLost = cellsOf(piece).every(([, y]) => y >= HEIGHT);
  if (board.hasLost) return [{ type: "lock", piece }];
  return [{ type: "lock", piece }, ...raiseGarbage(board), ...spawn(board, takeNext(board))];
}

function score(board: Board, wasSpun: boolean): BoardEvent[] {
  const { secret, level } = board;
  const rows = fullRows(board.well);
  const hard = isHard({ lines: rows.length, isSpin: wasSpun });
  const clear = { lines: rows.length, isSpin: wasSpun, isBackToBack: hard && secret.wasHard, combo: secret.combo };
  secret.wasHard = hard;
  secret.combo++;
  secret.waitTicks = CLEAR_TICKS;
  board.score += pointsFor(clear, level);
  board.lines += rows.length;
  board.level = levelAt(board.lines);

  const cancelled = Math.min(board.incoming, attackFor(clear));
  board.incoming -= cancelled;
  const event: BoardEvent = { type: "clear", clear, rows, attack: attackFor(clear) - cancelled };
  return board.level > level ? [event, { type: "levelUp" }] : [event];
}

function collapse(board: Board): BoardEvent[] {
  const rows = fullRows(board.well);
  board.well = board.well.filter((row) => !isFull(row));
  return [{ type: "collapse", rows }, ...spawn(board, takeNext(board))];
}

function raiseGarbage(board: Board): BoardEvent[] {
  const count = Math.min(board.incoming, MAX_GARBAGE_AT_ONCE);
  if (count === 0) return [];
  board.incoming -= count;
  board.well = withGarbage(board.well, count, randomBelow(board.secret.holes, WIDTH));
  return [{ type: "garbage", count }];
}

function spawn(board: Board, kind: Kind): BoardEvent[] {
  // A piece starts in the top two rows, where all of it can be seen. If it does not fit there, it starts one row
  // higher.
  const piece = [HEIGHT, HEIGHT + 1].map((top) => pieceBelow(kind, WIDTH, top)).find((at) => fits(board.well, at));
  board.secret.fall = piece === undefined ? null : startFall(piece);
  board.hasLost = piece === undefined;
  return [{ type: "spawn" }];
}

function takeNext(board: Board): Kind {
  board.next.push(draw(board.secret.bag));
  return board.next.shift() as Kind;
}

function fullRows(well: Well): number[] {
  return well.flatMap((row, y) => (isFull(row) ? [y] : []));
}

/**
 * Copies the falling piece to `board.piece`, which clients get. It copies field by field, so only changed numbers are
 * sent.
 */
function publishPiece(board: Board): void {
  const piece = board.secret.fall?.piece ?? null;
  if (piece !== null && board.piece !== null) Object.assign(board.piece, piece);
  else board.piece = piece && { ...piece };
}
