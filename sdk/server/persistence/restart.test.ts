import { describe, expect, test } from "vitest";
import { copyState, field } from "../../index.ts";
import { chatOf } from "../../sdk.fixture.ts";
import { dice, fingerprint, mutate } from "../../state/mutations.fixture.ts";
import { disk, durable } from "./durable.fixture.ts";

const upTo = (count) => Array.from({ length: count }, (_, n) => n);

describe("a crash keeps", () => {
  test("every kind of value, in the state and in a named object", async () => {
    const make = () => {
      const values = [
        2n ** 53n + 1n,
        -(2n ** 63n),
        2n ** 63n - 1n,
        5e-324,
        1e21,
        -0,
        "",
        "é你🙂\n\0",
        null,
        undefined,
        true,
      ];
      const all = {
        values,
        map: new Map([
          ["__proto__", values],
          [1n, 2],
          [false, []],
        ]),
        set: new Set(values),
      };
      return Object.assign(all, { self: all });
    };
    const { room, restart } = await durable({ state: make });
    await room.transaction(() => room.named("all", make));
    const next = await restart({ state: () => ({}) });
    expect([copyState(next.state), await next.transaction(() => copyState(next.named("all")))]).toEqual([
      make(),
      make(),
    ]);
    expect(next.state.map.get("__proto__")).toBe(next.state.self.values);
  });

  test.each(upTo(8 * Number(process.env.SCALE ?? 1)))(
    "whatever random changes have made, from seed %i",
    async (seed) => {
      const below = dice(seed);
      let { room, restart, server } = await durable({
        state: () => ({ list: [], map: new Map(), set: new Set(), object: {} }),
      });
      for (const _ of upTo(12)) {
        for (const _ of upTo(20)) {
          await room
            .transaction(
              () =>
                upTo(below(6)).map(() => mutate([room.state], below, { circles: true })) &&
                below(4) === 0 &&
                JSON.parse(""),
            )
            .catch(({ name }) => expect(name).toBe("SyntaxError"));
        }
        await server.settle();
        const before = fingerprint(room.state, { identity: true });
        room = await restart();
        expect(fingerprint(room.state, { identity: true })).toEqual(before);
      }
    },
  );

  test("the players, with no message lost or repeated, and gives them a new scene", async () => {
    const events = [];
    const tell =
      (what) =>
      (_room, { id }) =>
        events.push(`${what} ${id}`);
    const { server, client, room, restart } = await durable({
      messages: { n: "i" },
      state: () => ({ got: [] }),
      playerData: () => ({ gold: 0, since: new Date(0), page: new URL("x:new") }),
      onCreate: (own) => own.send("hudText", Number(own.wasLoaded), `${own.players.size}`),
      onJoin: (own, player) => own.channel("blue") && own.channel("red").add(player),
      ...{ onDrop: tell("drop"), onResume: tell("resume"), onLeave: tell("leave") },
      on: { n: (own, player, n) => player.send("n", own.state.got.push(n) && n) },
    });
    await server.join({ resume: false });
    Object.assign([...room.players][0].data, { gold: 5, since: new Date(9), page: new URL("x:old") });
    client.send("n", 1);
    await server.settle();
    client.stall();
    client.send("n", 2);
    room.channel("red").chat("unread");
    await server.settle();
    client.drop(500);
    client.send("n", 3);
    await server.restart();
    await server.restart();
    client.unstall();
    await server.advance(3000);
    const next = await restart();
    const [player] = next.players;
    expect([client.state.got, client.valuesOf("n").flat(), client.valuesOf("chatMSG")]).toEqual([
      [1, 2, 3],
      [1, 2, 3],
      [["unread", 2]],
    ]);
    expect([player.name, player.data, [...player.channels].map(({ name }) => name)]).toEqual([
      "ada",
      { gold: 5, since: new Date(9), page: new URL("x:new") },
      ["red"],
    ]);
    expect([client.scene.ids("hud"), events]).toEqual([[1], ["drop 1", "leave 2", "resume 1", "drop 1", "resume 1"]]);
    expect((await server.join()).server.options.get("id")).toBe("3");
  });

  test("what waits for a budget", async () => {
    const { server, client, room, restart } = await durable({}, { limits: { playerBudget: 1000 } });
    for (const n of upTo(6)) room.chat(`${n}`.repeat(900));
    await server.advance(1500);
    await restart();
    await server.advance(6000);
    expect(
      chatOf(client)
        .map((line) => line[0])
        .join(""),
    ).toBe("012345");
  });

  test("a hidden field hidden, wherever its object has been put", async () => {
    const { client, room, restart } = await durable({
      state: () => ({ seats: [{ hand: "ace" }] }),
      shape: { seats: field.each({ hand: field.hidden() }) },
    });
    await room.transaction(() => Object.assign(room.state, { winner: room.state.seats.pop() }));
    expect([(await restart()).state.winner.hand, client.state]).toEqual(["ace", { seats: [], winner: {} }]);
  });

  test("no transient or local field", async () => {
    using writes = disk();
    const { server, room, restart } = await durable({
      state: () => ({ wind: 3, timer: { id: 0 }, ships: [{ x: 1, hp: 9 }] }),
      shape: {
        wind: field.transient(),
        timer: field.local(),
        ships: field.each(field.record({ x: field.transient("f"), hp: "i" })),
      },
      onTick: ({ state }) => state.wind++ + state.timer.id++ + state.ships[0].x++,
    });
    room.state.ships[0].hp--;
    await server.settle();
    writes.keys.length = 0;
    await server.advance(900);
    expect(writes.keys).toEqual([]);
    await server.restart();
    expect(copyState(server.room().state)).toEqual({ wind: 3, timer: { id: 0 }, ships: [{ x: 0, hp: 8 }] });
    expect((await restart()).state.wind).toBeGreaterThan(3);
  });
});

