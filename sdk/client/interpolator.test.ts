import { describe, expect, test } from "vitest";
import { Interpolator } from "../index.ts";

/** Returns the value half way between two samples. */
function between(from, to, options) {
  const track = new Interpolator(options);
  track.add(0, from);
  track.add(50, to);
  return track.at(25);
}

describe("entities", () => {
  const at = (id, x) => ({ id, x });

  test.each([
    ["an array", (items) => items],
    ["a Set", (items) => new Set(items)],
    ["a Map", (items) => new Map(items.map((item) => [item.id, item]))],
    ["an object", (items) => Object.fromEntries(items.map((item) => [item.id, item]))],
  ])("in %s are matched by id, and appear and vanish at the time of their sample", (_kind, collect) => {
    const track = new Interpolator();
    const later = collect([at(4, 900), at(3, 210), at(2, 110)]);
    track.add(0, collect([at(1, 0), at(2, 100), at(3, 200)]));
    track.add(50, later);
    expect(track.at(25)).toEqual(collect([at(1, 0), at(2, 105), at(3, 205)]));
    expect(track.at(50)).toEqual(later);
  });

  test("are not blended with another that takes their place", () => {
    expect(between({ ball: at(1, 0) }, { ball: at(2, 100) })).toEqual({ ball: at(1, 0) });
    expect(between([at("a", 0)], [at("b", 100)])).toEqual([at("a", 0)]);
  });

  test("can have their id under another name", () => {
    const ship = (key, x) => ({ key, x });
    expect(between([ship(1, 0), ship(2, 10)], [ship(2, 20)], { id: "key" })).toEqual([ship(1, 0), ship(2, 15)]);
  });

  test("that share an id are paired in order", () => {
    expect(between([at(0, 0), at(0, 10)], [at(0, 2), at(0, 12)])).toEqual([at(0, 1), at(0, 11)]);
  });

  test("without ids are followed as objects, which a patch changes in place", () => {
    const shots = [{ x: 0 }, { x: 100 }];
    const track = new Interpolator();
    track.add(0, shots);
    shots.shift();
    shots[0].x = 110;
    shots.push({ x: 500 });
    track.add(50, shots);
    expect(track.at(25)).toEqual([{ x: 0 }, { x: 105 }]);
  });

  test("that nothing identifies are paired by index only if their number stays the same", () => {
    expect(between([{ x: 0 }, { x: 10 }], [{ x: 2 }, { x: 12 }])).toEqual([{ x: 1 }, { x: 11 }]);
    expect(between([{ x: 0 }, { x: 10 }], [{ x: 12 }])).toEqual([{ x: 0 }, { x: 10 }]);
  });

  test("keep their classes and their cycles", () => {
    class Ship {
      constructor(x) {
        this.x = x;
        this.self = this;
      }
    }
    const ship = between(new Ship(0), new Ship(2));
    expect(ship).toBeInstanceOf(Ship);
    expect(ship.x).toBe(1);
    expect(ship.self).toBe(ship);
  });
});

describe("numbers", () => {
  test.each(["ownerId", "target_id", "netID", "color", "teamColour", "color2", "kind", "frameIndex", "score"])(
    "named %s jump",
    (name) => expect(between({ [name]: 1 }, { [name]: 4 })).toEqual({ [name]: 1 }),
  );

  test.each(["x", "hp", "radius", "grid", "humid", "speed"])("named %s are blended", (name) =>
    expect(between({ [name]: 1 }, { [name]: 4 })).toEqual({ [name]: 2.5 }),
  );

  test("in a list of ids or colours jump, but the channels of one colour and fractions are blended", () => {
    const from = { ids: [1], colors: [0xff0000], color: [0, 1, 0], waterLevel: 0.5, state: { x: 0 } };
    const to = { ids: [2], colors: [0x00ff00], color: [1, 0, 0], waterLevel: 1.5, state: { x: 1 } };
    expect(between(from, to)).toEqual({ ...from, color: [0.5, 0.5, 0], waterLevel: 1, state: { x: 0.5 } });
  });

  test("follow the options, at any depth below the named field", () => {
    const options = { discrete: ["cell"], continuous: ["score"], angles: ["turn"] };
    const from = { cell: { x: 0 }, score: 0, turn: { y: 350, axisId: 1 } };
    const to = { cell: { x: 1 }, score: 1, turn: { y: 10, axisId: 2 } };
    expect(between(from, to, options)).toEqual({ cell: { x: 0 }, score: 0.5, turn: { y: 360, axisId: 1 } });
  });

  test("in a Set, and infinite ones, are not blended", () => {
    const from = { seen: new Set([1]), far: Number.POSITIVE_INFINITY };
    expect(between(from, { seen: new Set([3]), far: 1 })).toEqual(from);
  });
});
