import { describe, expect, test } from "vitest";
import { field } from "../../index.ts";
import { attempt, startGame, undone } from "./rooms.fixture.ts";

test("a failed transaction tells a hole from undefined", async () => {
  const slots = () => Object.assign([undefined, 1, undefined], { length: 5 });
  const { room } = await startGame({ state: () => ({ slots: slots() }) });
  for (const change of [(list) => list.splice(0), (list) => list.fill(undefined), (list) => delete list[0]]) {
    undone(room, (state) => change(state.slots));
    expect(room.state.slots).toStrictEqual(slots());
  }
});

test("the key __proto__ is refused even if its value is empty", async () => {
  const { room } = await startGame({ state: () => ({ hands: {} }) });
  expect(attempt(room, ({ hands }) => Reflect.set(hands, "__proto__", []))).toThrow("use a Map");
  expect(Object.getPrototypeOf(room.state.hands)).toBe(Object.prototype);
});

test("a failed part of a transaction is undone even if it has frozen what it changed", async () => {
  const { room } = await startGame({ state: () => ({ boat: { x: 1 } }) });
  room.atomically(() => undone(room, ({ boat }) => Object.freeze(Object.assign(boat, { x: 2 }))));
  expect(room.state).toEqual({ boat: { x: 1 } });
});

describe("a local field", () => {
  const parts = { state: () => ({ count: 0, cache: "old" }), shape: { cache: field.local() } };

  test("is not undone", async () => {
    const { room } = await startGame(parts);
    undone(room, (state) => Object.assign(state, { count: 1, cache: "new" }));
    expect(room.state).toEqual({ count: 0, cache: "new" });
    room.atomically(() => {
      room.state.count = 2;
      undone(room, (state) => Object.assign(state, { count: 3, cache: "newer" }));
    });
    expect(room.state).toEqual({ count: 2, cache: "newer" });
  });

  test("can be set by an async function", async () => {
    const onJoin = async (room) => {
      await null;
      room.state.cache = "new";
    };
    const { room, logged } = await startGame({ ...parts, onJoin });
    expect(logged).toEqual([]);
    expect(room.state.cache).toBe("new");
  });
});

describe.each([3, 40])("a loop over a Map of %i entries", (size) => {
  const state = () => ({ orders: new Map(Array.from({ length: size }, (_item, id) => [id, 0])) });

  test("keeps its place when a part of its transaction fails", async () => {
    const { room } = await startGame({ state });
    const { orders } = room.state;
    const visited = [];
    room.atomically(() => {
      for (const id of orders.keys()) {
        if (visited.push(id) > size) break;
        if (id % 2 === 0) orders.delete(id);
        else undone(room, () => orders.set(id, 1).set(-1, 1));
      }
    });
    expect(visited).toEqual([...state().orders.keys()]);
  });

  test("fails, and does not hang, if a part deletes the loop's key and fails", { tags: ["slow"] }, async () => {
    const { room } = await startGame({ state });
    const settle = ({ orders }) => {
      for (const id of orders.keys()) expect(attempt(room, () => orders.delete(id) && JSON.parse("{"))).toThrow();
    };
    expect(attempt(room, settle)).toThrow("loop over a copy");
    attempt(room, ({ orders }) => undone(room, () => orders.clear()))();
    expect(room.state).toEqual(state());
  });
});
