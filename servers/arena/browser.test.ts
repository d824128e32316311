// @module-tag slow
import { expect } from "vitest";
import { start } from "../../sdk/sdk.fixture.ts";
import { browserTest, eventually, openViewer, sceneOf } from "../../sdk/viewer/browser/viewer.fixture.ts";
import { confront, personOf } from "./arena.fixture.ts";
import { createArena } from "./arena.ts";

browserTest(
  "two pages fight, one by the mouse and one by keys",
  async () => {
    const server = await start(createArena({ seed: 1, bots: 0 }));
    server.room().state.controller.match.forecast = { weather: "clear", endsAt: Number.POSITIVE_INFINITY };
    const [first, second] = [
      await openViewer(server, { path: "?name=ada" }),
      await openViewer(server, { path: "?name=bob" }),
    ];
    const [ada, bob] = ["ada", "bob"].map((name) => personOf(server.room(), name));
    const hudOf = (page) => page.textContent("#hud");
    for (const [page, { avatar }] of [
      [first, ada],
      [second, bob],
    ])
      await eventually(() => page.keyboard.press("g").then(() => avatar.isPredicted)).toBe(true);

    confront(ada, bob, 4);
    // Ada is red, and fills the view below bob's crosshair.
    await eventually(async () => {
      const [red, green] = (await sceneOf(second)).at(0.5, 0.6);
      return red > 2 * green;
    }).toBe(true);
    await second.keyboard.press("f");
    await eventually(() => hudOf(first)).toMatch(/^80/);

    await first.bringToFront();
    await first.mouse.click(240, 100);
    await first.waitForFunction(() => document.pointerLockElement !== null);
    const turnBy = (movementX) =>
      first.evaluate((init) => dispatchEvent(new PointerEvent("pointermove", init)), { movementX });
    // The server's own copy of the heading is overwritten, so that only a step from the page can bring the new one back.
    // If the mouse moved before the page had turned, that turn would undo the movement.
    ada.avatar.face(-60);
    ada.avatar.heading = 0;
    await eventually(() => first.keyboard.press("g").then(() => [ada.avatar.heading, ada.avatar.pitch])).toEqual([
      -60, 0,
    ]);
    await turnBy(500);
    await eventually(() => ada.avatar.heading).toBeCloseTo(-120);
    const click = () => first.mouse.down().then(() => first.mouse.up());
    await click();
    await eventually(() => hudOf(first)).toContain("11 / ∞");
    expect(bob.kit.health).toBe(100);
    await turnBy(-250);
    await eventually(() => ada.avatar.heading).toBeCloseTo(-90);
    await eventually(() => click().then(() => ada.fighter.kills)).toBe(1);
    await eventually(() => hudOf(second)).toMatch(/ada +1/);
    for (const page of [first, second]) expect(await page.locator("#log .error").allTextContents()).toEqual([]);
  },
  180_000,
);
