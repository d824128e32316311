import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { copyState, field } from "../../index.ts";
import { createTestServer } from "../../testing/index.ts";
import { dice, fingerprint, mutate } from "../mutations.fixture.ts";

const roomOf = (state, shape) => createTestServer({ name: "g", state: () => state, shape }).room();

describe("a value that cannot be replicated throws where it is assigned", () => {
  test.each([
    [() => {}, "state.list[0].at cannot be a function"],
    [Symbol(), "state.list[0].at cannot be a symbol"],
    [Number.NaN, "state.list[0].at cannot be NaN"],
    [2n ** 63n, "state.list[0].at is a bigint that does not fit 64 bits"],
    ["\ud800", "state.list[0].at cannot hold half of a surrogate pair"],
    ["x".repeat(60_001), "state.list[0].at is a string of more than 60000 bytes"],
    [new Date(), "state.list[0].at cannot be an instance of Date"],
    [new Uint8Array(1), "state.list[0].at cannot be an instance of Uint8Array"],
    [{ deep: [1, /a/] }, "state.list[0].at.deep[1] cannot be an instance of RegExp"],
    [new Map([["a b", { x: 1 / 0 }]]), 'state.list[0].at["a b"].x cannot be Infinity'],
    [new Map([[{}, 1]]), "state.list[0].at[a member] needs a key that is a string, a finite number"],
    [JSON.parse('{"__proto__": 1}'), "state.list[0].at.__proto__ cannot be a key of an object"],
  ])("case %#", async (value, cause) => {
    const server = createTestServer({ name: "g", state: () => ({ list: [{ at: 1 }] }) });
    await server.join();
    const { state } = server.room();
    expect(() => Object.assign(state.list[0], { at: value })).toThrow(cause);
    expect(state).toEqual({ list: [{ at: 1 }] });
  });

  test("and a method that takes several changes nothing", () => {
    const { state } = roomOf({ list: [1, 2, 3] });
    const good = { a: 1 };
    expect(() => state.list.splice(1, 1, good, () => {})).toThrow("state.list[2] cannot be a function");
    expect(() => state.list.sort(() => expect.fail("no order"))).toThrow("no order");
    expect(state.list).toEqual([1, 2, 3]);
    expect(Object.isExtensible(good)).toBe(true);
  });

  test("as does __proto__ on an object, which is data in a Map", () => {
    const { state } = roomOf({ scores: {}, names: new Map() });
    const key = "__proto__";
    expect(() => Reflect.set(state.scores, key, { admin: true })).toThrow("use a Map for keys that players choose");
    state.names.set(key, 1);
    expect([state.scores.admin, state.names.get(key)]).toEqual([undefined, 1]);
  });

  test.each([
    ["i", 0.5, "must be a whole number that fits 32 bits, not"],
    ["i", 2 ** 31, "must be a whole number that fits 32 bits, not"],
    ["f", 1e39, "must be a number that fits a float32"],
    ["d", "1", "must be a number"],
    ["d", Number.NaN, "cannot be NaN"],
    [field.precision(0.01), 2e7, "is past ±10737418.23"],
    [field.precision(0.01), null, "must be a number"],
  ])("as does one that does not fit its shape: %#", (shape, value, cause) => {
    const { state } = roomOf(
      { plain: { a: 1 }, fixed: { a: 1 } },
      { plain: { a: shape }, fixed: field.record({ a: shape }) },
    );
    expect(() => Object.assign(state.plain, { a: value })).toThrow(`state.plain.a ${cause}`);
    expect(() => Object.assign(state.fixed, { a: value })).toThrow(`state.fixed.a ${cause}`);
    expect(state).toEqual({ plain: { a: 1 }, fixed: { a: 1 } });
  });

  test("as does a record with a field too many or too few", () => {
    const { state } = roomOf({ all: [] }, { all: field.each(field.record({ x: "f" })) });
    expect(() => state.all.push({ x: 1, y: 2 })).toThrow("state.all[0] has the field y");
    expect(() => state.all.push({})).toThrow("state.all[0] lacks the field x");
    state.all.push({ x: 1 });
    expect(() => Object.assign(state.all[0], { y: 1 })).toThrow(TypeError);
  });
});

