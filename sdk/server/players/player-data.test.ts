import { expect, test } from "vitest";
import { createTestServer } from "../../testing/index.ts";

const fresh = () => ({
  gold: 1,
  bag: [{ name: "sword" }, "rope"],
  seen: new Set(["a", "b"]),
  ranks: new Map([["a", { score: 1 }]]),
  since: new Date(5),
  bytes: Uint8Array.of(1, 2),
  last: true,
});

async function playerWith(game = {}, options = {}) {
  const server = createTestServer({ name: "g", state: () => ({ floor: [] }), playerData: fresh, ...game }, options);
  const client = await server.join();
  return { server, client, room: server.room(), player: [...server.room().players][0] };
}

const fail = (room, change) =>
  expect(
    room.transaction(() => {
      change();
      throw new Error("undone");
    }),
  ).rejects.toThrow("undone");

test.each(
  Object.entries({
    "a number": (player) => player.data.gold++,
    "a new field": (player) => Object.assign(player.data, { more: 1 }),
    "a deleted field": (player) => delete player.data.gold,
    "an array": (player) => player.data.bag.reverse().push(3),
    "an object in an array": (player) => Object.assign(player.data.bag[0], { name: "stick" }),
    "a Set": (player) => player.data.seen.delete("a") && player.data.seen.add("a"),
    "a Map": (player) => player.data.ranks.get("a").score++ && player.data.ranks.clear(),
    "a Date": (player) => player.data.since.setTime(9),
    "binary data": (player) => player.data.bytes.fill(0),
    "the data as a whole": (player) => Object.assign(player, { data: { gold: 9 } }),
    "an item that has moved into the state": (player, room) =>
      room.state.floor.push(Object.assign(player.data.bag.shift(), { name: "dropped" })),
  }),
)("a transaction that fails takes back %s in a player's data", async (_what, change) => {
  const { room, player } = await playerWith();
  const { data } = player;
  const { bag } = data;
  await fail(room, () => change(player, room));
  expect(player.data).toEqual(fresh());
  expect([Object.keys(player.data), [...player.data.seen]]).toEqual([Object.keys(fresh()), ["a", "b"]]);
  expect(player.data).toBe(data);
  expect(player.data.bag).toBe(bag);
});

test("earlier changes stand, and a part that fails takes back only its own", async () => {
  const { room, player } = await playerWith();
  await room.transaction(() => player.data.gold++);
  player.data.gold += 10;
  await room.transaction(() => {
    const { data } = player;
    data.gold += 100;
    const part = () => {
      data.gold += 1000;
      throw new Error("undone");
    };
    expect(() => room.atomically(part)).toThrow("undone");
  });
  await fail(room, () => player.data.gold++);
  expect(player.data.gold).toBe(112);
});

test("a handler's changes to its sender's data are taken back also through a reference that the game has kept", async () => {
  const kept = [];
  const game = {
    onJoin: (_room, player) => kept.push(player.data),
    on: { chatMSG: () => JSON.parse(`${kept[0].gold++}!`) },
  };
  const { server, client, player } = await playerWith(game, { log() {} });
  client.chat("hi");
  await server.settle();
  expect(client.valuesOf("error")).toHaveLength(1);
  expect(player.data.gold).toBe(1);
});

test("a player's viewpoint and budget are taken back too", async () => {
  const { room, player } = await playerWith();
  await fail(room, () => Object.assign(player, { viewpoint: [1, 2, 3], budget: 500 }));
  expect(player.viewpoint).toBeUndefined();
  expect(player.budget).toBe(Number.POSITIVE_INFINITY);
});

test("dates and binary data are stored, and so is a change through a kept reference", async () => {
  const { server, room, player } = await playerWith({}, { durable: true });
  const { data } = player;
  data.since.setTime(9);
  data.bytes[0] = 7;
  await room.transaction(() => {});
  await server.restart();
  expect([...server.room().players][0].data).toEqual({ ...fresh(), since: new Date(9), bytes: Uint8Array.of(7, 2) });
});

test.each([
  ["changes", (player) => player.data.gold++],
  ["replaces", (player) => Object.assign(player, { data: { ...fresh(), gold: 2 } })],
])("a transaction that %s the data of a player in another room is stored whole", async (_what, pay) => {
  const { server, room, player } = await playerWith({}, { durable: true });
  await server.join({ room: "other" });
  await server.advance(5000);
  const playerIn = (name) => [...server.room(name).players][0];
  await room.transaction(() => {
    player.data.gold--;
    pay(playerIn("other"));
  });
  await server.restart();
  await server.advance(1000);
  expect([playerIn("main").data.gold, playerIn("other").data.gold]).toEqual([0, 2]);
});

test("data that a failed part has reached first is still taken back with the whole transaction", async () => {
  const { room, player } = await playerWith();
  await fail(room, () => {
    let data = fresh();
    const inner = () => {
      data = player.data;
      throw new Error("poor");
    };
    expect(() => room.atomically(() => room.atomically(inner))).toThrow("poor");
    data.gold += 10;
    player.data.gold += 100;
  });
  expect(player.data.gold).toBe(1);
});

const growing = () => new ArrayBuffer(2, { maxByteLength: 8 });

test.each([
  ["an ArrayBuffer", () => new ArrayBuffer(2), (buffer) => new Uint8Array(buffer).fill(7)],
  ["an ArrayBuffer that grows", growing, (buffer) => buffer.resize(4)],
  ["an array whose buffer grows", () => new Uint8Array(growing()), ({ buffer }) => buffer.resize(4)],
  ["a DataView", () => new DataView(new ArrayBuffer(4), 1, 2), (view) => view.setUint8(1, 7)],
])("a change to %s is taken back, and is stored", async (_what, make, change) => {
  const { server, room, player } = await playerWith({ playerData: () => ({ binary: make() }) }, { durable: true });
  const bytesOf = (binary) => [...new Uint8Array(binary.buffer ?? binary, binary.byteOffset, binary.byteLength)];
  await fail(room, () => change(player.data.binary));
  expect(bytesOf(player.data.binary)).toEqual([0, 0]);
  await room.transaction(() => change(player.data.binary));
  const changed = bytesOf(player.data.binary);
  await server.restart();
  expect(bytesOf([...server.room().players][0].data.binary)).toEqual(changed);
});

test("a deleted field stays deleted after restarts, while a new one and one that cannot be stored are made anew", async () => {
  const playerData = () => ({ coupon: 1, page: new URL("x:new") });
  const { server, room, player } = await playerWith({ playerData }, { durable: true });
  await room.transaction(() => delete player.data.coupon);
  for (const _ of [1, 2]) {
    await server.restart({ name: "g", playerData: () => ({ ...playerData(), added: 2 }) });
    await server.advance(1000);
    expect([...server.room().players][0].data).toEqual({ page: new URL("x:new"), added: 2 });
  }
});

test.each([[null], [undefined], [7], [["a"]], [{ other: 1 }]])(
  "data that is replaced by %j is loaded as that",
  async (data) => {
    const { server, room, player } = await playerWith({}, { durable: true });
    await room.transaction(() => Object.assign(player, { data }));
    await server.restart();
    expect([...server.room().players][0].data).toEqual(data);
  },
);
