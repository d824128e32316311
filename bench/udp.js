// The `udp` benchmark: sends small reliable messages through a relay that delays and drops packets, and compares
// zstar's latency and bytes with those of ENet. Each library has a driver program in udp/.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { summarise } from "./measure.js";
import { buildEnetDriver } from "./udp/enet-build.js";
import { startRelay } from "./udp/relay.js";

/**
 * The time between messages. Set `RATE=5` in the environment for 5 messages a second, which takes ten times as long.
 */
const PERIOD_MS = 1000 / Number(process.env.RATE ?? 50);
const CONDITIONS = { delayMs: 50, loss: 0.05 };
/**
 * The size of a message. The default is that of an `object` frame. Set `MESSAGE_BYTES` in the environment for another.
 */
const MESSAGE_BYTES = Number(process.env.MESSAGE_BYTES ?? 16);
/**
 * The number of messages at the start, three seconds' worth by default, whose delays are ignored for both libraries.
 * ENet begins by assuming a round trip of 500 ms, and needs time to learn the real one.
 */
const WARM_UP = 150;
const MEASURED = 1500;
const ROUNDS = 5;

const ZSTAR_DRIVER = fileURLToPath(new URL("udp/zstar-driver.js", import.meta.url));

/**
 * Runs one driver through a relay. Returns the 99th percentile of the delays, and the bytes sent for each message.
 *
 * @param {string} program
 * @param {string[]} args
 * @param {number} seed
 */
async function measure(program, args, seed) {
  const count = WARM_UP + MEASURED;
  const child = spawn(program, [...args, ...[count, PERIOD_MS, MESSAGE_BYTES].map(String)], {
    stdio: ["pipe", "pipe", "inherit"],
    timeout: 3 * count * PERIOD_MS,
  });
  const exited = once(child, "close");
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const relay = await startRelay(Number((await lines.next()).value), { ...CONDITIONS, seed });
  child.stdin.write(`${relay.port}\n`);
  /** @type {number[]} */
  const delays = [];
  for await (const line of lines) delays.push(Number(line));
  const bytes = relay.close();
  assert.deepEqual([await exited, delays.length], [[0, null], count]);
  const sorted = delays.slice(WARM_UP).sort((one, other) => one - other);
  return { p99: /** @type {number} */ (sorted[Math.ceil(0.99 * MEASURED) - 1]), bytes: bytes / count };
}

export async function run() {
  const enet = buildEnetDriver();
  // A round spends nearly all its time waiting, so all rounds run at once. Both libraries then also see the same
  // machine load.
  const rounds = await Promise.all(
    Array.from({ length: ROUNDS }, (_, seed) =>
      Promise.all([measure(process.execPath, [ZSTAR_DRIVER], seed), measure(enet, [], seed)]),
    ),
  );
  return [
    summarise(
      "udp-p99-latency",
      "ENet",
      rounds.map(([ours, peer]) => [ours.p99, peer.p99]),
    ),
    summarise(
      "udp-bytes",
      "ENet",
      rounds.map(([ours, peer]) => [ours.bytes, peer.bytes]),
    ),
  ];
}