describe("tracked state", () => {
  test("follows changes through the object that was assigned, or refuses them", () => {
    const { state } = roomOf({ tanks: new Map() });
    const tank = { hp: 3, at: { x: 0 }, shells: [] };
    const { shells } = tank;
    state.tanks.set(1, tank);
    tank.hp--;
    tank.at.x++;
    tank.shells.push(1);
    expect(state.tanks.get(1)).toEqual({ hp: 2, at: { x: 1 }, shells: [1] });
    expect(() => delete tank.hp).toThrow(TypeError);
    expect(() => shells.push(2)).toThrow(TypeError);
  });

  test("finds the object that was put into a collection", () => {
    const { state } = roomOf({ list: [], set: new Set() });
    const tank = { hp: 3 };
    state.list.push(1, tank);
    state.set.add(tank);
    expect(state.list.indexOf(tank)).toBe(1);
    expect(state.set.has(tank)).toBe(true);
    expect(state.set.delete(tank)).toBe(true);
  });

  test("copies a frozen value, and one that another room holds", () => {
    const start = Object.freeze({ hp: 3 });
    const [one, other] = [roomOf({ a: start }).state, roomOf({ a: start }).state];
    other.b = one.a;
    one.a.hp = 1;
    expect([start.hp, one.a.hp, other.a.hp, other.b.hp]).toEqual([3, 1, 3, 3]);
  });

  test("keeps anything in a local field", () => {
    const { state } = roomOf({ timer: undefined }, { timer: field.local() });
    const timer = new AbortController();
    state.timer = timer;
    expect(state.timer).toBe(timer);
  });

  test("reads as plain data to JSON, the console and copyState", () => {
    const plain = () => ({ list: [{ x: 1.5, name: "a" }], other: { set: new Set([1]) } });
    const { state } = roomOf(plain(), { list: field.each(field.record({ x: "f", name: "s" })) });
    expect(JSON.stringify(state)).toBe(JSON.stringify(plain()));
    expect(inspect(state, { depth: 5 })).toBe(inspect(plain(), { depth: 5 }));
    expect(structuredClone(copyState(state))).toStrictEqual(plain());
  });

  test("can be deeper than the stack", async () => {
    let list = null;
    for (let count = 0; count < 30_000; count++) list = { next: list };
    const client = await createTestServer({ name: "g", state: () => ({ list }) }).join();
    let length = 0;
    for (let at = client.state.list; at !== null; at = at.next) length++;
    expect(length).toBe(30_000);
  });
});

describe("atomically", () => {
  test("puts any run of changes back, to the order of keys and which objects are the same", () => {
    for (let seed = 0; seed < 300; seed++) {
      const room = roomOf({ a: [1, 2], b: new Map(), c: new Set(), d: {} });
      const roll = dice(seed);
      const change = (count) => Array.from({ length: count }, () => mutate([room.state], roll, { circles: true }));
      change(20);
      const before = fingerprint(room.state, { identity: true });
      const failing = () => {
        change(30);
        throw new Error("no");
      };
      expect(() => room.atomically(failing)).toThrow("no");
      expect(fingerprint(room.state, { identity: true }), `seed ${seed}`).toBe(before);
    }
  });

  test("nests, and keeps the changes of what does not throw", () => {
    const room = roomOf({ gold: 10, at: { x: 0 } }, { at: field.record({ x: "f" }) });
    const result = room.atomically(() => {
      room.state.gold -= 1;
      const failing = () => {
        room.state.gold -= 5;
        room.state.at.x = 1;
        throw new Error("no");
      };
      expect(() => room.atomically(failing)).toThrow("no");
      return "done";
    });
    expect([result, room.state]).toEqual(["done", { gold: 9, at: { x: 0 } }]);
  });

  test("refuses an async function, whose later changes it could not undo", () => {
    const room = roomOf({ gold: 10 });
    expect(() => room.atomically(async () => room.state.gold--)).toThrow("cannot be async");
    expect(room.state.gold).toBe(10);
  });
});
