import { expect, test } from "vitest";
import { copyState } from "../../index.ts";
import { attempt, startGame, undone } from "./rooms.fixture.ts";

async function twoRooms(options = {}) {
  const game = await startGame({ state: () => ({ items: [] }) }, options);
  return { ...game, other: await game.open("other") };
}

test("an object that never changes can be in several rooms, and a change to it fails", async () => {
  const sword = { damage: 3 };
  const { room, other } = await twoRooms();
  for (const one of [room, other]) attempt(one, ({ items }) => items.push(sword))();
  for (const one of [room, other]) expect(attempt(one, () => sword.damage++)).toThrow("state.items[0] cannot change");
  expect(sword.damage).toBe(3);
  attempt(room, ({ items }) => items.pop())();
  attempt(other, () => sword.damage++)();
  expect(other.state.items).toEqual([{ damage: 4 }]);
});

test("an object that has changed in one room needs a copy for another", async () => {
  const sword = { damage: 3 };
  const { room, other } = await twoRooms();
  attempt(room, ({ items }) => items.push(sword))();
  attempt(room, () => sword.damage++)();
  expect(attempt(other, ({ items }) => items.push(sword))).toThrow("is also at state.items[0] in room main");
  attempt(other, ({ items }) => items.push(copyState(sword)))();
  expect(other.state.items).toEqual([{ damage: 4 }]);
});

test("a room that takes and changes another room's object leaves it as it was", async () => {
  const board = { cells: [0], turns: 0 };
  const { server, client, room, other } = await twoRooms();
  attempt(room, ({ items }) => items.push(board))();
  const take = ({ items }) => {
    items.push(board);
    board.turns++;
    board.cells[0] = 1;
  };
  expect(attempt(other, take)).toThrow("is also at");
  await server.advance(100);
  expect(room.state.items).toEqual([{ cells: [0], turns: 0 }]);
  expect(client.state).toEqual(room.state);
});

test("an object moves between rooms and named objects, and is stored where it ends up", async () => {
  const sword = { runes: [] };
  const { server, room, other, logged } = await twoRooms({ durable: true });
  const chest = () => room.named("chest", () => ({ items: [] }));
  const move = (from, to, rune) => room.transaction(() => to().items.push(from().items.pop()) + sword.runes.push(rune));
  attempt(room, ({ items }) => items.push(sword))();
  await move(() => room.state, chest, "a");
  await move(chest, () => other.state, "b");
  undone(room, ({ items }) => items.push(other.state.items.pop()) + sword.runes.push("undone"));
  expect(other.state.items[0]).toBe(sword);
  await move(
    () => other.state,
    () => room.state,
    "c",
  );
  await room.transaction(() => sword.runes.push("d"));
  await server.restart();
  const restarted = server.room();
  expect(restarted.state.items).toEqual([{ runes: ["a", "b", "c", "d"] }]);
  expect(await restarted.transaction(() => restarted.named("chest"))).toEqual({ items: [] });
  expect(logged).toEqual([]);
});

test("a named object cannot be put into a state, unless it is deleted too", async () => {
  const { room } = await twoRooms();
  const take = () => room.state.items.push(room.named("chest", () => ({ gold: 1 })));
  await expect(room.transaction(take)).rejects.toThrow('state.items[0] is also at named("chest")');
  await room.transaction(() => {
    take();
    room.deleteNamed("chest");
  });
  attempt(room, ({ items }) => items[0].gold++)();
  expect(room.state.items).toEqual([{ gold: 2 }]);
});

test("a closed room lets go of its objects", async () => {
  const { server, room, other } = await twoRooms();
  const sword = { damage: 3 };
  attempt(room, ({ items }) => items.push(sword))();
  attempt(room, () => sword.damage++)();
  room.close();
  await server.settle();
  attempt(other, ({ items }) => items.push(sword))();
  undone(other, () => sword.damage++);
  expect(other.state.items).toEqual([{ damage: 4 }]);
});

test.each([0, 1])("a new named object takes an object that has just left the state (%i changes)", async (changes) => {
  const sword = { damage: 3, runes: [] };
  const { room } = await twoRooms();
  attempt(room, ({ items }) => items.push(sword))();
  attempt(room, () => Object.assign(sword, { damage: 3 + changes }))();
  const store = () => {
    const item = room.state.items.pop();
    room.named("chest", () => ({ item }));
    item.runes.push("a");
  };
  await expect(room.transaction(() => store() ?? JSON.parse("{"))).rejects.toThrow(SyntaxError);
  expect(room.state.items).toEqual([{ damage: 3 + changes, runes: [] }]);
  await room.transaction(store);
  expect(await room.transaction(() => room.named("chest").item)).toBe(sword);
  expect(sword.runes).toEqual(["a"]);
});
