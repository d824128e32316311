import { describe, expect, test } from "vitest";
import { roll } from "../common/random.ts";
import { FLOOR, isOpenBetween, STARTS, WALL_HEIGHT, WALLS } from "./arena.ts";
import { inclineFor, mortarFlight, placeOf } from "./ballistics.ts";
import { distance, nearestInBox } from "./geometry.ts";
import { KILLS_TO_WIN, step } from "./rules.ts";
import { SEATS, seat } from "./seats.ts";
import { EAST, NORTH, run, WEST, worldWith } from "./world.fixture.ts";
import { createWorld, IDLE, INCLINE, TANK_RADIUS, TICK } from "./world.ts";

const LANE = -9.5;
const duel = (target = {}) => worldWith({ x: -10, z: LANE, heading: EAST }, { x: 0, z: LANE, ...target });
const gapToWalls = (place) => Math.min(...WALLS.map((wall) => distance(place, nearestInBox(place, wall))));
const people = (...ids) => ids.map((id) => ({ id, name: `p${id}`, away: false }));

describe("driving", () => {
  test("positive values go forward and turn right, and a tap turns only a little", () => {
    const [world, tank] = worldWith({ x: -10, z: LANE, heading: EAST });
    run(world, 1, { thrust: 1 });
    expect(tank.x).toBeGreaterThan(-5);
    expect(tank.z).toBeCloseTo(LANE);
    run(world, TICK, { turn: 1 });
    expect(tank.heading).toBeCloseTo(EAST - 1.6);
  });

  test("a wall stops a tank that meets it squarely, and lets one slide that does not", () => {
    const [world, tank] = worldWith({ x: 0, z: LANE, heading: NORTH });
    run(world, 2, { thrust: 1 });
    expect([tank.x, tank.z]).toEqual([expect.closeTo(0), -FLOOR.depth / 2 + TANK_RADIUS]);
    tank.heading = 45;
    run(world, 1, { thrust: 1 });
    expect(tank.x).toBeLessThan(-4);
  });

  test("a tank stops at another, but not at a wreck", () => {
    const [world, tank, other] = duel();
    run(world, 2, { thrust: 1 });
    expect(distance(tank, other)).toBeCloseTo(2 * TANK_RADIUS);
    Object.assign(other, { health: 0 }).inner.respawnAt = Infinity;
    run(world, 1, { thrust: 1 });
    expect(tank.x).toBeGreaterThan(other.x);
  });

  test("in a long brawl of the fastest tanks, from one heap, no tank or shell gets into a wall", () => {
    const fast = () => ({ x: -17, z: -10, upgrades: { armour: 0, gun: 3, engine: 3 } });
    const [world] = worldWith(...Array.from({ length: SEATS }, fast));
    const dice = { seed: 5 };
    for (let tick = 0; tick < 3000; tick++) {
      const events = step(world, () => ({ ...IDLE, thrust: 1, turn: Math.round(roll(dice, -1, 1)), fire: true }));
      const shells = events.filter(({ kind }) => kind === "burst");
      expect(Math.min(...Array.from(world.tanks.values(), gapToWalls))).toBeGreaterThan(TANK_RADIUS - 0.1);
      expect(shells.filter(({ shot, place }) => !isOpenBetween(shot.from, place, -0.001))).toEqual([]);
    }
  });
});

describe("shells", () => {
  test("three destroy a tank and pay a bounty, and it comes back whole, shielded and far away", () => {
    const [world, tank, target] = duel();
    const hits = run(world, 2, { fire: true }).filter((event) => "by" in event);
    expect(hits.map(({ kind }) => kind)).toEqual(["hit", "hit", "destroyed"]);
    expect([tank.kills, tank.money, target.deaths, target.health]).toEqual([1, 100, 1, 0]);
    run(world, 3);
    expect(target).toMatchObject({ health: 100, shielded: true });
    expect(distance(tank, target)).toBeGreaterThan(14);
  });

  test("a barrel that pokes into a wall shoots nothing beyond it", () => {
    const [world, , target] = worldWith({ x: -10, z: 0, heading: WEST }, { x: -14.5, z: 0 });
    run(world, 3, { fire: true, thrust: 1 });
    expect(target.health).toBe(100);
  });

  test("only the nearer of two tanks in line is hit", () => {
    const [world, , far, near] = worldWith({ x: -10, z: LANE, heading: EAST }, { x: 3, z: LANE }, { x: 0, z: LANE });
    run(world, TICK, { fire: true });
    run(world, 2);
    expect([near.health, far.health]).toEqual([66, 100]);
  });

  test.each([{ shielded: true }, { away: true }])("a tank that is %j takes no harm", (state) => {
    const [world, , target] = duel(state);
    run(world, 2, { fire: true });
    expect(target.health).toBe(100);
  });

  test("firing drops one's own shield", () => {
    const [world, tank] = worldWith({ shielded: true });
    run(world, TICK, { fire: true });
    expect(tank.shielded).toBe(false);
  });
});

