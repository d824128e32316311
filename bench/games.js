// The `games` benchmark: the CPU time that a server needs for a whole game. The same rules (games/rules/) run on each
// library (games/sides/). Each server is a child process, and so are its clients.
//
// These environment variables help with profiling:
//   GAMES=cards,world     runs only these games
//   SIDES=zstar,Colyseus  runs only these sides
//   ROUNDS=10             sets the number of rounds
//   PROFILE=folder        writes a CPU profile of each server's rounds to that folder
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { spawn } from "./child.js";
import { GAMES, TICK_MS } from "./games/game.js";
import { summarise } from "./measure.js";

/**
 * @typedef {import("./games/game.js").GameName} GameName
 * @typedef {import("./games/side.js").SideName} SideName
 * @typedef {import("./child.js").Ask<import("./games/server.js").Commands>} AskServer
 * @typedef {import("./child.js").Ask<import("./games/clients.js").Commands>} AskClients
 * @typedef {{ side: SideName, server: AskServer, clients: AskClients, stop(): Promise<unknown> }} Pair
 */

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const ROUND_SECONDS = 2;
const WARM_UP_SECONDS = 25;
/** @type {Record<GameName, SideName[]>} */
const SIDES_OF_GAMES = {
  blobs: ["zstar", "zstar-declared", "Colyseus", "ws"],
  cards: ["zstar", "Colyseus", "ws"],
  world: ["zstar", "Colyseus", "ws"],
};
/** The sides that are compared with Colyseus, and the suffix of each one's id. */
const SUFFIXES = { zstar: "", "zstar-declared": "-declared", ws: "-limit" };

/**
 * Returns the names that an environment variable lists, or all of them if it is not set.
 *
 * @template {string} Name
 * @param {string} variable
 * @param {Name[]} names
 */
function selected(variable, names) {
  const wanted = process.env[variable]?.split(",") ?? names;
  return names.filter((name) => wanted.includes(name));
}

/**
 * Starts one side's server, and connects all the game's players to it from a second process.
 *
 * @param {GameName} game
 * @param {SideName} side
 * @returns {Promise<Pair>}
 */
async function start(game, side) {
  const [server, clients] = await Promise.all([
    spawn(new URL("games/server.js", import.meta.url), [game, side], []),
    spawn(new URL("games/clients.js", import.meta.url), [game, side], []),
  ]);
  await clients.ask("join", await server.ask("serve"));
  return { side, server: server.ask, clients: clients.ask, stop: () => Promise.all([clients.stop(), server.stop()]) };
}

/**
 * Plays for a number of seconds, and returns the server's milliseconds of CPU time for each of those seconds. Asserts
 * that the server has run exactly the ticks and the messages of that time.
 *
 * @param {GameName} game
 * @param {Pair} pair
 * @param {number} seconds
 */
async function play(game, { server, clients }, seconds) {
  const { rooms, playersPerRoom, messagesPerSecond, hasTick } = GAMES[game];
  const work = {
    ticks: hasTick ? (rooms * seconds * 1000) / TICK_MS : 0,
    messages: rooms * playersPerRoom * messagesPerSecond * seconds,
  };
  await server("begin", work);
  await clients("play", seconds);
  const { done, cpuMs } = await server("finish");
  assert.deepEqual(done, work);
  return cpuMs / seconds;
}

/**
 * Asserts that each client's replica holds exactly what its player may see of the server's state.
 *
 * @param {Pair} pair
 */
async function checkReplicas({ side, server, clients }) {
  // Bare ws sends no real patches, so its clients have no replicas.
  if (side === "ws") return;
  await sleep(10 * TICK_MS);
  assert.deepEqual(await clients("digests"), await server("digests"), `the replicas of ${side} are wrong`);
}

/**
 * Measures one game on all its sides. They warm up together, and then take turns.
 *
 * @param {GameName} game
 * @returns {Promise<import("./measure.js").Result[]>}
 */
async function measure(game) {
  const sides = selected("SIDES", SIDES_OF_GAMES[game]);
  const pairs = [];
  for (const side of sides) pairs.push(await start(game, side));
  await Promise.all(pairs.map((pair) => play(game, pair, WARM_UP_SECONDS)));

  const { PROFILE } = process.env;
  if (PROFILE) for (const { server } of pairs) await server("startProfile");
  /** @type {Map<SideName, number>[]} */
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const round = new Map();
    for (const pair of pairs) round.set(pair.side, await play(game, pair, ROUND_SECONDS));
    rounds.push(round);
  }
  if (PROFILE)
    for (const { side, server } of pairs) await server("saveProfile", `${PROFILE}/${game}-${side}.cpuprofile`);

  for (const pair of pairs) await checkReplicas(pair);
  await Promise.all(pairs.map(({ stop }) => stop()));
  return sides
    .filter((side) => side !== "Colyseus")
    .map((side) => {
      // A result's figures are rates: the seconds of play for each second of CPU time.
      const rate = (/** @type {number | undefined} */ cpuMs) => 1000 / (cpuMs ?? Number.NaN);
      return summarise(
        `game-${game}${SUFFIXES[side]}`,
        "Colyseus",
        rounds.map((round) => [rate(round.get(side)), rate(round.get("Colyseus"))]),
      );
    });
}

/** @returns {Promise<import("./measure.js").Result[]>} */
export async function run() {
  const results = [];
  for (const game of selected("GAMES", /** @type {GameName[]} */ (Object.keys(GAMES))))
    results.push(...(await measure(game)));
  return results;
}
