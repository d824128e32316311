// @module-tag slow
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { findProgram, start } from "../sdk.fixture.ts";

const executablePath = findProgram("chromium");

/** Through the package's own `exports`, as a user's bundler goes. */
const bundle = () =>
  build({
    stdin: { contents: 'export * from "zstar/client"', resolveDir: fileURLToPath(new URL("../..", import.meta.url)) },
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
  "it plays in Chromium, if that is installed, where eval is forbidden",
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
    await page.goto(`http://127.0.0.1:${site.address().port}/`);

    for (const url of [`ws://127.0.0.1:${port}/a`, `zstar+bin://127.0.0.1:${port}/a`]) {
      const seen = await page.evaluate(async (url) => {
        const client = await zstar.connect(url, { name: "ada" });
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
