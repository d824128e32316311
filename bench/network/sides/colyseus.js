// Colyseus in the network benchmark. Message types are numbers and payloads are arrays, which is the smallest form that
// Colyseus has. The room has no state, so no patches are sent.
import { CHAT, CONTROL, OBJECT } from "../../mix.js";
import { ARRAY } from "../side.js";

const KINDS = [OBJECT, CONTROL, CHAT, ARRAY];

/** @type {import("../side.js").Side} */
export const side = {
  async serve() {
    const [{ Room, Server }, { WebSocketTransport }] = await Promise.all([
      import("@colyseus/core"),
      import("@colyseus/ws-transport"),
    ]);
    /** @type {import("@colyseus/core").Room | undefined} */
    let room;
    class Bench extends Room {
      /** @override */
      onCreate() {
        room = this;
        this.autoDispose = false;
        for (const kind of KINDS) this.onMessage(kind, (client, row) => client.send(kind, row));
      }
    }
    const transport = new WebSocketTransport({ maxPayload: 2 ** 20 });
    const server = new Server({ transport, greet: false, gracefullyShutdown: false });
    server.define("bench", Bench);
    await server.listen(0, "127.0.0.1");
    const { port } = /** @type {import("node:net").AddressInfo} */ (
      /** @type {import("node:http").Server} */ (transport.server).address()
    );
    return {
      port,
      broadcast(rows) {
        for (const row of rows) room?.broadcast(row[0], row);
      },
    };
  },

  async join(port, onRow) {
    const { Client } = await import("@colyseus/sdk");
    const room = await new Client(`ws://127.0.0.1:${port}`).joinOrCreate("bench");
    for (const kind of KINDS) room.onMessage(kind, onRow);
    return { send: (row) => room.send(row[0], row), close: () => room.leave() };
  },
};