describe("mortars", () => {
  test("one flies over a wall, and hurts less further from where it lands", () => {
    const [world, , under, beside, clear] = worldWith(
      { x: -16.5, z: 0, heading: EAST },
      { x: -7, z: 0 },
      { x: -7, z: 3.5 },
      { x: -2, z: -3.5 },
    );
    run(world, TICK, { mortar: true, incline: inclineFor(9.5) });
    run(world, 2);
    expect([under.health, beside.health, clear.health]).toEqual([30, 69, 100]);
  });

  test("at any angle, one stays above the walls until it ends, inside the fence", () => {
    for (const start of STARTS) {
      for (let heading = 0; heading < 360; heading += 7) {
        for (let incline = INCLINE.min; incline <= INCLINE.max; incline += 5) {
          const flight = mortarFlight({ ...start, heading }, incline);
          const path = Array.from({ length: 50 }, (_, at) => placeOf(flight, (flight.seconds * at) / 50));
          expect(path.filter((place) => place.y < WALL_HEIGHT - 1e-6 && gapToWalls(place) === 0)).toEqual([]);
          expect(distance(placeOf(flight), nearestInBox(placeOf(flight), FLOOR))).toBe(0);
        }
      }
    }
  });
});

describe("the shop", () => {
  const buy = (world, number) => {
    const [{ kind, reason }] = run(world, TICK, { buy: number });
    return reason ?? kind;
  };

  test("each level costs more, up to the third", () => {
    const [world, tank] = worldWith({ money: 1000 });
    expect([2, 2, 2, 2].map((number) => buy(world, number))).toEqual([
      "bought",
      "bought",
      "bought",
      "No better armour",
    ]);
    expect([tank.money, tank.upgrades.armour]).toEqual([400, 3]);
  });

  test.each([
    [{ money: 50, health: 1 }, "bought"],
    [{ money: 49, health: 1 }, "You need $50"],
    [{ money: 50, health: 100 }, "Nothing to repair"],
    [{ money: 50, health: 0 }, "Nothing to repair"],
  ])("a repair with %j gives %j", (state, outcome) => {
    expect(buy(worldWith(state)[0], 1)).toBe(outcome);
  });

  test("armour takes a fourth shell to get through", () => {
    const [world, , target] = duel({ upgrades: { armour: 1, gun: 0, engine: 0 } });
    run(world, 2, { fire: true });
    expect(target.health).toBe(19);
  });
});

describe("seats and rounds", () => {
  test("people take the places of bots, then watch, and then take the places of those who leave", () => {
    const world = createWorld(1);
    const seated = (...ids) => {
      seat(world, people(...ids), 3);
      return [...world.tanks.keys()].sort((a, b) => a - b);
    };
    expect(seated(1)).toEqual([-3, -2, -1, 1]);
    expect(seated(1, 2, 3)).toEqual([-1, 1, 2, 3]);
    expect(seated(1, 2, 3, 4, 5, 6, 7, 8)).toEqual([1, 2, 3, 4, 5, 6]);
    expect(seated(1, 3, 4, 5, 6, 7, 8)).toEqual([1, 3, 4, 5, 6, 7]);
    expect(new Set(Array.from(world.tanks.values(), (tank) => tank.seat)).size).toBe(SEATS);
    expect(seated()).toEqual([]);
  });

  test("a win is followed by a pause, and then by a round that keeps only the money", () => {
    const [world, tank] = duel({ health: 1 });
    tank.kills = KILLS_TO_WIN - 1;
    expect(run(world, 1, { fire: true }).filter(({ kind }) => kind === "won")).toEqual([{ kind: "won", tank }]);
    expect(world.winner).toBe(1);
    run(world, 6);
    expect([world.winner, world.tanks.get(1)]).toMatchObject([null, { kills: 0, money: 100, seat: 0 }]);
  });
});
