import { expect, test } from "vitest";
import { createTestServer } from "zstar/testing";
import game from "./game.ts";

/** Starts the game in memory with two players, and with the treasure in the top left square. */
async function start() {
  const server = createTestServer(game, { durable: true });
  const ada = await server.join({ name: "ada", token: "ada's secret" });
  const bob = await server.join({ name: "bob", token: "bob's secret" });
  server.room().state.treasure = 0;
  return { server, ada, bob };
}

test("every player sees a hole, and nobody sees the treasure", async () => {
  const { server, ada, bob } = await start();
  expect(await ada.call("treasure.dig", { square: 2 })).toEqual({ steps: 2 });
  await server.settle();
  expect(bob.state.holes.get(2)).toBe(2);
  expect(bob.state).not.toHaveProperty("treasure");
});

test("a square that has been dug, or that is off the island, is refused", async () => {
  const { ada, bob } = await start();
  await ada.call("treasure.dig", { square: 2 });
  await expect(bob.call("treasure.dig", { square: 2 })).rejects.toMatchObject({ code: "already-dug" });
  await expect(bob.call("treasure.dig", { square: -1 })).rejects.toMatchObject({ code: "invalid-input" });
});

test("the finder's coins are still there after a restart", async () => {
  const { server, ada } = await start();
  await ada.call("treasure.dig", { square: 0 });
  await ada.close();
  await server.restart();
  const again = await server.join({ name: "ada", token: "ada's secret" });
  expect([...again.state.players.values()]).toContainEqual({ name: "ada", coins: 10 });
});
