import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { aimAt, directionOf, hasRoom, raycastBody, Terrain, walk, zoneAt, zonesAt } from "./index.ts";
import { bodyAt, box, floor, quad, ramp, run, terrainOf } from "./walk.fixture.ts";

const SCALE = Number(process.env.SCALE ?? 1);
const WIDE = [-20, 20];
const near = (numbers, digits = 2) => numbers.map((number) => expect.closeTo(number, digits));
const heightsOf = (path) => path.map(({ position }) => position[1]);

describe.each([5, 20, 60, 240])("at %i steps a second, a body", (rate) => {
  test("falls as gravity says, lands and rests", () => {
    const [terrain, body] = [terrainOf(floor()), bodyAt([0, 10, 0])];
    run(terrain, body, {}, 1, { rate });
    expect(body).toEqual({ position: near([0, 2.5, 0]), velocity: near([0, -15, 0]), isGrounded: false });
    run(terrain, body, {}, 1, { rate });
    expect(body).toEqual({ position: [0, 0, 0], velocity: [0, 0, 0], isGrounded: true });
  });

  test("walks at its speed where it faces, no faster diagonally, and stops", () => {
    const [terrain, body] = [terrainOf(floor()), bodyAt([0, 0, 0])];
    run(terrain, body, { forward: 1, heading: 90 }, 2, { rate });
    expect(body.velocity).toEqual(near([-4, 0, 0]));
    run(terrain, body, { forward: 1, sideways: 1 }, 2, { rate });
    expect(body.velocity).toEqual(near([Math.SQRT2 * 2, 0, -Math.SQRT2 * 2]));
    run(terrain, body, {}, 1, { rate });
    expect(body.velocity).toEqual([0, 0, 0]);
  });

  test.each([
    [0.2, 0.2],
    [0.5, 0.5],
    [0.55, 0],
  ])("meets a step of %f m and ends at %f", (height, end) => {
    const body = bodyAt([0, 0, 0]);
    run(terrainOf(floor(), box(WIDE, [0, height], [-20, -2])), body, { forward: 1 }, 2, { rate });
    expect([body.position[1], body.position[2] < -2]).toEqual([expect.closeTo(end), end > 0]);
  });

  test("goes up and down stairs without leaving the ground", () => {
    const steps = Array.from({ length: 12 }, (_, at) => box(WIDE, [0, 0.2 * (at + 1)], [-20, -1 - 0.3 * at]));
    const [terrain, body] = [terrainOf(floor(), ...steps), bodyAt([0, 0, 0])];
    const up = run(terrain, body, { forward: 1 }, 2, { rate });
    expect(body.position).toEqual([0, expect.closeTo(2.4), expect.closeTo(-7.7, 0)]);
    const down = run(terrain, body, { forward: -1 }, 3, { rate });
    expect(body.position[1]).toEqual(0);
    expect([...up, ...down].every(({ isGrounded }) => isGrounded)).toBe(true);
  });

  test.each([20, 45])("follows a slope of %i degrees both ways, and stands still on it", (degrees) => {
    const [terrain, body] = [terrainOf(floor(), ramp(degrees)), bodyAt([0, 0, 0])];
    const path = [1, 0, -1].flatMap((forward) => run(terrain, body, { forward }, 2, { rate }));
    const tangent = Math.tan((degrees * Math.PI) / 180);
    for (const {
      position: [, y, z],
      isGrounded,
    } of path) {
      expect(y).toEqual(expect.closeTo(Math.max(0, -2 - z) * tangent));
      expect(isGrounded).toBe(true);
    }
    expect(path[3 * rate].position).toEqual(path[4 * rate - 1].position);
    expect(path[3 * rate].position[2]).toBeLessThan(-7);
  });

  test.each([47, 52, 60, 80])("cannot climb %i degrees, even by jumping, and slides down", (degrees) => {
    const terrain = terrainOf(floor(), ramp(degrees));
    expect(Math.max(...heightsOf(run(terrain, bodyAt([0, 0, 0]), { forward: 1 }, 3, { rate })))).toBeLessThan(0.05);
    expect(
      Math.max(...heightsOf(run(terrain, bodyAt([0, 0, 0]), { forward: 1, jump: true }, 5, { rate }))),
    ).toBeLessThan(0.9);
    const body = bodyAt([0, 4 * Math.tan((degrees * Math.PI) / 180) + 3, -6]);
    run(terrain, body, {}, 4, { rate });
    expect(body.position[1]).toEqual(0);
    expect(body.position[2]).toBeGreaterThan(-2.01);
    expect(body.isGrounded).toBe(true);
  });

  test("slides along a wall of many triangles at an even speed, and stops in a corner", () => {
    const panels = Array.from({ length: 40 }, (_, at) => box([at / 2 - 10, at / 2 - 9.5], [0, 3], [-2, -1]));
    const [terrain, body] = [terrainOf(floor(), ...panels, box([8, 9], [0, 3], WIDE)), bodyAt([0, 0, 0])];
    const path = run(terrain, body, { forward: 1, heading: -45 }, 5, { rate });
    for (const { velocity } of path.slice(rate, 2 * rate)) expect(velocity[0]).toBeCloseTo(2 * Math.SQRT2, 1);
    expect(body.position).toEqual(near([7.625, 0, -0.625]));
  });

  test("jumps as high as its speed says, onto a ledge, and not through a ceiling", () => {
    const highest = (terrain) => Math.max(...heightsOf(run(terrain, bodyAt([0, 0, 0]), { jump: true }, 3, { rate })));
    expect(highest(terrainOf(floor()))).toBeCloseTo(25 / 30, 1);
    expect(highest(terrainOf(floor(), floor(2)))).toBeLessThanOrEqual(0.25);
    const [terrain, body] = [terrainOf(floor(), box(WIDE, [0, 1], [-20, -2])), bodyAt([0, 0, 0])];
    run(terrain, body, { forward: 1, jump: true }, 2, { rate });
    run(terrain, body, {}, 1, { rate });
    expect(body.position[1]).toBe(1);
  });
});

