// Checks the server's memory and CPU time under many well-behaved clients. The server and the clients are child
// processes (server.mjs and crowd.mjs).
// @module-tag slow
import { expect, test } from "vitest";
import { IS_FULL, mebibytes, report, spawn } from "./endurance.fixture.ts";

async function start(limits = {}) {
  const [server, crowd] = await Promise.all([spawn("server.mjs"), spawn("crowd.mjs")]);
  return { server, crowd, port: await server("start", limits) };
}

const COUNT = IS_FULL ? 10_000 : 300;

test(`${COUNT} connections are held, and each gets a broadcast`, async () => {
  const { server, crowd, port } = await start();
  const before = await server("memory");
  await crowd("hold", port, COUNT);
  expect([await crowd("broadcastChat"), await server("counts")]).toEqual([
    COUNT,
    { rooms: 1, players: COUNT, errors: [] },
  ]);
  report(`${COUNT} connections: ${mebibytes((await server("memory")) - before)}`);
}, 300_000);

test("players come and go, and leave nothing behind", async () => {
  // The limits of the full run are the defaults, under which it takes 90 seconds until the first room closes.
  const { server, crowd, port } = await start(IS_FULL ? {} : { resumeMs: 20, emptyMs: 20 });
  const samples = [];
  let visits = 0;
  while (samples.length < (IS_FULL ? 20 : 1)) {
    visits = await (IS_FULL ? crowd("churn", port, 200, 18, 2000) : crowd("churn", port, 20, 10, 20));
    samples.push(await server("memory"));
  }
  report(
    `${visits} visits. After each twentieth of them, in MiB: ${samples.map((bytes) => (bytes / 2 ** 20).toFixed(1)).join(" ")}`,
  );
  await expect.poll(() => server("counts"), { timeout: 120_000 }).toEqual({ rooms: 1, players: 0, errors: [] });
  const mean = (some) => some.reduce((sum, bytes) => sum + bytes) / some.length;
  if (IS_FULL) expect(mean(samples.slice(-5)) / mean(samples.slice(5, 10))).toBeLessThan(1.03);
}, 1_200_000);

/**
 * The dimensions that are scaled up. Each has its usual size, and a function that sets up a size and returns the work
 * to time.
 */
const WORK = {
  "message size": [20_000, ({ crowd, port }, size) => crowd("hold", port, 1).then(() => () => crowd("echo", size, 20))],
  "player count": [
    200,
    ({ crowd, port }, count) => crowd("hold", port, count).then(() => () => crowd("broadcastChat")),
  ],
  "state size": [
    10_000,
    async ({ server, crowd, port }, count) => {
      await server("move", count, 1);
      await crowd("hold", port, 5);
      return async () => expect(await server("move", count, 10).then(() => crowd("catchUp"))).toBe(count);
    },
  ],
};

test.each(Object.keys(WORK))(
  "at ten times the %s, the server needs about ten times as much at most",
  async (what) => {
    const [usual, prepare] = WORK[what];
    const costs = [];
    for (const size of IS_FULL ? [usual, 10 * usual] : [usual / 10, usual]) {
      const sides = await start();
      const idle = await sides.server("memory");
      const work = await prepare(sides, size);
      const repeat = async (count) => {
        const before = await sides.server("cpuSeconds");
        for (let done = 0; done < count; done++) await work();
        return ((await sides.server("cpuSeconds")) - before) / count;
      };
      await repeat(IS_FULL ? 100 : 1);
      costs.push({ seconds: await repeat(IS_FULL ? 100 : 1), bytes: (await sides.server("memory")) - idle });
    }
    const [time, memory] = ["seconds", "bytes"].map((kind) => costs[1][kind] / costs[0][kind]);
    report(
      `${what}, ${usual} and ten times that: ${time.toFixed(1)} times the time, and ${memory.toFixed(1)} times the memory (${mebibytes(costs[1].bytes)})`,
    );
    expect(memory).toBeLessThan(11);
    // A larger working set misses the processor's caches more often.
    if (IS_FULL) expect(time).toBeLessThan(15);
  },
  300_000,
);
