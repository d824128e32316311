// Plain WebSocket and TCP, which show the upper limit for any library because they encode nothing. A message has 16
// bytes, like a zstar frame, and holds only the index of its row in the mix.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { WebSocket, WebSocketServer } from "ws";
import { makeRows } from "../../mix.js";
import { createBatcher } from "../side.js";

/** @typedef {import("../side.js").Row} Row */

const SIZE = 16;
const ROWS = makeRows();
/** @type {WeakMap<Row, number>} */
const rowIndexes = new WeakMap();

/** @param {Row[]} rows */
function bytesOf(rows) {
  const bytes = Buffer.allocUnsafe(SIZE * rows.length).fill(0);
  for (const [at, row] of rows.entries()) {
    if (!rowIndexes.has(row))
      rowIndexes.set(
        row,
        ROWS.findIndex((own) => own.every((value, index) => value === row[index])),
      );
    bytes.writeUint16BE(rowIndexes.get(row) ?? 0, SIZE * at);
  }
  return bytes;
}

/**
 * Makes a function that splits incoming bytes into messages, and calls `onRow` for each.
 *
 * @param {(row: Row) => void} onRow
 * @returns {(chunk: Buffer) => void}
 */
function createRowReader(onRow) {
  let rest = Buffer.alloc(0);
  return (chunk) => {
    const bytes = rest.length === 0 ? chunk : Buffer.concat([rest, chunk]);
    const end = bytes.length - (bytes.length % SIZE);
    for (let at = 0; at < end; at += SIZE) onRow(/** @type {Row} */ (ROWS[bytes.readUint16BE(at)]));
    if (end < bytes.length || rest.length > 0) rest = Buffer.from(bytes.subarray(end));
  };
}

/** @param {{ address(): unknown }} server */
const portOf = (server) => /** @type {import("node:net").AddressInfo} */ (server.address()).port;

/** @param {boolean} isBatched @returns {import("../side.js").Side} */
export const webSocket = (isBatched) => ({
  async serve() {
    const server = new WebSocketServer({ port: 0, host: "127.0.0.1" });
    server.on("connection", (socket) => socket.on("message", (bytes) => socket.send(bytes)));
    await once(server, "listening");
    return {
      port: portOf(server),
      broadcast(rows) {
        for (const bytes of isBatched ? [bytesOf(rows)] : rows.map((row) => bytesOf([row])))
          for (const socket of server.clients) socket.send(bytes);
      },
    };
  },

  async join(port, onRow) {
    const socket = new WebSocket(`ws://127.0.0.1:${port}`).on("message", createRowReader(onRow));
    await once(socket, "open");
    const send = (/** @type {Row[]} */ rows) => socket.send(bytesOf(rows));
    return { send: isBatched ? createBatcher(send) : (row) => send([row]), close: () => socket.close() };
  },
});

/** @type {import("../side.js").Side} */
export const tcp = {
  async serve() {
    /** @type {Set<import("node:net").Socket>} */
    const sockets = new Set();
    const server = createServer({ noDelay: true }, (socket) => {
      sockets.add(socket.on("data", (bytes) => socket.write(bytes)).on("close", () => sockets.delete(socket)));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    return {
      port: portOf(server),
      broadcast(rows) {
        const bytes = bytesOf(rows);
        for (const socket of sockets) socket.write(bytes);
      },
    };
  },

  async join(port, onRow) {
    const socket = connect({ port, host: "127.0.0.1", noDelay: true }).on("data", createRowReader(onRow));
    await once(socket, "connect");
    return {
      send: createBatcher((/** @type {Row[]} */ rows) => socket.write(bytesOf(rows))),
      close: () => socket.end(),
    };
  },
};
