import { expect, test } from "vitest";
import { copyState, field } from "../index.ts";
import { createTestServer } from "../testing/index.ts";

class Ship {
  cargo = ["tea"];
  load(ware) {
    this.cargo.push(ware);
  }
}

test("instances keep their classes, and shared objects and cycles stay as they are", () => {
  const ship = new Ship();
  const state = { ship, fleet: new Set([ship]), byName: new Map([["a", ship]]), bare: Object.create(null) };
  ship.home = state;
  const copy = copyState(state);
  expect(copy).toStrictEqual(state);
  copy.ship.load("rum");
  expect(ship.cargo).toEqual(["tea"]);
  expect(copy.fleet.has(copy.ship)).toBe(true);
  expect(copy.byName.get("a")).toBe(copy.ship);
  expect(copy.ship.home).toBe(copy);
});

test.each([1, 5000])("%i instances in a room's state are copied apart from the room", async (length) => {
  const state = () => ({ ships: Array.from({ length }, () => new Ship()), records: [new Ship()] });
  const shape = { records: field.each(field.record({ cargo: "any" })) };
  const server = createTestServer({ name: "g", state, shape });
  await server.join();
  const live = server.room().state;
  const copy = copyState(live);
  expect(copy.ships[0]).toStrictEqual(new Ship());
  expect(copy.records).toStrictEqual([new Ship()]);
  copy.ships[0].load("rum");
  copy.records[0].load("rum");
  expect(live.ships[0].cargo).toEqual(["tea"]);
  expect(live.records[0].cargo).toEqual(["tea"]);
});

test("no setter runs, and a field that is not enumerable stays so", () => {
  const ship = Object.defineProperty(new Ship(), "cache", { value: [1] });
  const copy = copyState({ ship, odd: JSON.parse('{"__proto__":{"x":1}}') });
  expect(Object.keys(copy.ship)).toEqual(["cargo"]);
  expect(copy.ship.cache).toEqual([1]);
  expect(Object.keys(copy.odd)).toEqual(["__proto__"]);
});

test("dates and bytes are copied", () => {
  for (const value of [new Date(5), new Float32Array([1]), Buffer.from("a")]) {
    expect(copyState(value)).toStrictEqual(value);
    expect(copyState(value)).not.toBe(value);
  }
});

test("what cannot be copied faithfully is shared", async () => {
  class Safe {
    #gold = 1;
    get gold() {
      return this.#gold;
    }
  }
  class Bound {
    hits = 0;
    hit = () => this.hits++;
  }
  const server = createTestServer({ name: "g" });
  const client = await server.join();
  const timer = setTimeout(() => {});
  clearTimeout(timer);
  const live = [server.room(), ...server.room().players, client, timer];
  const instances = [new Safe(), new (class extends Safe {})(), new Bound(), new (class extends Map {})()];
  for (const value of [...instances, ...live, new WeakMap(), new URL("ws://a"), () => {}])
    expect(copyState({ value }).value).toBe(value);
});
