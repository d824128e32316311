import { describe, expect, test } from "vitest";
import { copyState, field } from "../../index.ts";
import { dice } from "../../state/mutations.fixture.ts";
import { disk, durable } from "./durable.fixture.ts";

/** Stores a room of the game `before` after `change` has run, and loads it with the game `after`. */
async function upgrade(before, change, after, options = {}) {
  const made = await durable(before, options);
  await made.room.transaction(() => change(made.room.state));
  const room = await made.restart(after);
  return { ...made, room, state: copyState(room.state) };
}

describe("a field that is added to state() gets its default", () => {
  test("at any depth, once, and players get it", async () => {
    class Rules {
      speed = 1;
    }
    const { state, client, room, restart } = await upgrade(
      { state: () => ({ n: 0, rules: new Rules(), a: { b: {} } }) },
      (old) => old.n++ + old.rules.speed++,
      {
        state: () => ({ n: 0, pot: 5, rules: Object.assign(new Rules(), { laps: 3 }), a: { b: { c: new Set([1]) } } }),
      },
    );
    expect(state).toEqual({ n: 1, pot: 5, rules: { speed: 2, laps: 3 }, a: { b: { c: new Set([1]) } } });
    expect(client.state).toEqual(state);
    await room.transaction(() => room.state.pot++ && delete room.state.a.b.c);
    expect(copyState((await restart()).state)).toEqual({ ...state, pot: 6, a: { b: {} } });
  });

  test("if it is hidden, is in a record, or was not stored before", async () => {
    const { state, client } = await upgrade(
      { state: () => ({ at: { x: 1 }, wind: 2 }), shape: { at: field.record({ x: "i" }), wind: field.transient() } },
      (old) => old.at.x++,
      {
        state: () => ({ at: { x: 1, y: 7 }, wind: 2, deck: [1] }),
        shape: { at: field.record({ x: "i", y: "i" }), deck: field.hidden() },
      },
    );
    expect(state).toEqual({ at: { x: 2, y: 7 }, wind: 2, deck: [1] });
    expect(client.state).toEqual({ at: { x: 2, y: 7 }, wind: 2 });
  });

  test("in every entry of a collection, also one that the game has added or moved out", async () => {
    const game = (more, shape) => ({
      state: () => ({ seats: [1, 2].map((id) => ({ id, ...more() })) }),
      shape: { seats: field.each(field.record({ id: "i", ...shape })) },
    });
    const { state, room } = await upgrade(
      game(() => ({}), {}),
      (old) => old.seats.push({ id: 3 }) && Object.assign(old, { winner: old.seats.shift() }),
      game(() => ({ hand: [] }), { hand: field.hidden() }),
    );
    expect(state).toEqual({ seats: [2, 3].map((id) => ({ id, hand: [] })), winner: { id: 1, hand: [] } });
    expect(room.state.seats[0].hand).not.toBe(room.state.seats[1].hand);
  });

  test("only in the entries that look like those of state()", async () => {
    const { state } = await upgrade(
      { state: () => [{ leaves: 1 }] },
      (old) => old.push({ legs: 4 }, { leaves: 2 }, 7),
      { state: () => [{ leaves: 1, age: 0 }] },
    );
    expect(state).toEqual([{ leaves: 1, age: 0 }, { legs: 4 }, { leaves: 2, age: 0 }, 7]);
  });

  test("by key in a Map, while an array's items get none and the log says so", async () => {
    const logged = [];
    const game = (make) => ({
      state: () => ({ map: new Map([1, 2].map((n) => [n, make(n)])), list: [1, 2].map(make) }),
    });
    const { state } = await upgrade(
      game((n) => ({ n })),
      (old) => old.list.reverse(),
      game((n) => ({ n, twice: 2 * n })),
      { log: ({ level, message }) => level === "warn" && logged.push(message) },
    );
    expect([...state.map.values()].map(({ twice }) => twice)).toEqual([2, 4]);
    expect(state.list).toEqual([{ n: 2 }, { n: 1 }]);
    expect(logged).toEqual([expect.stringContaining("lacks the new field state.list[].twice")]);
  });

  test("that refers to the room's own objects, and not to those of the new state", async () => {
    const state = () => {
      const red = { score: 0 };
      const log = [];
      const made = { teams: { red }, turn: { team: red, log }, log };
      return Object.assign(made, { self: made });
    };
    const before = { state: () => ({ teams: { red: { score: 0 } } }) };
    const { room } = await upgrade(before, (old) => old.teams.red.score++, { state });
    expect(room.state.turn.team).toBe(room.state.teams.red);
    expect(room.state.turn.team.score).toBe(1);
    expect(room.state.turn.log).toBe(room.state.log);
    expect(room.state.self).toBe(room.state);
  });

  test("from a constant as it was at first, and not as another room has changed it", async () => {
    const { server, room } = await durable({ state: () => ({ n: 0 }) });
    const client = await server.join({ room: "den" });
    await room.transaction(() => server.room("den").state.n++);
    await client.close();
    await server.advance(70_000);
    const constant = { n: 0, pot: [] };
    await server.restart({ name: "g", state: () => constant });
    await server.join({ room: "new" });
    await server.room("new").transaction(() => server.room("new").state.pot.push("taken"));
    await server.join({ room: "den" });
    expect(copyState(server.room("den").state)).toEqual({ n: 1, pot: [] });
  });

  test("after migrate, which sees the data as it was stored", async () => {
    const seen = [];
    const { state } = await upgrade(
      { state: () => ({ gold: 2, doors: { a: 1, b: 2 } }) },
      (old) => delete old.doors.a,
      {
        state: () => ({ coins: 0, pot: 5, map: { doors: { a: 1, b: 2 }, size: 9 } }),
        version: 1,
        migrate(data) {
          seen.push(Object.keys(data));
          return { coins: 10 * data.gold, map: { doors: { ...data.doors } } };
        },
      },
    );
    expect(seen).toEqual([["gold", "doors"]]);
    expect(state).toEqual({ coins: 20, pot: 5, map: { doors: { b: 2 }, size: 9 } });
  });

  test("in a room that was stored with no outline, unless it could be a deleted key", async () => {
    using writes = disk();
    const { room, restart } = await durable({ state: () => ({ doors: { a: 1, b: 2 }, rules: {} }) });
    await room.transaction(() => delete room.state.doors.a);
    const [[key, head]] = writes.keyValues.getByPrefix("room\x01main\x01room");
    expect(head).toContain("outline");
    await writes.keyValues.write(new Map([[key, JSON.stringify({ ...JSON.parse(head), outline: undefined })]]));
    const next = await restart({
      state: () => ({ doors: { a: 1, b: 2 }, rules: { laps: 3 }, pot: 0 }),
      shape: { rules: { laps: "i" } },
    });
    expect(copyState(next.state)).toEqual({ doors: { b: 2 }, rules: { laps: 3 }, pot: 0 });
  });
});

