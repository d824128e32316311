// A game among other things on HTTP: on a shared web server, with a handler, under a path and behind a proxy.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { Agent, createServer, request } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { connect as connectTcp } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { deferred } from "../core/deferred.ts";
import { assetBaseUrl, basePathOf, parseUrl, resolveUrl, urlPathOf } from "../core/url.ts";
import { connect, proxy, serve } from "../index.ts";
import { joinAt, lobby, scratchFolder, selfSigned, start } from "../sdk.fixture.ts";
import { clientOf, createProxyCheck } from "../transport/http/trusted-proxies.ts";
import { resolveAsset } from "../viewer/assets/asset-downloader.ts";
import { attachTo, greet, listenOn, recordingLogins } from "./http.fixture.ts";

const H2C = { connection: "Upgrade, HTTP2-Settings", upgrade: "h2c", "http2-settings": "" };
const PAGE = { accept: "text/html" };

const echo = async (asked, response) => response.end(`site ${asked.method} ${asked.url} ${await text(asked)}`.trim());

async function ask(port, path, { body, ...options } = {}) {
  const asking = request({ host: "127.0.0.1", port, path, agent: false, ...options }).end(body);
  const [response] = await once(asking, "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response), asking };
}

function assetFolder() {
  const folder = scratchFolder();
  writeFileSync(join(folder, "a.png"), "picture");
  return folder;
}

describe("a shared web server", () => {
  test("gives the game its routes under the path, and the site all else", async () => {
    const web = createServer(echo);
    const game = await attachTo(web, lobby, { path: "/play", assets: assetFolder() });
    expect(() => game.url).toThrow(expect.objectContaining({ code: "invalid-call" }));
    const port = await listenOn(web);
    expect([game.url, game.port]).toEqual([`ws://127.0.0.1:${port}/play/`, port]);
    expect((await joinAt(game.url)).player.room).toBe("main");
    expect((await joinAt(`${game.url}a/b`)).player.room).toBe("a/b");
    await expect(connect(`ws://127.0.0.1:${port}/playground`)).rejects.toThrow("200");

    const bodyOf = async (path, options) => (await ask(port, path, options)).body.trim();
    expect(await bodyOf("/play/health")).toBe("ok");
    expect(await bodyOf("/play/health", { headers: H2C })).toBe("ok");
    expect(await bodyOf("/play/a.png")).toBe("picture");
    expect(await bodyOf("/play/a/b", { headers: PAGE })).toContain("<canvas");
    expect((await ask(port, "/play?name=ada", { headers: PAGE })).headers.location).toBe("./play/?name=ada");
    for (const path of ["/", "/health", "/a.png", "/playground", "/play/api", "/play/%zz", "/.zstar/status"])
      expect(await bodyOf(path)).toBe(`site GET ${path}`);
    expect(await bodyOf("/play/health", { method: "POST", body: "x" })).toBe("site POST /play/health x");
    expect(await bodyOf("/form", { method: "POST", body: "x", headers: H2C })).toBe("site POST /form x");
    expect((await ask(port, "/play/api")).headers["cache-control"]).toBeUndefined();
  });

  test("keeps its pages, its health check and its WebSockets if the game has no path", async () => {
    const web = createServer(echo);
    new WebSocketServer({ server: web, path: "/feed" }).on("connection", (socket) => socket.close(4000));
    const port = await listenOn(web);
    const game = await attachTo(web);
    expect((await joinAt(`${game.url}r`)).player.room).toBe("r");
    expect((await once(new WebSocket(`${game.url}feed`), "close"))[0]).toBe(4000);
    for (const path of ["/", "/health"])
      expect((await ask(port, path, { headers: PAGE })).body).toBe(`site GET ${path}`);
    expect((await ask(port, "/.zstar/health")).body).toBe("ok\n");
  });

  test("holds several games, and is as it was when they have closed", async () => {
    const web = createServer(echo);
    const describeServer = () => [web.emit, web.eventNames().map((name) => [name, web.listeners(name)])];
    const port = await listenOn(web);
    const before = describeServer();
    const outer = await attachTo(web, { name: "outer" }, { path: "/games" });
    const inner = await attachTo(web, { name: "inner" }, { path: "/games/chess/" });
    await expect(attachTo(web, lobby, { path: "/games/" })).rejects.toThrow("already has a game at /games/");
    const [first, second] = [await joinAt(outer.url), await joinAt(inner.url)];
    expect([first.server.name, second.server.name]).toEqual(["outer", "inner"]);
    await outer.close();
    expect((await first.closed).code).toBe("bye");
    await second.ping();
    await inner.close();
    expect(describeServer()).toEqual(before);
    expect((await ask(port, "/games/health", { headers: H2C })).body).toBe("site GET /games/health");
  });

  test("can have TLS", async () => {
    const tls = selfSigned();
    const web = createHttpsServer(tls, echo);
    const game = await attachTo(web, lobby, { path: "/play" });
    const port = await listenOn(web);
    expect(game.url).toBe(`wss://127.0.0.1:${port}/play/`);
    expect((await joinAt(`${game.url}r`, { tls: { rejectUnauthorized: false } })).player.room).toBe("r");
  });

  test.each([
    [{ server: echo }, "createServer(app)"],
    [{ server: createServer(), port: 80 }, "port does not go with server"],
    [{ server: createServer(), host: "::" }, "host does not go with server"],
    [{ server: createServer(), handler: echo }, "handler does not go with server"],
    [{ handler: {} }, "must be a function"],
    ...["play", "", "/a//b", "/a/../b", "/a b", "/a?b", 7].map((path) => [{ path }, "must look like /play"]),
    ...[true, -1, 1.5, [7]].map((trustProxy) => [{ trustProxy }, "trustProxy takes"]),
    ...["nginx", "", "10.0.0.0/33", "10.0.0.0/"].map((trustProxy) => [{ trustProxy }, "does not name a proxy"]),
  ])("a bad option is refused (%#)", async (options, cause) => {
    const refusal = { code: "invalid-argument", message: expect.stringContaining(cause) };
    await expect(serve(lobby, options)).rejects.toMatchObject(refusal);
  });
});

describe("a handler on the game's port", () => {
  test("gets bodies, and shares a kept connection with the game's routes and a WebSocket", async () => {
    const handler = (asked, response, next) => (asked.url === "/room" ? next() : echo(asked, response));
    const { port, url } = await start(lobby, { handler });
    const agent = new Agent({ keepAlive: true, maxSockets: 1 });
    onTestFinished(() => agent.destroy());
    const body = "x".repeat(300_000);
    expect((await ask(port, "/hook", { agent, method: "POST", body })).body).toBe(`site POST /hook ${body}`);
    expect((await ask(port, "/hook", { agent, method: "PUT", body: "y", headers: H2C })).body).toBe("site PUT /hook y");
    expect(await ask(port, "/health", { agent })).toMatchObject({ body: "ok\n", asking: { reusedSocket: true } });
    expect((await ask(port, "/", { agent, headers: PAGE })).body).toBe("site GET /");
    expect((await ask(port, "/room", { agent, headers: PAGE })).body).toContain("<canvas");
    const [kept] = Object.values(agent.freeSockets).flat();
    const bytesBefore = kept.bytesRead;
    expect((await greet(`ws://127.0.0.1:${port}/r`, { agent })).room).toBe("r");
    expect(kept.bytesRead).toBeGreaterThan(bytesBefore);
    await joinAt(url);
  });

  test("can fail, which is logged and is not shown", async () => {
    const handler = async (asked, response, next) => {
      response.setHeader("content-length", 1000);
      if (asked.url === "/next") return next(new Error("secret"));
      throw new Error("secret");
    };
    const { port, logs } = await start(lobby, { handler });
    for (const path of ["/next", "/throw"])
      expect(await ask(port, path)).toMatchObject({ status: 500, body: "The server has failed.\n" });
    expect(logs.map(({ error }) => error.message)).toEqual(["secret", "secret"]);
  });

  test("outlasts the time for a greeting and a stop, which a silent client does not", async () => {
    const arrived = deferred();
    const handler = (_asked, response) => arrived.resolve(response);
    const server = await start(lobby, { handler, limits: { greetingMs: 300 } });
    const asking = ask(server.port, "/slow", { headers: { connection: "keep-alive" } });
    const response = await arrived.promise;
    const silent = connectTcp(server.port, "127.0.0.1").resume();
    silent.write("GET /unfin");
    await once(silent, "close");
    const closing = server.close();
    response.end("at last");
    expect((await asking).body).toBe("at last");
    await closing;
  });

  test("gets pipelined requests one at a time, and not without limit", async () => {
    let running = 0;
    const handler = (_asked, response) => {
      running++;
      setImmediate(() => response.end(`[${running--}]`));
    };
    const { port } = await start(lobby, { handler });
    const answersTo = async (count) => {
      const socket = connectTcp(port, "127.0.0.1");
      const line = "GET / HTTP/1.1\r\nhost: h\r\n";
      socket.write(`${`${line}\r\n`.repeat(count - 1)}${line}connection: close\r\n\r\n`);
      return (await text(socket).catch(() => "")).match(/\[\d+\]/g) ?? [];
    };
    expect(await answersTo(5)).toEqual(Array(5).fill("[1]"));
    expect(await answersTo(100)).toEqual([]);
  });
});

test.each([{ method: "OPTIONS" }, { method: "HEAD" }, { headers: H2C }])("/health answers %j", async (options) => {
  const { port } = await start(lobby, { path: "/play" });
  for (const path of ["/health", "/play/health?from=balancer", "http://game.example/health"])
    expect((await ask(port, path, options)).status).toBe(200);
});

describe("base paths", () => {
  const vectors = JSON.parse(readFileSync(new URL("../../spec/vectors/urls.json", import.meta.url), "utf8"));
  const game = { name: "g", login: ({ options }) => !options.has("urlPath") };

  test.each(vectors)("$name", async ({ url, asks, urlPath, request, configured, basePath, room, primary, assets }) => {
    const target = parseUrl(url);
    expect(urlPathOf(target) ?? null).toBe(urlPath);
    const { port } = await start(game, { path: configured });
    const options = { room: asks ?? target.room, ...(urlPath && { urlPath }) };
    const olleh = await greet(`ws://127.0.0.1:${port}${request}`, { options });
    expect([olleh.room, olleh.basePath ?? "/"]).toEqual([room || "main", basePath]);
    expect(basePathOf(target, new Map(Object.entries(olleh)))).toBe(basePath);
    for (const [given, full] of Object.entries(primary ?? {})) expect(resolveUrl(given, url, basePath)).toBe(full);
    for (const [given, full] of Object.entries(assets ?? {}))
      expect(resolveAsset(given, assetBaseUrl(target, basePath)).href).toBe(full);
  });

  test.each([
    ["/play/a", "play/a", {}, "a"],
    ["/a", "play/a", {}, "a"],
    ["/", "play/", {}, "main"],
    ["/", "play", {}, "play"],
    ["/play/a", "cards/play/a", {}, "cards/play/a"],
    ["/a", "cards/a", { "x-forwarded-for": "192.0.2.1", "x-forwarded-prefix": "/cards/" }, "a"],
    ["/a", "cards/a", { "x-forwarded-prefix": "/cards" }, "cards/a"],
  ])("with no urlPath, a request for %s and the room %s with %j lead to %s", async (path, room, headers, expected) => {
    const { port } = await start(lobby, { path: "/play", trustProxy: "loopback" });
    expect((await greet(`ws://127.0.0.1:${port}${path}`, { options: { room }, headers })).room).toBe(expected);
  });

  test.each([false, true])("of a proxy and of its server stay apart (gathering: %s)", async (gathers) => {
    const web = createServer(echo);
    await listenOn(web);
    const server = await attachTo(web, lobby, { path: "/inner", assets: assetFolder(), gatherToken: "t" });
    const front = await proxy(server.url, { port: 0, path: "/outer", gather: gathers && { token: "t" } });
    onTestFinished(() => front.close());
    const seenAt = async (url) => {
      const { player, server } = await joinAt(url);
      return [player.room, basePathOf(parseUrl(url), server.options)];
    };
    expect(await seenAt(`ws://127.0.0.1:${front.port}/outer/`)).toEqual(["main", "/outer/"]);
    expect(await seenAt(`ws://127.0.0.1:${front.port}/outer/a/b`)).toEqual(["a/b", "/outer/"]);
    expect(await seenAt(`ws://127.0.0.1:${front.port}/inner/a`)).toEqual(["inner/a", "/"]);
    expect(await seenAt(front.url)).toEqual(["main", "/"]);
    expect((await ask(front.port, "/outer/a.png")).body).toBe("picture");
  });
});

describe("a client's address", () => {
  test.each([
    [false, "127.0.0.1", "192.0.2.1", "127.0.0.1"],
    [false, "::ffff:192.0.2.9", undefined, "192.0.2.9"],
    ["loopback", "192.0.2.9", "192.0.2.1", "192.0.2.9"],
    ["loopback", "::ffff:127.0.0.1", "198.51.100.6, 192.0.2.1", "192.0.2.1"],
    ["loopback", undefined, "192.0.2.1:4711", "192.0.2.1"],
    ["private", undefined, "192.0.2.1", undefined],
    ["loopback, private", "::1", "198.51.100.6, 192.0.2.1, 10.1.2.3", "192.0.2.1"],
    [["2001:db8::/32"], "2001:db8::5", "[2001:DB9:0::1]:80", "2001:db9::1"],
    ["192.0.2.9", "192.0.2.9", "::ffff:c000:201", "192.0.2.1"],
    ["loopback", "127.0.0.1", "192.0.2.1, unknown", "127.0.0.1"],
    [2, "192.0.2.9", "198.51.100.6, 192.0.2.1, 192.0.2.8", "192.0.2.1"],
    [0, "192.0.2.9", "192.0.2.1", "192.0.2.9"],
  ])("trusting %j, from %s with %s, is %s", (trustProxy, remoteAddress, forwardedFor, expected) => {
    const headers = { "x-forwarded-for": forwardedFor, "x-real-ip": "203.0.113.1", forwarded: "for=203.0.113.1" };
    expect(clientOf({ headers, socket: { remoteAddress } }, createProxyCheck(trustProxy)).address).toBe(expected);
  });

  test("is not taken from a proxy that is not trusted, and the log says so once", async () => {
    const { game, logins } = recordingLogins();
    const { port, logs } = await start(game);
    for (const _ of [1, 2]) await greet(`ws://127.0.0.1:${port}/`, { headers: { "x-forwarded-for": "192.0.2.1" } });
    expect(logins.map(({ address }) => address)).toEqual(["127.0.0.1", "127.0.0.1"]);
    expect(logs.filter(({ message }) => message.includes("--trust-proxy"))).toHaveLength(1);
  });

  const limited = { trustProxy: "loopback", limits: { connections: 4 } };
  test.each([
    ["a server", async () => start(lobby, limited)],
    ["a proxy", async () => proxy((await start()).url, { port: 0, log() {}, ...limited })],
    [
      "a shared web server",
      async () => {
        const web = createServer(echo);
        await listenOn(web);
        return attachTo(web, lobby, limited);
      },
    ],
  ])("decides who has to leave %s that is full", async (_what, open) => {
    const listener = await open();
    onTestFinished(() => listener.close());
    const from = (address) => greet(`ws://127.0.0.1:${listener.port}/`, { headers: { "x-forwarded-for": address } });
    const crowd = [];
    for (const _ of [1, 2, 3, 4]) crowd.push(await from("192.0.2.1"));
    await expect(from("192.0.2.1")).rejects.toThrow("too many connections");
    expect((await from("192.0.2.2")).room).toBe("main");
    await crowd[3].closed;
  });
});

describe("login's headers", () => {
  const proxied = { "x-forwarded-for": "192.0.2.1", "x-forwarded-host": "game.example", "x-forwarded-proto": "https" };

  test.each([
    ["a program", {}, {}, true],
    ["the server's own page", {}, { origin: "http://localhost:81", host: "localhost:81" }, true],
    ["another local page", {}, { origin: "http://localhost:82", host: "localhost:81" }, false],
    ["a named page", { origins: ["http://localhost:82"] }, { origin: "http://localhost:82" }, true],
    ["any page", { origins: ["*"] }, { origin: "https://other.example" }, false],
    ["a sandboxed page", { origins: ["null"] }, { origin: "null" }, false],
    ["the site behind a proxy", { trustProxy: 1 }, { ...proxied, origin: "https://game.example" }, true],
    ["that site without TLS", { trustProxy: 1 }, { ...proxied, origin: "http://game.example" }, false],
  ])("from %s", async (_who, options, sent, hasCredentials) => {
    const { game, logins } = recordingLogins();
    const { port } = await start(game, options);
    await greet(`ws://127.0.0.1:${port}/`, {
      headers: { ...sent, Cookie: "id=7", Authorization: "Basic x", "X-Own": "y" },
    });
    const { cookie, authorization, "x-own": own } = logins[0].headers;
    expect([cookie, authorization, own]).toEqual(
      hasCredentials ? ["id=7", "Basic x", "y"] : [undefined, undefined, "y"],
    );
  });

  test("cannot make a foreign page pass for the site's own", async () => {
    const { port } = await start();
    const headers = { ...proxied, origin: "https://game.example" };
    await expect(greet(`ws://127.0.0.1:${port}/`, { headers })).rejects.toThrow("403");
  });
});
