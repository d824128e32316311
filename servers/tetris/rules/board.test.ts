import { expect, test } from "vitest";
import { CLEAR_TICKS, createBoard, stepBoard } from "./board.ts";
import { LOCK_RESETS, LOCK_TICKS, startFall } from "./fall.ts";
import { cellsOf } from "./pieces.ts";
import { attackFor, pointsFor } from "./scoring.ts";
import { TICK_RATE } from "./time.ts";

/** Takes the well's rows as they look on the screen, with the bottom row last. */
function arrange(picture, piece, board = createBoard(1, "ada", 1)) {
  board.well = picture.toReversed();
  board.secret.fall = startFall({ turns: 0, ...piece });
  return board;
}
const wait = (board, ticks) => Array.from({ length: ticks }, () => stepBoard(board, [])).flat();
const find = (events, type) => events.find((event) => event.type === type);
const UPRIGHT_I = { kind: "I", x: 7, y: 10, turns: 1 };
const FOUR_ROWS = new Array(4).fill("#########.");

function ticksToLock(board, actionsAt) {
  for (let tick = 1; tick < 5000; tick++) if (find(stepBoard(board, actionsAt(tick)), "lock")) return tick;
  return Infinity;
}

test.each([
  [1, 1],
  [5, 2],
  [10, 15],
  [99, 18],
])("at level %i a piece falls %i rows in a second", (level, rows) => {
  const board = Object.assign(arrange([], { kind: "O", x: 4, y: 18 }), { level });
  wait(board, level === 99 ? 1 : TICK_RATE);
  expect(18 - board.piece.y).toBe(rows);
});

test("a wall stops a piece, and a turn kicks it off the wall", () => {
  const board = arrange([], { kind: "I", x: 3, y: 10, turns: 1 });
  expect(stepBoard(board, new Array(9).fill("left"))).toHaveLength(5);
  stepBoard(board, ["turn"]);
  expect(cellsOf(board.piece).map(([x]) => x)).toEqual([3, 2, 1, 0]);
});

test("a piece with no room does not turn", () => {
  const board = arrange(new Array(8).fill("#########."), { ...UPRIGHT_I, y: 0 });
  expect(stepBoard(board, ["turn", "counterturn"])).toEqual([]);
});

test("lowering earns a point a row, and dropping two", () => {
  const board = arrange([], { kind: "O", x: 4, y: 18 });
  const [following] = board.next;
  stepBoard(board, ["down", "down", "drop"]);
  expect([board.score, board.well, board.piece.kind]).toEqual([2 + 32, ["....OO....", "....OO...."], following]);
});

test("a piece locks after its delay, which moves restart only so often", () => {
  const resting = () => arrange([], { kind: "T", x: 4, y: -1 });
  expect(ticksToLock(resting(), () => [])).toBe(LOCK_TICKS);
  const shuffle = (tick) => (tick % 10 === 0 ? [tick % 20 === 0 ? "left" : "right"] : []);
  expect(ticksToLock(resting(), shuffle)).toBe(10 * LOCK_RESETS + LOCK_TICKS - 1);
});

test.each([..."IJOST"])("spinning does not keep %s up", (kind) => {
  for (const actions of [["turn"], ["turn", "turn"], ["turn", "counterturn", "turn"]]) {
    expect(ticksToLock(arrange([], { kind, x: 4, y: 0 }), () => actions)).toBeLessThan(10 * TICK_RATE);
  }
});

test("hold swaps once for each piece", () => {
  const board = arrange([], { kind: "T", x: 0, y: 5, turns: 2 });
  const [first] = board.next;
  stepBoard(board, ["hold", "hold"]);
  expect(board.held).toEqual("T");
  expect(board.piece.kind).toEqual(first);
  expect(board.canHold).toBe(false);
  stepBoard(board, ["drop", "hold"]);
  expect(board.piece).toEqual({ kind: "T", x: 3, y: 17, turns: 0 });
});

test("full rows stay for a moment, and then the others fall", () => {
  const board = arrange(["#########.", "##.######.", "#########."], UPRIGHT_I);
  expect(find(stepBoard(board, ["drop"]), "clear")).toMatchObject({ rows: [0, 2], attack: 1 });
  wait(board, CLEAR_TICKS - 1);
  expect([board.piece, board.well.length, board.lines, board.score]).toEqual([null, 4, 2, 20 + 300]);
  wait(board, 1);
  expect(board.well).toEqual(["##.######I", ".........I"]);
});

test("a second tetris is back to back and a combo, and ten lines make a level", () => {
  const board = Object.assign(arrange(FOUR_ROWS, UPRIGHT_I), { lines: 2 });
  stepBoard(board, ["drop"]);
  const events = stepBoard(arrange(FOUR_ROWS, UPRIGHT_I, board), ["drop"]);
  expect(find(events, "clear").clear).toEqual({ lines: 4, isSpin: false, isBackToBack: true, combo: 1 });
  expect([board.score, board.level, events.at(-1)]).toEqual([40 + 800 + 1250, 2, { type: "levelUp" }]);
});

test("a T counts as spun only if it was turned into its slot", () => {
  const slot = ["####......", "###...####", "####.#####"];
  const spun = stepBoard(arrange(slot, { kind: "T", x: 3, y: 0, turns: 1 }), ["turn", "drop"]);
  expect(find(spun, "clear").clear).toMatchObject({ lines: 2, isSpin: true });
  const placed = stepBoard(arrange(slot, { kind: "T", x: 3, y: 0, turns: 2 }), ["drop"]);
  expect(find(placed, "clear").clear).toMatchObject({ lines: 2, isSpin: false });
});

test.each([
  [{ lines: 1 }, 100, 0],
  [{ lines: 3 }, 500, 2],
  [{ lines: 4, isBackToBack: true }, 1200, 5],
  [{ lines: 2, isSpin: true }, 1200, 4],
  [{ lines: 1, combo: 4 }, 300, 2],
])("%j is worth %i points a level and %i rows", (given, points, rows) => {
  const clear = { isSpin: false, isBackToBack: false, combo: 0, ...given };
  expect([pointsFor(clear, 3), attackFor(clear)]).toEqual([3 * points, rows]);
});

test("a clear cancels waiting garbage before it attacks", () => {
  const board = Object.assign(arrange(FOUR_ROWS, UPRIGHT_I), { incoming: 3 });
  expect([find(stepBoard(board, ["drop"]), "clear").attack, board.incoming]).toEqual([1, 0]);
});

test("garbage rises under the stack, eight rows at most, with one hole", () => {
  const board = Object.assign(arrange([], { kind: "O", x: 0, y: 5 }), { incoming: 9 });
  stepBoard(board, ["drop"]);
  expect(board.well[0]).toMatch(/^#*\.#*$/);
  expect(board.well).toEqual([...new Array(8).fill(board.well[0]), "OO........", "OO........"]);
  expect(board.incoming).toBe(1);
});

test.each([
  ["the next piece has no room", "...####...", { kind: "O", x: 0, y: 5 }],
  ["a piece locks above the rim", "##........", { kind: "O", x: 0, y: 20 }],
])("the game is lost when %s", (_, row, piece) => {
  const board = arrange(new Array(20).fill(row), piece);
  stepBoard(board, ["drop"]);
  expect(board.hasLost).toBe(true);
  expect(board.piece).toEqual(null);
  expect(stepBoard(board, ["drop"])).toEqual([]);
});