test("a gap that is too low or too narrow stops a body, and one that fits does not", () => {
  const passes = (...parts) =>
    run(terrainOf(floor(), ...parts), bodyAt([0.1, 0, 0]), { forward: 1 }, 2).at(-1).position[2] < -4;
  const [lintel, door] = [
    (y) => box(WIDE, [y, 4], [-3, -2]),
    (half) => [...box([-9, -half], [0, 3], [-3, -2]), ...box([half, 9], [0, 3], [-3, -2])],
  ];
  expect(passes(lintel(1.7))).toBe(false);
  expect(passes(lintel(1.8))).toBe(true);
  expect(passes(door(0.35))).toBe(false);
  expect(passes(door(0.42))).toBe(true);
  expect(passes(lintel(2), box(WIDE, [0, 0.4], [-3, -2]))).toBe(false);
});

test("a body that is wedged in a steep valley can jump", () => {
  const sides = [-1, 1].map((side) => quad([0, 0, -9], [0, 0, 9], [5 * side, 10, 9], [5 * side, 10, -9]));
  const [terrain, body] = [terrainOf(...sides), bodyAt([1, 8, 0])];
  const rest = run(terrain, body, {}, 3).at(-1).position[1];
  expect(Math.max(...heightsOf(run(terrain, body, { jump: true }, 1))) - rest).toBeGreaterThan(0.7);
});

test("a body that is put inside something comes out", () => {
  for (const place of [
    [0, 0, -1.9],
    [0, -0.9, 5],
  ]) {
    const body = bodyAt(place);
    run(terrainOf(floor(), box(WIDE, [0, 3], [-3, -2])), body, {}, 1);
    expect(body.position[1]).toEqual(0);
    expect(body.position[2]).toBeGreaterThan(-1.63);
    expect(body.isGrounded).toBe(true);
  }
});

test("a step looks at few triangles, however many stand near", () => {
  const at = (around, up) => [0.3 * Math.sin(around / 25), up / 90, -1 + 0.3 * Math.cos(around / 25)];
  const statue = Array.from({ length: 158 * 160 }, (_, cell) => [cell % 158, Math.floor(cell / 158)]).flatMap(
    ([around, up]) => quad(at(around, up), at(around + 1, up), at(around + 1, up + 1), at(around, up + 1)),
  );
  const [terrain, body] = [terrainOf(floor(), statue), bodyAt([0, 0, 0])];
  const search = terrain.search.bind(terrain);
  let visits = 0;
  terrain.search = (x, z, matters, visit) => search(x, z, matters, (facet) => ++visits && visit(facet));
  run(terrain, body, { forward: 1 }, 0.5);
  expect(body.position[2]).toBeGreaterThan(-0.5);
  expect(visits / 30).toBeLessThan(2000);
  expect(hasRoom(terrain, [0, 0, -0.4])).toBe(false);
  expect(hasRoom(terrain, [0, 0, -0.4], { radius: 0.2 })).toBe(true);
});

