// A game among the real programs that surround it: web frameworks, nginx, a browser, a cluster and a machine's addresses.
// @module-tag slow
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import express from "express";
import fastify from "fastify";
import { Server as SocketIoServer } from "socket.io";
import { createServer as createVite } from "vite";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { joinOrCreate, listRooms, matchmake } from "../index.ts";
import { findProgram, joinAt, lobby, REQUIRES_TOOLS, scratchFolder, start } from "../sdk.fixture.ts";
import { nginxPath, startNginx } from "../transport/http/nginx.fixture.ts";
import { browserTest, eventually, openViewer, type } from "../viewer/browser/viewer.fixture.ts";
import { assetFolder } from "../viewer/render/models.fixture.ts";
import { attachTo, greet, listenOn, recordingLogins } from "./http.fixture.ts";
import { redisServer, startRedis } from "./persistence/bank.fixture.ts";

const post = (url, body) =>
  fetch(url, { method: "POST", body: JSON.stringify(body), headers: { "content-type": "application/json" } });

async function firstMessageOf(url, protocols) {
  const socket = new WebSocket(url, protocols);
  const [message] = await once(socket, "message");
  socket.terminate();
  return String(message);
}

test("Express, Socket.IO and Vite share their server with a game, and outlive it", async () => {
  const app = express().post("/play/paid", express.json(), (request, response) => response.json(request.body));
  const web = createServer(app);
  const root = scratchFolder();
  const settings = { middlewareMode: true, hmr: { server: web }, watch: null };
  const vite = await createVite({ root, base: "/play/", configFile: false, logLevel: "silent", server: settings });
  onTestFinished(() => vite.close());
  const game = await attachTo(web, lobby, { path: "/play" });
  // Socket.IO closes the upgrades that it does not know, after this time.
  const io = new SocketIoServer(web, { destroyUpgradeTimeout: 1 });
  onTestFinished(() => io.engine.close());
  const host = `127.0.0.1:${await listenOn(web)}`;
  const expectSiteToWork = async () => {
    expect(await (await post(`http://${host}/play/paid`, { coins: 5 })).json()).toEqual({ coins: 5 });
    expect(await firstMessageOf(`ws://${host}/socket.io/?EIO=4&transport=websocket`)).toMatch(/^0{"sid"/);
    expect(await firstMessageOf(`ws://${host}/play/`, "vite-hmr")).toContain("connected");
  };

  const client = await joinAt(`${game.url}a/b`);
  await expectSiteToWork();
  await client.ping();
  expect(client.player.room).toBe("a/b");
  expect((await fetch(`http://${host}/play/health`)).status).toBe(200);
  await game.close();
  await expectSiteToWork();
  expect((await fetch(`http://${host}/play/health`)).status).toBe(404);
});

test("Fastify shares its server with a game, and closes it", async () => {
  const app = fastify().post("/paid", async ({ body }) => body);
  const game = await attachTo(app.server, lobby, { path: "/play" });
  app.addHook("preClose", () => game.close());
  const origin = await app.listen({ port: 0, host: "127.0.0.1" });
  const client = await joinAt(`${game.url}r`, { resume: false });
  expect(client.player.room).toBe("r");
  expect(await (await post(`${origin}/paid`, { coins: 5 })).json()).toEqual({ coins: 5 });
  expect(await (await fetch(`${origin}/play/.zstar/status`)).json()).toEqual({ name: "lobby", players: 1 });
  await app.close();
  expect((await client.closed).code).toBe("bye");
});

test("an Express app is a handler, and leaves the viewer what it does not know", async () => {
  const handler = express().post("/paid", express.json(), (request, response) => response.json(request.body));
  const origin = `http://127.0.0.1:${(await start(lobby, { handler })).port}`;
  expect(await (await post(`${origin}/paid`, { coins: 5 })).json()).toEqual({ coins: 5 });
  expect(await (await fetch(`${origin}/room`, { headers: { accept: "text/html" } })).text()).toContain("<canvas");
});

describe.skipIf(nginxPath === undefined).each([
  ["keeps the path", { strips: false }, { path: "/games/cards" }],
  ["removes the path", { strips: true }, { path: "/games/cards" }],
  ["removes a path that the server does not know", { strips: true }, {}],
])("behind an nginx that %s", (_how, front, options) => {
  async function behindNginx(game) {
    const recording = recordingLogins(game);
    const server = await start(recording.game, { ...options, trustProxy: "127.0.0.1", assets: assetFolder() });
    return { server, logins: recording.logins, ...(await startNginx(server.port, { ...front, path: "/games/cards" })) };
  }

  test("clients reach their rooms, their matches and the lobby, from their own addresses", async () => {
    const { server, url, page, logins } = await behindNginx({
      ...lobby,
      queues: { duel: { teams: [1] } },
    });
    expect((await joinAt(url)).player.room).toBe("main");
    expect((await joinAt(`${url}caf%C3%A9/1`, { encoding: "binary" })).player.room).toBe("café/1");
    expect((await joinAt(url, { room: "games/cards/x" })).player.room).toBe("games/cards/x");
    const match = await matchmake(`${url}duel`);
    expect(server.rooms.has(match.player.room) && match.player.room).toMatch(/^duel/);
    await match.close();
    const host = await joinOrCreate(url);
    expect((await listRooms(url)).map(({ name }) => name)).toEqual([host.player.room]);
    expect((await joinAt(url + host.player.room)).player.room).toBe(host.player.room);
    await host.close();
    await greet(url, { localAddress: "127.0.0.9", headers: { "x-forwarded-for": "192.0.2.1" } });
    expect(logins.at(-1).address).toBe("127.0.0.9");
    expect((await fetch(`${page}health`, { method: "OPTIONS" })).status).toBe(200);
  });

  browserTest("the viewer loads its files and assets, follows primary, and sends its cookie", async () => {
    const onCreate = (room) => room.send("textureSet", room.name === "a/b" ? "halves.png" : "/halves.png?2", 1);
    const { server, page: address, logins } = await behindNginx({ ...lobby, onCreate });
    const answers = new Map();
    const before = async (blank) => {
      blank.on("response", (response) => answers.set(response.url(), response.status()));
      await blank.context().addCookies([{ name: "id", value: "7", url: address }]);
    };
    const page = await openViewer(`${address}a/b`, { before });
    expect([logins[0].room, logins[0].headers.cookie]).toEqual(["a/b", "id=7"]);
    await type(page, "!zcmd meshShape is 1 box");
    await type(page, "!zcmd object ii[3f 1 1 0 0 -5");
    await eventually(() => answers.get(`${address}halves.png`)).toBe(200);
    for (const [from, primary, to] of [
      ["a/b", "/c", "c"],
      ["c", "?room=d/e", "d/e"],
    ]) {
      server.room(from).send("primary", primary);
      await page.waitForURL(address + to);
    }
    await page.reload();
    await eventually(() => logins.map(({ room }) => room)).toEqual(["a/b", "c", "d/e", "d/e"]);
    expect([...answers].filter(([url, status]) => !url.startsWith(address) || status >= 400)).toEqual([]);
  });
});

test.skipIf(redisServer === undefined)(
  "nodes on shared web servers form a cluster, and pass a client's request on",
  async () => {
    const redis = await startRedis();
    const logins = [];
    // Data that cannot be stored makes the room's own node run the login again.
    const login = ({ address, headers }) => logins.push(`${address} ${headers.cookie}`) && { data: { own: () => {} } };
    const nodes = [];
    for (const _ of [1, 2]) {
      const web = createServer();
      const options = { redis: redis.url, cluster: { leaseMs: 20_000 }, path: "/play", trustProxy: "loopback" };
      nodes.push(await attachTo(web, { ...lobby, login }, options));
      await listenOn(web);
    }
    const addresses = nodes.map(({ port }) => `127.0.0.1:${port}`).sort();
    const nodesOf = async ({ url }) => (await joinAt(`${url}own`)).server.options.get("nodes")?.split(",").sort();
    await eventually(() => nodesOf(nodes[1])).toEqual(addresses);
    const headers = { "x-forwarded-for": "192.0.2.1", cookie: "id=7" };
    logins.length = 0;
    expect(await greet(`${nodes[0].url}own`, { headers, options: { room: "play/own" } })).toMatchObject({
      room: "own",
      basePath: "/play/",
    });
    expect(logins).toEqual(["192.0.2.1 id=7", "192.0.2.1 id=7"]);
  },
);

const hasNamespaces = findProgram("unshare") !== undefined && spawnSync("unshare", ["-rn", "ip", "link"]).status === 0;

test.skipIf(!hasNamespaces && !REQUIRES_TOOLS)(
  "on every address, UDP answers from the one that was asked, and login sees plain IPv4",
  () => {
    const file = join(scratchFolder(), "try.mjs");
    writeFileSync(
      file,
      `import { execSync } from "node:child_process";
      import { createSocket } from "node:dgram";
      import { once } from "node:events";
      import { connect, serve } from ${JSON.stringify(new URL("../../dist/sdk/index.js", import.meta.url).href)};
      const seen = {};
      for (const [index, host] of ["0.0.0.0", "::"].entries()) {
        const server = await serve({ name: "g", login: ({ address }) => ({ name: address }) }, { host, port: 0 });
        const added = "10.77.1." + (index + 1);
        execSync("ip address add " + added + "/32 dev lo");
        // With this route, the system would answer from 10.77.0.1, whichever address a client has asked.
        for (const to of ["10.77.0.2", added]) execSync("ip route replace table local local " + to + " dev lo src 10.77.0.1");
        const urls = ["zstar", "ws", "zstar+udp"].map((scheme) => scheme + "://127.0.0.1");
        urls.push(...["127.0.0.2", "10.77.0.2", added].map((to) => "zstar+udp://" + to));
        seen[host] = [];
        for (const url of urls) {
          const client = await connect(url + ":" + server.port + "/");
          seen[host].push(client.player.name);
          await client.close();
        }
        await server.close();
      }
      const other = createSocket({ type: "udp4", reuseAddr: true });
      await once(other.bind(7000), "listening");
      seen.taken = await serve({ name: "g" }, { host: "0.0.0.0", port: 7000 }).then((server) => server.close(), (error) => error.code);
      other.close();
      console.log(JSON.stringify(seen));`,
    );
    const script = 'ip link set lo up && for n in 1 2; do ip address add 10.77.0.$n/32 dev lo; done && exec "$@"';
    const { stdout, stderr } = spawnSync("unshare", ["-rn", "sh", "-c", script, "sh", process.execPath, file], {
      encoding: "utf8",
      timeout: 50_000,
    });
    const addresses = [...Array(4).fill("127.0.0.1"), "10.77.0.1", "10.77.0.1"];
    expect(stderr).toBe("");
    expect(JSON.parse(stdout)).toEqual({ "0.0.0.0": addresses, "::": addresses, taken: "EADDRINUSE" });
  },
);