describe("the store", () => {
  test("gets only what has changed, and loses what has gone", async () => {
    using writes = disk();
    const { room } = await durable({ state: () => upTo(1000).map((n) => ({ n })) });
    writes.keys.length = 0;
    await room.transaction(() => room.state[500].n++);
    expect(writes.keys).toHaveLength(1);
    await room.transaction(() => room.state.splice(1));
    expect(writes.keyValues.getByPrefix("room").size).toBeLessThan(10);
  });

  test("has a change before any player hears of it, and takes several in one commit", async () => {
    using writes = disk();
    const { server, client } = await durable({
      messages: { go: "" },
      state: () => ({ n: 0 }),
      on: { go: (room) => room.chat(`${++room.state.n}`) },
    });
    const finishes = [];
    writes.before = () => new Promise((resolve) => finishes.push(resolve));
    let pongs = 0;
    for (const _ of upTo(4)) {
      client.send("go");
      void client.ping().then(() => pongs++);
      await server.advance(60);
    }
    const seen = () => [chatOf(client).join(""), client.state.n, pongs];
    expect([server.room().state.n, ...seen()]).toEqual([4, "", 0, 0]);
    for (const expected of [
      ["1", 1, 1],
      ["1234", 4, 4],
    ]) {
      finishes.shift()();
      await server.settle();
      expect(seen()).toEqual(expected);
    }
  });

  test("that fails stops the rooms, and they go on when it works again", async () => {
    using writes = disk();
    const logged = [];
    const game = {
      state: () => ({ ticks: 0 }),
      onTick: ({ state }) => state.ticks++,
      onCreate: (room) => room.every(10, () => room.state.ticks++),
      on: { chatMSG: (room, _player, text) => room.chat(text) },
    };
    const { server, client, room } = await durable(game, {
      log: ({ level, message }) => level !== "info" && logged.push(message),
    });
    writes.before = () => Promise.reject(new Error("no space"));
    await server.advance(100);
    const { ticks } = room.state;
    for (const text of ["a", "b"]) client.chat(text);
    await server.advance(15_000);
    expect([room.state.ticks, client.state.ticks, chatOf(client), room.jobs.waiting]).toEqual([ticks, 0, [], 2]);
    writes.before = undefined;
    await server.advance(500);
    expect(chatOf(client)).toEqual(["a", "b"]);
    expect(client.state.ticks).toBeGreaterThan(ticks);
    expect(logged).toEqual([
      expect.stringContaining("nothing is acknowledged: no space"),
      expect.stringContaining("accepts commits again"),
    ]);
  });
});

describe("a room", () => {
  test("that is empty is unloaded, wakes for its task, and is deleted when it closes", async () => {
    const events = [];
    const { server } = await durable({
      state: () => ({ visits: 0 }),
      onCreate: ({ name, wasLoaded, state }) =>
        name === "den" && events.push(`${wasLoaded ? "load" : "make"} ${state.visits}`),
      onJoin: (room) => room.name === "den" && room.state.visits++ === 0 && room.schedule("end", { afterMs: 300_000 }),
      onUnload: () => events.push("unload"),
      tasks: { end: (room) => room.close() },
    });
    for (const wait of [70_000, 300_000, 0]) {
      await (await server.join({ room: "den" })).close();
      await server.advance(wait);
    }
    expect(events).toEqual(["make 0", "unload", "load 1", "unload", "load 2", "make 0"]);
  });

  test("runs a periodic task once for each time, through crashes", async () => {
    const { server, room } = await durable({
      state: () => [],
      tasks: { note: (own) => own.state.push(own.now() % 10_000) },
    });
    room.schedule("note", { everyMs: 1000 });
    for (const _ of upTo(5)) {
      await server.advance(700);
      await server.restart();
    }
    expect(server.room().state).toEqual([1000, 2000, 3000]);
  });

  test("and a named object are migrated once, and a failed migration leaves them as they were", async () => {
    const { server, room, restart } = await durable({ state: () => ({ gold: 2 }) }, { log() {} });
    await room.transaction(() => room.named("purse", () => ({ gold: 3 })));
    await expect(server.restart({ name: "g", version: 1, migrate: () => JSON.parse("") })).rejects.toThrow(SyntaxError);
    const calls = [];
    const migrate = ({ gold }, ...rest) => calls.push(rest) && { coins: 10 * gold };
    for (const _ of upTo(2)) {
      const next = await restart({ state: () => ({ coins: 0 }), version: 2, migrate });
      expect([next.state.coins, await next.transaction(() => next.named("purse").coins)]).toEqual([20, 30]);
    }
    expect(calls).toEqual([
      [0, undefined],
      [0, "purse"],
    ]);
    await expect(server.restart({ name: "g", version: 1 })).rejects.toThrow(
      "written by version 2 of g, and this is version 1",
    );
  });
});

test("a player who is kicked during an async onCreate leaves the store, with its messages", async () => {
  using writes = disk();
  const { server, client, room, restart } = await durable({
    state: () => ({ refunds: 0 }),
    async onCreate(room) {
      for (const player of room.players) player.kick("the round is void");
      for (const _ of upTo(20)) await null;
    },
    onLeave: (room) => room.state.refunds++,
  });
  client.drop(1e9);
  room.chat("never read");
  await server.settle();
  for (const _ of upTo(3)) expect((await restart()).state.refunds).toBe(1);
  const keys = [...writes.keyValues.getByPrefix("room\x01main\x01").keys()];
  expect(keys.filter((key) => !/^(n\d|room|start|empty)/.test(key))).toEqual([]);
});
