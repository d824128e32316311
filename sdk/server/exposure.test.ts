// What a listener shows to strangers, and what it takes from them.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { connect as connectTcp } from "node:net";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { createMessage, encode } from "../../protocol/index.ts";
import { serve } from "../index.ts";
import {
  exchangeRaw,
  findProgram,
  joinAt,
  lobby,
  outline,
  REQUIRES_TOOLS,
  scratchFolder,
  start,
} from "../sdk.fixture.ts";
import { mayReadMetrics } from "../transport/http/metrics-access.ts";
import { clientOf, createProxyCheck } from "../transport/http/trusted-proxies.ts";

const built = (file) => JSON.stringify(new URL(`../../dist/sdk/${file}`, import.meta.url).href);
const hasNamespaces = findProgram("unshare") !== undefined && spawnSync("unshare", ["-rn", "ip", "link"]).status === 0;

test.skipIf(!hasNamespaces && !REQUIRES_TOOLS)(
  "with a certificate, other machines need TLS unless that is waived",
  () => {
    const file = join(scratchFolder(), "try.mjs");
    writeFileSync(
      file,
      `import { connect, serve } from ${built("index.js")};
    import { selfSigned } from ${built("transport/self-signed.js")};
    const admitted = {};
    for (const allowPlain of [false, true]) {
      const server = await serve({ name: "g" }, { host: "0.0.0.0", port: 0, tls: selfSigned(), allowPlain, metrics: true });
      for (const host of ["127.0.0.1", "10.77.0.1"]) {
        const list = (admitted[host + (allowPlain ? " waived" : "")] = []);
        for (const scheme of ["zstar", "zstar+bin", "zstar+udp", "ws", "zstar+tls", "wss"])
          await connect(scheme + "://" + host + ":" + server.port + "/", { tls: { rejectUnauthorized: false } }).then(
            (client) => list.push(scheme) && client.close(),
            (error) => /only TLS|403/.test(error.message) || list.push(error.message),
          );
        for (const path of [".zstar/status", "health", "metrics"])
          if ((await fetch("http://" + host + ":" + server.port + "/" + path)).ok) list.push(path);
      }
      await server.close();
    }
    console.log(JSON.stringify(admitted));`,
    );
    // The namespace has no way out. An address of its own that is not loopback stands for another machine.
    const script = 'ip link set lo up && ip address add 10.77.0.1/32 dev lo && exec "$@"';
    const { stdout, stderr } = spawnSync("unshare", ["-rn", "sh", "-c", script, "sh", process.execPath, file], {
      encoding: "utf8",
    });
    const all = ["zstar", "zstar+bin", "zstar+udp", "ws", "zstar+tls", "wss", ".zstar/status", "health"];
    expect(stderr).toBe("");
    expect(JSON.parse(stdout)).toEqual({
      "127.0.0.1": [...all, "metrics"],
      "10.77.0.1": ["zstar+tls", "wss", "health"],
      "127.0.0.1 waived": [...all, "metrics"],
      "10.77.0.1 waived": all,
    });
  },
);

describe("the metrics", () => {
  test.each([
    ["::1", { host: "localhost:7777" }, true],
    ["192.0.2.1", { host: "localhost" }, false],
    ["127.0.0.1", { host: "game.example" }, false],
    ["127.0.0.1", { host: "127.0.0.1", "x-forwarded-for": "192.0.2.1" }, false],
    ["127.0.0.1", { host: "127.0.0.1", "x-forwarded-for": "127.0.0.1" }, false],
    ["127.0.0.1", { host: "127.0.0.1", "x-forwarded-for": "::1" }, true, "loopback"],
    ["127.0.0.1", { host: "127.0.0.1", "x-forwarded-for": "127.0.0.1, 192.0.2.1" }, false, "loopback"],
    ["127.0.0.1", { host: "127.0.0.1", "x-forwarded-for": "unknown" }, false, "loopback"],
    ["127.0.0.1", { host: "127.0.0.1", "x-real-ip": "192.0.2.1" }, false, "loopback"],
    ["127.0.0.1", { host: "127.0.0.1", "x-forwarded-for": "::1", "x-forwarded-host": "game.example" }, false, 1],
    ["10.0.0.2", { host: "127.0.0.1", "x-forwarded-for": "127.0.0.1" }, false, "private"],
  ])("with no token are given to %s with %j: %s", (remoteAddress, headers, isAllowed, trustProxy = false) => {
    const asked = { headers, socket: { remoteAddress } };
    expect(mayReadMetrics(asked, clientOf(asked, createProxyCheck(trustProxy)), undefined)).toBe(isAllowed);
  });

  test("with a token are given to whoever has that, and to nobody else", async () => {
    const { port } = await start(lobby, { metrics: { token: "sesame" } });
    const statusWith = async (headers) => {
      const [response] = await once(request({ port, path: "/metrics", headers }).end(), "response");
      return response.resume().statusCode;
    };
    expect(await statusWith({ authorization: "Bearer sesame", host: "game.example" })).toBe(200);
    expect(await statusWith({ authorization: "Bearer sesam" })).toBe(403);
    expect(await statusWith({})).toBe(403);
    await expect(serve(lobby, { metrics: { token: "" } })).rejects.toThrow("not empty");
  });
});

