// A commit costs what has changed, and a store keeps only what it needs.
import { describe, expect, test } from "vitest";
import { chatOf } from "../../sdk.fixture.ts";
import { copyState } from "../../state/compare.ts";
import { dice } from "../../state/mutations.fixture.ts";
import { createTestServer } from "../../testing/index.ts";
import { disk, durable } from "./durable.fixture.ts";

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const storedBytes = ({ keyValues }, prefix) => [...keyValues.getByPrefix(prefix).values()].join("").length;
const storedRooms = ({ keyValues }) => [
  ...new Set([...keyValues.getByPrefix("room\x01").keys()].map((key) => key.split("\x01")[0])),
];

const makeLarge = (count) => ({
  map: new Map(upTo(count).map((n) => [`k${n}`, n])),
  set: new Set(upTo(count)),
  list: upTo(count),
  fields: Object.fromEntries(upTo(count).map((n) => [`k${n}`, n])),
});

const SMALL_CHANGES = {
  "adding to a Map": ({ map }) => map.set("new", 1),
  "changing a Map": ({ map }) => map.set("k7", -1),
  "deleting from a Map": ({ map }) => map.delete("k7"),
  "adding to a Set": ({ set }) => set.add(-1),
  "pushing onto an array": ({ list }) => list.push(1),
  "shifting an array": ({ list }) => list.shift(),
  "adding to an object": ({ fields }) => Object.assign(fields, { added: 1 }),
};

describe.each([
  ["a state", (room) => room.state.large],
  ["a named object", (room) => room.named("large")],
])("in %s with 20,000 entries", (_where, find) => {
  test("each small change writes little, also right after loading", { tags: ["slow"] }, async () => {
    using writes = disk();
    const { room: first, restart } = await durable({ state: () => ({ large: null }) });
    await first.transaction(() => {
      first.state.large = makeLarge(20_000);
      first.named("large", () => makeLarge(20_000));
    });
    const room = await restart();
    const expected = makeLarge(20_000);
    for (const [what, change] of Object.entries(SMALL_CHANGES)) {
      writes.bytes = 0;
      await room.transaction(() => void change(find(room)));
      expect(writes.bytes, what).toBeGreaterThan(0);
      expect(writes.bytes, what).toBeLessThan(300);
      change(expected);
    }
    const loaded = await restart();
    expect(await loaded.transaction(() => copyState(find(loaded)))).toEqual(expected);
  });
});

test.each(upTo(8))(
  "random changes to large containers come back in order, and leave no garbage: seed %i",
  { tags: ["slow"] },
  async (seed) => {
    using writes = disk();
    const below = dice(seed);
    const value = () => [below(1000), `s${below(1000)}`, { inner: [below(10)] }, undefined, 5n][below(5)];
    const key = () => `k${below(400)}`;
    const changes = [
      ({ map }) => map.set(below(2) ? key() : below(400), value()),
      ({ map }) => map.delete(key()),
      ({ set }) => set.add(below(2) ? below(600) : { member: below(9) }),
      ({ set }) => set.delete([...set][below(set.size)]),
      ({ list }) => list.splice(below(list.length), below(4), ...upTo(below(4)).map(value)),
      ({ list }) => below(20) === 0 && list.reverse(),
      ({ list, map }) => map.set(key(), list[below(list.length)]),
      ({ fields }) => Object.assign(fields, { [below(4) ? key() : below(50)]: value() }),
      ({ fields }) => delete fields[key()],
    ];
    const inOrder = ({ map, set, list, fields }) => copyState([[...map], [...set], list, Object.entries(fields)]);
    const both = (room) => [room.state, room.named("large", () => makeLarge(400))];
    const { room: first, restart } = await durable({ state: () => makeLarge(400) });
    let room = first;
    for (const round of upTo(400)) {
      const isUndone = below(8) === 0;
      await room
        .transaction(() => {
          for (const _ of upTo(1 + below(6))) changes[below(changes.length)](both(room)[below(2)]);
          if (isUndone) throw new Error("undone");
        })
        .catch((error) => expect(error.message).toBe("undone"));
      if (round % 50 !== 49) continue;
      const before = await room.transaction(() => both(room).map(inOrder));
      room = await restart();
      expect(await room.transaction(() => both(room).map(inOrder))).toEqual(before);
    }
    await room.transaction(() => {
      room.deleteNamed("large");
      Object.assign(room.state, makeLarge(0));
    });
    await restart();
    expect(storedBytes(writes, "named")).toBe(0);
    expect(storedBytes(writes, "room")).toBeLessThan(1000);
  },
);

