import { expect, test } from "vitest";
import { actionsOf } from "./actions.ts";

const control = (name, min, max, continuous = false) => ({ id: 0, name, description: "", min, max, continuous });
const keysOf = (controls, chosen = {}) =>
  actionsOf(controls, new Map(Object.entries(chosen))).map(
    ({ control: name, value, keys }) => `${name} ${value}: ${keys}`,
  );

test("every kind of control gets keys that no other has", () => {
  const controls = [
    control("a.dash", 0, 1),
    control("generic.turn.x", -9, 9, true),
    control("a.dial", 0, 90, true),
    control("a.pick", 1, 2),
  ];
  expect(keysOf(controls)).toEqual([
    "generic.turn.x -9: left,a",
    "generic.turn.x 9: right,d",
    "a.dash 1: s",
    "a.dial 0: q",
    "a.dial 90: e",
    "a.pick 1: 1",
    "a.pick 2: 2",
  ]);
});

test("a chosen key takes the place of the usual ones, and a gamepad's button stands beside them", () => {
  const chosen = {
    a: { control: "generic.fire", value: 1 },
    "pad X": { control: "generic.turn.x", value: 1 },
    d: { control: "gone", value: 1 },
  };
  expect(keysOf([control("generic.turn.x", -1, 1), control("generic.fire", 0, 1)], chosen)).toEqual([
    "generic.turn.x -1: left",
    "generic.turn.x 1: right,d,pad X",
    "generic.fire 1: a",
  ]);
});

test("up and down go to looking where nothing drives, and a control whose key is taken gets another", () => {
  const controls = [control("generic.turn.y", -1, 1), control("a.hold", 0, 1), control("a.pause", 0, 1)];
  expect(keysOf(controls, { p: { control: "a.hold", value: 1 } })).toEqual([
    "generic.turn.y -1: down,s",
    "generic.turn.y 1: up,w",
    "a.hold 1: p",
    "a.pause 1: a",
  ]);
});
