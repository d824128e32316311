// Measures durable transactions per second, and compares them with plain writes to LMDB.
import assert from "node:assert/strict";
import { open } from "lmdb";
import { connect, defineGame, serve } from "../../dist/sdk/index.js";
import { summarise } from "../measure.js";
import { withFolder } from "./scratch.js";

const NAMES = Array.from({ length: 100 }, (_, n) => `room${n}`);
const ROUNDS = 5;
const ROUND_MS = 1000;
const PEER = "LMDB alone";

const messages = /** @type {const} */ ({ "bank.move": "", "bank.moved": "i" });
const newState = () => ({ moves: 0, accounts: Array.from({ length: 10 }, () => ({ gold: 1000 })) });

/** Moves gold between two accounts, which changes three objects of the state. @param {ReturnType<typeof newState>} state */
function move(state) {
  const from = state.accounts[state.moves % 10];
  const to = state.accounts[(state.moves + 3) % 10];
  assert(from && to);
  from.gold--;
  to.gold++;
  return ++state.moves;
}

const game = defineGame({
  name: "bank",
  messages,
  state: newState,
  on: { "bank.move": (room, player) => player.send("bank.moved", move(room.state)) },
});

/**
 * Runs all workers concurrently for one round, and returns the changes per second. Each worker has one change in
 * flight.
 *
 * @param {(() => Promise<unknown>)[]} workers
 */
async function rate(workers) {
  const start = performance.now();
  let count = 0;
  await Promise.all(
    workers.map(async (work) => {
      for (; performance.now() - start < ROUND_MS; count++) await work();
    }),
  );
  return (1000 * count) / (performance.now() - start);
}

/** @param {string} folder */
async function measure(folder) {
  const options = { port: 0, udp: false, data: `${folder}/zstar`, log() {} };
  const server = await serve(game, options);
  const rooms = await Promise.all(NAMES.map((name) => server.open(name)));
  const transactions = rooms.map((room) => async () => room?.transaction(() => move(room.state)));

  const database = open({ path: `${folder}/bare`, overlappingSync: false });
  const bare = NAMES.map((name) => {
    const state = newState();
    return () => {
      move(state);
      return database.put(name, state);
    };
  });

  /** @param {string} id @param {(() => Promise<unknown>)[]} workers */
  const compare = async (id, workers) => {
    /** @type {[number, number][]} */
    const rounds = [];
    for (let round = 0; round <= ROUNDS; round++) rounds.push([await rate(workers), await rate(bare)]);
    return summarise(id, PEER, rounds.slice(1));
  };
  const results = [await compare("durable-commit-rate", transactions)];
  const url = server.url.replace("zstar:", "zstar+bin:");
  const clients = await Promise.all(NAMES.map((name) => connect(url + name, { messages })));
  const players = clients.map((client) => () => {
    client.send("bank.move");
    return client.once("bank.moved");
  });
  results.push(await compare("durable-reply-rate", players));

  // Check that every counted change was really stored, by opening the store again.
  const counts = rooms.map((room) => room?.state.moves);
  await Promise.all([...clients.map((client) => client.close()), database.close()]);
  await server.close();
  const reopened = await serve(game, options);
  assert.deepEqual(await Promise.all(NAMES.map(async (name) => (await reopened.open(name))?.state.moves)), counts);
  await reopened.close();
  return results;
}

export const measureDisk = () => withFolder(measure);
