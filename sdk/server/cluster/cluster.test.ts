// @module-tag slow
import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { deferred } from "../../core/deferred.ts";
import { matchmake, serve } from "../../index.ts";
import { chatOf, joinAt, rawSocket, start } from "../../sdk.fixture.ts";
import { dice } from "../../state/mutations.fixture.ts";
import {
  freePort,
  joinBank,
  KILLS,
  openForBusiness,
  redisServer,
  startBank,
  startRedis,
} from "../persistence/bank.fixture.ts";

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const eventually = (read) => expect.poll(read, { timeout: 30_000 });
/** A busy test machine must not cost a lease where the test does not ask for that. */
const PATIENT = { leaseMs: 20_000 };

function inspect(redis) {
  const client = new Redis(redis.url).on("error", () => {});
  onTestFinished(() => client.disconnect());
  return client;
}

async function cluster(game, count = 2) {
  const redis = await startRedis();
  const nodes = [];
  for (const _ of upTo(count)) nodes.push(await start(game, { redis: redis.url, cluster: PATIENT }));
  const ownerOf = (room) => nodes.find(({ rooms }) => rooms.has(room));
  return { redis, nodes, ownerOf, otherThan: (room) => nodes.find(({ rooms }) => !rooms.has(room)) };
}

async function banks(count, cluster = { leaseMs: 1000 }) {
  const redis = await startRedis();
  const options = await Promise.all(
    upTo(count).map(async () => ({ redis: redis.url, cluster, port: await freePort() })),
  );
  const nodes = await Promise.all(options.map((own) => startBank(own)));
  const keys = inspect(redis);
  const indexOfOwner = async (room) => {
    const { address } = JSON.parse(await keys.hget("zstar:{bank}:nodes", await keys.hget("zstar:{bank}:owners", room)));
    return nodes.findIndex(({ url }) => url.includes(address));
  };
  // So that each client is told of all of them.
  for (const { url } of nodes)
    await eventually(async () => (await joinBank(url)).server.options.get("nodes")?.split(",").length).toBe(count);
  return { redis, nodes, options, indexOfOwner };
}

