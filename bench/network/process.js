// A child process of network.js that runs either one library's server or its clients. The parent calls the functions in
// COMMANDS by IPC. Separate processes ensure that no library runs code that the JIT compiler has optimised or
// deoptimised for another.
import assert from "node:assert/strict";
import { obey } from "../child.js";
import { BATCH, makeRows } from "../mix.js";
import { SIDES } from "./side.js";

/** @typedef {import("./side.js").Row} Row */

const ROWS = makeRows();
const side = await SIDES[/** @type {import("./side.js").SideName} */ (process.argv[2])]();
const rowAt = (/** @type {number} */ count) => /** @type {Row} */ (ROWS[count % BATCH]);

/**
 * Asserts that `row` is the message expected after `count` others, so that every message must arrive whole and in
 * order.
 *
 * @param {Row} row
 * @param {number} count
 */
function check(row, count) {
  const wanted = rowAt(count);
  for (let at = 0; at < wanted.length; at++) if (row[at] !== wanted[at]) assert.deepEqual(row, wanted);
}

/** @type {import("./side.js").Served} */
let server;
/** @type {import("./side.js").Joined[]} */
const clients = [];
let onArrival = () => {};
let sent = 0;
let arrived = 0;

const COMMANDS = {
  async serve() {
    server = await side.serve();
    return server.port;
  },

  /**
   * Connects more clients, until there are `count` of them.
   *
   * @param {number} port
   * @param {number} count
   */
  async join(port, count) {
    while (clients.length < count) {
      let received = 0;
      clients.push(
        await side.join(port, (row) => {
          check(row, received++);
          arrived++;
          onArrival();
        }),
      );
    }
  },

  /**
   * Keeps `inFlight` messages on their way to the server and back, for the given time.
   *
   * @param {number} inFlight
   * @param {number} milliseconds
   * @returns {Promise<{ rate: number, medianMicroseconds: number }>}
   */
  echo(inFlight, milliseconds) {
    const [client] = /** @type {[import("./side.js").Joined]} */ (clients);
    const start = performance.now();
    const before = arrived;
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
  async broadcast(count) {
    await server.broadcast(Array.from({ length: count }, () => rowAt(sent++)));
  },

  /**
   * Resolves when each client has received `count` more messages.
   *
   * @param {number} count
   */
  receive(count) {
    sent += count * clients.length;
    return new Promise((resolve) => {
      onArrival = () => {
        if (arrived >= sent) resolve(undefined);
      };
      onArrival();
    });
  },

  cpuSeconds: () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6,

  async memory() {
    // A buffer's memory is freed some time after the garbage collection that finds it, so collect and wait repeatedly.
    for (let round = 0; round < 3; round++) {
      globalThis.gc?.();
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    const { heapUsed, external, rss } = process.memoryUsage();
    return { live: heapUsed + external, resident: rss };
  },
};

/** @typedef {typeof COMMANDS} Commands */

obey(COMMANDS);
