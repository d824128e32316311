/**
 * @typedef {import("../mix.js").Row} Row
 * @typedef {{ port: number, broadcast(rows: Row[]): unknown }} Served A server that sends each message back to its sender
 * @typedef {{ send(row: Row): void, close(): unknown }} Joined
 * @typedef {{ serve(): Promise<Served>, join(port: number, onRow: (row: Row) => void): Promise<Joined> }} Side
 */

/** How each is loaded. A `+batch` side has its messages put into arrays by hand, as zstar does by itself. */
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

export const ARRAY = 1;

/** @template Item @param {(items: Item[]) => void} flush @returns {(item: Item) => void} a function that gathers one turn's items */
export function gathering(flush) {
  /** @type {Item[]} */
  const items = [];
  return (item) => void (items.push(item) === 1 && queueMicrotask(() => flush(items.splice(0))));
}

/** @param {Side} side @returns {Side} */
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
      return { send: gathering((/** @type {Row[]} */ rows) => send([ARRAY, ...rows])), close };
    },
  };
}
