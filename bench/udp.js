// Small reliable messages through a lossy relay, by zstar and by ENet.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { summarise } from "./measure.js";
import { buildEnetDriver } from "./udp/enet-build.js";
import { startRelay } from "./udp/relay.js";

/** `RATE=5` tries a sparse flow, and takes ten times as long. */
const PERIOD_MS = 1000 / Number(process.env.RATE ?? 50);
const CONDITIONS = { delayMs: 50, loss: 0.05 };
/** The frame of an `object` has 16 bytes. `MESSAGE_BYTES=40` tries another size. */
const MESSAGE_BYTES = Number(process.env.MESSAGE_BYTES ?? 16);
/** ENet starts from a round trip of 500 ms, so the delays of the first three seconds are left out on both sides. */
const WARM_UP = 150;
const MEASURED = 1500;
const ROUNDS = 5;

const ZSTAR_DRIVER = fileURLToPath(new URL("udp/zstar-driver.js", import.meta.url));

/** @param {string} program @param {string[]} args @param {number} seed */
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
  // A round is nearly all waiting, so all run at once, and both sides meet the same machine at the same time.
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