describe.skipIf(redisServer === undefined)("with Redis, if that is installed", () => {
  test("an empty room expires once, and is then new on every node", async () => {
    const closed = [];
    const { nodes } = await cluster({
      name: "g",
      expireAfterMs: 2000,
      state: () => ({ visits: 0 }),
      onJoin: (room) => room.state.visits++,
      onClose: (room) => closed.push(room.name),
    });
    const first = await joinAt(nodes[0].url, { room: "brief" });
    await first.close();
    await eventually(() => closed).toEqual(["brief"]);
    const second = await joinAt(nodes[1].url, { room: "brief" });
    expect(second.state.visits).toBe(1);
    expect(closed).toEqual(["brief"]);
  });

  test("a player reaches its room through any node, on every carrier, and logs in once", async () => {
    const logins = [];
    const login = ({ name, address }) => logins.push(address) && { data: { rank: new Map([[name, 1n]]) } };
    const { ownerOf, otherThan } = await cluster({ name: "g", login, messages: { object: { unreliable: true } } });
    const [room, { port }] = [ownerOf("main").room(), otherThan("main")];
    room.send("object", 1, 1, [0, 0, 0]);
    for (const scheme of ["zstar", "zstar+bin", "zstar+udp", "zstar+bin+udp", "ws"]) {
      const client = await joinAt(`${scheme}://127.0.0.1:${port}/`, { name: scheme });
      client.chat("é".repeat(30_000));
      await client.ping();
      room.send("object", 1, 1, [logins.length, 0, 0]);
      await eventually(() => client.scene.object(1).position[0]).toBe(logins.length);
      expect([chatOf(client)[0].length, [...room.players][0].data.rank.get(scheme)]).toEqual([
        scheme.length + 30_002,
        1n,
      ]);
      await client.close("done");
      expect([(await client.closed).by, room.players.size]).toEqual(["self", 0]);
    }
    const replies = await (await rawSocket(port)).end("0 0 chatMSG si\nhi\n0\n\n").replies;
    expect([replies.at(-1).values[0], logins]).toEqual(["guest6: hi", Array(6).fill("127.0.0.1")]);
  });

  test("rooms go to the node with the least to do", async () => {
    const { nodes } = await cluster({ name: "g" }, 3);
    for (const n of upTo(12)) await joinAt(`${nodes[0].url}room${n}`);
    expect(Math.min(...nodes.map(({ rooms }) => rooms.size))).toBeGreaterThanOrEqual(3);
  });

  test("transactions that want the same named objects in opposite orders all happen", async () => {
    let runs = 0;
    const { nodes } = await cluster({
      name: "g",
      messages: { add: "ss" },
      on: {
        add: (room, _player, ...names) => ++runs && names.map((name) => room.named(name, () => ({ count: 0 })).count++),
      },
    });
    const clients = [
      await joinAt(nodes[0].url, { messages: { add: "ss" } }),
      await joinAt(`${nodes[1].url}far`, { messages: { add: "ss" } }),
    ];
    await Promise.all(
      clients.map(async (client, at) => {
        for (const _ of upTo(50)) await client.ping(client.send("add", ...(at === 0 ? "ab" : "ba")));
      }),
    );
    const room = nodes[1].room("far");
    expect(await room.transaction(() => [..."ab"].map((name) => room.named(name).count))).toEqual([100, 100]);
    expect(runs).toBeGreaterThan(100);
  });

  test("a transaction and a sweep get any number of named objects, and one that makes up names fails", async () => {
    const { ownerOf } = await cluster({ name: "g", state: () => new Set() }, 1);
    const room = ownerOf("main").room();
    const count = (name) => ++room.named(name, () => ({ count: 0 })).count;
    expect(await room.transaction(() => upTo(150).map((n) => count(`paid/${n}`)))).toEqual(Array(150).fill(1));
    let made = 0;
    await expect(room.transaction(() => count(`new/${made++}`))).rejects.toThrow("changed which named objects");
    await joinAt(ownerOf("main").url);
    room.sweep(upTo(20), 1, (n) => count(`swept/${n}`) && room.state.add(n));
    await eventually(() => room.state.size).toBe(20);
  });

  test("a node whose rooms never pause in using a named object still gives it up", async () => {
    const {
      nodes: [busy],
      redis,
    } = await cluster({ name: "g" }, 1);
    const rooms = await Promise.all(upTo(8).map((n) => busy.open(`room${n}`)));
    const other = await (await start({ name: "g" }, { redis: redis.url, cluster: PATIENT })).open("other");
    const work = { done: 0, isOver: false };
    const pay = (room) => room.named("bank", () => ({ count: 0 })).count++;
    const loops = [...rooms, ...rooms, ...rooms].map(async (room) => {
      while (!work.isOver) {
        const user = `user/${work.done++}`;
        await room.transaction(() => [pay(room), room.named(user, () => ({}))]);
      }
    });
    await eventually(() => work.done).toBeGreaterThan(100);
    await other.transaction(() => pay(other));
    work.isOver = true;
    await Promise.all(loops);
    expect(await other.transaction(() => pay(other))).toBe(work.done + 1);
  });

  test("a named object that a node asks for between two leases is not lost to the others", async () => {
    const [loss, counted] = [deferred(), deferred()];
    const count = (room) => room.transaction(() => ++room.named("top", () => ({ count: 0 })).count);
    const onClose = async (room) => counted.resolve(await loss.promise.then(() => count(room)));
    const { redis, nodes } = await cluster({ name: "g" }, 1);
    const log = ({ message }) => message.includes("silent past its lease") && loss.resolve();
    const loser = await start({ name: "g", onClose }, { redis: redis.url, cluster: { leaseMs: 5000 }, log });
    await count(nodes[0].room());
    const keys = inspect(redis);
    const den = await loser.open("den");
    await den.transaction(() => {});
    const id = await keys.hget("zstar:{g}:owners", "den");
    den.close();
    await eventually(() => keys.hget("zstar:{g}:owners", "den")).toBe(null);
    // As another node does that takes it for dead.
    await keys.multi().hdel("zstar:{g}:commits", id).hdel("zstar:{g}:nodes", id).exec();
    expect([await counted.promise, await count(nodes[0].room())]).toEqual([2, 3]);
  });

  test("a channel that is everywhere, and a queue, reach across nodes", async () => {
    const onJoin = (room, player) => room.channel("news", { everywhere: true }).add(player);
    const { nodes, ownerOf, redis } = await cluster({ name: "g", onJoin, queues: { duel: { teams: [1, 1] } } });
    const [ada, bob] = [await joinAt(nodes[0].url, { name: "ada" }), await joinAt(`${nodes[0].url}far`)];
    expect(ownerOf("main")).not.toBe(ownerOf("far"));
    const keys = inspect(redis);
    await eventually(async () => (await keys.pubsub("NUMSUB", "zstar:{g}:0:channel:g/news"))[1]).toBe(2);
    ada.chat("extra!", "news");
    expect([await bob.once("chatMSG"), await ada.ping().then(() => chatOf(ada))]).toEqual([
      ["ada: extra!", 1],
      ["ada: extra!"],
    ]);
    const pair = await Promise.all(nodes.map(({ url }) => matchmake(`${url}duel`)));
    expect(ownerOf(pair[0].server.options.get("room")).rooms.get(pair[1].server.options.get("room")).players.size).toBe(
      2,
    );
    await Promise.all(pair.map((client) => client.close()));
  });

  test("a resume on another node, while the old socket is open, leaves one player and no gap", async () => {
    const { ownerOf, otherThan } = await cluster({ name: "g" });
    const room = ownerOf("main").room();
    const hello = (...options) => `0 0 hello s[*s\nada\n${options.length}\n${options.join("\n")}\n\n`;
    const old = await rawSocket(ownerOf("main").port);
    old.write(hello("resume=new"));
    await old.until("olleh");
    for (const text of ["one", "two"]) room.chat(text);
    const token = old.found[0].values[1].find((option) => option.startsWith("resume="));
    const replies = await (await rawSocket(otherThan("main").port)).end(
      `${hello(token, "handled=1")}0 0 chatMSG si\nthree\n0\n\n`,
    ).replies;
    expect(replies[0].values[1]).toContain("resumed=1");
    expect(chatOf({ received: replies })).toEqual(["two", "ada: three"]);
    expect([(await old.replies).at(-1).name, room.players.size]).toEqual(["bye", 1]);
  });

  test("a node that stops hands its rooms, players and tasks over", async () => {
    const events = [];
    const hooks = ["onJoin", "onLeave", "onResume", "onUnload"].map((name) => [
      name,
      (room) => room.name === "main" && events.push(name),
    ]);
    const { ownerOf, otherThan } = await cluster({
      name: "g",
      state: () => [],
      tasks: { note: (room) => room.state.push(1) },
      ...Object.fromEntries(hooks),
    });
    const [first, second] = [ownerOf("main"), otherThan("main")];
    const client = await joinAt(second.url);
    await first.room().transaction(() => first.room().schedule("note", { everyMs: 20 }));
    const back = new Promise((resolve) => client.onReconnect(resolve));
    await first.close();
    expect(await back).toBe(true);
    expect(second.room().wasLoaded).toBe(true);
    const { length } = second.room().state;
    await eventually(() => client.state.length).toBeGreaterThan(length);
    expect(events).toEqual(["onJoin", "onUnload", "onResume"]);
  });

  test("the only node keeps its players through a restart, and their kicks", async () => {
    const options = { redis: (await startRedis()).url, cluster: PATIENT, port: await freePort() };
    const first = await start({ name: "g" }, options);
    const ada = await joinAt(`${first.url}den`);
    const bob = await joinAt(`${first.url}attic`);
    const back = new Promise((resolve) => ada.onReconnect(resolve));
    const attic = first.rooms.get("attic");
    // The connection is gone before the `bye` can be written, so only the next process can tell the client.
    for (const player of attic.players) player.link.stream.destroy();
    attic.close("game over");
    await first.close();
    const second = await start({ name: "g" }, options);
    expect(await back).toBe(true);
    expect(await bob.closed).toEqual({ by: "peer", code: "bye", reason: "game over" });
    expect(second.rooms.has("attic")).toBe(false);
  });

  test("a draining node gets no new rooms, and its own stay open until they are empty", async () => {
    const { ownerOf, otherThan } = await cluster({ name: "g" });
    const [draining, other] = [ownerOf("main"), otherThan("main")];
    const ada = await joinAt(draining.url);
    const drained = draining.drain();
    await eventually(async () => {
      const client = await joinAt(draining.url).catch(() => undefined);
      await client?.close();
      return client !== undefined && !client.server.options.has("nodes");
    }).toBe(true);
    for (const room of ["a", "b", "c"]) {
      await joinAt(draining.url + room);
      expect(ownerOf(room)).toBe(other);
    }
    await (await joinAt(other.url)).close();
    await ada.close();
    expect(await drained).toBe(0);
  });

  test("a node keeps alive the WebSockets that it relays", async () => {
    const options = { redis: (await startRedis()).url, cluster: PATIENT, limits: { silenceMs: 200 } };
    const owner = await start({ name: "g" }, options);
    const socket = new WebSocket(`ws://127.0.0.1:${(await start({ name: "g" }, options)).port}/`);
    onTestFinished(() => socket.terminate());
    await once(socket, "open");
    socket.send("0 0 hello\n\n");
    for (let pings = 0; pings < 4; pings++) await once(socket, "ping");
    expect(owner.room().players.size).toBe(1);
    socket.pause();
    await eventually(() => owner.room().players.size).toBe(0);
  });

  test("a login's data and a transaction that runs again give the same result on every node", async () => {
    class Purse {
      gold = 7;
      count = () => this.gold;
    }
    const { nodes, ownerOf } = await cluster({
      name: "g",
      login: ({ name }) => ({ data: { bag: [], since: new Date(5), ...(name === "rich" && { purse: new Purse() }) } }),
      on: {
        chatMSG(room, { data, id }) {
          data.bag.push("coin");
          room.named(`bank/${id}`, () => ({}));
          room.chat(`${data.bag} ${data.since.getTime()} ${data.purse?.count()}`);
        },
      },
    });
    expect(ownerOf("main")).toBeDefined();
    for (const { url } of nodes) {
      for (const [name, expected] of Object.entries({ poor: "coin 5 undefined", rich: "coin 5 7" })) {
        const client = await joinAt(url, { name });
        client.chat("pay");
        await client.ping();
        expect(chatOf(client)).toEqual([expected]);
      }
    }
  });

  test("the link between nodes takes nobody who lacks the secret", async () => {
    const { redis, nodes } = await cluster({ name: "g" }, 1);
    const [{ port }] = (await inspect(redis).hvals("zstar:{g}:nodes")).map((entry) => JSON.parse(entry));
    const text = JSON.stringify({ secret: "guess", encoding: "text", admission: { name: "admin", room: "main" } });
    for (const bytes of [
      Buffer.concat([Buffer.of(0, text.length, 0, 0, 0), Buffer.from(text)]),
      Buffer.of(0, 255, 255, 255, 255),
    ]) {
      const socket = connectTcp(port, "127.0.0.1").resume();
      socket.write(bytes);
      await once(socket, "close");
    }
    expect(nodes[0].room().players.size).toBe(0);
  });

  test("a node says what is wrong with its Redis", async () => {
    const { url: redis } = await startRedis();
    await start({ name: "g", version: 1 }, { redis });
    await expect(serve({ name: "g" }, { port: 0, redis })).rejects.toMatchObject({
      code: "store-incompatible",
      message: expect.stringContaining("written by version 1 of g"),
    });
    await expect(
      serve({ name: "g" }, { port: 0, redis: `redis://:secret@127.0.0.1:${await freePort()}` }),
    ).rejects.toMatchObject({
      code: "store-unavailable",
      message: expect.stringMatching(/^cannot reach Redis at 127.0.0.1:\d+: connect ECONNREFUSED/),
    });
    await expect(serve({ name: "g" }, { port: 0, redis: "127.0.0.1:6379" })).rejects.toThrow("has the form redis://");
  });

  test("gold is neither made nor lost while three nodes are killed at random moments", {
    timeout: 20_000 * KILLS + 30_000,
  }, async () => {
    const [{ nodes, options, indexOfOwner }, below] = [await banks(3), dice(2)];
    const bank = await openForBusiness(nodes.map(({ url }) => url));
    for (let kills = 0; kills < KILLS; kills++) {
      await bank.progress(1 + below(20));
      const victim = below(3) === 0 ? below(3) : await indexOfOwner(`room${below(4)}`);
      await nodes[victim].stop("SIGKILL");
      await Promise.all([bank.audit(), startBank(options[victim]).then((node) => nodes.splice(victim, 1, node))]);
    }
    await bank.close();
    expect(bank.resumes.length).toBeGreaterThan(0);
  });

  test("a node that wakes past its lease writes nothing, and each room has one owner", async () => {
    const { nodes, indexOfOwner } = await banks(2);
    const first = await joinBank(`${nodes[0].url}room0`);
    const sleeper = await indexOfOwner("room0");
    const stranded = await joinBank(`${nodes[sleeper].url}room0`, { resume: false });
    await first.close();
    const bank = await openForBusiness([nodes[1 - sleeper].url]);
    await bank.progress(5);
    nodes[sleeper].child.kill("SIGSTOP");
    await eventually(() => indexOfOwner("room0").catch(() => sleeper)).toBe(1 - sleeper);
    stranded.send("move", 0, 0, 1, 999);
    const answer = stranded.ping().then(
      () => "a pong",
      () => "no answer",
    );
    await bank.progress(5);
    nodes[sleeper].child.kill("SIGCONT");
    expect(await answer).toBe("no answer");
    await eventually(() => nodes[sleeper].log).toContain("silent past its lease");
    await (await joinBank(`${nodes[sleeper].url}room0`)).ping();
    await bank.close();
  });

  test.each(["SIGSTOP", "SIGKILL"])(
    "while Redis is away by %s nothing is acknowledged, and all goes on after",
    async (signal) => {
      const { redis, nodes } = await banks(2);
      const bank = await openForBusiness(nodes.map(({ url }) => url));
      await bank.progress(5);
      redis.process.child.kill(signal);
      for (const { url } of nodes)
        await eventually(async () => (await fetch(`${url.replace("zstar", "http")}health`)).status).toBe(503);
      const receipts = bank.receipts.flat().length;
      await expect(bank.customers[0].ping({ signal: AbortSignal.timeout(1200) })).rejects.toThrow("timeout");
      expect(bank.receipts.flat()).toHaveLength(receipts);
      await (signal === "SIGSTOP" ? redis.process.child.kill("SIGCONT") : redis.restart());
      await bank.progress(5);
      await bank.close();
    },
  );
});
