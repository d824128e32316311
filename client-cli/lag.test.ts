// Plays the arena through a real proxy. The test drives the game's ticks and the screen's clock itself, so that the
// result is the same on a slow machine.
// @module-tag slow
import { expect, test } from "vitest";
import { joinAt, start } from "../sdk/sdk.fixture.ts";
import { screenOf } from "../sdk/viewer/prediction/screen.fixture.ts";
import { aimAt, directionOf, raycastBody } from "../sdk/walk/index.ts";
import { LANE, personOf } from "../servers/arena/arena.fixture.ts";
import { createArena } from "../servers/arena/arena.ts";
import { zstarListening } from "./cli.fixture.ts";

const FIGURE = 2;

test("at a round trip of 150 ms, a player moves in the next frame, and hits what its screen shows and nothing else", async () => {
  const game = createArena({ seed: 1, bots: 0 });
  const server = await start({ ...game, onTick: undefined });
  const proxy = await zstarListening(["proxy", server.url, "--delay", "75"], []);
  const [client, runner] = [await joinAt(proxy.url, { name: "ada" }), await joinAt(server.url, { name: "bob" })];
  const [ada, bob] = ["ada", "bob"].map((name) => personOf(server.room(), name));
  let now = 0;
  const tick = (count) => {
    for (let done = 0; done < count; done++) game.onTick(server.room(), 0.05);
  };
  const screen = screenOf(client, () => now);
  const show = async (ticks) => {
    tick(ticks);
    now += 50 * ticks;
    expect(await client.ping()).toBeGreaterThan(140);
    return screen.frame();
  };
  ada.avatar.place([0, 0, 12], 180);
  await show(4);
  const [, , before] = await show(4);

  screen.control("thrust", 100);
  now += 16;
  expect(screen.frame()[2]).toBeGreaterThan(before + 0.005);
  expect(ada.avatar.position).toEqual([0, 0, 12]);
  screen.control("thrust", 0);
  runner.control("generic.thrust", 100);
  await runner.ping();

  const damage = [];
  for (const aside of [0, -0.34, 0.34, -0.42, 0.42]) {
    bob.avatar.place([-6, 0, LANE + 0.5], -90);
    bob.kit.health = 100;
    await show(10);
    await show(4);
    const eyes = await show(4);
    const [[x, , z]] = screen.placesOf(FIGURE);
    const { heading, pitch } = aimAt(eyes, [x + aside, 1.2, z]);
    screen.walkInput.look(screen.walkInput.heading - heading, pitch - screen.walkInput.pitch);
    screen.frame();
    screen.control("fire", 1);
    screen.control("fire", 0);
    // The server keeps running while its update travels to the client and the shot travels back.
    tick(3);
    expect(raycastBody(eyes, directionOf(heading, pitch), bob.avatar.position)).toBeUndefined();
    now += 150;
    await client.ping();
    damage.push(100 - bob.kit.health);
  }
  expect(damage).toEqual([20, 20, 20, 0, 0]);
});
