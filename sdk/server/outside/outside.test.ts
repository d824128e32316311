import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { deferred } from "../../core/deferred.ts";
import { defineGame } from "../../index.ts";
import { chatOf, scratchFolder, start } from "../../sdk.fixture.ts";
import { dice } from "../../state/mutations.fixture.ts";
import { SortedKeys } from "../../store/sorted-keys.ts";
import { createTestServer } from "../../testing/index.ts";
import { MemoryKeyValueStore } from "../../testing/memory-key-value-store.ts";
import { redisServer, startRedis } from "../persistence/bank.fixture.ts";
import { disk } from "../persistence/durable.fixture.ts";

const WITH_REDIS = { tags: ["slow"], skip: redisServer === undefined };
const GAME = { name: "g" };
const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const byBytes = (one, other) => Buffer.compare(Buffer.from(one), Buffer.from(other));
const namesOf = ({ items }) => items.map(({ name }) => name);
const account = (named, name = "ada") => named(`account/${name}`, () => ({ coins: 0 }));
const earn = ({ named }) => ++account(named).coins;
const create = (server, names, options) =>
  server.transaction(({ named }) => {
    for (const name of names) named(name, () => ({ name, parts: [[name]] }));
  }, options);

async function listAll(server, options) {
  const pages = [await server.listNamed(options)];
  while (pages.at(-1).next !== undefined) pages.push(await server.listNamed({ ...options, after: pages.at(-1).next }));
  return pages;
}

async function startCluster(...games) {
  const { url } = await startRedis();
  const redis = new Redis(url).on("error", () => {});
  onTestFinished(() => redis.disconnect());
  const nodes = [];
  for (const game of games) nodes.push(await start(game, { redis: url, cluster: { leaseMs: 5000 } }));
  return { nodes, redis };
}

const SERVERS = [
  ["with no store", {}, (game) => createTestServer(game)],
  ["on a durable test server", {}, (game) => createTestServer(game, { durable: true })],
  ["on disk", { tags: ["slow"] }, (game) => start(game, { data: scratchFolder() })],
  ["in Redis", WITH_REDIS, async (game) => (await startCluster(game)).nodes[0]],
];

