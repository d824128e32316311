// What one client receives in a match against ten bots. The clock is simulated, so the figures are the same on any machine.
import assert from "node:assert/strict";
import { encode } from "../dist/protocol/index.js";
import { createArena } from "../dist/servers/arena/arena.js";

/** @type {typeof import("zstar/testing")} */
const { createTestServer } = await import(new URL("../dist/sdk/testing/index.js", import.meta.url).href);

const [BOTS, SECONDS, FRAMES_A_SECOND] = [10, 300, 60];
const SEEDS = [1, 2, 3];
const TARGET = 6000;

/**
 * The player runs, turns, jumps and fires in every frame, so that each tick has an answer for it.
 *
 * @param {number} seed
 * @returns {Promise<number[]>} the bytes of each second. The first has the scene
 */
async function play(seed) {
  const server = createTestServer(createArena({ seed, bots: BOTS }));
  const client = await server.join({ encoding: "binary" });
  const seconds = [];
  const kinds = new Set();
  for (let frame = 1, moment = 0; frame <= SECONDS * FRAMES_A_SECOND; frame++) {
    const milliseconds = Math.floor((1000 * frame) / FRAMES_A_SECOND) - moment;
    moment += milliseconds;
    client.send("walkStep", frame, milliseconds, 100, 0, Number(frame % 200 === 0), frame % 360, 0, moment - 100);
    if (frame % 15 === 0) client.control("generic.fire", Number(frame % 30 === 0));
    await server.advance(milliseconds);
    if (frame % FRAMES_A_SECOND > 0) continue;
    for (const { name } of client.received) kinds.add(name);
    seconds.push(encode("binary", client.received.splice(0), { preamble: false }).length);
  }
  assert.equal(server.room().state.controller?.match.fighters.size, BOTS + 1);
  for (const name of ["objectTrack", "objectLaunch", "walkAt", "soundAt", "sparks.at"])
    assert.ok(kinds.has(name), name);
  await server.close();
  return seconds;
}

/** @param {number[]} numbers */
const mean = (numbers) => numbers.reduce((sum, number) => sum + number) / numbers.length;

/** @returns {Promise<import("./measure.js").Result[]>} */
export async function run() {
  const matches = [];
  for (const seed of SEEDS) matches.push(await play(seed));
  const stretches = matches.flatMap((seconds) =>
    seconds.slice(1, -10).map((_, at) => mean(seconds.slice(at + 1, at + 11))),
  );
  const figures = { "arena-bytes": Math.max(...matches.map(mean)), "arena-bytes-busiest": Math.max(...stretches) };
  return Object.entries(figures).map(([id, ours]) => ({
    id,
    ours,
    peer: TARGET,
    ratio: ours / TARGET,
    peerName: "the target",
  }));
}
