// A "side" is one library in the network benchmark, wrapped in a common interface. The wrappers are in sides/.

/**
 * @typedef {import("../mix.js").Row} Row
 * @typedef {{ port: number, broadcast(rows: Row[]): unknown }} Served A server that echoes each message to its sender.
 * @typedef {{ send(row: Row): void, close(): unknown }} Joined A connected client.
 * @typedef {{ serve(): Promise<Served>, join(port: number, onRow: (row: Row) => void): Promise<Joined> }} Side
 */

/**
 * Loads each side by name. A `+batch` side packs its messages into arrays by hand, to match zstar's automatic batching.
 */
export const SIDES = {
  zstar: async () => (await import("./sides/zstar.js")).side,
  Colyseus: async () => (await import("./sides/colyseus.js")).side,
  "Socket.IO": async () => (await import("./sides/socket-io.js")).side,
  "Colyseus+batch": async () => batched((await import("./sides/colyseus.js")).side),
  "Socket.IO+batch": async () => batched((await import("./sides/socket-io.js")).side),
  ws: async () => (await import("./sides/bare.js")).webSocket(false),
  "ws+batch": async () => (await import("./sides/bare.js")).webSocket(true),
  "TCP+batch": async () => (await import("./sides/bare.js")).tcp,
};

/** @typedef {keyof typeof SIDES} SideName */

/** The kind of a row whose values are other rows, which is how a `+batch` side sends a batch. */
export const ARRAY = 1;

/**
 * Makes a function that collects items, and passes them to `flush` together in a microtask.
 *
 * @template Item
 * @param {(items: Item[]) => void} flush
 * @returns {(item: Item) => void}
 */
export function createBatcher(flush) {
  /** @type {Item[]} */
  const items = [];
  return (item) => {
    items.push(item);
    if (items.length === 1) queueMicrotask(() => flush(items.splice(0)));
  };
}

/**
 * Wraps a side so that it sends many rows as one message.
 *
 * @param {Side} side
 * @returns {Side}
 */
function batched(side) {
  return {
    async serve() {
      const { port, broadcast } = await side.serve();
      return { port, broadcast: (rows) => broadcast([[ARRAY, ...rows]]) };
    },
    async join(port, onRow) {
      const { send, close } = await side.join(port, (rows) => {
        for (let at = 1; at < rows.length; at++) onRow(rows[at]);
      });
      return { send: createBatcher((/** @type {Row[]} */ rows) => send([ARRAY, ...rows])), close };
    },
  };
}
