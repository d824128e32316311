// What a node asks of its Redis, and what it does when that lets it down.
// @module-tag slow
import { once } from "node:events";
import { cpSync, writeFileSync } from "node:fs";
import { connect as connectTcp, createServer } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test } from "vitest";
import { serve } from "../../index.ts";
import { chatOf, joinAt, scratchFolder, selfSigned, start } from "../../sdk.fixture.ts";
import { parseRedisUrl } from "../../store/redis/redis-url.ts";
import { DURABLE, launch, redisServer, startRedis } from "../persistence/bank.fixture.ts";
import { eventually, startRedisPair } from "./faults.fixture.ts";
import { createTunnelServer, dialTunnel } from "./tunnel-tls.ts";

const PATIENT = { leaseMs: 5000 };
const list = {
  name: "g",
  state: () => [],
  on: { chatMSG: (room, _player, text) => room.state.push({ text }) },
};
const textsOf = (state) => state.map(({ text }) => text);
const messagesOf = ({ logs }) => logs.map(({ message }) => message).join("\n");
const healthOf = async ({ port }) => (await fetch(`http://127.0.0.1:${port}/health`)).status;

function inspect(url) {
  const client = new Redis(url).on("error", () => {});
  onTestFinished(() => client.disconnect());
  return client;
}

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

describe("a Redis URL", () => {
  test.each([
    ["redis://host", { host: "host", port: 6379, database: 0, tls: undefined, password: undefined }],
    ["REDISS://:p%40ss@host:1/3", { port: 1, password: "p@ss", database: 3, tls: { servername: "host" } }],
    [" rediss://me:pw@[::1]/2/\n", { host: "::1", username: "me", database: 2, tls: { servername: undefined } }],
    ["redis://host?db=4", { database: 4 }],
  ])("%j is read", (url, expected) => expect(parseRedisUrl(url)).toMatchObject(expected));

  test.each([
    ["redis://:hunter2@host/staging", "database number"],
    ["redis://:hunter2@host/-1", "database number"],
    ["redis://:hunter2%zz@host", "percent escape"],
    ["redis://:hunter2#x@host", "has the form"],
    ["redis://:hunter2@host?tls=true", "no parameter"],
  ])("%j is refused, and its password is not shown", (url, cause) => {
    expect(() => parseRedisUrl(url)).toThrow(cause);
    expect(() => parseRedisUrl(url)).not.toThrow("hunter2");
  });

  test("in capitals still means TLS, with the server's name in the handshake", async () => {
    const names = [];
    const SNICallback = (name, done) => names.push(name) && done(null);
    const port = await listening(createTlsServer({ ...selfSigned(), SNICallback }));
    const redis = `REDISS://:hunter2@localhost:${port}`;
    await expect(serve({ name: "g" }, { port: 0, redis })).rejects.toThrow("self-signed certificate");
    expect(names).toEqual(["localhost"]);
  });
});

describe("a link between nodes", () => {
  test("shows neither the secret nor the traffic", async () => {
    const far = await listening(
      createTunnelServer(
        () => "the secret",
        (socket) => socket.on("error", () => {}).pipe(socket),
      ),
    );
    let seen = "";
    const tap = createServer((near) => {
      const onward = connectTcp(far, "127.0.0.1");
      for (const socket of [near, onward])
        socket.on("error", () => {}).on("data", (bytes) => (seen += bytes.toString("latin1")));
      near.pipe(onward).pipe(near);
    });
    const socket = dialTunnel({ host: "127.0.0.1", port: await listening(tap) }, "the secret");
    onTestFinished(() => void socket.destroy());
    socket.write("a player's token");
    expect(String((await once(socket, "data"))[0])).toBe("a player's token");
    expect(seen.length).toBeGreaterThan(100);
    expect(seen).not.toMatch(/the secret|token/);
  });

  test("is made with no peer that has another secret, or a certificate in its place", async () => {
    for (const server of [
      createTunnelServer(
        () => "theirs",
        () => {},
      ),
      createTlsServer(selfSigned()),
    ]) {
      const socket = dialTunnel({ host: "127.0.0.1", port: await listening(server) }, "ours");
      await expect(once(socket, "secureConnect")).rejects.toThrow();
    }
  });
});