for (const [where, options, open] of SERVERS) {
  describe(where, () => {
    test("a transaction is shared with rooms, undone by a throw, and gives a copy", options, async () => {
      const server = await open(GAME);
      const room = await server.open();
      const [first] = await Promise.all([server.transaction(({ named }) => account(named)), server.transaction(earn)]);
      expect(first).toEqual({ coins: 0 });
      first.coins = 99;
      const failing = server.transaction(({ named, deleteNamed }) => {
        account(named).coins = 50;
        account(named, "bob");
        deleteNamed("account/ada");
        throw new Error("no");
      });
      await expect(failing).rejects.toThrow("no");
      expect(await room.transaction(() => ++room.named("account/ada").coins)).toBe(2);
      expect(await room.listNamed()).toEqual({ items: [{ name: "account/ada", value: { coins: 2 } }] });
      (await server.listNamed()).items[0].value.coins = 99;
      // The listing sees this change, though nothing has waited for its commit.
      const earning = server.transaction(earn);
      expect((await server.listNamed()).items[0].value).toEqual({ coins: 3 });
      expect(await earning).toBe(3);
      await server.transaction(({ deleteNamed }) => deleteNamed("account/ada"));
      expect(await server.listNamed()).toEqual({ items: [] });
    });

    test("pages have exactly the names with the prefix, in the order of their bytes", options, async () => {
      const server = await open(GAME);
      const below = dice(1);
      const letters = ["a", "b", " ", "/", "*", "é", "\ufffd", "😀", "\u{10ffff}"];
      const word = () => Array.from({ length: 1 + below(3) }, () => letters[below(letters.length)]).join("");
      const made = [...upTo(80).map(word), "😀".repeat(200)];
      const deleted = upTo(20).map(word);
      await create(server, made);
      await server.transaction(({ deleteNamed }) => deleted.forEach(deleteNamed));
      const names = [...new Set(made)].filter((name) => !deleted.includes(name)).sort(byBytes);
      for (const prefix of ["", "none", "a ", ...letters]) {
        const expected = names.filter((name) => name.startsWith(prefix));
        const limit = 1 + below(7);
        const pages = await listAll(server, { prefix, limit });
        const items = pages.flatMap((page) => page.items);
        expect(items).toEqual(expected.map((name) => ({ name, value: { name, parts: [[name]] } })));
        expect(pages).toHaveLength(Math.max(1, Math.ceil(expected.length / limit)));
        const after = word();
        const rest = expected.filter((name) => byBytes(name, after) > 0);
        expect(namesOf(await server.listNamed({ prefix, after }))).toEqual(rest);
      }
    });

    test("a listing shows neither the SDK's objects nor another game's", options, async () => {
      const server = await open({ name: "g", games: { inner: { name: "g/inner" } } });
      const room = await server.open();
      const { named, game } = room.context;
      await room.transaction(() => {
        for (const n of upTo(5)) named.get(game, `zstar.match/${n}`, () => ({ ticket: "secret" }));
      });
      await create(server, ["inner", "inner0", "zstar", "zstar/"]);
      await create(server, ["x"], { game: "inner" });
      const pages = await listAll(server, { limit: 1 });
      expect(pages.map(namesOf)).toEqual([["inner"], ["inner0"], ["zstar"], ["zstar/"]]);
      expect(await server.listNamed({ prefix: "zstar.m" })).toEqual({ items: [] });
      expect(namesOf(await server.listNamed({ after: "zstar.match/1" }))).toEqual(["zstar/"]);
      expect(namesOf(await server.listNamed({ game: "inner" }))).toEqual(["x"]);
    });

    test("an orderly stop finishes the calls under way, and refuses later ones", options, async () => {
      const server = await open(GAME);
      await server.open();
      const calls = [server.transaction(earn), server.listNamed()];
      await server.close();
      expect(await calls[0]).toBe(1);
      expect(await calls[1]).toHaveProperty("items");
      await expect(server.transaction(earn)).rejects.toMatchObject({ code: "closed" });
      await expect(server.listNamed()).rejects.toMatchObject({ code: "closed" });
    });
  });
}

