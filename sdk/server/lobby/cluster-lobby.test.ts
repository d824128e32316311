// @module-tag slow
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { connect, createRoom, joinOrCreate, joinRoom, listRooms, watchRooms } from "../../index.ts";
import { start } from "../../sdk.fixture.ts";
import { redisServer, startRedis } from "../persistence/bank.fixture.ts";

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const eventually = (read) => expect.poll(read, { timeout: 30_000 });

const tables = {
  name: "tables",
  maxPlayers: 2,
  login: ({ token }) => ({ account: token }),
  roomOptions: z.object({ stakes: z.number() }),
  onCreate(room) {
    if (room.options) room.listing = room.options;
  },
};

async function cluster(game) {
  const redis = await startRedis();
  const join = () => start(game, { redis: redis.url, cluster: { leaseMs: 20_000 } });
  const nodes = [await join(), await join(), await join()];
  return { nodes, urls: nodes.map(({ url }) => url), join };
}

async function kept(joining) {
  const client = await joining;
  onTestFinished(() => void client.close());
  return client;
}

describe.skipIf(redisServer === undefined)("the lobby of a cluster, if Redis is installed", () => {
  test("every node lists, finds and follows the rooms of all", async () => {
    const { nodes, urls, join } = await cluster(tables);
    const list = await kept(watchRooms(urls[2]));
    const hosts = [];
    for (const stakes of upTo(6))
      hosts.push(await kept(createRoom(urls[0], { roomOptions: { stakes }, token: "ada" })));
    expect(nodes.filter(({ rooms }) => hosts.some(({ player }) => rooms.has(player.room))).length).toBeGreaterThan(1);
    await eventually(() => list.rooms.map(({ listing }) => listing.stakes).toSorted()).toEqual(upTo(6));
    expect(await listRooms((await join()).url)).toHaveLength(6);

    for (const [stakes, { player }] of hosts.entries()) {
      const options = { roomOptions: { stakes } };
      expect((await kept(joinOrCreate(urls[2], options))).player.room).toBe(player.room);
      expect((await kept(joinOrCreate(urls[2], { ...options, token: "ada" }))).player).toEqual(player);
    }
    const secret = await kept(createRoom(urls[1], { private: true }));
    await expect(connect(urls[0] + secret.player.room)).rejects.toThrow("is private");
    expect((await kept(joinRoom(urls[2], { invitation: secret.player.invitation }))).player.room).toBe(
      secret.player.room,
    );

    const closed = hosts[0].player.room;
    nodes
      .find(({ rooms }) => rooms.has(closed))
      ?.rooms.get(closed)
      .close();
    await eventually(() => list.rooms.map(({ players }) => players)).toEqual([2, 2, 2, 2, 2]);

    await nodes[1].close();
    await eventually(async () => (await listRooms(urls[0])).map(({ players }) => players)).toEqual([2, 2, 2, 2, 2]);
  });

  test.each([
    ["can", tables.login],
    ["cannot", () => ({ data: { greet() {} } })],
  ])("a crowd on all nodes fills the rooms, if its login's data %s be passed on", async (_, login) => {
    const { urls } = await cluster({ ...tables, login });
    const clients = await Promise.all(
      upTo(60).map((n) => kept(joinOrCreate(urls[n % 3], { roomOptions: { stakes: 1 } }))),
    );
    const sizes = new Map();
    for (const { player } of clients) sizes.set(player.room, (sizes.get(player.room) ?? 0) + 1);
    expect(Math.max(...sizes.values())).toBe(2);
    // Thirty rooms would do. Each node can be left with a half-empty room in each of its series of names.
    expect(sizes.size).toBeLessThanOrEqual(40);
  });
});