test("of pipelined HTTP requests only the first is read, however its blank line is cut", async () => {
  const server = await start();
  const socket = connectTcp({ port: server.port, host: "127.0.0.1", noDelay: true }).setEncoding("utf8");
  await new Promise((resolve) => socket.write("GET /health HTTP/1.1\r\nHost: a\r\n\r", resolve));
  await joinAt(server.url);
  socket.write("\nthis would be a bad request\r\n\r\n");
  expect((await socket.toArray()).join("").match(/HTTP\/1.1 \d+/g)).toEqual(["HTTP/1.1 200"]);
});

test("a burst of WebSocket frames that is given out in slices arrives whole and in order", async () => {
  const server = await start({
    name: "g",
    messages: { n: "s" },
    on: { n: async (_room, player, text) => player.send("n", text) },
  });
  const webSocket = new WebSocket(server.url.replace("zstar", "ws"));
  let replies = "";
  webSocket.on("message", (bytes) => (replies += bytes));
  await once(webSocket, "open");
  const texts = Array.from({ length: 3000 }, (_, n) => `${n}`.padEnd(n % 100 === 0 ? 30_000 : 1, "x"));
  for (const text of texts) webSocket.send(`0 0 n s\n${text}\n\n`);
  webSocket.send("0 0 bye\n\n");
  await once(webSocket, "close");
  expect(Array.from(replies.matchAll(/0 0 n s\n(.*)/g), ([, text]) => text)).toEqual(texts);
});

describe.each(["text", "binary"])("a client's %s message", (format) => {
  const arrayOf = (signature, value, count) => ({
    ...createMessage("ping", ""),
    signature,
    values: [Array(count).fill(value)],
  });

  test.each([
    ["[*b", new Uint8Array(), 65_536],
    ["[*s", "a", 65_536],
    ["[*i", 0, 262_144],
  ])("of %s takes as many values as its limit, and no more", async (signature, value, count) => {
    const { port } = await start();
    const [fitting, tooMany] = [count, count + 1].map((length) => arrayOf(signature, value, length));
    const replies = await exchangeRaw(port, encode(format, [fitting, createMessage("ping", ""), tooMany]), format);
    expect(outline(replies)).toEqual(["olleh", "pong", "pong", "too-large"]);
    expect(replies[1].values[0]).toHaveLength(count);
    expect(replies[1].values[0].at(-1)).toEqual(value);
  });
});

test("a local socket that a killed server has left is replaced, and no other file is", async () => {
  const [unix, file] = ["game.sock", "notes"].map((name) => join(scratchFolder(), name));
  const program = `require("net").createServer().listen(process.argv[1], () => process.kill(process.pid, "SIGKILL"))`;
  await once(spawn(process.execPath, ["-e", program, unix]), "close");
  await start(lobby, { unix });
  await expect(serve(lobby, { port: 0, unix })).rejects.toThrow("EADDRINUSE");
  await joinAt(`zstar+unix://${unix}`);
  writeFileSync(file, "keep");
  await expect(serve(lobby, { port: 0, unix: file })).rejects.toThrow("EADDRINUSE");
  expect(readFileSync(file, "utf8")).toBe("keep");
});
