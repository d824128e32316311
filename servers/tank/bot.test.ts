import { expect, test } from "vitest";
import { isOpenBetween, STARTS } from "./arena.ts";
import { botInput } from "./bot.ts";
import { bearing, cheapest, clamp, distance, turnBetween } from "./geometry.ts";
import { nextStop } from "./route.ts";
import { step } from "./rules.ts";
import { seat } from "./seats.ts";
import { worldWith } from "./world.fixture.ts";
import { createWorld, IDLE, rivalsOf, ticksIn } from "./world.ts";

const HIDEOUTS = [-14.5, 14.5].map((x) => ({ x, z: 0 }));

/** Aims well but has no tactics: goes straight at the nearest tank with the trigger held. */
function charge(world, tank) {
  const target = cheapest(rivalsOf(world, tank.id), (rival) => distance(tank, rival));
  if (target === undefined) return IDLE;
  const error = turnBetween(tank.heading, bearing(tank, isOpenBetween(tank, target) ? target : nextStop(tank, target)));
  return { ...IDLE, turn: clamp(Math.trunc(-error / 8), -1, 1), thrust: Math.abs(error) < 30 ? 1 : 0, fire: true };
}

function playRound(seed, inputOf) {
  const world = createWorld(seed);
  seat(world, [{ id: 1, name: "ada", away: false }], 3);
  while (world.winner === null && world.tick < ticksIn(600)) {
    step(world, (tank) => (tank.id === 1 ? inputOf(world, tank) : botInput(world, tank)));
  }
  return world;
}

test.each(STARTS.flatMap((start) => HIDEOUTS.map((hideout) => [start, hideout])))(
  "from %j, a bot with no mortar gets round the walls to destroy a tank at %j",
  (start, hideout) => {
    const [world, bot, prey] = worldWith(start, hideout);
    bot.inner.mortarAt = Infinity;
    while (prey.deaths === 0 && world.tick < ticksIn(40)) {
      step(world, (tank) => (tank === bot ? botInput(world, tank) : IDLE));
    }
    expect(prey.deaths).toBe(1);
  },
);

test("bots finish a round by themselves, and shop on the way", () => {
  const world = playRound(1, () => IDLE);
  expect(world.winner).toBeLessThan(0);
  expect([...world.tanks.values()].some(({ upgrades }) => Object.values(upgrades).some(Boolean))).toBe(true);
});

test("a player who only charges wins most rounds, but not unharmed", () => {
  const worlds = [1, 2, 3, 4, 5, 6, 7, 8].map((seed) => playRound(seed, charge));
  expect(worlds.filter(({ winner }) => winner === 1).length).toBeGreaterThan(4);
  expect(worlds.filter(({ tanks }) => tanks.get(1).deaths > 0).length).toBeGreaterThan(4);
});
