// @module-tag slow
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { findProgram, scratchFolder, selfSigned, start } from "../sdk.fixture.ts";
import { makeBrowserOld } from "../viewer/browser/old-browser.fixture.ts";

const executablePath = findProgram("chromium");
const root = fileURLToPath(new URL("../..", import.meta.url));

/** Through the package's own `exports`, as a user's bundler goes. */
const bundle = () =>
  build({
    stdin: { contents: 'export * from "zstar/client"', resolveDir: root },
    tsconfigRaw: "{}",
    bundle: true,
    platform: "browser",
    format: "iife",
    globalName: "zstar",
    minify: true,
    write: false,
    metafile: true,
  });

test("zstar/client bundles for a browser from the package's own files alone", async () => {
  const { metafile, outputFiles } = await bundle();
  expect(
    Object.keys(metafile.inputs).filter((file) => !/^(<stdin>|dist\/(protocol|sdk)\/(?!node|server))/.test(file)),
  ).toEqual([]);
  expect(outputFiles[0].text).not.toMatch(/\b(Buffer|process|setImmediate|require|eval|Function)\b[.(]/);
  const exported = (module) => Object.keys(module).sort();
  expect(exported(await import("../client-browser.ts"))).toEqual(exported(await import("../client-node.ts")));
});

test.skipIf(executablePath === undefined)(
  "it plays in Chromium, if that is installed, where eval is forbidden and newer functions are missing",
  async () => {
    const script = (await bundle()).outputFiles[0].text;
    const site = createServer((request, response) => {
      const isPage = request.url === "/";
      response.writeHead(200, {
        "content-type": isPage ? "text/html" : "text/javascript",
        "content-security-policy": "script-src 'self'",
      });
      response.end(isPage ? '<script src="/zstar.js"></script>' : script);
    });
    await once(site.listen(0, "127.0.0.1"), "listening");
    const browser = await chromium.launch({ executablePath });
    onTestFinished(async () => {
      await browser.close();
      site.close();
    });
    const { port } = await start({ name: "g", onCreate: (room) => room.send("object", 7, 2, [1.5, 0, -30]) });
    const page = await browser.newPage();
    await page.addInitScript(makeBrowserOld);
    await page.goto(`http://127.0.0.1:${site.address().port}/`);

    for (const url of [`ws://127.0.0.1:${port}/a`, `zstar+bin://127.0.0.1:${port}/a`]) {
      const seen = await page.evaluate(async (url) => {
        const client = await zstar.connect(url, { name: "ada", signal: new AbortController().signal });
        client.chat("é你🙂");
        const [line] = await client.once("chatMSG");
        for (let count = 0; count < 40; count++)
          client.sendMessage(zstar.createMessage("bulk.data", "b", new Uint8Array(50_000)));
        await client.drained();
        await client.ping();
        await client.close();
        return [line, client.scene.object(7).position, client.server.options.get("room"), (await client.closed).by];
      }, url);
      expect(seen).toEqual(["ada: é你🙂", [1.5, 0, -30], "a", "self"]);
    }
  },
);

test("the console's commands bundle for a browser too", async () => {
  const entryPoints = [fileURLToPath(new URL("../viewer/console/game-console.ts", import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: "browser", minify: true, write: false });
  expect(outputFiles[0].text).toContain("zs_emit");
  expect(outputFiles[0].text).not.toMatch(/\b(Buffer|process|setImmediate|require)\b[.(]/);
});

/** Functions that at least one of Chrome 111, Firefox 119 and Safari 16.4 lacks. */
const TOO_NEW = [
  /\bURL\.(parse|canParse)\b/,
  /\bAbortSignal\.any\b/,
  /\bPromise\.(withResolvers|try)\b/,
  /\b(Object|Map)\.groupBy\b/,
  /\bArray\.fromAsync\b/,
  /\bRegExp\.escape\b/,
  /\bIterator\.from\b/,
  /\.(keys|values|entries)\(\)\.(map|filter|find|some|every|take|drop|reduce|flatMap|forEach|toArray)\(/,
  /\.(union|intersection|difference|symmetricDifference|isSubsetOf|isSupersetOf|isDisjointFrom)\(/,
  /\.(toBase64|fromBase64|fromHex|transferToFixedLength)\(/,
];

test("the client and the viewer use no function that a browser of 2023 lacks", async () => {
  const viewer = ["main", "script-worker", "assimp-worker"].map((name) => `sdk/viewer/browser/${name}.ts`);
  const entryPoints = ["sdk/client-browser.ts", "sdk/react/index.ts", ...viewer];
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints,
    outdir: "unused",
    bundle: true,
    packages: "external",
    format: "esm",
    minifyWhitespace: true,
    write: false,
  });
  expect(outputFiles).toHaveLength(entryPoints.length);
  expect(outputFiles.flatMap(({ text }) => TOO_NEW.flatMap((pattern) => pattern.exec(text)?.[0] ?? []))).toEqual([]);
});

/** .ci/run installs Bun here, with a package for this platform. It is too large for every clone to depend on it. */
function findBun() {
  const packages = join(root, ".cache/bun/node_modules/@oven");
  const names = existsSync(packages) ? readdirSync(packages).sort() : [];
  return names.map((name) => join(packages, name, "bin/bun")).find(existsSync) ?? findProgram("bun");
}

test.skipIf(findBun() === undefined)("it plays in Bun on every carrier, and resumes there", async () => {
  const tls = selfSigned();
  const unix = join(scratchFolder(), "game.sock");
  const game = { name: "g", messages: { cut: "" }, on: { cut: (_room, player) => player.link.stream.destroy() } };
  const { port } = await start(game, { tls, unix });
  const schemes = ["zstar", "zstar+bin", "zstar+udp", "zstar+tls", "ws", "wss"];
  const urls = [...schemes.map((scheme) => `${scheme}://127.0.0.1:${port}/a`), `zstar+unix://${unix}?room=a`];
  const program = `import { connect } from "./dist/sdk/client-node.js";
    const { urls, ca } = JSON.parse(process.env.GIVEN);
    for (const url of urls) {
      const encoding = url.startsWith("wss") ? "binary" : undefined;
      const client = await connect(url, { name: "ada", encoding, tls: { ca }, messages: { cut: "" } });
      const back = new Promise((resolve) => client.onReconnect(resolve));
      client.send("cut");
      const isResumed = await back;
      client.chat("é你🙂");
      const [line] = await client.once("chatMSG");
      await client.close();
      console.log(client.player.room, isResumed, line, (await client.closed).code);
    }
    for (const url of urls.filter((url) => /tls|wss/.test(url)))
      console.log(await connect(url).then(() => "trusted", (error) => error.code));`;
  const env = { ...process.env, DO_NOT_TRACK: "1", GIVEN: JSON.stringify({ urls, ca: String(tls.cert) }) };
  const { stdout } = await promisify(execFile)(findBun(), ["--no-install", "--eval", program], {
    cwd: root,
    env,
    timeout: 30_000,
  });
  expect(stdout.trim().split("\n")).toEqual([
    ...urls.map(() => "a true ada: é你🙂 closed"),
    "connect-failed",
    "connect-failed",
  ]);
});