test("a broadcast is stored once for all who are away, and each of them gets it after a crash", async () => {
  using writes = disk();
  const { server, room, restart } = await durable({});
  const away = [];
  for (const n of upTo(100)) {
    away.push(await server.join());
    away[n].drop(5000);
    await server.settle();
    [...room.players].at(-1).chat(`only for ${n}`);
  }
  await server.settle();
  writes.bytes = 0;
  room.chat("x".repeat(9000));
  await server.settle();
  expect(writes.bytes).toBeLessThan(12_500);
  writes.bytes = 0;
  room.chat("hi");
  await server.settle();
  expect(writes.bytes).toBeLessThan(100);

  writes.bytes = 0;
  await restart();
  expect(writes.bytes).toBeLessThan(100 * 300);
  await server.advance(15_000);
  for (const [n, client] of away.entries()) expect(chatOf(client)).toEqual([`only for ${n}`, "x".repeat(9000), "hi"]);
  await restart();
  await server.advance(5000);
  expect(away.map((client) => chatOf(client).length)).toEqual(upTo(100).map(() => 3));
  expect(storedBytes(writes, "room\x01main\x01b")).toBe(0);
});

test.each(upTo(12))(
  "through random drops and crashes each player gets its messages once, in order: seed %i",
  async (seed) => {
    const below = dice(seed);
    const limits = { resumeMs: 600_000, ...(seed % 3 === 0 && { playerBudget: 600 }) };
    const { server, client } = await durable({}, { limits });
    const clients = [client, await server.join(), await server.join()];
    const expected = clients.map(() => []);
    for (const step of upTo(150)) {
      const [room, at, kind] = [server.room(), below(3), below(12)];
      const player = [...room.players][at];
      const text = `${step}`.padEnd(below(200));
      if (kind < 6) {
        await room.transaction(() => [room, room.except(player), player][kind % 3].chat(text));
        for (const n of upTo(3)) if ([true, n !== at, n === at][kind % 3]) expected[n].push(text);
      } else if (kind === 6) clients[at].drop(below(800));
      else if (kind === 7) await server.restart();
      else if (kind === 8) clients[at][below(2) ? "stall" : "unstall"]();
      else await server.advance(below(900));
    }
    for (const one of clients) one.unstall();
    await server.advance(60_000);
    expect(clients.map(chatOf)).toEqual(expected);
  },
);

test("a player's data is not written again with each of its messages", async () => {
  using writes = disk();
  const { server, client } = await durable({ playerData: () => ({ diary: "x".repeat(50_000) }), on: { chatMSG() {} } });
  writes.bytes = 0;
  client.chat("hi");
  await server.settle();
  expect(writes.bytes).toBeGreaterThan(0);
  expect(writes.bytes).toBeLessThan(500);
});

