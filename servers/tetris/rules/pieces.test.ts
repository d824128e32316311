import { expect, test } from "vitest";
import { createBag, draw } from "./bag.ts";
import { cellsOf, KINDS, pieceBelow, turnsOf } from "./pieces.ts";

const kicks = (kind, turns, direction) =>
  turnsOf({ kind, x: 0, y: 0, turns }, direction)
    .map(({ x, y }) => `${x},${y}`)
    .join(" ");
const drawn = (seed, length) => {
  const bag = createBag(seed);
  return Array.from({ length }, () => draw(bag));
};

test("each seven pieces are one of each kind, in an order that the seed decides", () => {
  const kinds = drawn(1, 700);
  for (let at = 0; at < 700; at += 7) expect(kinds.slice(at, at + 7).sort()).toEqual(KINDS);
  expect(drawn(1, 700)).toEqual(kinds);
  expect(drawn(2, 700)).not.toEqual(kinds);
});

test.each([
  ["I", "3,18 4,18 5,18 6,18"],
  ["O", "4,19 5,19 4,18 5,18"],
  ["T", "4,19 3,18 4,18 5,18"],
])("%s starts in the middle", (kind, cells) => {
  expect(cellsOf(pieceBelow(kind, 10, 20)).join(" ")).toBe(cells);
});

test("a turn is clockwise, about the middle of the square", () => {
  expect(cellsOf({ kind: "T", x: 0, y: 0, turns: 1 }).join(" ")).toBe("2,1 1,2 1,1 1,0");
  expect(cellsOf({ kind: "I", x: 0, y: 0, turns: 1 }).join(" ")).toBe("2,3 2,2 2,1 2,0");
});

test.each([
  ["T", 0, 1, "0,0 -1,0 -1,1 0,-2 -1,-2"],
  ["T", 0, -1, "0,0 1,0 1,1 0,-2 1,-2"],
  ["T", 1, -1, "0,0 1,0 1,-1 0,2 1,2"],
  ["T", 3, -1, "0,0 -1,0 -1,-1 0,2 -1,2"],
  ["I", 0, 1, "0,0 -2,0 1,0 -2,-1 1,2"],
  ["I", 0, -1, "0,0 -1,0 2,0 -1,2 2,-1"],
  ["I", 2, -1, "0,0 1,0 -2,0 1,-2 -2,1"],
])("the kicks of %s from position %i in direction %i", (kind, turns, direction, expected) => {
  expect(kicks(kind, turns, direction)).toBe(expected);
});