describe("a transaction outside a room", () => {
  test("reports neither a result nor an error before what it has seen is durable", async () => {
    using writes = disk();
    const server = createTestServer(GAME, { durable: true });
    await server.settle();
    const slowDisk = deferred();
    writes.before = () => slowDisk.promise;
    const outcomes = [];
    const payOnce = ({ named }) => {
      if (named("payment/1") !== undefined) throw new Error("paid already");
      return named("payment/1", () => ["paid"])[0];
    };
    for (const _ of upTo(2)) {
      server.transaction(payOnce).then(
        (result) => outcomes.push(result),
        (error) => outcomes.push(error.message),
      );
    }
    await server.advance(100);
    expect(outcomes).toEqual([]);
    slowDisk.resolve();
    await server.settle();
    expect(outcomes).toEqual(["paid", "paid already"]);
    await server.restart();
    expect(namesOf(await server.listNamed())).toEqual(["payment/1"]);
  });

  test("rejects if the server crashes before its commit", async () => {
    const server = createTestServer(GAME, { durable: true });
    await server.settle();
    const outcome = server.transaction(earn).catch(({ code }) => code);
    await server.restart();
    expect(await outcome).toBe("store-unavailable");
    expect(await server.transaction(earn)).toBe(1);
  });

  test("waits for a store that is stuck, and so does an orderly stop", async () => {
    using writes = disk();
    const server = createTestServer(GAME, { durable: true, log() {} });
    await server.settle();
    writes.before = () => Promise.reject(new Error("the disk is full"));
    const calls = [server.transaction(earn)];
    await server.advance(100);
    calls.push(...upTo(300).map(() => server.transaction(earn)));
    writes.before = undefined;
    await server.close();
    expect(await Promise.all(calls)).toEqual(upTo(301).map((n) => n + 1));
  });

  test("can change a room in the same step, and can be used by a game's async code", async () => {
    const server = createTestServer(
      {
        name: "g",
        state: () => ({ sales: 0 }),
        on: {
          async chatMSG(room, player) {
            await server.transaction(earn);
            player.chat(namesOf(await room.listNamed()).join());
          },
        },
      },
      { durable: true },
    );
    const ada = await server.join();
    await server.transaction(({ named }) => {
      account(named, "bob");
      server.room().state.sales++;
    });
    ada.chat("top");
    await server.advance(100);
    expect(ada.state.sales).toBe(1);
    expect(chatOf(ada)).toEqual(["account/ada,account/bob"]);
    await server.restart();
    expect(server.room().state.sales).toBe(1);
  });

  test("refuses misuse with a code, and has no effect then", async () => {
    const server = createTestServer(GAME);
    const asyncTask = vi.fn();
    const kept = {};
    await server.transaction((transaction) => {
      kept.transaction = transaction;
      kept.account = account(transaction.named);
      kept.nested = server.transaction(earn);
    });
    await expect(kept.nested).rejects.toMatchObject({ code: "invalid-call" });
    expect(() => earn(kept.transaction)).toThrow("needs a transaction");
    await expect(server.transaction(() => kept.account.coins++)).rejects.toThrow("kept from an earlier transaction");
    for (const call of [
      () => server.transaction(),
      () => server.transaction(async () => asyncTask()),
      () => server.transaction((transaction) => Promise.resolve(earn(transaction))),
      () => server.transaction(({ named }) => named("zstar.match/1")),
      () => server.transaction(({ deleteNamed }) => deleteNamed("zstar.match/1")),
      () => server.transaction(({ named }) => named("")),
      () => server.transaction(earn, { game: "chess" }),
      () => server.transaction(earn, { gmae: "chess" }),
      ...[0, 1001, 1.5, "5"].map((limit) => () => server.listNamed({ limit })),
      ...[5, null, "a\n", "a".repeat(201)].map((text) => () => server.listNamed({ prefix: text })),
      () => server.listNamed({ after: null }),
      () => server.listNamed("account/"),
      () => server.room().listNamed({ game: "chess" }),
    ])
      await expect(call(), `${call}`).rejects.toMatchObject({ code: "invalid-argument" });
    expect(asyncTask).not.toHaveBeenCalled();
    expect((await server.listNamed()).items).toEqual([{ name: "account/ada", value: { coins: 0 } }]);
  });

  test("is refused when 100,000 are unfinished, and a burst of them all reaches the store", {
    tags: ["slow"],
  }, async () => {
    const server = createTestServer(GAME, { durable: true });
    const calls = upTo(100_000).map((n) => server.transaction(({ named }) => void (n < 25_000 && account(named, n))));
    await expect(server.transaction(earn)).rejects.toMatchObject({ code: "limit-reached" });
    await Promise.all(calls);
    expect(await listAll(server, { limit: 1000 })).toHaveLength(25);
  });
});

