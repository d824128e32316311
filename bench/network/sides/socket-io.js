// Socket.IO in the network benchmark. It uses WebSocket only, with no long polling first and no compression, as
// Socket.IO's page on performance advises.
import { once } from "node:events";
import { createServer } from "node:http";

/** @type {import("../side.js").Side} */
export const side = {
  async serve() {
    const { Server } = await import("socket.io");
    const http = createServer();
    const io = new Server(http, { transports: ["websocket"], serveClient: false });
    io.on("connection", (socket) => socket.on("m", (row) => socket.emit("m", row)));
    await once(http.listen(0, "127.0.0.1"), "listening");
    return {
      port: /** @type {import("node:net").AddressInfo} */ (http.address()).port,
      broadcast(rows) {
        for (const row of rows) io.emit("m", row);
      },
    };
  },

  async join(port, onRow) {
    const { io } = await import("socket.io-client");
    const socket = io(`ws://127.0.0.1:${port}`, { transports: ["websocket"], forceNew: true }).on("m", onRow);
    await new Promise((resolve) => socket.once("connect", () => resolve(undefined)));
    return { send: (row) => void socket.emit("m", row), close: () => socket.close() };
  },
};
