// A child process of games.js that runs one game on one library's server, and counts its work and its CPU time.
import { mkdirSync, writeFileSync } from "node:fs";
import { Session } from "node:inspector/promises";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { obey } from "../child.js";
import { digest, GAMES, listPlayers, TICK_MS } from "./game.js";
import { SIDES } from "./side.js";

/** @typedef {{ ticks: number, messages: number }} Work */

/** A turn fails if its work is still not done this long after the clients have sent their last message. */
const PATIENCE_MS = 30_000;
const PROFILE_INTERVAL_MICROSECONDS = 250;

const [gameName, sideName] = /** @type {[import("./game.js").GameName, import("./side.js").SideName]} */ (
  process.argv.slice(2)
);
const game = GAMES[gameName];
const side = await SIDES[sideName]();
const inspector = new Session();

/** The state of each player's room. */
const states = new Map();
/** @type {Work} */
let wanted = { ticks: 0, messages: 0 };
/** @type {Work} */
let done = { ticks: 0, messages: 0 };
let cpuAtStart = process.cpuUsage();

/**
 * Wraps the rules so that they count their work. The world stands still while another side has its turn.
 *
 * @type {import("./game.js").Game["createRules"]}
 */
function createCountedRules(state, make) {
  const rules = game.createRules(state, make);
  return {
    join(player) {
      states.set(player, state);
      return rules.join(player);
    },
    act(player, first, second) {
      rules.act(player, first, second);
      done.messages++;
    },
    tick() {
      if (done.ticks === wanted.ticks) return;
      rules.tick?.();
      done.ticks++;
    },
  };
}

const COMMANDS = {
  serve: () => side.serve(gameName, { ...game, createRules: createCountedRules }),

  /** @param {Work} work */
  begin(work) {
    wanted = work;
    done = { ticks: 0, messages: 0 };
    cpuAtStart = process.cpuUsage();
  },

  /** Waits for the turn's work and for the patch that follows it. The CPU time includes all threads and the kernel. */
  async finish() {
    const deadline = performance.now() + PATIENCE_MS;
    const isBusy = () => done.ticks < wanted.ticks || done.messages < wanted.messages;
    while (isBusy() && performance.now() < deadline) await sleep(TICK_MS);
    await sleep(TICK_MS);
    const { user, system } = process.cpuUsage(cpuAtStart);
    return { done, cpuMs: (user + system) / 1000 };
  },

  digests: () => listPlayers(game).map(({ name }) => digest(game.describe(states.get(name), name))),

  async startProfile() {
    inspector.connect();
    await inspector.post("Profiler.enable");
    await inspector.post("Profiler.setSamplingInterval", { interval: PROFILE_INTERVAL_MICROSECONDS });
    await inspector.post("Profiler.start");
  },

  /** @param {string} path */
  async saveProfile(path) {
    const { profile } = await inspector.post("Profiler.stop");
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, JSON.stringify(profile));
  },
};

/** @typedef {typeof COMMANDS} Commands */

obey(COMMANDS);
