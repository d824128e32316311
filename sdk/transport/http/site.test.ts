import { once } from "node:events";
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { connect as connectTcp } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect, host, proxy } from "../../index.ts";
import { bridge } from "../../proxy/bridge.ts";
import { joinAt, lobby, scratchFolder, start } from "../../sdk.fixture.ts";

const closing = async (starting) => {
  const listener = await starting;
  onTestFinished(() => listener.close());
  return listener;
};

/** Unlike `fetch`, it sends the path as it is written. */
async function ask({ port }, path, headers = {}) {
  const [response] = await once(get({ host: "127.0.0.1", port, path, headers }), "response");
  return {
    status: response.statusCode,
    headers: response.headers,
    body: Buffer.concat(await response.toArray()).toString(),
  };
}

function folders() {
  const outer = scratchFolder();
  const assets = join(outer, "assets");
  mkdirSync(join(assets, "é x"), { recursive: true });
  mkdirSync(join(outer, "assets-private"));
  for (const path of ["secret.png", "assets-private/secret.png", "assets/.secret.png"])
    writeFileSync(join(outer, path), "secret");
  for (const path of ["a.png", "é x/b.glb", "page.html"]) writeFileSync(join(assets, path), "public");
  for (const [link, target] of [
    ["out.png", "../secret.png"],
    ["up", ".."],
    ["hidden.png", ".secret.png"],
    ["in.png", "a.png"],
  ])
    symlinkSync(target, join(assets, link));
  return assets;
}

test("a server, a proxy and a host each serve the viewer and their number of players", async () => {
  const server = await start();
  const others = [proxy(server.url, { port: 0 }), host(["cat"], { port: 0, log() {} })];
  for (const listener of [server, ...(await Promise.all(others.map(closing)))]) {
    const page = await ask(listener, "/any/room", { accept: "text/html" });
    expect([page.body, page.headers["content-security-policy"]]).toEqual([
      expect.stringContaining("<canvas"),
      expect.stringContaining("script-src 'self'"),
    ]);
    const client = await connect(listener.url);
    expect(JSON.parse((await ask(listener, "/.zstar/status")).body).players).toBe(1);
    await client.close();
  }
});

describe("an asset folder", () => {
  test("gives its files, with types that cannot run, and knows what a browser has", async () => {
    const server = await start({ ...lobby, assets: pathToFileURL(folders()) });
    const answers = await Promise.all(
      ["/a.png", "/in.png?v=2", encodeURI("/é x/b.glb"), "/page.html"].map((path) => ask(server, path)),
    );
    expect(answers.map(({ body, headers }) => `${body} ${headers["content-type"]}`)).toEqual(
      ["image/png", "image/png", "model/gltf-binary", "application/octet-stream"].map((type) => `public ${type}`),
    );
    expect((await ask(server, "/a.png", { "if-none-match": answers[0].headers.etag })).status).toBe(304);
  });

  test.each([
    ...[
      "/../secret.png",
      "/%2e%2e/secret.png",
      "/..%2fsecret.png",
      "/..%5csecret.png",
      "/..%2fassets-private/secret.png",
    ],
    ...[
      "/out.png",
      "/up/secret.png",
      "/up/assets-private/secret.png",
      "/.secret.png",
      "/hidden.png",
      "/a.png%00",
      "/%C3%A9%20x",
    ],
    ...["/.zstar/../../package.json", "/.zstar/..%2f..%2fpackage.json", "/%zz"],
  ])("gives nothing for %s", async (path) => {
    expect((await ask(await start(lobby, { assets: folders() }), path)).status).toBe(path === "/%zz" ? 400 : 404);
  });

  test("answers only the first request of a connection", async () => {
    const server = await start(lobby, { assets: folders() });
    const socket = connectTcp(server.port, "127.0.0.1");
    socket.write("GET /a.png HTTP/1.1\r\nhost: h\r\n\r\n".repeat(300));
    expect((await socket.toArray()).join("").match(/public/g)).toHaveLength(1);
    if (process.platform === "linux") expect(readdirSync("/proc/self/fd").length).toBeLessThan(200);
  });

  test("can be read by the pages that may connect", async () => {
    const server = await start(lobby, { assets: folders(), origins: ["https://friend.example"] });
    const allowed = async (origin) => (await ask(server, "/a.png", { origin })).headers["access-control-allow-origin"];
    expect([await allowed("https://friend.example"), await allowed("https://other.example")]).toEqual([
      "https://friend.example",
      undefined,
    ]);
  });

  test("of a further game is offered too, and one that is missing stops the start", async () => {
    expect((await ask(await start({ ...lobby, games: { g: { ...lobby, assets: folders() } } }), "/a.png")).body).toBe(
      "public",
    );
    await expect(start({ ...lobby, assets: "/no/such" })).rejects.toThrow(
      "cannot offer the assets in /no/such: there is no such",
    );
  });

  test.each([false, true])("is passed on by a proxy, as far as it holds assets (gathering: %s)", async (gathers) => {
    const server = await start(lobby, { assets: folders(), gatherToken: "t" });
    const front = await closing(proxy(server.url, { port: 0, gather: gathers && { token: "t" } }));
    const answers = await Promise.all(["/a.png", "/gone.png", "/page.html"].map((path) => ask(front, path)));
    expect([answers[0].body, ...answers.map(({ status }) => status)]).toEqual(["public", 200, 404, 404]);
  });
});

test("the bridge carries only those who know its secret", async () => {
  const server = await start(lobby, { assets: folders() });
  const front = await closing(bridge({ port: 0 }, {}));
  const wrong = "x".repeat(front.secret.length);
  const through = (secret, url) =>
    joinAt(`ws://127.0.0.1:${front.port}/${secret}${encodeURIComponent(url)}`, { room: "far" });
  const udp = `zstar+bin+udp://127.0.0.1:${server.port}/far`;
  expect((await through(front.secret, udp)).server.options.get("room")).toBe("far");
  await expect(through(wrong, udp)).rejects.toThrow("open the address that zstar view has printed");
  await expect(through(front.secret, "nonsense")).rejects.toThrow("is not a z* URL");
  const asset = (secret) =>
    ask(front, `/.zstar/asset?${new URLSearchParams({ secret, url: `http://127.0.0.1:${server.port}/a.png` })}`);
  expect([(await asset(front.secret)).body, (await asset(wrong)).status]).toEqual(["public", 404]);
});
