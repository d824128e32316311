// A child process of games.js that runs all the players of one game, with one library's client.
import { setTimeout as sleep } from "node:timers/promises";
import { obey } from "../child.js";
import { digest, GAMES, listPlayers } from "./game.js";
import { createRandom } from "./random.js";
import { SIDES } from "./side.js";

const [gameName, sideName] = /** @type {[import("./game.js").GameName, import("./side.js").SideName]} */ (
  process.argv.slice(2)
);
const game = GAMES[gameName];
const side = await SIDES[sideName]();
const periodMs = 1000 / game.messagesPerSecond;
const random = createRandom(3);

/**
 * Real players do not act in step, so each sends at its own offset in the period.
 *
 * @type {{ client: import("./side.js").Joined, offsetMs: number }[]}
 */
const players = [];

const COMMANDS = {
  /** @param {number} port */
  async join(port) {
    for (const { room, name } of listPlayers(game))
      players.push({ client: await side.join(port, room, name), offsetMs: periodMs * random() });
  },

  /**
   * Sends each player's messages for this many seconds. Every side gets the same messages at the same times.
   *
   * @param {number} seconds
   */
  async play(seconds) {
    const inOrder = players.toSorted((one, other) => one.offsetMs - other.offsetMs);
    const start = performance.now();
    for (let period = 0; period < seconds * game.messagesPerSecond; period++) {
      for (const { client, offsetMs } of inOrder) {
        const waitMs = start + period * periodMs + offsetMs - performance.now();
        if (waitMs > 0) await sleep(waitMs);
        client.send(...game.chooseMessage(random));
      }
    }
  },

  digests: () => players.map(({ client }) => digest(game.describe(client.state()))),
};

/** @typedef {typeof COMMANDS} Commands */

obey(COMMANDS);
