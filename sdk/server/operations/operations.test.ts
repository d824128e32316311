import { expect, test } from "vitest";
import { joinAt, lobby, scratchFolder, start } from "../../sdk.fixture.ts";

import { createTestServer } from "../../testing/index.ts";

const get = ({ port }, path) => fetch(`http://127.0.0.1:${port}/${path}`);

test("the metrics count what happens, and are there only if they are asked for", async () => {
  const game = {
    name: "g",
    state: () => ({ ticks: 0 }),
    onTick: ({ state }) => state.ticks++,
    on: { chatMSG: () => JSON.parse("") },
  };
  const server = await start(game, { metrics: true, data: scratchFolder() });
  const client = await joinAt(server.url);
  client.chat("x".repeat(5000));
  await new Promise((resolve) => client.onChange("ticks", ({ value }) => value > 1 && resolve()));
  await client.ping();
  const text = await (await get(server, "metrics")).text();
  const read = (name) =>
    Number(
      text
        .split("\n")
        .find((line) => line.startsWith(`${name} `))
        ?.split(" ")[1],
    );
  expect(
    ["zstar_players", "zstar_rooms", "zstar_queued_bytes", 'zstar_transactions_total{outcome="failed"}'].map(read),
  ).toEqual([1, 1, 0, 1]);
  expect(read('zstar_bytes_total{direction="in"}')).toBeGreaterThan(5000);
  for (const name of [
    "zstar_tick_seconds_count",
    "zstar_commit_seconds_count",
    'zstar_bytes_total{direction="out"}',
    "process_resident_memory_bytes",
  ])
    expect(read(name), name).toBeGreaterThan(0);
  expect(text).toContain("nodejs_eventloop_lag_p99_seconds");
  const plain = await start(lobby);
  expect([(await get(plain, "metrics")).status, (await get(plain, "health")).status]).toEqual([404, 200]);
});

test("when memory is short, empty rooms are unloaded and the others are told", async () => {
  const events = [];
  const tell = (what) => (room) => events.push(`${what} ${room.name}`);
  const server = createTestServer(
    { name: "g", onUnload: tell("unload"), onLowMemory: tell("low") },
    { durable: true, limits: { lowMemoryMiB: 1 } },
  );
  await (await server.join({ room: "den" })).close();
  await server.advance(12_000);
  expect(events).toEqual(["unload den", "low main", "low main"]);
});
