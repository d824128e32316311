// Tests the start and the end of a room's life, where a crash could repeat or lose a payment.
import { describe, expect, test, vi } from "vitest";
import { deferred } from "../../core/deferred.ts";
import { field } from "../../index.ts";
import { LocalStore } from "../../store/local-store.ts";
import { disk, durable } from "./durable.fixture.ts";

const NEVER = new Promise(() => {});
const purse = (room) => room.named("purse", () => ({ gold: 0 }));
const pay = (room, gold) => (purse(room).gold += gold);
const goldOf = (server) => server.room().transaction(() => purse(server.room()).gold);
const inDen = (hook) => (room) => room.name === "den" && hook(room);

/** Crashes the server once `commits` more have reached the disk. */
async function crashAfter(commits, server, act) {
  {
    using writes = disk();
    let left = commits;
    writes.before = () => (left-- > 0 ? undefined : NEVER);
    act();
    await server.settle();
  }
  await server.restart();
  await server.advance(1000);
}

/** Makes the named object `far` never arrive, as if another node held on to it. */
function withholdFar() {
  const { takeNamed } = LocalStore.prototype;
  const spy = vi.spyOn(LocalStore.prototype, "takeNamed").mockImplementation(function (key) {
    return key.endsWith("/far") ? NEVER : takeNamed.call(this, key);
  });
  return () => spy.mockRestore();
}

describe.each([0, 1, 2, 3])("with a crash after %i commits", (commits) => {
  test("a room's making and what that takes from a named object happen together", async () => {
    const onCreate = inDen((room) => {
      if (room.wasLoaded) return;
      purse(room).gold -= 10;
      room.state.pot = 10;
    });
    const { server } = await durable({ state: () => ({ pot: 0 }), onCreate });
    await crashAfter(commits, server, () => server.open("den"));
    expect([(await server.open("den")).state.pot, await goldOf(server)]).toEqual([10, -10]);
  });

  test("a room that has closed stays so, and its onClose runs once", async () => {
    const { server } = await durable({
      state: () => ({ isWon: false }),
      onClose: inDen((room) => pay(room, 1)),
    });
    const den = await server.open("den");
    const win = (room) => room.transaction(() => [pay(room, 100), room.close()]);
    await crashAfter(commits, server, () => win(den));
    const next = await server.open("den");
    expect([next.wasLoaded, await goldOf(server)]).toEqual(commits === 0 ? [true, 0] : [false, 101]);
  });
});

