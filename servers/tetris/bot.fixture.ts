// A simple bot for the tests.
import type { Action } from "./rules/keys.ts";
import { cellsOf, type Piece, shifted, turnsOf } from "./rules/pieces.ts";
import { EMPTY, fits, isFull, landing, type Well, WIDTH, withPiece } from "./rules/well.ts";

/** The turns and slides that take a piece above a good place. It needs only what any client has in its state. */
export function plan(well: Well, start: Piece): Action[] {
  let best = { cost: Infinity, actions: [] as Action[] };
  let turned: Piece | undefined = start;
  for (let turns = 0; turns < 4 && turned !== undefined; turns++) {
    for (const direction of [-1, 1]) {
      const actions = new Array<Action>(turns).fill("turn");
      for (let piece = turned; fits(well, piece); piece = shifted(piece, direction, 0)) {
        const cost = costOf(well, landing(well, piece));
        if (cost < best.cost) best = { cost, actions: [...actions] };
        actions.push(direction < 0 ? "left" : "right");
      }
    }
    turned = turnsOf(turned, 1).find((piece) => fits(well, piece));
  }
  return best.actions;
}

function costOf(well: Well, piece: Piece): number {
  const rows = withPiece(well, piece).filter((row) => !isFull(row));
  const heights = Array.from({ length: WIDTH }, (_, x) => rows.findLastIndex((row) => row[x] !== EMPTY) + 1);
  const holes = rows.flatMap((row, y) => [...row].filter((mark, x) => mark === EMPTY && y < heights[x])).length;
  const bumps = heights.slice(1).reduce((sum, height, x) => sum + Math.abs(height - heights[x]), 0);
  return 8 * holes + bumps + cellsOf(piece).reduce((sum, [, y]) => sum + y / 2, 0);
}
