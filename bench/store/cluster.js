// Measures how many Redis commands a room's change costs as nodes are added, and how long a match is stalled when its
// node dies.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";
import { connect, matchmake } from "../../dist/sdk/index.js";
import { summarise } from "../measure.js";
import { withFolder } from "./scratch.js";

/** @typedef {import("node:child_process").ChildProcess} ChildProcess */
/** @typedef {{ child: ChildProcess, url: string }} Node */

const MAIN = fileURLToPath(new URL("../../dist/client-cli/main.js", import.meta.url));
const COUNTER = fileURLToPath(new URL("counter.js", import.meta.url));
const ROOMS_PER_NODE = 25;
const WINDOW_MS = 5000;
const LEASE_MS = 2000;

/**
 * Waits until a line of the child's output matches, and returns the match. Later output is discarded.
 *
 * @param {ChildProcess} child
 * @param {RegExp} pattern
 */
async function waitForLine(child, pattern) {
  assert(child.stdout);
  for await (const line of createInterface({ input: child.stdout })) {
    const [found] = pattern.exec(line) ?? [];
    if (found !== undefined) {
      child.stdout.resume();
      return found;
    }
  }
  throw new Error(`${child.spawnargs.join(" ")} did not start`);
}

/**
 * Starts a Redis that syncs each write to disk, and `count` processes of `zstar serve`. Calls `use`, and then stops them.
 *
 * @template T
 * @param {string} game
 * @param {number} count
 * @param {(nodes: Node[], redis: Redis) => Promise<T>} use
 */
function withCluster(game, count, use) {
  return withFolder(async (folder) => {
    const probe = createServer();
    await once(probe.listen(0, "127.0.0.1"), "listening");
    const { port } = /** @type {import("node:net").AddressInfo} */ (probe.address());
    await once(probe.close(), "close");
    const settings = `--bind 127.0.0.1 --port ${port} --appendonly yes --appendfsync always`.split(" ");
    const children = [spawn("redis-server", [...settings, "--dir", folder], { stdio: ["ignore", "pipe", "ignore"] })];
    const redis = new Redis(port, "127.0.0.1", { lazyConnect: true });
    try {
      await waitForLine(/** @type {ChildProcess} */ (children[0]), /Ready to accept/);
      const args = [MAIN, "serve", game, "--port", "0", "--redis", `redis://127.0.0.1:${port}`];
      const nodes = [];
      while (nodes.length < count) {
        const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
        children.push(child);
        nodes.push({ child, url: await waitForLine(child, /zstar:\S+/) });
      }
      // Wait until every node has learned of all the others.
      await setTimeout(LEASE_MS / 2);
      return await use(nodes, redis);
    } finally {
      redis.disconnect();
      await Promise.all(children.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    }
  });
}

/**
 * Counts the Redis commands for each change of a room. The count includes commands inside scripts, and all heartbeats.
 *
 * @param {Node[]} nodes
 * @param {Redis} redis
 */
async function commandsPerChange(nodes, redis) {
  const urls = nodes.flatMap(({ url }, at) => Array.from({ length: ROOMS_PER_NODE }, (_, n) => `${url}room${at}-${n}`));
  /** @type {Awaited<ReturnType<typeof connect>>[]} */
  const clients = [];
  for (const url of urls) clients.push(await connect(url));
  const read = async () => ({
    commands: Number(/total_commands_processed:(\d+)/.exec(await redis.info("stats"))?.[1]),
    ticks: clients.reduce((sum, { state }) => sum + /** @type {{ ticks: number }} */ (state).ticks, 0),
  });
  await setTimeout(1000);
  const before = await read();
  await setTimeout(WINDOW_MS);
  const after = await read();
  await Promise.all(clients.map((client) => client.close()));
  return (after.commands - before.commands) / (after.ticks - before.ticks);
}

/**
 * Kills the node that owns a match, and returns the milliseconds until all four players get a reply from the match
 * again.
 *
 * @param {Node[]} nodes
 * @param {Redis} redis
 */
async function failover(nodes, redis) {
  const players = await Promise.all([0, 1, 2, 0].map((at) => matchmake(`${nodes[at]?.url}duel`)));
  await Promise.all(players.map((player) => player.ping()));
  const owner = await redis.hget("zstar:{snowman}:owners", players[0]?.server.options.get("room") ?? "");
  const { address } = JSON.parse((await redis.hget("zstar:{snowman}:nodes", owner ?? "")) ?? "");
  const victim = nodes.find(({ url }) => url.includes(address));
  const resumes = players.map((player) => new Promise((resolve) => player.onReconnect(resolve)));
  const start = performance.now();
  victim?.child.kill("SIGKILL");
  assert.deepEqual(await Promise.all(resumes), [true, true, true, true]);
  await Promise.all(players.map((player) => player.ping()));
  const took = performance.now() - start;
  await Promise.all(players.map((player) => player.close()));
  return took;
}

export async function measureCluster() {
  /** @type {import("../measure.js").Result[]} */
  const results = [];
  for (const count of [1, 2, 4]) {
    const commands = await withCluster(COUNTER, count, commandsPerChange);
    results.push(summarise(`redis-commands-${count}`, "one node", [[commands, results[0]?.ours ?? commands]]));
  }
  const times = [];
  while (times.length < 5) times.push(await withCluster("snowman", 3, failover));
  return [...results, summarise("failover-longest", "the lease", [[Math.max(...times), LEASE_MS]])];
}
