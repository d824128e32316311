// The `arena` benchmark: the bytes per second that one client receives in a match against ten bots. The clock is
// simulated, so the figures are the same on any machine.
import assert from "node:assert/strict";
import { encode } from "../dist/protocol/index.js";
import { createArena } from "../dist/servers/arena/arena.js";

/** @type {typeof import("zstar/testing")} */
const { createTestServer } = await import(new URL("../dist/sdk/testing/index.js", import.meta.url).href);

const BOTS = 10;
const SECONDS = 300;
const FRAMES_PER_SECOND = 60;
const SEEDS = [1, 2, 3];
const TARGET_BYTES_PER_SECOND = 6000;

/**
 * Plays one match. The player sends a step in every frame, running, turning, jumping and firing, so that the server has
 * a reply for the player in every tick.
 *
 * @param {number} seed
 * @returns {Promise<number[]>} The bytes received in each second. The first second includes the initial scene.
 */
async function play(seed) {
  const server = createTestServer(createArena({ seed, bots: BOTS }));
  const client = await server.join({ encoding: "binary" });
  const bytesPerSecond = [];
  const kinds = new Set();
  for (let frame = 1, elapsedMs = 0; frame <= SECONDS * FRAMES_PER_SECOND; frame++) {
    const milliseconds = Math.floor((1000 * frame) / FRAMES_PER_SECOND) - elapsedMs;
    elapsedMs += milliseconds;
    client.send("walkStep", frame, milliseconds, 100, 0, Number(frame % 200 === 0), frame % 360, 0, elapsedMs - 100);
    if (frame % 15 === 0) client.control("generic.fire", Number(frame % 30 === 0));
    await server.advance(milliseconds);
    if (frame % FRAMES_PER_SECOND > 0) continue;
    for (const { name } of client.received) kinds.add(name);
    bytesPerSecond.push(encode("binary", client.received.splice(0), { preamble: false }).length);
  }
  assert.equal(server.room().state.controller?.match.fighters.size, BOTS + 1);
  for (const name of ["objectTrack", "objectLaunch", "walkAt", "soundAt", "sparks.at"])
    assert.ok(kinds.has(name), name);
  await server.close();
  return bytesPerSecond;
}

/** @param {number[]} numbers */
const mean = (numbers) => numbers.reduce((sum, number) => sum + number) / numbers.length;

/** @returns {Promise<import("./measure.js").Result[]>} */
export async function run() {
  const matches = [];
  for (const seed of SEEDS) matches.push(await play(seed));
  const tenSecondMeans = matches.flatMap((seconds) =>
    seconds.slice(1, -10).map((_, at) => mean(seconds.slice(at + 1, at + 11))),
  );
  const figures = { "arena-bytes": Math.max(...matches.map(mean)), "arena-bytes-busiest": Math.max(...tenSecondMeans) };
  return Object.entries(figures).map(([id, ours]) => ({
    id,
    ours,
    peer: TARGET_BYTES_PER_SECOND,
    ratio: ours / TARGET_BYTES_PER_SECOND,
    peerName: "the target",
  }));
}
