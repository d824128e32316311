// From the arcade into each game, by keys alone. The test gives the games their ticks, so a slow machine plays alike.
// @module-tag slow
import { expect } from "vitest";
import { start } from "../../sdk/sdk.fixture.ts";
import { browserTest, eventually, openViewer, sceneOf } from "../../sdk/viewer/browser/viewer.fixture.ts";
import { isOpenBetween } from "../tank/arena.ts";
import { bearing, turnBetween } from "../tank/geometry.ts";
import { nextStop } from "../tank/route.ts";
import { createTank } from "../tank/tank.ts";
import { plan } from "../tetris/bot.fixture.ts";
import { createTetris } from "../tetris/tetris.ts";
import { BUNDLED, createArcade } from "./arcade.ts";

async function arcadeWith(game) {
  const arrived = { count: 0, notify() {} };
  const stepped = {
    ...game,
    onTick: undefined,
    onControl(...args) {
      game.onControl(...args);
      arrived.count++;
      arrived.notify();
    },
  };
  const server = await start(
    createArcade(
      {},
      BUNDLED.map((one) => (one.game.name === game.name ? { ...one, game: stepped } : one)),
    ),
  );
  const room = server.room(game.name);
  /** Resolves when the server has had so many controls from an action. */
  const sending = async (count, action) => {
    const wanted = arrived.count + count;
    await action();
    while (arrived.count < wanted) await new Promise((notify) => Object.assign(arrived, { notify }));
  };
  const tick = (count = 1) => {
    for (let done = 0; done < count; done++) game.onTick(room, 1 / game.tickRate);
  };
  return { server, room, sending, tick };
}

async function enter(server, name, player = "") {
  const page = await openViewer(server, { path: `?name=${player}` });
  await eventually(() => page.textContent("#legend")).toContain("choose");
  for (let steps = BUNDLED.findIndex(({ game }) => game.name === name); steps > 0; steps--)
    await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Space");
  await eventually(() => page.textContent("#status")).toBe(name);
  await eventually(() => page.textContent("#legend")).not.toMatch(/choose|^Enter/);
  return page;
}

browserTest("a tetris line clears", async () => {
  const { server, room, sending, tick } = await arcadeWith(createTetris({ seed: 7 }));
  const page = await enter(server, "tetris");
  const drop = () => sending(1, () => page.keyboard.press("Space"));
  await drop();
  while (!room.state.boards[0]?.piece) tick();
  const [board] = room.state.boards;
  for (let pieces = 0; board.lines === 0 && pieces < 12; pieces++) {
    for (const action of plan(board.well, board.piece))
      await sending(2, () => page.keyboard.press({ left: "ArrowLeft", right: "ArrowRight", turn: "ArrowUp" }[action]));
    await drop();
    tick(20);
  }
  expect(board.lines).toBeGreaterThan(0);
  await eventually(() => page.locator("#hud div").allTextContents()).toEqual(
    expect.arrayContaining([`${board.lines}`, `${board.score}`]),
  );
});

browserTest(
  "one tank destroys another across two pages",
  async () => {
    const { server, room, sending, tick } = await arcadeWith(createTank({ seed: 3, bots: 0 }));
    const [ada, bob] = [await enter(server, "tank", "ada"), await enter(server, "tank", "bob")];
    tick();
    const [hunter, prey] = room.state.tanks.values();
    let down = [];
    for (let ticks = 0; prey.deaths === 0 && ticks < 3000; ticks++) {
      const hasSight = isOpenBetween(hunter, prey, 0.5);
      const error = turnBetween(hunter.heading, bearing(hunter, hasSight ? prey : nextStop(hunter, prey)));
      const wanted = [
        Math.abs(error) > (hasSight ? 2 : 12)
          ? error > 0
            ? "ArrowLeft"
            : "ArrowRight"
          : hasSight
            ? "Space"
            : "ArrowUp",
      ];
      for (const key of down) if (!wanted.includes(key)) await sending(1, () => ada.keyboard.up(key));
      for (const key of wanted) if (!down.includes(key)) await sending(1, () => ada.keyboard.down(key));
      down = wanted;
      tick();
    }
    await eventually(() => bob.textContent("#hud")).toMatch(/ada 1.*Back in/);
    await eventually(() => ada.textContent("#hud")).toMatch(/ada 1.*\$100/);
  },
  180_000,
);

browserTest("the clock advances, and Back leads to the arcade", async () => {
  const page = await enter(await start(createArcade()), "clock");
  const digits = async () => {
    const { at } = await sceneOf(page);
    return Array.from({ length: 400 }, (_, n) =>
      Number(at(0.6 + (n % 20) / 60, 0.4 + Math.floor(n / 20) / 100)[2] > 128),
    ).join("");
  };
  await eventually(digits).toContain("1");
  const first = await digits();
  await eventually(digits).not.toBe(first);
  await page.keyboard.press("h");
  await eventually(() => page.textContent("#hud")).toMatch(/[AP]M/);
  await page.reload();
  await page.click("#back");
  await eventually(() => page.textContent("#status")).toBe("arcade");
});
