import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { redisServer, startRedis } from "../server/persistence/bank.fixture.ts";
import { DirectoryCopy } from "./directory-copy.ts";
import { RedisConnection } from "./redis/redis-connection.ts";
import { RedisStore } from "./redis/redis-store.ts";
import { parseRedisUrl } from "./redis/redis-url.ts";

const GAME = { hooks: { name: "g" }, version: 0, games: new Map() };
const RELEASE = { wakeAt: undefined };
const ignore = () => {};
const eventually = (read) => expect.poll(read, { timeout: 10_000, interval: 10 });

/** Starts a store, with a copy of its directory and a list of the notifications that it has made. */
async function started(store) {
  const notified = [];
  const copy = new DirectoryCopy(store, ignore);
  store.start({
    onRoomDue: ignore,
    onLeaseLost: ignore,
    load: () => 0,
    onDirectoryChange(room, entry) {
      notified.push([room, entry]);
      copy.apply(room, entry);
    },
    onDirectoryStale: () => copy.refresh().catch(ignore),
  });
  onTestFinished(() => store.close());
  await copy.refresh();
  const commit = (writes) => {
    const rooms = new Map(Object.entries(writes).map(([name, write]) => [name, { records: new Map(), ...write }]));
    return store.commit({ rooms, named: new Map(), releasedNamed: [], broadcasts: [] });
  };
  const write = async (name, change) => {
    expect(await store.takeRoom(name, false)).toBeInstanceOf(Map);
    await commit({ [name]: change });
  };
  return { store, copy, notified, commit, write };
}

async function joinCluster(url) {
  const connection = new RedisConnection(parseRedisUrl(url), false, ignore);
  await connection.open();
  const store = new RedisStore(connection, GAME, { host: "", port: 0 }, { leaseMs: 1000, maxBlockedMs: 9000 }, ignore);
  await store.join();
  return started(store);
}

function inspect(url) {
  const client = new Redis(url).on("error", ignore);
  onTestFinished(() => client.disconnect());
  return client;
}

const WITH_REDIS = { tags: ["slow"], skip: redisServer === undefined };

describe("the directory of rooms", () => {
  test("is written with the rooms", WITH_REDIS, async () => {
    const { store, notified, write } = await joinCluster((await startRedis()).url);
    const odd = 'a "b"\n/\u{1f600}\0';
    await write("é", { entry: odd });
    await write("kept", { entry: "" });
    await write("kept", { entry: "" });
    await write("kept", { records: new Map([["a", "1"]]) });
    await write("never listed", { isErased: true, release: RELEASE });
    for (const name of ["deleted", "erased", "released", "replaced"]) await write(name, { entry: "1" });
    await write("deleted", { entry: null });
    await write("erased", { isErased: true });
    await write("released", { entry: "2", release: RELEASE });
    await write("replaced", { isErased: true, entry: "2" });
    expect(Object.fromEntries(await store.readDirectory())).toEqual({ é: odd, kept: "", replaced: "2" });
    await eventually(() => notified).toEqual([
      ["é", odd],
      ["kept", ""],
      ["deleted", "1"],
      ["erased", "1"],
      ["released", "1"],
      ["replaced", "1"],
      ["deleted", undefined],
      ["erased", undefined],
      ["released", undefined],
      ["replaced", "2"],
    ]);
  });

  test("has a copy in which a notification wins over a read, and a later read over an earlier one", async () => {
    const reads = [];
    const onChange = vi.fn();
    const copy = new DirectoryCopy({ readDirectory: () => new Promise((resolve) => reads.push(resolve)) }, onChange);
    copy.apply("gone", "1");
    copy.apply("same", "1");
    const first = copy.refresh();
    const second = copy.refresh();
    copy.apply("changed", "2");
    copy.apply("deleted", undefined);
    onChange.mockClear();
    reads[1](new Map(Object.entries({ same: "1", changed: "1", deleted: "1", added: "1" })));
    await second;
    reads[0](new Map([["gone", "1"]]));
    await first;
    expect(Object.fromEntries(copy.entries)).toEqual({ same: "1", changed: "2", added: "1" });
    expect(onChange.mock.calls).toEqual([
      ["gone", undefined],
      ["added", "1"],
    ]);
  });

  test("reaches every node, is written only by owners, and survives breaks", WITH_REDIS, async () => {
    const { url } = await startRedis();
    const redis = inspect(url);
    const one = await joinCluster(url);
    await one.write("a", { entry: "1" });
    const two = await joinCluster(url);
    expect(two.copy.entries).toEqual(new Map([["a", "1"]]));
    await two.commit({ a: { entry: "not the owner's" } });
    await one.commit({ a: { entry: "2" } });
    await eventually(() => two.notified).toEqual([["a", "2"]]);

    // These entries come with no notification, like those that are written while a node is cut off.
    const missed = Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`room ${n}`, `${n}`]));
    await redis.hset("zstar:{g}:directory", missed);
    await redis.client("KILL", "TYPE", "pubsub");
    for (const { copy } of [one, two]) await eventually(() => copy.entries.size).toBe(2001);

    await redis.flushall();
    for (const { copy } of [one, two]) await eventually(() => copy.entries.size).toBe(0);
  });
});
