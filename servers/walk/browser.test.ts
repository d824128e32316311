// @module-tag slow
import { expect } from "vitest";
import { start } from "../../sdk/sdk.fixture.ts";
import {
  browserTest,
  colorAt,
  eventually,
  inspect,
  openViewer,
  sceneOf,
  type,
} from "../../sdk/viewer/browser/viewer.fixture.ts";
import inn from "./walk.ts";

const SMALL = { viewport: { width: 400, height: 260 } };

async function hold(page, keys, isThere) {
  for (const key of keys) await page.keyboard.down(key);
  await eventually(isThere).toBe(true);
  for (const key of keys) await page.keyboard.up(key);
}

browserTest(
  "a player walks in and up the stairs by keys",
  async () => {
    const server = await start(inn);
    const page = await openViewer(server, SMALL);
    await eventually(() => page.textContent("#hud")).toBe("The yard");
    const [{ avatar }] = server.room().state.guestList.guests.values();
    // Each leg can overshoot on a slow machine, and the third ends in a corner wherever it starts.
    await hold(page, ["w"], () => avatar.position[2] < 5);
    await hold(page, ["d"], () => avatar.position[0] > 1.5);
    await hold(page, ["s", "d"], () => avatar.position[0] > 7.4 && avatar.position[2] > 5.4);
    await hold(page, ["ArrowUp"], () => avatar.position[2] < -3.5);
    await eventually(() => page.textContent("#hud")).toBe("The landing");
    expect(avatar.isPredicted).toBe(true);
    expect(avatar.position[1]).toEqual(expect.closeTo(3.2));
    // On a busy machine, the steps up the stairs can all arrive within one tick, and the stairs are then not announced.
    await eventually(() => page.textContent("#log")).toMatch(/The taproom\..*The landing\./);

    const count = await inspect(page);
    const own = server.room().scene.objects().length;
    await eventually(() => count("objects")).toBeGreaterThan(own + 10);
    expect(await page.locator("#log .error").allTextContents()).toEqual([]);
  },
  180_000,
);

browserTest(
  "the walk and breakout run with no server, and a script that runs away leaves the page alive",
  async () => {
    const server = await start({ name: "empty", assets: inn.assets });
    const page = await openViewer(server, SMALL);
    const said = () => page.textContent("#log");
    const run = (source) => type(page, `!script data:,${encodeURIComponent(source)}`);
    const takeOver = async (line) => {
      await page.keyboard.press("Enter");
      await page.fill("#line", line);
      await page.keyboard.press("Enter");
      await page.waitForSelector("#say", { state: "hidden" });
    };
    await run("for (;;);");
    await eventually(said).toContain("is stopped: it has run for more than 1000 ms");
    await run('globalThis.constructor.constructor("return fetch")()("/health")');
    await eventually(said).toContain("'fetch' is not defined");
    await run('JSON.parse("[".repeat(500000))');
    await eventually(said).toContain("nested too deeply");

    await takeOver("!script scripts/breakout.js");
    await eventually(() => page.textContent("#hud")).toContain("Space serves");
    await page.keyboard.press("Space");
    await eventually(() => page.textContent("#hud")).toMatch(/score [1-9]/);

    await server.close();
    await page.waitForSelector("#trouble:not([hidden])");
    await takeOver("!walkdemo");
    await eventually(() => colorAt(page, 0.5, 0.05)).toMatch(/cyan|white/);
    const sky = (await sceneOf(page)).at(0.5, 0.05);
    // The wall on the left comes between the eye and the sky.
    await hold(page, ["a"], async () => String((await sceneOf(page)).at(0.02, 0.05)) !== String(sky));
    expect(await page.isHidden("#trouble")).toBe(true);
    expect(page.asked.filter((url) => url.endsWith("/health"))).toEqual([]);
  },
  180_000,
);
