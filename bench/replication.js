// Moves 100 entities a tick, and compares the patches with those of @colyseus/schema.
import assert from "node:assert/strict";
import { compareRates } from "./measure.js";
import { colyseus, zstar } from "./replication/sides.js";
import { measureSweep } from "./replication/sweep.js";
import { MOVED, makeMover, makeWorld, TICKS } from "./replication/world.js";

/** @typedef {import("./replication/sides.js").Side} Side */
/** @typedef {import("./replication/world.js").Tick} Tick */

const PEER = "@colyseus/schema";

/** One tick's changes and their patch, each time that it is called. @param {Side} side @param {Tick[]} ticks */
function encoding({ entities, encode }, ticks) {
  const move = makeMover();
  let next = 0;
  return () => {
    move(entities, /** @type {Tick} */ (ticks[next++ % TICKS]));
    return encode();
  };
}

/**
 * Records a round of patches, and checks that a client that takes them has the server's values halfway and at the end.
 *
 * @param {Side} side @param {Tick[]} ticks @param {number} tolerance
 */
function record(side, ticks, tolerance) {
  const [client, tick] = [side.join(), encoding(side, ticks)];
  return ticks.map((_tick, index) => {
    const bytes = Uint8Array.from(tick());
    client.decode(bytes);
    if ((index + 1) % (TICKS / 2) > 0) return bytes;
    const copies = client.entities();
    assert.equal(copies.length, side.entities.length);
    for (const [at, { x, z, name }] of copies.entries()) {
      const entity = side.entities[at];
      assert(entity?.name === name && Math.abs(entity.x - x) <= tolerance && Math.abs(entity.z - z) <= tolerance);
    }
    return bytes;
  });
}

/** @param {Side} side @param {Uint8Array[]} patches @param {boolean} listens */
function decoding(side, patches, listens) {
  let [next, heard] = [0, 0];
  const { decode } = side.join(listens ? () => heard++ : undefined);
  const work = () => decode(/** @type {Uint8Array} */ (patches[next++ % TICKS]));
  heard = 0;
  work();
  assert.equal(heard, listens ? MOVED : 0);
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
  const [ours, theirs, plain] = [zstar(entities, "float32"), colyseus(entities, "float32"), zstar(entities, "plain")];
  const [ourPatches, theirPatches] = [record(ours, ticks, 1e-5), record(theirs, ticks, 1e-5)];
  const quantised = record(zstar(entities, "quantised"), ticks, 0.0051);
  const theirQuantised = record(colyseus(entities, "quantised"), ticks, 0.0051);
  const rate = (/** @type {string} */ id, /** @type {() => unknown} */ our, /** @type {() => unknown} */ their) =>
    compareRates(id, 1, our, { [PEER]: their });
  const decodeRate = (/** @type {string} */ id, /** @type {boolean} */ listens) =>
    rate(id, decoding(ours, ourPatches, listens), decoding(theirs, theirPatches, listens));
  const [ourTick, theirTick] = [encoding(ours, ticks), encoding(theirs, ticks)];
  const results = [
    compareBytes("patch-bytes", ourPatches, theirPatches),
    compareBytes("patch-bytes-quantised", quantised, theirPatches),
    compareBytes("patch-bytes-quantised-both", quantised, theirQuantised, `${PEER}, quantised`),
    compareBytes("patch-bytes-plain", record(plain, ticks, 0), theirPatches),
    decodeRate("patch-decode-rate", false),
    decodeRate("patch-decode-rate-callbacks", true),
    rate("patch-encode-rate", ourTick, theirTick),
    rate("patch-encode-rate-plain", encoding(plain, ticks), theirTick),
  ];
  for (const count of [10_000, 100_000]) {
    const world = makeWorld(count);
    const [our, their] = [zstar(world.entities, "float32"), colyseus(world.entities, "float32")];
    const tick = encoding(our, world.ticks);
    results.push(
      rate(`patch-encode-rate-${count}`, tick, encoding(their, world.ticks)),
      compareRates(`tick-rate-${count}`, 1, tick, { "zstar with 1,000": ourTick }),
    );
  }
  return [...results, ...(await measureSweep())];
}