describe.skipIf(redisServer === undefined)("with Redis, if that is installed", () => {
  const NO_CONFIG = ["--rename-command", "CONFIG", ""];

  test.each([
    [[], "appendonly no, and needs yes"],
    [["--appendonly", "yes"], "appendfsync everysec, and needs always"],
    [[...DURABLE, "--no-appendfsync-on-rewrite", "yes"], "no-appendfsync-on-rewrite yes"],
    [NO_CONFIG, "appendonly no"],
    [[...DURABLE, ...NO_CONFIG, "--maxmemory-policy", "allkeys-lru"], "maxmemory-policy allkeys-lru"],
    [
      [...DURABLE, ...NO_CONFIG, "--user", "default", "on", "nopass", "~*", "&*", "+@all", "-info"],
      "neither CONFIG nor INFO",
    ],
  ])("one started with %j is refused, unless the risk is accepted", async (settings, risk) => {
    const { url: redis } = await startRedis(settings);
    await expect(serve(list, { port: 0, redis })).rejects.toMatchObject({
      code: "store-unsafe",
      message: expect.stringMatching(`${risk}.*--accept-data-loss`),
    });
    expect(messagesOf(await start(list, { redis, cluster: { acceptDataLoss: true } }))).toContain(risk);
  });

  test("one that denies CONFIG is taken if INFO shows no risk", async () => {
    const { url: redis } = await startRedis([...DURABLE, ...NO_CONFIG, "--maxmemory-policy", "volatile-lru"]);
    expect(messagesOf(await start(list, { redis }))).toContain("check yourself that it has appendfsync always");
  });

  test("one that comes back with unsafe settings is not used until they are mended", async () => {
    const { url: redis } = await startRedis();
    const [node, admin] = [await start(list, { redis, cluster: { leaseMs: 500 } }), inspect(redis)];
    await admin.config("SET", "appendfsync", "no");
    await admin.client("KILL", "TYPE", "normal");
    await eventually(() => messagesOf(node)).toContain("it has appendfsync no");
    await eventually(() => healthOf(node)).toBe(503);
    await admin.config("SET", "appendfsync", "always");
    await eventually(() => healthOf(node)).toBe(200);
  });

  test("a database that cannot be selected is refused, and databases share neither keys nor channels", async () => {
    const { url } = await startRedis();
    await expect(serve(list, { port: 0, redis: `${url}/16` })).rejects.toMatchObject({
      code: "store-unavailable",
      message: expect.stringContaining("cannot use database 16"),
    });
    const game = { name: "g", onJoin: (room, player) => room.channel("news", { everywhere: true }).add(player) };
    const nodes = [];
    for (const database of [1, 1, 2]) nodes.push(await start(game, { redis: `${url}/${database}`, cluster: PATIENT }));
    const [ada, bob, cy] = [await joinAt(nodes[0].url), await joinAt(`${nodes[0].url}far`), await joinAt(nodes[2].url)];
    const admin = inspect(url);
    await eventually(async () => (await admin.pubsub("NUMSUB", "zstar:{g}:1:channel:g/news"))[1]).toBe(2);
    ada.chat("extra!", "news");
    await bob.once("chatMSG");
    await cy.ping();
    expect(chatOf(cy)).toEqual([]);
    expect(await admin.dbsize()).toBe(0);
  });

  test("a node follows a planned failover, also if its URL still names the old primary", async () => {
    const pair = await startRedisPair();
    const node = await start(list, { redis: pair.primary.url, cluster: PATIENT });
    const client = await joinAt(node.url);
    await client.ping(client.chat("before"));
    await pair.failOver();
    await client.ping(client.chat("after"));
    expect((await pair.primary.client.hvals("zstar:{g}:room:main")).join()).toMatch(/before.*after|after.*before/s);
  });

  test("a commit that fails half way is not acknowledged, and is finished before anything is read", async () => {
    const { url: redis } = await startRedis();
    const pay = (room) => {
      room.state.push({ text: "paid" });
      room.named("bob", () => ({ gold: 0 })).gold += 5;
    };
    const first = await start(list, { redis, cluster: { leaseMs: 500 }, limits: { handlerMs: 200 } });
    const admin = inspect(redis);
    await first.room().transaction(() => first.room().named("bob"));
    // The room's records come first in the commit, and then this key fails.
    await admin.set("zstar:{g}:named", "in the way");
    const outcome = first.room().transaction(() => pay(first.room()));
    await eventually(() => messagesOf(first)).toContain("WRONGTYPE");
    await first.close();
    await expect(outcome).rejects.toThrow("before its commit was confirmed");
    await admin.del("zstar:{g}:named");
    const room = (await start(list, { redis })).room();
    expect(textsOf(room.state)).toEqual(["paid"]);
    expect(await room.transaction(() => room.named("bob").gold)).toBe(5);
  });

  test.each([
    ["restored from a backup", ["one", "three"]],
    ["flushed", ["three"]],
  ])("when Redis is %s, each node says so and goes on from what is left", async (how, expected) => {
    const redis = await startRedis();
    const nodes = [];
    for (const _ of [0, 1]) nodes.push(await start(list, { redis: redis.url, cluster: { leaseMs: 2000 } }));
    const client = await joinAt(nodes[0].url);
    const backup = scratchFolder();
    await client.ping(client.chat("one"));
    cpSync(redis.folder, backup, { recursive: true });
    await client.ping(client.chat("two"));
    // Once the server has confirmed the message, the client no longer has it to send again.
    await eventually(() => client.link.session.journal.hasUnconfirmed).toBe(false);
    const back = new Promise((resolve) => client.onReconnect(resolve));
    if (how === "flushed") await inspect(redis.url).flushall();
    else {
      await redis.process.stop("SIGKILL");
      cpSync(backup, redis.folder, { recursive: true });
      await redis.restart();
    }
    expect(await back).toBe(false);
    for (const node of nodes) await eventually(() => messagesOf(node)).toContain("Redis has lost changes");
    await client.ping(client.chat("three"));
    await client.close();
    for (const node of nodes) await node.close();
    expect(textsOf((await start(list, { redis: redis.url })).room().state)).toEqual(expected);
  });

  test("a node does not join while one of format 1 keeps its lease", async () => {
    const { url: redis } = await startRedis();
    const admin = inspect(redis);
    const renew = () =>
      admin.hset("zstar:{g}:nodes", "old", JSON.stringify({ expires: Date.now() + 2000, lease: 2000 }));
    await admin.set("zstar:{g}:label", '{"format":1,"game":"g","versions":{"g":0}}');
    await renew();
    const renewing = setInterval(renew, 100);
    onTestFinished(() => clearInterval(renewing));
    await expect(serve(list, { port: 0, redis })).rejects.toMatchObject({
      code: "store-in-use",
      message: expect.stringContaining("stop all of them first"),
    });
    clearInterval(renewing);
    await start(list, { redis });
    expect(await admin.hexists("zstar:{g}:nodes", "old")).toBe(0);
  });

  describe("code that blocks its node", () => {
    const KINDS = ["message", "task", "continuation", "callback", "hook", "timer", "promptTask"];
    const BLOCKING = Object.fromEntries(KINDS.map((kind) => [kind, "i"]));
    const SERVER = `
      import { Socket } from "node:net";
      import { serve } from ${JSON.stringify(new URL("../../../dist/sdk/index.js", import.meta.url).href)};
      const block = (ms) => (console.error("blocking;"), Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms));
      // The commit then stays in this process, as it does while an earlier one is on its way.
      const stopSending = () => {
        const { write } = Socket.prototype;
        Socket.prototype.write = function (...values) { return this.remotePort !== undefined || write.apply(this, values); };
      };
      const server = await serve({
        name: "g",
        messages: ${JSON.stringify(BLOCKING)},
        on: {
          message: (room, player, ms) => block(ms),
          task: (room, player, ms) => room.schedule("block", { afterMs: 500 }, ms),
          async continuation(room, player, ms) { await null; block(ms); },
          callback: (room, player, ms) => void Promise.resolve().then(() => block(ms)),
          hook: (room, player, ms) => { room.state.ms = ms; room.close(); },
          timer: (room, player, ms) => { stopSending(); room.after(0, () => block(ms)); },
          promptTask: (room, player, ms) => { stopSending(); room.schedule("block", { afterMs: 0 }, ms); },
        },
        state: () => ({ ms: 0 }),
        onClose: (room) => block(room.state.ms),
        tasks: { block: (room, ms) => block(ms) },
      }, { port: 0, udp: false, ...JSON.parse(process.argv[2]) });
      console.log(server.url);`;

    /** The first node has the room, and the client comes by another. */
    async function startThree(handlerMs) {
      const file = join(scratchFolder(), "server.mjs");
      writeFileSync(file, SERVER);
      const options = JSON.stringify({
        redis: (await startRedis()).url,
        cluster: { leaseMs: 1000 },
        limits: { handlerMs },
      });
      const nodes = [];
      for (const _ of [0, 1, 2]) nodes.push(await launch([process.execPath, file, options], /^zstar/));
      const client = await joinAt(nodes[1].url, { messages: BLOCKING });
      const resumes = [];
      client.onReconnect((isResumed) => resumes.push(isResumed));
      return { client, resumes, log: () => nodes.map(({ log }) => log).join("") };
    }

    test("for three leases costs no failover", async () => {
      const { client, resumes, log } = await startThree(30_000);
      await client.ping(client.send("message", 3000));
      expect(resumes).toEqual([]);
      expect(log()).toBe("blocking;\n");
    });

    test.each(KINDS)("for ever in a %s costs one, and is not run again", async (kind) => {
      const { client, resumes, log } = await startThree(1500);
      client.send(kind, 600_000);
      await eventually(log).toContain("it is not run again");
      await client.ping();
      expect(resumes).toEqual([true]);
      expect(log().match(/blocking;/g)).toHaveLength(1);
    });
  });
});