describe("a room", () => {
  const visit = async (server, room, text) => {
    const client = await server.join({ room });
    if (text !== undefined) client.chat(text);
    await client.close();
    await server.settle();
  };
  const on = { chatMSG: (room, _player, text) => room.state.lines.push(text) };

  test.each([
    ["a constant state", { state: () => ({ lines: [] }) }],
    ["its name in its state", { state: (name) => ({ name, lines: [] }) }],
    [
      "an onCreate that only draws",
      { state: () => ({ lines: [] }), onCreate: (room) => room.send("meshShape", 1, "box") },
    ],
    [
      "players who come and go in its state",
      {
        state: () => ({ lines: [], here: new Set() }),
        onJoin: (room, { id }) => room.state.here.add(id),
        onLeave: (room, { id }) => room.state.here.delete(id),
      },
    ],
  ])("with %s is kept only if something has happened in it", async (_what, game) => {
    using writes = disk();
    const server = createTestServer({ name: "g", on, ...game }, { durable: true });
    for (const room of ["a", "b", "c"]) await visit(server, room, room === "b" ? "hi" : undefined);
    await server.advance(61_000);
    expect(storedRooms(writes)).toEqual(["b", "main"]);
  });

  test("whose state starts at random is kept, since its player has seen that", async () => {
    let seed = 0;
    const server = createTestServer({ name: "g", state: () => ({ seed: ++seed }) }, { durable: true });
    const client = await server.join({ room: "a" });
    await client.close();
    await server.advance(61_000);
    expect((await server.join({ room: "a" })).state).toEqual(client.state);
  });

  test("that was only visited is deleted also after a crash", async () => {
    using writes = disk();
    const server = createTestServer({ name: "g", state: () => ({ lines: [] }) }, { durable: true });
    (await server.join({ room: "a" })).drop(1e9);
    await server.restart();
    await server.advance(600_000);
    expect(storedRooms(writes)).toEqual(["main"]);
  });

  test.each([false, true])("that onCreate has filled stays empty once it is emptied (crash: %s)", async (crashes) => {
    const game = {
      name: "g",
      state: () => ({ chest: 0 }),
      onCreate: ({ state, wasLoaded }) => wasLoaded || Object.assign(state, { chest: 100 }),
      on: { chatMSG: ({ state }) => Object.assign(state, { chest: 0 }) },
    };
    const server = createTestServer(game, { durable: true });
    await visit(server, "cave", "take");
    if (crashes) await server.restart();
    for (const _ of upTo(2)) {
      await server.advance(61_000);
      const client = await server.join({ room: "cave" });
      expect(client.state.chest).toBe(0);
      await client.close();
    }
  });

  const onlyIfNew = (flip) => (room) => !room.wasLoaded && flip() === 1 && Object.assign(room.state, { side: 1 });
  test.each([
    [
      "onCreate",
      (flip) => ({
        state: () => ({ side: -1 }),
        onCreate: ({ state }) => state.side < 0 && Object.assign(state, { side: flip() }),
      }),
    ],
    ["an onCreate that can leave it alone", (flip) => ({ state: () => ({ side: 0 }), onCreate: onlyIfNew(flip) })],
    ["state", (flip) => ({ state: () => ({ side: flip() }) })],
  ])("whose state comes from a coin in %s is kept, though many start alike", async (_where, make) => {
    const below = dice(1);
    const server = createTestServer({ name: "g", ...make(() => below(2)) }, { durable: true });
    const look = async () => {
      const sides = [];
      for (const n of upTo(20)) {
        const client = await server.join({ room: `r${n}` });
        sides.push(client.state.side);
        await client.close();
      }
      await server.advance(61_000);
      return sides;
    };
    expect(await look()).toEqual(await look());
  });

  test("expires when it has been empty for long, also across a restart and with a periodic task", async () => {
    using writes = disk();
    const closed = [];
    const game = {
      name: "g",
      expireAfterMs: 600_000,
      state: () => ({ lines: [] }),
      onCreate: (room) => room.name === "ticking" && room.schedule("tick", { everyMs: 30_000, id: "tick" }),
      onClose: (room) => closed.push(room.name),
      tasks: { tick() {} },
      on,
    };
    const server = createTestServer(game, { durable: true });
    for (const room of ["old", "visited", "ticking", "main"]) await visit(server, room, "hi");
    await server.advance(400_000);
    await visit(server, "visited");
    await server.restart();
    await server.advance(190_000);
    expect(closed).toEqual([]);
    await server.advance(80_000);
    expect(closed.toSorted()).toEqual(["old", "ticking"]);
    expect(storedRooms(writes).toSorted()).toEqual(["main", "visited"]);
    await server.advance(400_000);
    expect(storedRooms(writes)).toEqual(["main"]);
  });

  test("is not made for an address that has just left many in the store, which can still enter its old ones", async () => {
    const game = { name: "g", state: () => ({ lines: [] }), on };
    const server = createTestServer(game, { durable: true, limits: { storedRoomsPerHour: 2, emptyMs: 1000 } });
    for (const room of ["blank1", "blank2", "blank3", "a", "b"]) {
      await visit(server, room, room.length === 1 ? "hi" : undefined);
      await server.advance(2000);
    }
    await expect(server.join({ room: "c" })).rejects.toThrow("no place for another room");
    expect((await server.join({ room: "a" })).state.lines).toEqual(["hi"]);
    await server.advance(1_800_000);
    expect((await server.join({ room: "c" })).state.lines).toEqual([]);
  });
});

test("every promise of a transaction settles when the server crashes, and one that nobody awaits ends nothing", async () => {
  using writes = disk();
  const { server, room } = await durable({ state: () => ({ n: 0 }) });
  writes.before = () => new Promise(() => {});
  const inFlight = room.transaction(() => room.state.n++);
  await server.settle();
  const next = room.transaction(() => room.state.n++);
  void room.transaction(() => room.state.n++);
  await server.advance(2000);
  const queued = room.transaction(() => room.state.n++);
  writes.before = undefined;
  await server.restart();
  for (const promise of [inFlight, next]) await expect(promise).rejects.toThrow("before its commit was confirmed");
  for (const promise of [queued, room.transaction(() => {})])
    await expect(promise).rejects.toThrow("no longer in this process");
});
