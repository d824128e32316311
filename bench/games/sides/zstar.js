// zstar in the `games` benchmark, with its default settings: every value is checked, each handler and tick runs in a
// transaction, and a player can resume.

/** @type {typeof import("zstar")} */
const { connect, defineGame, field, serve } = await import(new URL("../../../dist/sdk/index.js", import.meta.url).href);

/** @typedef {import("../game.js").Rules} Rules */

const messages = /** @type {const} */ ({ "game.act": "ii" });

/** @type {import("../game.js").Make} */
const make = (_type, fields) => fields;

/**
 * The shapes that a game cannot do without, because they hide data.
 *
 * @type {Record<string, any>}
 */
const VIEWS = {
  cards: {
    deck: field.hidden(),
    seats: field.each({ hand: field.visibleTo((player, seat) => seat.owner === player.name) }),
  },
};

/** @type {Record<string, any>} */
const RECORDS = {
  blobs: {
    blobs: field.each(field.record({ x: "f", y: "f", dx: "f", dy: "f", score: "i" })),
    food: field.each(field.record({ x: "f", y: "f" })),
  },
};

/**
 * @param {boolean} isDeclared Whether the entities are declared with `field.record`.
 * @returns {import("../side.js").Side}
 */
export const createSide = (isDeclared) => ({
  async serve(name, game) {
    /** @type {WeakMap<object, Rules>} */
    const rulesOfRooms = new WeakMap();
    const rulesOf = (/** @type {object} */ room) => /** @type {Rules} */ (rulesOfRooms.get(room));
    const shape = (isDeclared ? RECORDS : VIEWS)[name];
    const definition = defineGame({
      name,
      messages,
      state: () => game.createState(make),
      ...(shape && { shape }),
      ...(game.hasTick && { onTick: (/** @type {object} */ room) => rulesOf(room).tick?.() }),
      onCreate: (room) => void rulesOfRooms.set(room, game.createRules(room.state, make)),
      onJoin: (room, player) => void rulesOf(room).join(player.name),
      on: { "game.act": (room, player, first, second) => rulesOf(room).act(player.name, first, second) },
    });
    return (await serve(definition, { port: 0 })).port;
  },

  async join(port, room, name) {
    const client = await connect(`ws://127.0.0.1:${port}/${room}`, { messages, name });
    await client.ping();
    return { send: (first, second) => client.send("game.act", first, second), state: () => client.state };
  },
});
