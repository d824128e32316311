// zstar's side of the UDP benchmark. Its arguments, input and output are those of enet-driver.c.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { encode } from "../../dist/protocol/index.js";
import { connect, createMessage, defineGame, serve } from "../../dist/sdk/index.js";

const [count = 0, period = 0, size = 0] = process.argv.slice(2).map(Number);

/**
 * Makes a message with a sequence number and padding. The padding brings the whole frame, including its name and
 * signature, to the size of the payload that ENet carries.
 */
const numbered = (/** @type {number} */ number, /** @type {number} */ padding) =>
  createMessage("b", "fb", number, new Uint8Array(padding));
const frameBytes = (/** @type {number} */ padding) =>
  encode("binary", [numbered(0, padding)], { preamble: false }).length;
let padding = 0;
while (frameBytes(padding) < size) padding++;
assert.equal(frameBytes(padding), size, "no padding gives a frame of the requested size");

/** @type {number[]} */
const sentAt = [];
/** @type {number[]} */
const delays = [];
const game = defineGame({
  name: "bench",
  messages: { b: "fb" },
  on: {
    b(_room, _player, number) {
      delays.push(number === delays.length ? performance.now() - (sentAt[number] ?? Number.NaN) : Number.NaN);
    },
  },
});

const server = await serve(game, { port: 0 });
console.log(server.port);
const [relayPort] = await once(createInterface({ input: process.stdin }), "line");
const client = await connect(`zstar+bin+udp://127.0.0.1:${relayPort}/`);
const start = performance.now();
for (let number = 0; number < count; number++) {
  await setTimeout(Math.max(0, start + number * period - performance.now()));
  sentAt.push(performance.now());
  client.sendMessage(numbered(number, padding));
}
await client.ping();
assert.equal(delays.filter(Number.isFinite).length, count, "zstar lost a message, or delivered out of order");
process.stdout.write(`${delays.join("\n")}\n`, () => process.exit());
