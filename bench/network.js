// Whole servers and their own clients over loopback: echoes, broadcasts and idle connections.
import { fork } from "node:child_process";
import { once } from "node:events";
import { summarise } from "./measure.js";

/**
 * @typedef {import("./network/side.js").SideName} SideName
 * @typedef {import("./network/process.js").Commands} Commands
 * @typedef {<Name extends keyof Commands>(name: Name, ...args: Parameters<Commands[Name]>) => Promise<Awaited<ReturnType<Commands[Name]>>>} Ask
 * @typedef {{ server: Ask, clients: Ask, port: number, stop(): Promise<unknown> }} Pair
 * @typedef {Partial<Record<SideName, number>>} Round
 */

const [ROUNDS, ROUND_MS, WARM_MS] = [9, 300, 4000];
const [IN_FLIGHT, LISTENERS, MESSAGES_A_TICK, IDLERS] = [100, 200, 20, 2000];
/** @type {Record<string, SideName[]>} */
const PEERS = {
  "": ["Colyseus", "Socket.IO"],
  "-batched": ["Colyseus+batch", "Socket.IO+batch"],
  "-ws": ["ws"],
  "-ws-batched": ["ws+batch"],
  "-tcp": ["TCP+batch"],
};
/** @type {SideName[]} */
const ALL = ["zstar", ...Object.values(PEERS).flat()];

/** @param {SideName} side */
async function spawn(side) {
  const env = { ...process.env, NODE_ENV: "production" };
  const child = fork(new URL("network/process.js", import.meta.url), [side], {
    execArgv: ["--expose-gc"],
    env,
    stdio: ["ignore", 2, 2, "ipc"],
  });
  const ended = once(
    child.on("exit", (status) => status && process.exit(1)),
    "exit",
  );
  await once(child, "message");
  /** @type {Ask} */
  const ask = async (name, ...args) => child.send([name, ...args]) && (await once(child, "message"))[0][0];
  return { ask, stop: () => child.kill("SIGKILL") && ended };
}

/** @param {SideName} side @param {number} count of clients @returns {Promise<Pair>} */
async function start(side, count) {
  const [server, clients] = await Promise.all([spawn(side), spawn(side)]);
  const port = await server.ask("serve");
  await clients.ask("join", port, count);
  return { server: server.ask, clients: clients.ask, port, stop: () => Promise.all([clients.stop(), server.stop()]) };
}

/** The sides take turns. The first round is long, and only warms the compiler up. @param {SideName[]} sides @param {number} count @param {(pair: Pair, milliseconds: number) => Promise<number>} measure */
async function interleave(sides, count, measure) {
  const pairs = [];
  for (const side of sides) pairs.push(await start(side, count));
  /** @type {Round[]} */
  const rounds = [];
  while (rounds.length <= ROUNDS) {
    const figures = [];
    const milliseconds = rounds.length === 0 ? WARM_MS : ROUND_MS;
    for (const [at, pair] of pairs.entries()) figures.push([sides[at], await measure(pair, milliseconds)]);
    rounds.push(Object.fromEntries(figures));
  }
  await Promise.all(pairs.map(({ stop }) => stop()));
  return rounds.slice(1);
}

/** Against the peer with the highest figure. @param {string} id @param {Round[]} rounds @param {SideName[]} peers */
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

/** Each tick waits until the last has arrived everywhere, so no queue grows. @param {Pair} pair @param {number} milliseconds */
async function broadcastRate({ server, clients }, milliseconds) {
  const [begun, before] = [performance.now(), await server("cpuSeconds")];
  let ticks = 0;
  for (; performance.now() - begun < milliseconds; ticks++)
    await Promise.all([clients("receive", MESSAGES_A_TICK), server("broadcast", MESSAGES_A_TICK)]);
  return (ticks * MESSAGES_A_TICK * LISTENERS) / ((await server("cpuSeconds")) - before);
}

/** The first connections pay for code and caches, and are left out. @param {SideName} side */
async function idleMemory(side) {
  const { server, clients, port, stop } = await start(side, LISTENERS);
  const before = await server("memory");
  await clients("join", port, LISTENERS + IDLERS);
  const after = await server("memory");
  await stop();
  return { live: (after.live - before.live) / IDLERS, resident: (after.resident - before.resident) / IDLERS };
}

/** @returns {Promise<import("./measure.js").Result[]>} */
export async function run() {
  const echoes = await interleave(ALL, 1, async ({ clients }, time) => (await clients("echo", IN_FLIGHT, time)).rate);
  const trips = await interleave(
    ["zstar", "ws", "Colyseus", "TCP+batch"],
    1,
    async ({ clients }, time) => (await clients("echo", 1, time)).medianMicroseconds,
  );
  const broadcasts = await interleave(ALL, LISTENERS, broadcastRate);
  const [zstar, Colyseus, ws] = [await idleMemory("zstar"), await idleMemory("Colyseus"), await idleMemory("ws")];
  const memory = (/** @type {"live" | "resident"} */ kind) => [
    { zstar: zstar[kind], Colyseus: Colyseus[kind], ws: ws[kind] },
  ];
  return [
    ...Object.entries(PEERS).map(([ending, peers]) => compare(`echo-rate${ending}`, echoes, peers)),
    compare("echo-latency", trips, ["ws"]),
    compare("echo-latency-colyseus", trips, ["Colyseus"]),
    compare("echo-latency-tcp", trips, ["TCP+batch"]),
    ...Object.entries(PEERS).map(([ending, peers]) => compare(`broadcast-rate${ending}`, broadcasts, peers)),
    compare("idle-memory", memory("live"), ["Colyseus"]),
    compare("idle-memory-resident", memory("resident"), ["Colyseus"]),
    compare("idle-memory-ws", memory("live"), ["ws"]),
  ];
}