describe("a load does not add", () => {
  test("what the game has deleted or replaced", async () => {
    const make = () => ({ doors: { a: 1, b: 2 }, winner: "", list: [1, 2], map: new Map([[1, 1]]), boss: { hp: 1 } });
    const change = (old) => {
      delete old.doors.a;
      delete old.winner;
      old.list.pop();
      old.map.clear();
      old.boss = null;
    };
    const { state, restart } = await upgrade({ state: make }, change, { state: () => ({ ...make(), pot: 0 }) });
    const expected = { doors: { b: 2 }, list: [1], map: new Map(), boss: null, pot: 0 };
    expect(state).toEqual(expected);
    expect(copyState((await restart()).state)).toEqual(expected);
  });

  test("entries to an object that is declared as a collection, or is very large", async () => {
    const keys = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`k${n}`, n]));
    const shape = { doors: field.each("i") };
    const { state } = await upgrade(
      { state: () => ({ doors: keys(1), cells: keys(201) }), shape },
      (old) => delete old.cells.k0,
      { state: () => ({ doors: keys(2), cells: keys(5) }), shape },
    );
    expect(state.doors).toEqual(keys(1));
    expect(state.cells).not.toHaveProperty("k0");
  });

  test("keys that state() makes at random or from the time", async () => {
    const below = dice(1);
    let day = 1;
    const make = () => ({
      [`id${below(1e6)}`]: 0,
      few: { [`door${below(3)}`]: { isOpen: false } },
      visits: { [`2030-01-0${day}`]: 0 },
    });
    const { room, restart } = await durable({ state: make });
    const first = copyState(room.state);
    for (day = 2; day < 8; day++) {
      const next = await restart({ state: () => ({ ...make(), pot: 0 }) });
      expect(copyState(next.state)).toEqual({ ...first, pot: 0 });
    }
  });

  test("a made-up value for a record's field that state() has no default for", async () => {
    const game = (fields) => ({ name: "g", state: () => [], shape: field.each(field.record(fields)) });
    const { server, room } = await durable(game({ x: "i" }), { log() {} });
    await room.transaction(() => room.state.push({ x: 1 }));
    await expect(server.restart(game({ x: "i", hp: "i" }))).rejects.toThrow("state[0] lacks the field hp");
  });
});

test("a state with a long chain of objects is stored and loaded", async () => {
  const chain = () => Array.from({ length: 200 }).reduce((next) => ({ next }), null);
  const { state } = await upgrade({ state: () => ({ chain: chain() }) }, () => {}, {
    state: () => ({ chain: chain(), more: chain() }),
  });
  expect(state.more).toEqual(chain());
});