describe("a room", () => {
  test("finishes closing after a crash, with the reason and the state that it had", async () => {
    const reasons = [];
    const { server } = await durable({
      state: () => ({ pot: 0 }),
      onLeave: (_room, _player, reason) => reasons.push(reason),
      onClose: inDen((room) => room.named("far", () => ({})) && pay(room, room.state.pot)),
    });
    const client = await server.join({ room: "den" });
    const release = withholdFar();
    const den = server.room("den");
    await den.transaction(() => [Object.assign(den.state, { pot: 7 }), den.close("won 7")]);
    await server.settle();
    expect((await client.closed).reason).toBe("won 7");
    release();
    await server.restart();
    await server.advance(1000);
    expect(await goldOf(server)).toEqual(7);
    expect((await server.open("den")).wasLoaded).toBe(false);
    expect(reasons).toEqual(["won 7"]);
  });

  test("that closes while it is loaded is deleted, and leaves its name to a new one", async () => {
    const { server } = await durable({
      onCreate: inDen((room) => room.wasLoaded && room.close()),
      onClose: inDen((room) => purse(room).gold++),
    });
    await server.join({ room: "den" });
    await server.restart();
    await server.advance(300_000);
    expect(await goldOf(server)).toEqual(1);
    expect((await server.open("den")).wasLoaded).toBe(false);
  });

  test("runs no task and has no named object until its async onCreate has ended", async () => {
    const errors = [];
    const { server } = await durable(
      {
        async onCreate(room) {
          if (room.name !== "den" || !room.wasLoaded) return;
          await new Promise((resolve) => room.after(50, resolve));
          await room.transaction(() => purse(room));
        },
        onJoin: inDen((room) => room.schedule("pay", { afterMs: 200_000 })),
        tasks: { pay: (room) => purse(room).gold++ },
      },
      { log: ({ error }) => error && errors.push(error.message) },
    );
    await (await server.join({ room: "den" })).close();
    await server.advance(400_000);
    expect([await goldOf(server), errors[0]]).toEqual([0, expect.stringContaining("use a plain onCreate")]);
  });

  test("can be opened by an async handler, and still change its state in an async onCreate", async () => {
    const { server, client } = await durable({
      state: () => ({ n: 0 }),
      onCreate: async (room) => room.state.n++,
      on: { chatMSG: async () => server.open("den") },
    });
    client.chat("open");
    await server.settle();
    expect(server.room("den").state.n).toBe(1);
  });

  test("is not unloaded under an async task", async () => {
    const { promise, resolve } = deferred();
    const { server } = await durable({
      state: () => ({ n: 0 }),
      onJoin: inDen((room) => room.schedule("add", { afterMs: 59_900 })),
      tasks: { add: async (room) => promise.then(() => room.transaction(() => room.state.n++)) },
    });
    await (await server.join({ room: "den" })).close();
    await server.advance(60_100);
    resolve();
    await server.advance(120_000);
    expect(server.rooms.has("den")).toBe(false);
    expect((await server.open("den")).state.n).toEqual(1);
  });
});

describe("a crash keeps", () => {
  test("a message that was still waiting when its player resumed", async () => {
    const { client, restart, server } = await durable({
      state: () => ({ n: 0 }),
      on: { chatMSG: (room) => room.named("far", () => ({})) && room.state.n++ },
    });
    const release = withholdFar();
    client.chat("once");
    await server.settle();
    client.drop();
    await server.advance(1000);
    release();
    const room = await restart();
    await server.advance(5000);
    expect(room.state.n).toEqual(1);
    expect(client.away).toBe(false);
  });

  test.each([
    ["a Map", () => new Map(), (data) => data.set("hp", 1), (data) => data.get("hp")],
    [
      "beside a getter, which is never called",
      () => ({
        hp: 0,
        get speed() {
          return this.ship.speed;
        },
      }),
      (data) => data.hp++,
      (data) => data.hp,
    ],
  ])("a player's data that is %s", async (_what, playerData, change, read) => {
    const { restart } = await durable({ playerData, onJoin: (_room, { data }) => change(data) });
    expect(Array.from((await restart()).players, ({ data }) => read(data))).toEqual([1]);
  });

  test("a part of the state that has moved to a named object, without its local fields", async () => {
    const { room, restart } = await durable({
      state: () => ({ ship: { hp: 1, pilot: undefined } }),
      shape: { ship: { pilot: field.local() } },
      onJoin: ({ state }, player) => Object.assign(state.ship, { pilot: player }),
    });
    await room.transaction(() => {
      purse(room).ship = room.state.ship;
      room.state.ship = null;
    });
    const next = await restart();
    expect(await next.transaction(() => ({ ...purse(next).ship }))).toEqual({ hp: 1 });
  });

  test("a match, whose record no migration gets", async () => {
    const game = { queues: { solo: { teams: [1] } } };
    const { server, restart } = await durable(game);
    const waiter = await server.join({ room: "solo" });
    await server.advance(500);
    const player = await server.join({ room: decodeURIComponent(waiter.valuesOf("primary")[0][0].slice(6)) });
    await restart({ ...game, version: 1, migrate: (data, _from, named) => (named ? {} : data) });
    expect(player.away).toBe(false);
    expect((await server.open(player.server.options.get("room"))).match.seats.length).toEqual(1);
  });
});
