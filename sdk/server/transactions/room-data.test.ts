import { describe, expect, test, vi } from "vitest";
import { attempt, many, startGame, undone } from "../../state/tracking/rooms.fixture.ts";

const state = () => ({ count: 0, list: [] });

describe("a change outside any transaction", () => {
  test("is sent and stored, also through a kept reference", async () => {
    const { server, room, client } = await startGame({ state }, { durable: true });
    const { list } = room.state;
    await server.advance(100);
    list.push(1);
    await server.advance(100);
    expect(client.state.list).toEqual([1]);
    await server.restart();
    expect(server.room().state.list).toEqual([1]);
  });

  test("is stored when a busy room leaves memory", async () => {
    const { server, room, client } = await startGame({ state }, { durable: true });
    const { list } = room.state;
    await client.close();
    await server.settle();
    vi.spyOn(room.data.tracker.budget, "isBusy", "get").mockReturnValue(true);
    list.push(1);
    room.lifecycle.unload();
    await server.settle();
    expect((await server.join({ name: "bob" })).state.list).toEqual([1]);
  });

  test("is not undone by the next transaction", async () => {
    const { server, room } = await startGame({ state });
    const { list } = room.state;
    await server.settle();
    list.push(1);
    undone(room, () => list.push(2));
    expect(list).toEqual([1]);
  });

  test("is undone and logged if a state cannot hold it", async () => {
    const { server, room, logged } = await startGame({ state });
    room.state.list.push(new Date(0));
    await server.settle();
    expect(room.state).toEqual(state());
    expect(logged).toEqual([expect.stringContaining("state.list[0] cannot be an instance of Date")]);
  });
});

describe("an async function", () => {
  const withHandler = async (handler, parts = {}) => {
    const game = await startGame({ state, messages: { "g.go": "" }, on: { "g.go": handler }, ...parts });
    game.client.send("g.go");
    await game.server.advance(100);
    return game;
  };

  test.each([0, 1])("fails if it changes the state after %i awaits", async (awaits) => {
    const { room, logged } = await withHandler(async (room) => {
      if (awaits > 0) await null;
      room.state.count++;
    });
    expect(room.state.count).toBe(0);
    expect(logged).toEqual([expect.stringContaining("it has changed state")]);
  });

  test("may read between its transactions", async () => {
    const { room, logged } = await withHandler(async (room) => {
      while (room.state.count < 3) await room.transaction(() => room.state.count++);
    });
    expect(room.state.count).toBe(3);
    expect(logged).toEqual([]);
  });

  test("is not blamed for the methods that an object inherits from a mixin", async () => {
    class Bot {}
    Object.assign(Bot.prototype, { greet: () => "hello" });
    const { logged } = await withHandler(async (room) => room.state.bot.greet(), { state: () => ({ bot: new Bot() }) });
    expect(logged).toEqual([]);
  });

  test("is not blamed for a call on a large Set that changes nothing", async () => {
    const seen = new Set(many((id) => id));
    const { logged } = await withHandler(async (room) => room.state.seen.add(1).delete(-1), {
      state: () => ({ seen }),
    });
    expect(logged).toEqual([]);
  });
});

describe("a named object", () => {
  const account = (room) => room.named("account", () => ({ gold: 1, bag: { size: 1 } }));

  test("cannot be changed through a reference from an earlier transaction", async () => {
    const { room } = await startGame({ state });
    const kept = await room.transaction(() => account(room));
    expect(attempt(room, (state) => state.count++ + kept.gold++)).toThrow("was kept from an earlier transaction");
    expect([room.state.count, kept.gold]).toEqual([0, 1]);
  });

  test("is usable after a failed transaction has changed and frozen a part of it", async () => {
    const { room } = await startGame({ state });
    await room.transaction(() => account(room));
    const spoil = () => Object.freeze(Object.assign(account(room).bag, { size: Number.NaN }));
    await expect(room.transaction(spoil)).rejects.toThrow("cannot be NaN");
    expect(await room.transaction(() => ++account(room).bag.size)).toBe(2);
  });
});

describe.each([4, 150])("a sweep over %i entries in the state", (size) => {
  const entities = () => ({ all: new Map(many((id) => [id, { visits: 0 }], size)) });

  test("undoes only the visit that fails", async () => {
    const { server, room } = await startGame({ state: entities });
    room.sweep(room.state.all, 1e6, (entity, id) => {
      entity.visits += id === 2 ? Number.NaN : 1;
    });
    await server.advance(50);
    const visits = Array.from(room.state.all.values(), (entity) => entity.visits);
    expect(visits.slice(0, 3)).toEqual([1, 1, 0]);
  });

  test("goes on after a visit that deletes its entry and fails", async () => {
    const { server, room } = await startGame({ state: entities });
    const { all } = room.state;
    room.sweep(all, 1e6, (_entity, id) => {
      all.delete(id);
      if (id === 1) throw new Error("no");
    });
    await server.advance(150);
    expect([...all.keys()]).toEqual([1]);
  });
});
