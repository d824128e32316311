// zstar in the network benchmark, with its default settings: every value is validated, each handler runs in a
// transaction, and a player can resume.
import { CHAT, CONTROL, OBJECT } from "../../mix.js";

/** @type {typeof import("zstar")} */
const { connect, defineGame, serve } = await import(new URL("../../../dist/sdk/index.js", import.meta.url).href);

/**
 * Only a server may send `object`, and only a client may send `control`. The game declares copies for the other
 * direction.
 */
const messages = /** @type {const} */ ({ "mix.object": "ii[3f", "mix.control": "ii" });

/** @type {import("../side.js").Side} */
export const side = {
  async serve() {
    const game = defineGame({
      name: "bench",
      messages,
      on: {
        "mix.object": (_room, player, id, mesh, position) => player.send("mix.object", id, mesh, position),
        "mix.control": (_room, player, id, value) => player.send("mix.control", id, value),
        chatMSG: (_room, player, text, channel) => player.send("chatMSG", text, channel),
      },
    });
    const server = await serve(game, { port: 0 });
    const room = server.room();
    return {
      port: server.port,
      broadcast: (rows) =>
        room.transaction(() => {
          for (const [kind, first, second, x, y, z] of rows) {
            if (kind === OBJECT) room.send("object", first, second, [x, y, z]);
            else room.send(kind === CONTROL ? "mix.control" : "chatMSG", first, second);
          }
        }),
    };
  },

  async join(port, onRow) {
    const client = await connect(`ws://127.0.0.1:${port}/`, { messages, encoding: "binary" });
    client.onMessage(({ name, values }) => {
      const [first, second, position] = /** @type {any[]} */ (values);
      if (position !== undefined) onRow([OBJECT, first, second, position[0], position[1], position[2]]);
      else onRow([name === "chatMSG" ? CHAT : CONTROL, first, second]);
    });
    return {
      send(row) {
        if (row[0] === OBJECT) client.send("mix.object", row[1], row[2], [row[3], row[4], row[5]]);
        else client.send(row[0] === CONTROL ? "mix.control" : "chatMSG", row[1], row[2]);
      },
      close: () => client.close(),
    };
  },
};
