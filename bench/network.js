// The `network` benchmark: whole servers with their own clients over loopback. It measures echoes, broadcasts and the
// memory of idle connections. Each server and each group of clients is a child process (network/process.js), which this
// module controls by IPC commands.
import { spawn } from "./child.js";
import { summarise } from "./measure.js";

/**
 * @typedef {import("./network/side.js").SideName} SideName
 * @typedef {import("./child.js").Ask<import("./network/process.js").Commands>} Ask
 * @typedef {{ server: Ask, clients: Ask, port: number, stop(): Promise<unknown> }} Pair
 * @typedef {Partial<Record<SideName, number>>} Round
 */

const ROUNDS = 9;
const ROUND_MS = 300;
const WARM_UP_MS = 4000;
const IN_FLIGHT = 100;
const BROADCAST_CLIENTS = 200;
const MESSAGES_PER_TICK = 20;
const IDLE_CLIENTS = 2000;
/**
 * The libraries that zstar is compared with, by the suffix of the result's id.
 *
 * @type {Record<string, SideName[]>}
 */
const PEERS = {
  "": ["Colyseus", "Socket.IO"],
  "-batched": ["Colyseus+batch", "Socket.IO+batch"],
  "-ws": ["ws"],
  "-ws-batched": ["ws+batch"],
  "-tcp": ["TCP+batch"],
};
/** @type {SideName[]} */
const ALL = ["zstar", ...Object.values(PEERS).flat()];

/**
 * Starts one side's server, and connects `count` clients to it from a second process.
 *
 * @param {SideName} side
 * @param {number} count
 * @returns {Promise<Pair>}
 */
async function start(side, count) {
  const startProcess = () => spawn(new URL("network/process.js", import.meta.url), [side], ["--expose-gc"]);
  const [server, clients] = await Promise.all([startProcess(), startProcess()]);
  const port = await server.ask("serve");
  await clients.ask("join", port, count);
  return { server: server.ask, clients: clients.ask, port, stop: () => Promise.all([clients.stop(), server.stop()]) };
}

/**
 * Measures the sides in turn, round after round, each with `count` clients. The first round is long and is discarded,
 * because it only warms up the JIT compiler.
 *
 * @param {SideName[]} sides
 * @param {number} count
 * @param {(pair: Pair, milliseconds: number) => Promise<number>} measure
 */
async function interleave(sides, count, measure) {
  const pairs = [];
  for (const side of sides) pairs.push(await start(side, count));
  /** @type {Round[]} */
  const rounds = [];
  while (rounds.length <= ROUNDS) {
    const figures = [];
    const milliseconds = rounds.length === 0 ? WARM_UP_MS : ROUND_MS;
    for (const [at, pair] of pairs.entries()) figures.push([sides[at], await measure(pair, milliseconds)]);
    rounds.push(Object.fromEntries(figures));
  }
  await Promise.all(pairs.map(({ stop }) => stop()));
  return rounds.slice(1);
}

/**
 * Compares zstar with whichever of `peers` has the highest figure.
 *
 * @param {string} id
 * @param {Round[]} rounds
 * @param {SideName[]} peers
 */
function compare(id, rounds, peers) {
  const results = peers.map((peer) =>
    summarise(
      id,
      peer,
      rounds.map((round) => [round.zstar ?? 0, round[peer] ?? 0]),
    ),
  );
  return results.reduce((best, result) => (result.peer > best.peer ? result : best));
}

/**
 * Measures the messages delivered per second of the server's CPU time. Each tick waits until the previous tick's
 * messages have reached every client, so that no queue grows.
 *
 * @param {Pair} pair
 * @param {number} milliseconds
 */
async function broadcastRate({ server, clients }, milliseconds) {
  const begun = performance.now();
  const before = await server("cpuSeconds");
  let ticks = 0;
  for (; performance.now() - begun < milliseconds; ticks++)
    await Promise.all([clients("receive", MESSAGES_PER_TICK), server("broadcast", MESSAGES_PER_TICK)]);
  return (ticks * MESSAGES_PER_TICK * BROADCAST_CLIENTS) / ((await server("cpuSeconds")) - before);
}

/**
 * Measures the server's memory for each idle connection. The first connections are not counted, because they also cause
 * code to be compiled and caches to be filled.
 *
 * @param {SideName} side
 */
async function idleMemory(side) {
  const { server, clients, port, stop } = await start(side, BROADCAST_CLIENTS);
  const before = await server("memory");
  await clients("join", port, BROADCAST_CLIENTS + IDLE_CLIENTS);
  const after = await server("memory");
  await stop();
  return {
    live: (after.live - before.live) / IDLE_CLIENTS,
    resident: (after.resident - before.resident) / IDLE_CLIENTS,
  };
}

/** @returns {Promise<import("./measure.js").Result[]>} */
export async function run() {
  const echoes = await interleave(ALL, 1, async ({ clients }, time) => (await clients("echo", IN_FLIGHT, time)).rate);
  const roundTrips = await interleave(
    ["zstar", "ws", "Colyseus", "TCP+batch"],
    1,
    async ({ clients }, time) => (await clients("echo", 1, time)).medianMicroseconds,
  );
  const broadcasts = await interleave(ALL, BROADCAST_CLIENTS, broadcastRate);
  const zstar = await idleMemory("zstar");
  const Colyseus = await idleMemory("Colyseus");
  const ws = await idleMemory("ws");
  const memory = (/** @type {"live" | "resident"} */ kind) => [
    { zstar: zstar[kind], Colyseus: Colyseus[kind], ws: ws[kind] },
  ];
  return [
    ...Object.entries(PEERS).map(([suffix, peers]) => compare(`echo-rate${suffix}`, echoes, peers)),
    compare("echo-latency", roundTrips, ["ws"]),
    compare("echo-latency-colyseus", roundTrips, ["Colyseus"]),
    compare("echo-latency-tcp", roundTrips, ["TCP+batch"]),
    ...Object.entries(PEERS).map(([suffix, peers]) => compare(`broadcast-rate${suffix}`, broadcasts, peers)),
    compare("idle-memory", memory("live"), ["Colyseus"]),
    compare("idle-memory-resident", memory("resident"), ["Colyseus"]),
    compare("idle-memory-ws", memory("live"), ["ws"]),
  ];
}
