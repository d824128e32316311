// An ordinary game, in a process of its own so that its memory and its time can be read.
import { MESSAGES, obey, zstar } from "./commands.mjs";

const { defineGame, field, serve } = zstar;

const game = defineGame({
  name: "endurance",
  messages: MESSAGES,
  state: () => ({ things: /** @type {Map<number, { x: number, z: number }>} */ (new Map()) }),
  shape: { things: field.each(field.record({ x: "f", z: "f" })) },
  on: {
    "test.echo": (_room, player, text) => player.send("test.echo", text),
    "test.move"(room, player, x, z) {
      room.state.things.set(player.id, { x, z });
      room.send("object", player.id, 1, [x, 0, z]);
    },
  },
  onLeave(room, player) {
    if (room.state.things.delete(player.id)) room.send("objectRemove", player.id);
  },
});

/** @type {Awaited<ReturnType<typeof serve<{ things: Map<number, { x: number, z: number }> }, typeof MESSAGES, undefined>>>} */
let server;
/** @type {string[]} */
const errors = [];

obey({
  async start(limits) {
    server = await serve(game, {
      port: 0,
      limits,
      log: ({ level, message, error }) => level === "error" && errors.push(`${message}: ${error}`),
    });
    return server.port;
  },

  async memory() {
    // Buffers are freed a while after the collection that has found them.
    for (let round = 0; round < 2; round++) await new Promise((resolve) => setTimeout(resolve, 50, globalThis.gc?.()));
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  },

  cpuSeconds: () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6,

  census: () => ({
    rooms: server.rooms.size,
    players: [...server.rooms.values()].reduce((sum, { players }) => sum + players.size, 0),
    errors: errors.slice(0, 5),
  }),

  /** Moves every `stride`th of so many things, and makes those that are missing. */
  move: (count, stride) =>
    server.room().transaction(() => {
      const { things } = server.room().state;
      for (let id = -1; id >= -count; id -= stride) {
        const thing = things.get(id);
        if (thing === undefined) things.set(id, { x: 0, z: id });
        else thing.x++;
      }
    }),
});
