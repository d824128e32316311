// @module-tag slow
import { expect } from "vitest";
import { lobby, start } from "../../sdk.fixture.ts";
import { assetFolder, gallery, PROBES, SCENES } from "../render/models.fixture.ts";
import { nameOf } from "../terminal/terminal.fixture.ts";
import { browserTest, colorAt, eventually, inspect, openViewer, sceneOf } from "./viewer.fixture.ts";

const upTo = (count) => Array.from({ length: count }, (_, n) => n);

browserTest(
  "it shows each format and each part of the catalogue, and says what it cannot load",
  async () => {
    const server = await start({ ...gallery, assets: assetFolder() });
    const page = await openViewer(server, { before: (blank) => blank.addInitScript(hideOverlays) });
    for (const [room, [name, , above, below, reason = ""]] of SCENES.entries()) {
      for (const player of [...server.rooms.values()].flatMap(({ players }) => [...players]))
        player.send("primary", `/${room}`);
      await page.waitForURL(`**/${room}`);
      const probe = async () => {
        const { at } = await sceneOf(page);
        return [name, ...PROBES.map((y) => nameOf(at(0.5, y)))];
      };
      await eventually(probe).toEqual([name, above, below]);
      expect(await page.locator("#log p").last().textContent()).toContain(reason || "joined");
      // The console asks before it follows more than a few in a row that no user's line has come between.
      await page.evaluate(() => document.querySelector("form#say").requestSubmit());
    }
    expect(page.asked.filter((url) => !url.startsWith(`http://127.0.0.1:${server.port}/`))).toEqual([]);
    expect(page.asked.filter((url) => url.endsWith("halves.png"))).toHaveLength(1);
  },
  180_000,
);

function hideOverlays() {
  addEventListener("DOMContentLoaded", () => {
    document.getElementById("chat").style.opacity = 0;
  });
}

browserTest("its first load is under 300 KB, and has no reader of a format", async () => {
  const page = await openViewer(await start());
  const entries = await page.evaluate(() =>
    performance
      .getEntries()
      .filter(({ transferSize }) => transferSize)
      .map(({ name, transferSize }) => ({ name, transferSize })),
  );
  expect(entries.map(({ name }) => name).join()).toMatch(/main\.js/);
  expect(entries.filter(({ name }) => /gltf|vrml|tds|ac3d|assimp/.test(name))).toEqual([]);
  expect(entries.reduce((sum, { transferSize }) => sum + transferSize, 0)).toBeLessThan(300_000);
});

browserTest("5,000 objects of one mesh take two draw calls, in any colours", async () => {
  const server = await start();
  server.room().send("meshShape", 0, "box");
  for (const n of upTo(5000))
    server.room().spawn({
      mesh: 0,
      position: [(n % 100) - 50, n / 100 - 25, -60],
      color: [n / 5000, 1, 0, n % 2 ? 1 : 0.5],
      glow: n % 3,
    });
  const count = await inspect(await openViewer(server));
  await eventually(async () => [await count("objects"), await count("draw calls")]).toEqual([5000, 2]);
});

browserTest("the GPU's memory is freed when an id is used again or removed", async () => {
  const server = await start({ ...lobby, assets: assetFolder() });
  const room = server.room();
  const page = await openViewer(server);
  const count = await inspect(page);
  const held = async () => [await count("triangles"), await count("geometries"), await count("textures")];
  room.send("object", 1, 1, [0, 0, -9]);
  room.send("object", 2, 2, [0, 0, -9]);
  room.send("objectMaterial", 2, 1);
  for (const round of [1, 2, 3]) {
    room.send("objectDef", "halves.glb", 1);
    room.send("textureSet", `halves.png?${round}`, 1);
    room.send(
      "meshInline",
      2,
      upTo(round).flatMap(() => [0, 0, 0, 1, 0, 0, 0, 1, 0]),
    );
    await eventually(held).toEqual([2 + round, 2, 2]);
  }
  for (const removal of [
    ["meshRemove", 1],
    ["meshRemove", 2],
    ["textureRemove", 1],
  ])
    room.send(...removal);
  await eventually(held).toEqual([0, 0, 0]);
});

browserTest("solid letters have their holes, and their height", async () => {
  const server = await start();
  server.room().send("meshText", 1, "O", 8, 0.1);
  server.room().send("object", 1, 1, [0, 0, -8.66]);
  const page = await openViewer(server, { before: (blank) => blank.addInitScript(hideOverlays) });
  await eventually(() => colorAt(page, 0.5, 0.14)).toBe("white");
  expect([await colorAt(page, 0.5, 0.5), await colorAt(page, 0.5, 0.05)]).toEqual(["black", "black"]);
});

browserTest("a sound is heard from where it is, as the camera is turned", async () => {
  const server = await start({ ...lobby, assets: assetFolder() });
  const room = server.room();
  room.send("camera", [0, 0, 0], [0, 180, 0]);
  room.send("soundTone", 1, "noise", 400, 100, 0.25);
  room.send("soundDef", 2, "beep.wav");
  room.send("soundDef", 3, "halves.png");
  const listen = () => {
    const { connect } = AudioNode.prototype;
    window.heard = new Set();
    AudioNode.prototype.connect = function (next) {
      if (this.buffer) heard.add(`${this.buffer.duration.toFixed(2)} s`);
      if (next.positionX) heard.add(`x ${Math.round(next.positionX.value)}`);
      return connect.call(this, next);
    };
  };
  const page = await openViewer(server, { before: (blank) => blank.addInitScript(listen) });
  await page.keyboard.press("x");
  const playBoth = () => {
    room.send("soundPlay", 1);
    room.send("soundAt", 2, [5, 0, 0]);
    return page.evaluate(() => [...heard].sort());
  };
  await eventually(playBoth).toEqual(["0.25 s", "0.50 s", "x -5"]);
  await eventually(() => page.textContent("#log")).toContain("sound 3 (halves.png) cannot be loaded");
});
