// A "side" is one library in the `games` benchmark, wrapped in a common interface. The wrappers are in sides/.

/**
 * @typedef {import("./game.js").Game} Game
 * @typedef {import("./game.js").GameName} GameName
 * @typedef {{ send(first: number, second: number): void, state(): unknown }} Joined A connected client.
 */

/**
 * @typedef {object} Side
 * @property {(name: GameName, game: Game) => Promise<number>} serve Starts a server, and resolves to its port.
 * @property {(port: number, room: string, player: string) => Promise<Joined>} join
 */

/** Loads each side by name. */
export const SIDES = {
  zstar: async () => (await import("./sides/zstar.js")).createSide(false),
  "zstar-declared": async () => (await import("./sides/zstar.js")).createSide(true),
  Colyseus: async () => (await import("./sides/colyseus.js")).side,
  ws: async () => (await import("./sides/bare.js")).side,
};

/** @typedef {keyof typeof SIDES} SideName */
