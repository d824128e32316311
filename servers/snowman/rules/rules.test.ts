import { expect, test } from "vitest";
import { rangeOf, sizeOf, speedOf } from "./body.ts";
import { botOrder } from "./bot.ts";
import { BASES, distance, EDGE, TREE_MARGIN, TREES } from "./field.ts";
import { step } from "./game.ts";
import { obey, TOLERANCE } from "./orders.ts";
import { seat } from "./seats.ts";
import { stride } from "./tactics.ts";
import { createWorld, FLAG_IDS, outcomeOf, ticksIn } from "./world.ts";

const people = (...names) => names.map((name, index) => ({ id: index + 1, name }));
const namesIn = (world) => world.snowmen.map(({ name }) => name);
const wait = (world, seconds, orderOf = () => undefined) =>
  Array.from({ length: ticksIn(seconds) }, () => step(world, orderOf)).flat();

/** A game that has just started, with a red and a blue snowman five metres apart on open ground. */
function started(seed = 1) {
  const world = createWorld(seed);
  seat(world, people("ada"));
  const [red, blue] = world.snowmen;
  red.isReady = true;
  wait(world, 3.05);
  Object.assign(red, { x: 5, y: 0 });
  Object.assign(blue, { x: 10, y: 0 });
  return { world, red, blue };
}

const attack = (world, me, { id }) => obey(world, me, { kind: "ATTACK", at: me, id });
const grab = (world, me, id = FLAG_IDS.blue) => obey(world, me, { kind: "GETFLAG", at: me, id });

test("a game waits for somebody to be ready, and then only so long for the rest", () => {
  const world = createWorld(1);
  seat(world, people("ada", "bob"));
  expect(wait(world, 60)).toEqual([]);
  world.snowmen[0].isReady = true;
  expect([wait(world, 10), wait(world, 0.05)]).toEqual([[], [["STARTGAME"]]]);
});

test("a walk ends at its target, a tree or the edge", () => {
  const { world, red } = started();
  const walk = (x, y) => {
    const [report] = obey(world, red, { kind: "MOVEME", at: red, to: { x, y } });
    wait(world, 5);
    expect(report.slice(-2)).toEqual([red.x, red.y]);
    return [red.x, red.y, red.target];
  };
  expect([walk(7, 0), walk(-9, 0), walk(-9, 0), walk(3e38, 0)]).toEqual([7, 2, 2, EDGE.x].map((x) => [x, 0, null]));
});

test("a claim within the tolerance gains nothing, and one beyond it stops the snowman", () => {
  const { world, red } = started();
  const claim = (error) => obey(world, red, { kind: "MOVEME", at: { x: 5 + error, y: 0 }, to: { x: 12, y: 0 } });
  expect(claim(TOLERANCE)).toEqual([["MOVEMOB", red.id, 5, 0, 12, 0]]);
  expect([claim(TOLERANCE + 0.01), red.target]).toEqual([[["STOPMOB", red.id, 5, 0]], null]);
});

test("a hit makes a snowman bigger and slower, and lengthens its range", () => {
  const { world, red, blue } = started();
  expect(attack(world, red, blue)).toContainEqual(["ATTACKED", red.id, blue.id, 20]);
  expect(sizeOf(blue)).toBeGreaterThan(sizeOf(red));
  expect(speedOf(blue)).toBeLessThan(speedOf(red));
  blue.x = red.x + rangeOf(red) + 0.1;
  wait(world, 1);
  expect([attack(world, red, blue)[1][3], attack(world, blue, red)[1][3]]).toEqual([0, 20]);
});

test("nobody throws through a tree, at a friend, or before reloading", () => {
  const { world, red, blue } = started();
  expect([attack(world, red, world.snowmen[2]), attack(world, red, { id: 99 })]).toEqual([[], []]);
  [red.x, blue.x] = [-2.5, 2.5];
  expect([attack(world, red, blue)[1][3], attack(world, red, blue)]).toEqual([0, []]);
});

test("the fifth hit fells a carrier, whose flag drops and later goes home", () => {
  const { world, red, blue } = started();
  red.x = 12;
  grab(world, red);
  const reports = wait(world, 3.5, (me) => (me === blue ? { kind: "ATTACK", at: me, id: red.id } : undefined));
  expect(reports.filter(([name]) => name === "ATTACKED")).toHaveLength(5);
  expect(reports.at(-1)).toEqual(["STOPMOB", FLAG_IDS.blue, 12, 0]);
  expect([grab(world, red)[0][0], world.flags.blue.holder]).toEqual(["STOPMOB", null]);
  expect(wait(world, 8)).toEqual([
    ["RESPAWN", red.id, -13, 7],
    ["RESPAWN", FLAG_IDS.blue, 13, 0],
  ]);
  expect(red.health).toBe(100);
});

test("only a rival flag within reach is taken, it scores only at home, and three win", () => {
  const { world, red } = started();
  const score = () => obey(world, red, { kind: "SCORE", at: red });
  Object.assign(red, BASES.red);
  expect([grab(world, red), grab(world, red, FLAG_IDS.red), score()]).toEqual([[], [], []]);
  for (const captures of [1, 2, 3]) {
    Object.assign(red, BASES.blue);
    expect([grab(world, red), score()]).toEqual([[["ATTACHOBJ", FLAG_IDS.blue, red.id]], []]);
    Object.assign(red, BASES.red);
    score();
    expect(world.captures.red).toBe(captures);
  }
  expect(wait(world, 0.05).at(-1)).toEqual(["ENDGAME", "red"]);
});

test("a game that is level after three minutes is a draw", () => {
  expect(wait(started().world, 180).at(-1)).toEqual(["ENDGAME", "draw"]);
});

test("people take bots' places on alternate teams, and a promised seat goes to its owner", () => {
  const world = createWorld(1);
  const [ada, bob, cy] = people("ada", "bob", "cy");
  seat(world, [ada, bob]);
  expect(namesIn(world)).toEqual(["ada", "bob", "Sleet", "Slush"]);
  seat(world, [ada, bob, { ...cy, seat: 0 }]);
  expect(namesIn(world)).toEqual(["cy", "bob", "ada", "Slush"]);
});

test("a carrier who leaves drops the flag", () => {
  const { world, red } = started();
  red.x = 12;
  grab(world, red);
  expect(seat(world, []).map(([name]) => name)).toEqual(["STOPMOB", "REMOVEMOB", "ADDMOB"]);
  expect(world.flags.blue).toMatchObject({ x: 12, holder: null });
});

test("strides lead round a tree that is dead ahead", () => {
  const { world, red } = started();
  wait(world, 4, (me) => (me === red && me.target === null ? stride(me, BASES.red) : undefined));
  expect(distance(red, BASES.red)).toBeLessThan(0.1);
});

test("bots finish their games, keep out of the trees, and win on either side", () => {
  const outcomes = new Set();
  let nearest = Infinity;
  for (let seed = 1; seed <= 8; seed++) {
    const { world } = started(seed);
    while (world.phase === "playing") {
      step(world, (me) => botOrder(world, me));
      nearest = Math.min(nearest, ...world.snowmen.flatMap((me) => TREES.map((tree) => distance(me, tree))));
    }
    expect(Math.max(world.captures.red, world.captures.blue)).toBe(3);
    outcomes.add(outcomeOf(world));
  }
  expect(outcomes.size).toEqual(2);
  expect(nearest).toBeGreaterThan(TREE_MARGIN.walk - 1e-6);
});
