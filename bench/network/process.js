// One side's server or clients, in a process of their own, so that no side runs on code that another has warmed or spoiled.
import assert from "node:assert/strict";
import { BATCH, makeRows } from "../mix.js";
import { SIDES } from "./side.js";

/** @typedef {import("./side.js").Row} Row */

const ROWS = makeRows();
const side = await SIDES[/** @type {import("./side.js").SideName} */ (process.argv[2])]();
const rowAt = (/** @type {number} */ count) => /** @type {Row} */ (ROWS[count % BATCH]);

/** Every message has to arrive, whole and in order. @param {Row} row @param {number} count */
function check(row, count) {
  const wanted = rowAt(count);
  for (let at = 0; at < wanted.length; at++) if (row[at] !== wanted[at]) assert.deepEqual(row, wanted);
}

/** @type {import("./side.js").Served} */
let served;
/** @type {import("./side.js").Joined[]} */
const clients = [];
let onArrival = () => {};
let [sent, arrived] = [0, 0];

const COMMANDS = {
  async serve() {
    served = await side.serve();
    return served.port;
  },

  /** @param {number} port @param {number} count */
  async join(port, count) {
    while (clients.length < count) {
      let own = 0;
      clients.push(
        await side.join(port, (row) => {
          check(row, own++);
          arrived++;
          onArrival();
        }),
      );
    }
  },

  /** @param {number} inFlight @param {number} milliseconds @returns {Promise<{ rate: number, medianMicroseconds: number }>} */
  echo(inFlight, milliseconds) {
    const [client] = /** @type {[import("./side.js").Joined]} */ (clients);
    const [start, before] = [performance.now(), arrived];
    /** @type {number[]} */
    const trips = [];
    let now = start;
    return new Promise((resolve) => {
      onArrival = () => {
        if (arrived % inFlight === 0) {
          const last = now;
          now = performance.now();
          trips.push(now - last);
        }
        if (now - start < milliseconds) client.send(rowAt(sent++));
        else if (arrived === sent) {
          const median = /** @type {number} */ (trips.sort((one, other) => one - other)[trips.length >> 1]);
          resolve({
            rate: (1000 * (arrived - before)) / (performance.now() - start),
            medianMicroseconds: 1000 * median,
          });
        }
      };
      for (let done = 0; done < inFlight; done++) client.send(rowAt(sent++));
    });
  },

  /** @param {number} count */
  broadcast: async (count) => void (await served.broadcast(Array.from({ length: count }, () => rowAt(sent++)))),

  /** Resolves when each client has had so many more messages. @param {number} count */
  receive(count) {
    sent += count * clients.length;
    return new Promise((resolve) => {
      onArrival = () => arrived >= sent && resolve(undefined);
      onArrival();
    });
  },

  cpuSeconds: () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6,

  async memory() {
    // Buffers are freed a while after the collection that has found them.
    for (let round = 0; round < 3; round++) await new Promise((resolve) => setTimeout(resolve, 100, globalThis.gc?.()));
    const { heapUsed, external, rss } = process.memoryUsage();
    return { live: heapUsed + external, resident: rss };
  },
};

/** @typedef {typeof COMMANDS} Commands */

process.on("message", async (/** @type {[keyof Commands, ...any[]]} */ [name, ...args]) =>
  process.send?.([await /** @type {(...args: any[]) => unknown} */ (COMMANDS[name])(...args)]),
);
process.on("disconnect", () => process.exit());
process.send?.([]);
