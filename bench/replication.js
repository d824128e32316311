// The `replication` benchmark: moves 100 entities in each tick, and compares the size of zstar's state patches and the
// speed of encoding and decoding them with those of @colyseus/schema.
import assert from "node:assert/strict";
import { compareRates } from "./measure.js";
import { colyseus, zstar } from "./replication/sides.js";
import { measureSweep } from "./replication/sweep.js";
import { MOVED, makeMover, makeWorld, TICKS } from "./replication/world.js";

/** @typedef {import("./replication/sides.js").Side} Side */
/** @typedef {import("./replication/world.js").Tick} Tick */

const PEER = "@colyseus/schema";

/**
 * Makes a function that applies the next tick's moves and returns their encoded patch.
 *
 * @param {Side} side
 * @param {Tick[]} ticks
 */
function makeEncodeStep({ entities, encode }, ticks) {
  const move = makeMover();
  let next = 0;
  const change = () => move(entities, /** @type {Tick} */ (ticks[next++ % TICKS]));
  return () => encode(change);
}

/**
 * Records the patch of every tick. Also checks, halfway and at the end, that a client which applies the patches has the
 * server's values.
 *
 * @param {Side} side
 * @param {Tick[]} ticks
 * @param {number} tolerance
 */
function record(side, ticks, tolerance) {
  const client = side.join();
  const tick = makeEncodeStep(side, ticks);
  return ticks.map((_tick, index) => {
    const bytes = Uint8Array.from(tick());
    client.decode(bytes);
    if ((index + 1) % (TICKS / 2) > 0) return bytes;
    const replicas = client.entities();
    assert.equal(replicas.length, side.entities.length);
    for (const [at, { x, z, name }] of replicas.entries()) {
      const entity = side.entities[at];
      assert(entity?.name === name && Math.abs(entity.x - x) <= tolerance && Math.abs(entity.z - z) <= tolerance);
    }
    return bytes;
  });
}

/**
 * Makes a function that decodes the next patch on a client. With `hasCallback`, the client also listens for changes.
 *
 * @param {Side} side
 * @param {Uint8Array[]} patches
 * @param {boolean} hasCallback
 */
function makeDecodeStep(side, patches, hasCallback) {
  let next = 0;
  let callbackCount = 0;
  const { decode } = side.join(hasCallback ? () => callbackCount++ : undefined);
  const work = () => decode(/** @type {Uint8Array} */ (patches[next++ % TICKS]));
  callbackCount = 0;
  work();
  assert.equal(callbackCount, hasCallback ? MOVED : 0);
  return work;
}

/** @param {string} id @param {Uint8Array[]} our @param {Uint8Array[]} their @param {string} peerName */
function compareBytes(id, our, their, peerName = PEER) {
  const mean = (/** @type {Uint8Array[]} */ patches) => patches.reduce((sum, { length }) => sum + length, 0) / TICKS;
  return { id, ours: mean(our), peer: mean(their), ratio: mean(our) / mean(their), peerName };
}

/** @returns {Promise<import("./measure.js").Result[]>} */
export async function run() {
  const { entities, ticks } = makeWorld(1000);
  const ours = zstar(entities, "float32");
  const theirs = colyseus(entities, "float32");
  const plain = zstar(entities, "plain");
  const ourPatches = record(ours, ticks, 1e-5);
  const theirPatches = record(theirs, ticks, 1e-5);
  const quantised = record(zstar(entities, "quantised"), ticks, 0.0051);
  const theirQuantised = record(colyseus(entities, "quantised"), ticks, 0.0051);
  const rate = (/** @type {string} */ id, /** @type {() => unknown} */ our, /** @type {() => unknown} */ their) =>
    compareRates(id, 1, our, { [PEER]: their });
  const decodeRate = (/** @type {string} */ id, /** @type {boolean} */ hasCallback) =>
    rate(id, makeDecodeStep(ours, ourPatches, hasCallback), makeDecodeStep(theirs, theirPatches, hasCallback));
  const ourTick = makeEncodeStep(ours, ticks);
  const theirTick = makeEncodeStep(theirs, ticks);
  const results = [
    compareBytes("patch-bytes", ourPatches, theirPatches),
    compareBytes("patch-bytes-quantised", quantised, theirPatches),
    compareBytes("patch-bytes-quantised-both", quantised, theirQuantised, `${PEER}, quantised`),
    compareBytes("patch-bytes-plain", record(plain, ticks, 0), theirPatches),
    decodeRate("patch-decode-rate", false),
    decodeRate("patch-decode-rate-callbacks", true),
    rate("patch-encode-rate", ourTick, theirTick),
    rate("patch-encode-rate-plain", makeEncodeStep(plain, ticks), theirTick),
  ];
  for (const count of [10_000, 100_000]) {
    const world = makeWorld(count);
    const our = zstar(world.entities, "float32");
    const their = colyseus(world.entities, "float32");
    const tick = makeEncodeStep(our, world.ticks);
    results.push(
      rate(`patch-encode-rate-${count}`, tick, makeEncodeStep(their, world.ticks)),
      compareRates(`tick-rate-${count}`, 1, tick, { "zstar with 1,000": ourTick }),
    );
  }
  // This comes last, because V8 then compiles the accessors of all records for dictionaries too.
  const spread = zstar(entities, "float32", (one) => ({ ...one }));
  results.push(rate("patch-encode-rate-spread", makeEncodeStep(spread, ticks), theirTick));
  return [...results, ...(await measureSweep())];
}
