// What a game in the `games` benchmark consists of. Its rules know no library: they make their objects through a `Make`,
// and use them as ordinary data.
import { createHash } from "node:crypto";
import { blobs } from "./rules/blobs.js";
import { cards } from "./rules/cards.js";
import { world } from "./rules/world.js";

/**
 * Makes an object of the state, given the name of its type and its fields. Colyseus needs instances of its own classes.
 *
 * @typedef {<Fields extends object>(type: string, fields: Fields) => Fields} Make
 */

/**
 * The rules of one room. A player is known by its name, and sends one kind of message, which has two integers.
 *
 * @typedef {object} Rules
 * @property {(player: string) => object} join Adds a player, and returns the player's own object in the state.
 * @property {(player: string, first: number, second: number) => void} act Handles a message.
 * @property {() => void} [tick]
 */

/**
 * @typedef {object} Game
 * @property {number} rooms
 * @property {number} playersPerRoom
 * @property {number} messagesPerSecond How many messages each player sends in a second.
 * @property {boolean} hasTick
 * @property {number} patchBytes About how large a patch is. Bare ws sends this many bytes in its place.
 * @property {(make: Make) => any} createState
 * @property {(state: any, make: Make) => Rules} createRules
 * @property {(random: () => number) => [number, number]} chooseMessage
 * @property {(state: any, player?: string) => unknown} describe Copies a state as JSON data. For the server's state,
 *   `player` says whose view of it is wanted.
 */

export const GAMES = { blobs, cards, world };

/** @typedef {keyof typeof GAMES} GameName */

/** The time between two ticks, and between two patches. Both libraries send 20 patches a second by default. */
export const TICK_MS = 50;

/**
 * Lists the players of a game. A name is unique among all rooms.
 *
 * @param {Game} game
 */
export function listPlayers({ rooms, playersPerRoom }) {
  return Array.from({ length: rooms * playersPerRoom }, (_, index) => ({
    name: `player${index}`,
    room: `room${Math.floor(index / playersPerRoom)}`,
  }));
}

/**
 * Hashes what `describe` returns. Numbers count as 32-bit floats, because some sides send them so.
 *
 * @param {unknown} description
 */
export function digest(description) {
  const json = JSON.stringify(description, (_key, value) => (typeof value === "number" ? Math.fround(value) : value));
  return createHash("sha1").update(json).digest("hex");
}
