import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { copyState, field } from "../../index.ts";
import { createTestServer } from "../../testing/index.ts";
import { dice, fingerprint, mutate } from "../mutations.fixture.ts";
import { replicated } from "../state.fixture.ts";

const roomOf = (state, shape) => createTestServer({ name: "g", state: () => state, shape }).room();
const attempt = (room, change) => () => room.atomically(() => change(room.state));

describe("a value that a state cannot hold fails its transaction", () => {
  test.each([
    [() => {}, "state.list[0].at cannot be a function"],
    [Symbol(), "state.list[0].at cannot be a symbol"],
    [Number.NaN, "state.list[0].at cannot be NaN"],
    [2n ** 63n, "state.list[0].at is a bigint that does not fit 64 bits"],
    ["x".repeat(60_001), "state.list[0].at is a string of more than 60000 bytes"],
    [new Date(), "state.list[0].at cannot be an instance of Date"],
    [new Uint8Array(1), "state.list[0].at cannot be an instance of Uint8Array"],
    [{ deep: [1, /a/] }, "state.list[0].at.deep[1] cannot be an instance of RegExp"],
    [new Map([["a b", { x: 1 / 0 }]]), 'state.list[0].at["a b"].x cannot be Infinity'],
    [new Map([[{}, 1]]), "state.list[0].at[a member] needs a key that is a string, a finite number"],
    [JSON.parse('{"__proto__": 1}'), "state.list[0].at.__proto__ cannot be a key of an object"],
  ])("case %#", (value, cause) => {
    const room = roomOf({ count: 0, list: [{ at: 1 }] });
    const change = (state) => {
      state.count++;
      state.list[0].at = value;
    };
    expect(attempt(room, change)).toThrow(cause);
    expect(room.state).toEqual({ count: 0, list: [{ at: 1 }] });
  });

  test.each([
    ["list", -1, 'state.list["-1"] is not an index'],
    ["names", "ada", "state.names.ada is a property"],
    ["scores", Symbol("tag"), "needs a key that is a string"],
    ["scores", "__proto__", "use a Map for keys that players choose"],
    ["list", 2e6, "state.list has been written more than 1000000 items past its end"],
  ])("as does a property that would not be sent: %s %#", (name, key, cause) => {
    const fresh = () => ({ list: [1], scores: {}, names: new Map() });
    const room = roomOf(fresh());
    expect(attempt(room, (state) => Reflect.set(state[name], key, { admin: true }))).toThrow(cause);
    expect(room.state).toStrictEqual(fresh());
    expect(room.state[name][key]).toBe(fresh()[name][key]);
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
    const room = roomOf(
      { plain: { a: 1 }, fixed: { a: 1 } },
      { plain: { a: shape }, fixed: field.record({ a: shape }) },
    );
    expect(attempt(room, ({ plain }) => Object.assign(plain, { a: value }))).toThrow(`state.plain.a ${cause}`);
    expect(attempt(room, ({ fixed }) => Object.assign(fixed, { a: value }))).toThrow(`state.fixed.a ${cause}`);
    expect(room.state).toEqual({ plain: { a: 1 }, fixed: { a: 1 } });
  });

  test("as does a record with a field too many or too few", () => {
    const room = roomOf({ all: [{ x: 1 }] }, { all: field.each(field.record({ x: "f" })) });
    expect(attempt(room, ({ all }) => all.push({ x: 1, y: 2 }))).toThrow("state.all[1] has the field y");
    expect(attempt(room, ({ all }) => all.push({}))).toThrow("state.all[1] lacks the field x");
    expect(attempt(room, ({ all }) => Object.assign(all[0], { y: 1 }))).toThrow("state.all[0] has the field y");
    expect(attempt(room, ({ all }) => delete all[0].x)).toThrow("state.all[0] lacks the field x");
    expect(room.state).toEqual({ all: [{ x: 1 }] });
  });

  test("unless the transaction has mended or removed it by its end", async () => {
    const { server, room, client } = await replicated(() => ({ x: 1, shots: [{ at: 1, trail: [] }] }));
    room.atomically(() => {
      room.state.x = 0 / 0;
      room.state.x ||= 2;
      Object.assign(room.state.shots.pop(), { at: 1 / 0, trail: [new Date()] });
    });
    await server.settle();
    expect(client.state).toEqual({ x: 2, shots: [] });
  });

  test("even if its object has been frozen too", () => {
    const room = roomOf({ boat: { x: 1 } });
    expect(attempt(room, ({ boat }) => Object.freeze(Object.assign(boat, { x: 0 / 0 })))).toThrow("cannot be NaN");
    attempt(room, ({ boat }) => boat.x++)();
    expect(room.state).toEqual({ boat: { x: 2 } });
  });
});

test("half of an emoji becomes U+FFFD, as a value, a key or a member", async () => {
  const half = "🦊"[0];
  const filled = (text) => ({
    text,
    list: [text],
    names: new Map([[text, text]]),
    tags: new Set(["a", text, "b"]),
    scores: { [text]: 1, last: 2 },
  });
  const { server, room, client } = await replicated(() => ({}));
  room.atomically(() => Object.assign(room.state, filled(half), { frozen: Object.freeze([half]) }));
  await server.settle();
  const expected = fingerprint({ ...filled("\ufffd"), frozen: ["\ufffd"] }, { identity: true });
  expect(fingerprint(room.state, { identity: true })).toBe(expected);
  expect(fingerprint(client.state, { identity: true })).toBe(expected);
});

describe("tracked state", () => {
  test("is the game's own objects", async () => {
    const { server, room, client } = await replicated(() => ({ tanks: new Map() }));
    const tank = { hp: 3, armour: 1, shells: [] };
    const { shells } = tank;
    room.atomically(() => room.state.tanks.set(1, tank));
    room.atomically(() => {
      tank.hp--;
      tank.fuel = 9;
      delete tank.armour;
      shells.push(1);
    });
    await server.settle();
    expect(room.state.tanks.get(1)).toBe(tank);
    expect(client.state.tanks.get(1)).toEqual({ hp: 2, shells: [1], fuel: 9 });
  });

  test("keeps anything in a local field", () => {
    const { state } = roomOf({ timer: undefined }, { timer: field.local() });
    const timer = new AbortController();
    state.timer = timer;
    expect(state.timer).toBe(timer);
  });

  test("reads as plain data to JSON, the console, structuredClone and copyState", () => {
    const plain = () => ({ list: [{ x: 1.5, name: "a" }], other: { set: new Set([1]) } });
    const { state } = roomOf(plain(), { list: field.each(field.record({ x: "f", name: "s" })) });
    expect(JSON.stringify(state)).toBe(JSON.stringify(plain()));
    expect(inspect(state, { depth: 5 })).toBe(inspect(plain(), { depth: 5 }));
    expect(structuredClone(state)).toStrictEqual(plain());
    expect(copyState(state)).toStrictEqual(plain());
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
