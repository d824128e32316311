// Measures how well `room.sweep` keeps to its time budget. A sweep visits a large collection a slice at a time, one
// slice in each tick. This uses only the public API.
import assert from "node:assert/strict";

/** @type {typeof import("zstar/testing")} */
const { createTestServer } = await import(new URL("../../dist/sdk/testing/index.js", import.meta.url).href);

const ENTITIES = 1_000_000;
const BUDGET_MS = 5;
const TICKS = 1000;

/** @returns {Promise<import("../measure.js").Result[]>} */
export async function measureSweep() {
  const entities = new Map(Array.from({ length: ENTITIES }, (_, id) => [id, { x: id, heading: id, visits: 0 }]));
  /** @type {number[]} */
  const slices = [];
  let startedAt = 0;
  const server = createTestServer({
    name: "sweep",
    onCreate(room) {
      // Sweeps run in the order in which they were started, so the first and the third can time the second.
      room.sweep([0], 1, () => {
        startedAt = performance.now();
      });
      room.sweep(entities, BUDGET_MS, (entity) => {
        entity.x += Math.cos(entity.heading);
        entity.visits++;
      });
      room.sweep([0], 1, () => slices.push(performance.now() - startedAt));
    },
  });
  await server.join();
  await server.advance(50 * TICKS);
  await server.close();

  const visits = new Set(Array.from(entities.values(), (entity) => entity.visits));
  assert(
    Math.min(...visits) > 0 && Math.max(...visits) - Math.min(...visits) <= 1,
    "every entity must be visited equally often",
  );
  const p99 = /** @type {number} */ (slices.toSorted((one, other) => one - other)[Math.floor(0.99 * slices.length)]);
  const ticksPerPass = slices.length / Math.min(...visits);
  return [
    {
      id: "sweep-p99-slice",
      ours: p99,
      peer: BUDGET_MS,
      ratio: p99 / BUDGET_MS,
      peerName: `its budget; ${ticksPerPass.toFixed(1)} ticks a round`,
    },
  ];
}