describe("a listing", () => {
  class Purse {
    coins = 1;
  }

  test("migrates its copies, keeps their classes, and leaves the stored objects to be migrated once", async () => {
    const server = createTestServer({ name: "g", classes: [Purse] }, { durable: true });
    await server.transaction(({ named }) => named("purse", () => new Purse()));
    const migrate = vi.fn((purse) => {
      purse.coins *= 100;
    });
    await server.restart({ name: "g", classes: [Purse], version: 1, migrate });
    const [{ value }] = (await server.listNamed()).items;
    expect(value).toBeInstanceOf(Purse);
    expect(value.coins).toBe(100);
    expect(migrate).toHaveBeenCalledExactlyOnceWith(value, 0, "purse");
    expect(await server.transaction(({ named }) => named("purse").coins)).toBe(100);
    expect((await server.listNamed()).items[0].value.coins).toBe(100);
  });

  test("reads only its page from the store", async () => {
    const server = createTestServer(GAME, { durable: true });
    await create(server, upTo(300).map(String));
    const get = vi.spyOn(MemoryKeyValueStore.prototype, "get");
    onTestFinished(() => get.mockRestore());
    expect(namesOf(await server.listNamed({ after: "2", limit: 3 }))).toEqual(["20", "200", "201"]);
    expect(get).toHaveBeenCalledTimes(4);
  });

  test("has its keys in order through many changes", () => {
    const below = dice(2);
    const keys = new SortedKeys();
    const model = new Set();
    const change = (method, key) => {
      keys[method](key);
      model[method](key);
    };
    for (const _ of upTo(6000)) change(below(4) === 0 ? "delete" : "add", `${below(4000)}`);
    for (const key of [...model]) if (key.startsWith("2")) change("delete", key);
    const sorted = [...model].sort();
    expect([...keys.range("")]).toEqual(sorted);
    expect([...keys.range("3", "35")]).toEqual(sorted.filter((key) => key.startsWith("3") && key >= "35"));
  });
});

describe("an inner game", () => {
  class Badge {}
  const inner = (name, more) => ({ name, onJoin: (room) => earn({ named: room.named.bind(room) }), ...more });

  test("has its own named objects, unless it has sharesNamed", async () => {
    const games = { own: inner("own"), chess: inner("chess", { sharesNamed: true }) };
    const server = createTestServer({ ...inner("hall"), games });
    for (const room of ["main", "own", "chess", "chess/2"]) await server.join({ room });
    expect(await server.transaction(earn)).toBe(4);
    expect(await server.transaction(earn, { game: "chess" })).toBe(5);
    expect(await server.transaction(earn, { game: "own" })).toBe(2);
    expect((await server.room("chess").listNamed()).items[0].value).toEqual({ coins: 5 });
    expect(await createTestServer(games.chess).transaction(earn)).toBe(1);
    expect(() => defineGame({ name: "g", sharesNamed: "yes" })).toThrow("must be of type boolean");
  });

  test("that shares uses the outer game's version, migrate and classes", async () => {
    class Rook {}
    const migrate = vi.fn();
    const hall = (version, more) => ({
      name: "hall",
      classes: [Badge],
      games: { chess: { name: "chess", sharesNamed: true, classes: [Rook], version, migrate } },
      ...more,
    });
    const inChess = (task) => server.transaction(task, { game: "chess" });
    const server = createTestServer(hall(7), { durable: true });
    await inChess(({ named }) => named("shelf", () => [new Badge()]));
    await expect(inChess(({ named }) => named("shelf").push(new Rook()))).rejects.toThrow("use the classes of hall");
    await server.restart(
      hall(8, { version: 1, migrate: (data, from, name) => (name === undefined ? data : [...data, from]) }),
    );
    expect((await server.listNamed({ game: "chess" })).items[0].value).toStrictEqual([new Badge(), 0]);
    expect(await inChess(({ named }) => named("shelf"))).toStrictEqual([new Badge(), 0]);
    expect(migrate).not.toHaveBeenCalled();
  });
});