test("pace slows a body's time", () => {
  const body = bodyAt([0, 10, 0]);
  run(terrainOf(floor()), body, {}, 2, { pace: 0.5 });
  expect(body.position[1]).toBeCloseTo(2.5);
});

const between = (min, max) => fc.integer({ min: 1000 * min, max: 1000 * max }).map((whole) => whole / 1000);
const vector = (most) => fc.tuple(between(-most, most), between(-most, most), between(-most, most));
const gaits = fc.record({
  radius: between(0.1, 1),
  height: between(0.5, 2.5),
  speed: between(0, 100),
  jump: between(0, 50),
  gravity: between(0, 300),
  knee: between(0, 1),
  slope: between(0, 80),
});

test("no speed and no length of step takes a body through a floor", () => {
  const terrain = terrainOf(floor(0, 1e4), floor(-5, 1e4));
  const speeds = fc.constantFrom(0, 10, 1e3, 1e6, 1e12);
  fc.assert(
    fc.property(gaits, between(0, 30), speeds, fc.constantFrom(1e-3, 0.05, 1, 3600), (gait, height, speed, seconds) => {
      const body = bodyAt([3, height, 4], [0, -speed, 0]);
      for (let steps = 0; steps < 3; steps++) walk(terrain, body, {}, seconds, gait);
      expect(body.position[1]).toBeGreaterThanOrEqual(0);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("nothing that a body does takes it out of a closed room, however cluttered and however far from the origin", {
  tags: ["slow"],
}, () => {
  const moves = fc.record({
    heading: between(-180, 180),
    jump: fc.boolean(),
    push: vector(300),
    isPushed: fc.boolean(),
    seconds: between(0, 0.4),
  });
  const clutter = fc.array(fc.tuple(vector(4), vector(2), vector(2)), { maxLength: 25, size: "max" });
  fc.assert(
    fc.property(
      gaits,
      clutter,
      fc.array(moves, { minLength: 15 }),
      fc.constantFrom(0, 5000),
      (gait, triangles, all, away) => {
        const loose = triangles.flatMap(([at, ...edges]) =>
          [[0, 0, 0], ...edges].flatMap((edge) => edge.map((part, axis) => part + at[axis])),
        );
        const terrain = new Terrain([...box([-4, 4], [-4, 12], [-4, 4]), ...loose].map((part) => part + away));
        const body = bodyAt([away, away + 7, away]);
        for (const { push, isPushed, seconds, ...intent } of all) {
          if (isPushed) Object.assign(body, { velocity: push, isGrounded: false });
          walk(terrain, body, { ...intent, forward: 1 }, seconds, gait);
          const [x, y, z] = body.position.map((part) => part - away);
          expect(Math.max(Math.abs(x), Math.abs(z))).toBeLessThan(4);
          expect(y).toBeGreaterThanOrEqual(-4);
          expect(y).toBeLessThan(12);
        }
      },
    ),
    { seed: 2, numRuns: 100 * SCALE },
  );
});

test("a body stays on rough ground", () => {
  const SIDE = 12;
  fc.assert(
    fc.property(
      fc.array(between(0, 2.5), { minLength: SIDE * SIDE, maxLength: SIDE * SIDE }),
      between(-180, 180),
      (heights, heading) => {
        const at = (x, z) => [x, heights[SIDE * x + z], z];
        const cells = heights
          .map((_, index) => [Math.floor(index / SIDE), index % SIDE])
          .filter((cell) => Math.max(...cell) < SIDE - 1);
        const ground = cells.flatMap(([x, z]) => quad(at(x, z), at(x, z + 1), at(x + 1, z + 1), at(x + 1, z)));
        const [terrain, bare] = [terrainOf(ground, box([0, SIDE - 1], [-9, 9], [0, SIDE - 1])), terrainOf(ground)];
        for (const {
          position: [x, y, z],
        } of run(terrain, bodyAt([5.5, 3, 5.5]), { forward: 1, heading, jump: heading > 0 }, 3, { rate: 20 }))
          expect(y).toBeGreaterThan(bare.raycast([x, 5, z], [0, -1, 0]).point[1] - 0.02);
      },
    ),
    { seed: 3, numRuns: 60 * SCALE },
  );
});

test("a ray meets the nearest triangle from either side, within its reach", () => {
  const terrain = terrainOf(floor(), floor(3));
  expect(terrain.raycast([1, 5, 2], [0, -9, 0])).toEqual({ distance: 2, point: [1, 3, 2], normal: [0, 1, 0] });
  expect(terrain.raycast([1, 2, 2], [0, 1, 0])).toEqual({ distance: 1, point: [1, 3, 2], normal: [0, -1, 0] });
  for (const ray of [
    [[0, 5, 0], [0, -1, 0], 1.9],
    [
      [0, 5, 0],
      [0, 1, 0],
    ],
    [
      [0, 5, 0],
      [0, 0, 0],
    ],
  ])
    expect(terrain.raycast(...ray)).toBeUndefined();
  expect([terrain.min, terrain.max]).toEqual([near([-50, 0, -50]), near([50, 3, 50])]);
});

test("a ray meets a body's side, top or inside", () => {
  const feet = [0, 1, -5];
  expect(raycastBody([0, 2, 0], [0, 0, -2], feet)).toBe(4.625);
  expect(raycastBody([0, 9, -5], [0, -1, 0], feet)).toBe(6.25);
  expect(raycastBody([0, 2, -5], [1, 0, 0], feet)).toBe(0);
  const misses = [
    [
      [0.4, 2, 0],
      [0, 0, -1],
    ],
    [
      [0, 2, 0],
      [0, 0, 1],
    ],
    [
      [0, 2.8, 0],
      [0, 0, -1],
    ],
    [
      [0, 2, 0],
      [0, 1, -5],
    ],
    [
      [1, 9, -5],
      [0, -1, 0],
    ],
    [
      [0, 2, 0],
      [0, 0, 0],
    ],
  ];
  for (const ray of misses) expect(raycastBody(...ray, feet)).toBeUndefined();
  const { heading, pitch } = aimAt([1, 1, 1], [-2, 5, 1]);
  expect([heading, directionOf(heading, pitch)]).toEqual([90, near([-0.6, 0.8, 0])]);
});

test("bad input is refused by name, and an empty terrain is allowed", () => {
  expect(() => new Terrain([0, 0])).toThrow("three finite numbers");
  expect(() => new Terrain([0, 0, Number.NaN])).toThrow("three finite numbers");
  expect(() => new Terrain([0, 0, 0], [0, 0, 1])).toThrow("the vertex 1, of 1");
  expect(() => new Terrain([0, 0, 0], [0, 0])).toThrow("three vertices");
  expect(() => walk(terrainOf(), bodyAt([0, 0, 0]), { heading: Number.NaN }, 1)).toThrow("finite");
  expect(() => walk(terrainOf(), bodyAt([0, 0, 0]), {}, 1, { speed: "4" })).toThrow("speed must be a finite number");
  expect(run(terrainOf(), bodyAt([0, 0, 0]), {}, 10).at(-1).velocity).toEqual([0, -60, 0]);
  expect(
    run(terrainOf(floor(), [0, 1, 0, 0, 1, 0, 0, 1, 0]), bodyAt([0, 0, 2]), { forward: 1, heading: 3 }, 2).at(-1)
      .position[2],
  ).toBeLessThan(-2);
});

test("rooms that overlap are each entered once", () => {
  const [house, hall, study, closet] = [
    [0, 20],
    [0, 11],
    [9, 20],
    [1, 2],
  ].map(([from, to]) => ({ min: [from, 0, 0], max: [to, 1, 1] }));
  const zones = [house, study, hall, closet];
  expect(zonesAt(zones, [1.5, 0, 0])).toEqual([closet, hall, house]);
  const path = [];
  for (const x of [5, 10, 12, 10, 12, 10, 8, 1.5, 3, 30]) path.push(zoneAt(zones, [x, 0, 0], path.at(-1)));
  expect(path).toEqual([hall, hall, study, study, study, study, hall, closet, hall, undefined]);
});
