// Plain WebSocket with untracked data, which shows the limit for any library that uses Node's sockets. It runs the
// rules, but finds no changes and encodes nothing. In place of each patch it sends as many zeros.
import { once } from "node:events";
import { WebSocket, WebSocketServer } from "ws";
import { TICK_MS } from "../game.js";

/** @type {import("../game.js").Make} */
const make = (_type, fields) => fields;

/** @param {import("../game.js").Game} game */
function createRoom(game) {
  const rules = game.createRules(game.createState(make), make);
  const patch = Buffer.alloc(game.patchBytes);
  /** @type {WebSocket[]} */
  const sockets = [];
  const sendPatch = () => {
    for (const socket of sockets) socket.send(patch);
  };
  if (game.hasTick) {
    setInterval(() => {
      rules.tick?.();
      sendPatch();
    }, TICK_MS);
  }
  return {
    /**
     * @param {WebSocket} socket
     * @param {string} player
     */
    join(socket, player) {
      sockets.push(socket);
      rules.join(player);
      socket.on("message", (/** @type {Buffer} */ bytes) => {
        rules.act(player, bytes.readInt16BE(0), bytes.readInt16BE(2));
        if (!game.hasTick) sendPatch();
      });
    },
  };
}

/** @type {import("../side.js").Side} */
export const side = {
  async serve(_name, game) {
    const rooms = new Map();
    const server = new WebSocketServer({ port: 0, host: "127.0.0.1" });
    server.on("connection", (socket, { url = "" }) => {
      const [, room, player] = url.split("/");
      if (!rooms.has(room)) rooms.set(room, createRoom(game));
      rooms.get(room).join(socket, player);
    });
    await once(server, "listening");
    return /** @type {import("node:net").AddressInfo} */ (server.address()).port;
  },

  async join(port, room, player) {
    const socket = new WebSocket(`ws://127.0.0.1:${port}/${room}/${player}`);
    await once(socket, "open");
    return {
      send(first, second) {
        const bytes = Buffer.allocUnsafe(4);
        bytes.writeInt16BE(first, 0);
        bytes.writeInt16BE(second, 2);
        socket.send(bytes);
      },
      state: () => undefined,
    };
  },
};
