import { expect, test } from "vitest";
import { createTestServer } from "zstar/testing";
import { createArcade } from "../arcade/arcade.ts";
import { BUCKETS, NAMES_PER_BUCKET, readAccount, writeAccount } from "./accounts.ts";

test("accounts are bounded, and those that are in use stay", async () => {
  const room = createTestServer({ name: "bank" }).room();
  const names = Array.from({ length: 2 * BUCKETS * NAMES_PER_BUCKET }, (_, index) => `player ${index}`);
  const kept = await room.transaction(() => {
    for (const [index, name] of names.entries()) {
      writeAccount(room, "gold", name, 1);
      if (index % 50 === 0) writeAccount(room, "gold", "__proto__", 7);
    }
    return ["__proto__", ...names].filter((name) => readAccount(room, "gold", name) > 0);
  });
  expect([kept.length, kept[0], kept.at(-1)]).toEqual([BUCKETS * NAMES_PER_BUCKET, "__proto__", names.at(-1)]);
});

test.each(["lobby", "clock/x", "snowman/x", "tank/x", "tetris/x"])("the empty room %s is not kept", async (room) => {
  const server = createTestServer(createArcade(), { durable: true });
  await (await server.join({ room })).close();
  await server.advance(31_000);
  await server.restart();
  expect((await server.open(room)).wasLoaded).toBe(false);
});
