import { expect, test } from "vitest";
import { Keys, MAX_ACTIONS } from "./keys.ts";
import { TICK_RATE } from "./time.ts";

/** The times at which something happens in the next 300 ms. */
const times = (keys) =>
  Array.from({ length: 0.3 * TICK_RATE }, (_, tick) => keys.take().map(() => (1000 * tick) / TICK_RATE)).flat();

test.each([
  ["across", "left", [0, 180, 220, 260]],
  ["upright", "down", [0, 180, 220, 260]],
  ["upright", "turn", [0]],
])("held, %s %s acts at %j ms", (axis, action, expected) => {
  const keys = new Keys();
  keys.hold(axis, action);
  keys.hold(axis, action);
  expect(times(keys)).toEqual(expected);
  keys.release(axis);
  expect(times(keys)).toEqual([]);
});

test("presses that are released within a tick count once each, in order", () => {
  const keys = new Keys();
  for (const action of ["left", "left", "right"]) {
    keys.hold("across", action);
    keys.release("across");
  }
  keys.tap("drop");
  expect([keys.take(), times(keys)]).toEqual([["left", "left", "right", "drop"], []]);
});

test("the opposite key starts the delay again", () => {
  const keys = new Keys();
  keys.hold("across", "left");
  times(keys);
  keys.hold("across", "right");
  expect(times(keys)).toEqual([0, 180, 220, 260]);
});

test("a flood is cut short", () => {
  const keys = new Keys();
  for (let count = 0; count < 1000; count++) keys.tap("hold");
  expect([keys.take().length, keys.take()]).toEqual([MAX_ACTIONS, []]);
});