describe("in a cluster", () => {
  const holders = (redis) => redis.hgetall("zstar:{g}:holders");

  test("transfers on all nodes at once keep the total, and a listing moves no object", WITH_REDIS, async () => {
    const { nodes, redis } = await startCluster(GAME, GAME, GAME);
    const below = dice(3);
    const expected = Array(4).fill(0);
    const transfer = (node) => {
      const from = below(4);
      const to = below(4);
      expected[from]--;
      expected[to]++;
      return node.transaction(({ named }) => {
        account(named, from).coins--;
        account(named, to).coins++;
      });
    };
    const work = async (node) => {
      for (const _ of upTo(5)) await Promise.all(upTo(8).map(() => transfer(node)));
    };
    await Promise.all(nodes.map(work));
    const before = await holders(redis);
    for (const node of nodes) expect((await node.listNamed()).items.map(({ value }) => value.coins)).toEqual(expected);
    expect(await holders(redis)).toEqual(before);
  });

  test("a node that stops finishes a transaction that waits for another node's object", WITH_REDIS, async () => {
    const { nodes } = await startCluster(GAME, GAME);
    const [staying, stopping] = nodes;
    await create(staying, upTo(20).map(String));
    // The transaction runs again for each object, so it outlasts the other steps of the stop.
    const deleting = stopping.transaction(({ deleteNamed }) => upTo(20).map(String).forEach(deleteNamed));
    await stopping.close();
    await deleting;
    expect(await staying.listNamed()).toEqual({ items: [] });
  });

  test("a steady stream of transactions does not hold up a stop, and none is lost", WITH_REDIS, async () => {
    const { nodes } = await startCluster(GAME, GAME);
    const [staying, stopping] = nodes;
    const confirmed = [];
    let count = 0;
    // Each transaction starts the next before it has its object, so that one of them is always waiting.
    const startNext = () => {
      const name = `${count++}`;
      let isFirstRun = true;
      const task = ({ named }) => {
        if (isFirstRun) setImmediate(startNext);
        isFirstRun = false;
        named(name, () => ({}));
      };
      stopping.transaction(task).then(
        () => confirmed.push(name),
        ({ code }) => expect(code).toBe("closed"),
      );
    };
    startNext();
    await expect.poll(() => confirmed.length, { timeout: 10_000, interval: 5 }).toBeGreaterThan(0);
    await stopping.close();
    expect(stopping.logs.filter(({ level }) => level === "warn")).toEqual([]);
    expect((await listAll(staying, { limit: 1000 })).flatMap(namesOf)).toEqual(confirmed.sort());
  });

  test("a transaction is not confirmed by a node that has lost its lease, and the next works", WITH_REDIS, async () => {
    const { nodes, redis } = await startCluster(GAME);
    const [node] = nodes;
    await node.transaction(earn);
    const { store } = node.room().context.groupCommit;
    vi.spyOn(store, "commit").mockImplementationOnce(async () => {
      await redis.flushall();
      throw new Error("the answer was lost");
    });
    await expect(node.transaction(earn)).rejects.toMatchObject({ code: "store-unavailable" });
    expect(await node.transaction(earn)).toBe(1);
  });

  test("the objects of format 1 are indexed once, and large ones are read in parts", WITH_REDIS, async () => {
    const { nodes, redis } = await startCluster(GAME, GAME);
    const names = upTo(3000).map(String).sort();
    const padding = "x".repeat(1000);
    const record = JSON.stringify([
      ["a", "", 0, [1]],
      ["a", "", padding],
    ]);
    await redis.hset("zstar:{g}:named", Object.fromEntries(names.map((name) => [`g/${name}`, record])));
    await nodes[0].transaction(({ deleteNamed }) => deleteNamed("999"));
    const [pages] = await Promise.all([
      listAll(nodes[0], { limit: 1000 }),
      nodes[1].listNamed(),
      create(nodes[1], ["new"]).then(() => nodes[1].transaction(({ deleteNamed }) => deleteNamed("new"))),
    ]);
    const items = pages.flatMap((page) => page.items).filter(({ name }) => name !== "new");
    expect(items).toEqual(names.slice(0, -1).map((name) => ({ name, value: [padding] })));
    const { store } = (await nodes[0].open()).context.groupCommit;
    expect((await store.readNamed({ prefix: "g/", from: "g/", limit: 1000 })).objects.length).toBeLessThan(300);
    await redis.config("RESETSTAT");
    await nodes[1].listNamed({ after: "5", limit: 10 });
    const statistics = await redis.info("commandstats");
    expect(statistics).toContain("cmdstat_hget:calls=11,");
    expect(statistics).not.toContain("hscan");
  });
});
