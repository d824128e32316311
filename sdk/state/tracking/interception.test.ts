import { describe, expect, test } from "vitest";
import { field } from "../../index.ts";
import { attempt, interceptAll, isIntercepted, many, startGame, undone } from "./rooms.fixture.ts";

async function crowded(options = {}) {
  const state = () => ({
    list: many((x) => ({ x, y: 0 })),
    byId: new Map(many((id) => [id, { id, buff: 1 }])),
    few: new Map(),
    members: new Set(),
    units: many(() => ({ hp: 1, cargo: [] })),
    secret: [],
  });
  const shape = { units: field.each(field.record({ hp: "i", cargo: "any" })), secret: field.hidden() };
  const game = await startGame({ state, shape }, options);
  const { room } = game;
  interceptAll(room);
  for (const one of [room.state.list[0], room.state.byId.get(0), room.state.units[0]])
    expect(isIntercepted(room, one)).toBe(true);
  return { ...game, state: room.state };
}

describe("a delete on an intercepted object", () => {
  test.each([
    ["has been read", ({ byId }, entry) => entry.id === byId.size - 143 && entry],
    ["comes from a large Map", ({ byId }) => byId.get(7)],
    ["comes from a loop over a large Map", ({ byId }) => [...byId.values()][7]],
    ["comes from a small Map", ({ few }) => few.get(7)],
    ["comes from a Set", ({ members }) => [...members.keys()][0]],
  ])("is undone if the object %s", async (_how, find) => {
    const { room, state, logged } = await crowded();
    const entry = state.byId.get(7);
    room.atomically(() => {
      state.few.set(7, entry);
      state.members.add(entry);
    });
    undone(room, () => delete find(state, entry).buff);
    expect({ ...entry }).toEqual({ id: 7, buff: 1 });
    expect(logged).toEqual([]);
  });

  test("that nothing has heard is sent by a later tick, with a warning", async () => {
    const { server, room, state, client, logged } = await crowded();
    room.atomically(() => delete state.list[7].y);
    await server.advance(100);
    expect(client.state.list[7]).toEqual({ x: 7 });
    expect(logged).toEqual([expect.stringContaining("a field of state.list[7] was deleted unnoticed")]);
  });

  test("that nothing has heard is not undone, but every later one on that kind of object is", async () => {
    const { server, room, state, client, logged } = await crowded();
    undone(room, () => delete state.list[7].y);
    await server.advance(100);
    undone(room, () => delete state.list[8].y);
    await server.advance(100);
    for (const { list } of [state, client.state])
      expect(JSON.stringify(list.slice(7, 9))).toBe('[{"x":7},{"x":8,"y":0}]');
    expect(logged).toHaveLength(1);
  });

  test("keeps the server from intercepting that kind of object, if it comes first", async () => {
    const { room } = await startGame({ state: () => ({ list: many((x) => ({ x, y: 0 })) }) });
    room.atomically(() => delete room.state.list[0].y);
    interceptAll(room);
    expect(isIntercepted(room, room.state.list[1])).toBe(false);
  });
});

test.each(["seal", "freeze", "preventExtensions"])(
  "an intercepted object stays in step with its replica after Object.%s, also when it is put back",
  async (lock) => {
    const { server, room, state, client } = await crowded();
    const entry = room.atomically(() => Object[lock](state.list.pop()));
    room.atomically(() => state.list.push(entry));
    room.atomically(() => Reflect.set(entry, "y", 5));
    await server.settle();
    expect(state.list.at(-1)).toBe(entry);
    expect(client.state.list.at(-1)).toEqual({ ...entry });
  },
);

describe("an intercepted record", () => {
  test("is the same object when it is put back", async () => {
    const { server, room, state, client } = await crowded();
    const unit = room.atomically(() => state.units.pop());
    room.atomically(() => state.units.unshift(unit));
    room.atomically(() => unit.cargo.push(++unit.hp));
    await server.settle();
    expect(state.units[0]).toBe(unit);
    expect(client.state.units[0]).toEqual({ hp: 2, cargo: [2] });
  });

  test("cannot be published from a hidden place by accident", async () => {
    const { room, state } = await crowded();
    room.atomically(() => state.secret.push(state.units.pop()));
    expect(attempt(room, ({ few, secret }) => few.set(1, secret[0]))).toThrow("would show every player");
  });

  test("can move to another room, which then sends and undoes its changes", async () => {
    const { server, room, state, open } = await crowded();
    const other = await open("other");
    const watcher = await server.join({ name: "in other" });
    const unit = state.units[0];
    room.atomically(() => unit.hp++);
    room.atomically(() => other.state.units.unshift(state.units.shift()));
    other.atomically(() => unit.hp++);
    undone(other, () => unit.hp++);
    await server.advance(50);
    expect(other.state.units[0]).toBe(unit);
    expect([unit.hp, watcher.state.units[0].hp]).toEqual([3, 3]);
  });

  test("leaves nothing in the undo log after a failed transaction", async () => {
    const { room, state } = await crowded();
    undone(room, () => Object.assign(state.units[0], { hp: 2, cargo: null }));
    expect(room.data.tracker.undo.length).toBe(0);
  });

  test("is sent and stored when it changes outside any transaction", async () => {
    const { server, state, client } = await crowded({ durable: true });
    await server.advance(100);
    state.units[3].hp = 9;
    await server.advance(100);
    expect(client.state.units[3].hp).toBe(9);
    await server.restart();
    expect(server.room().state.units[3].hp).toBe(9);
  });
});

test("a write to an object that inherits from an intercepted one leaves the original alone", async () => {
  const { state } = await crowded();
  const heir = Object.create(state.list[3]);
  heir.x = 44;
  expect(heir.x).toBe(44);
  expect(state.list[3].x).toBe(3);
});
