import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { joinAt } from "../../sdk/sdk.fixture.ts";
import { IS_FULL, mebibytes, report, spawn } from "./endurance.fixture.ts";

const USUAL = [
  "dribbled bytes",
  "floods",
  "floods after a close",
  "new signatures",
  "new room names",
  "huge declared lengths",
  "clients that never read",
  "abandoned handshakes",
];
const FRAMES = "floods of empty WebSocket frames";
const CHAT = "floods of chat in the player's room";
const RATES = { messagesPerSecond: 200, bytesPerSecond: 100_000 };
const EVERYTHING = ["all of them at once, with rates set", [...USUAL, CHAT], RATES];
const CASES = [
  ...USUAL.map((kind) => [kind, [kind], {}]),
  ["all of those at once", USUAL, {}],
  [FRAMES, [FRAMES], {}],
  [`${CHAT}, with rates set`, [CHAT], RATES],
  EVERYTHING,
];

test.each(IS_FULL ? CASES : [EVERYTHING])(
  "a player plays on under %s",
  async (what, kinds, limits) => {
    const [server, nuisance] = await Promise.all([spawn("server.mjs"), spawn("nuisance.mjs")]);
    const port = await server("start", limits);
    const player = await joinAt(`zstar+bin://127.0.0.1:${port}/`, { messages: { "test.move": "ff" } });
    await nuisance("start", port, kinds);
    await expect.poll(async () => (await nuisance("effort")).connections, { timeout: 45_000 }).toBeGreaterThan(1);

    // On a schedule, and not each after the last, so that a stall counts as often as a player would feel it.
    const trips = [];
    while (trips.length < (IS_FULL ? (kinds.length > 1 ? 6000 : 1000) : 100)) {
      player.send("test.move", trips.length, 0);
      trips.push(player.ping());
      player.received.length = 0;
      await setTimeout(IS_FULL ? 20 : 11);
    }
    const sorted = (await Promise.all(trips)).sort((one, other) => one - other);
    const [median, p99] = [0.5, 0.99].map((part) => sorted[Math.floor(part * sorted.length)]);
    const [memory, { bytesSent, connections }, { errors, rooms }] = [
      await server("memory"),
      await nuisance("effort"),
      await server("census"),
    ];
    report(
      `${what}: median ${median.toFixed(1)} ms, p99 ${p99.toFixed(1)} ms, longest ${sorted.at(-1).toFixed(0)} ms, ${mebibytes(memory)}, under ${connections} connections and ${mebibytes(bytesSent)}`,
    );

    expect([errors, rooms <= 1024, memory < 300 * 2 ** 20]).toEqual([[], true, true]);
    expect(player.state.things.get(Number(player.server.options.get("id"))).x).toBe(trips.length - 1);
    if (IS_FULL) expect(p99).toBeLessThan(50);
  },
  240_000,
);
