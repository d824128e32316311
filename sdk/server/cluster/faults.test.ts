// Players write without pause while the cluster suffers a seeded schedule of faults. What they were told is then held
// against what a new node reads from Redis.
// @module-tag slow
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../index.ts";
import { dice } from "../../state/mutations.fixture.ts";
import { redisServer } from "../persistence/bank.fixture.ts";
import { eventually, FAULTS, LEASE_MS, messages, NAMED_LOGS, NODE_COUNT, startCluster } from "./faults.fixture.ts";

const SLOW = "a slow handler";
const KINDS = process.env.FAULTS?.split(",") ?? [...Object.keys(FAULTS), SLOW];
const ROUNDS = Number(process.env.ROUNDS ?? (import.meta.env.MODE === "endurance" ? 200 : KINDS.length));
const SEED = Number(process.env.SEED ?? 1);

/** Every kind comes once before any comes again. */
function schedule(below) {
  const kinds = [];
  while (kinds.length < ROUNDS) {
    const left = [...KINDS];
    while (left.length > 0) kinds.push(...left.splice(below(left.length), 1));
  }
  return kinds.slice(0, ROUNDS);
}

/** A player who appends to the logs, and adds what it sends and what it is told to the history. */
async function joinWriter(url, room, history, below) {
  const client = await connect(url + room, { messages, limits: { reconnectMs: 600_000, silenceMs: 2 * LEASE_MS } });
  onTestFinished(() => void client.close());
  const writer = { client, room, node: undefined, sent: 0, acknowledged: 0 };
  client.on("appended", (id, inRoom, inNamed, node) => {
    history.acknowledged.push({ id, inRoom, inNamed });
    writer.node = node;
    writer.acknowledged++;
  });
  client.onReconnect((isResumed) => isResumed || history.lostSessions.push(room));
  writer.append = () => {
    const operation = { id: `${room}#${writer.sent++}`, room, named: below(NAMED_LOGS) };
    history.sent.set(operation.id, operation);
    client.send("append", operation.id, operation.named);
  };
  writer.finish = () => eventually(() => writer.acknowledged).toBeGreaterThanOrEqual(writer.sent);
  return writer;
}

/** Opens rooms until each node has one, and commits there. A node that has just recovered is where a loss would hide. */
async function workOnEveryNode({ nodes }, round, history, below) {
  for (const { health } of nodes) await eventually(async () => (await fetch(health)).status).toBe(200);
  const writers = [];
  while (new Set(writers.map(({ node }) => node)).size < NODE_COUNT) {
    const { url } = nodes[writers.length % NODE_COUNT];
    const writer = await joinWriter(url, `round${round}-${writers.length}`, history, below).catch(() => undefined);
    // A node that has not yet learnt of its lost lease drops the connection.
    if (writer === undefined) continue;
    for (let count = 0; count < 5; count++) writer.append();
    await writer.finish();
    writers.push(writer);
    expect(writers.length, "rooms opened in search of every node").toBeLessThan(100);
  }
  await Promise.all(writers.map(({ client }) => client.close()));
}

async function readStored(url, rooms) {
  const stored = { rooms: new Map(), named: Array.from({ length: NAMED_LOGS }, () => []) };
  for (const room of rooms) {
    const client = await connect(url + room, { messages }).catch(() => undefined);
    // The checker then reports all that the room has lost.
    stored.rooms.set(room, { operations: [], tasks: [] });
    if (client === undefined) continue;
    await client.ping();
    await eventually(() => client.state.operations.length - client.state.tasks.length).toBeLessThanOrEqual(0);
    stored.rooms.set(room, client.state);
    await client.close();
  }
  const client = await connect(url, { messages });
  client.on("logs", (line) => stored.named[line.split(" ")[0]].push(line.split(" ")[1]));
  client.send("read");
  await client.ping();
  await client.close();
  return stored;
}

/** Lists each way in which the stored data contradicts what the players were told. */
function check({ sent, acknowledged, lostSessions }, stored) {
  const faults = lostSessions.map((room) => `the player in ${room} came back as a new one`);
  for (const { id, inRoom, inNamed } of acknowledged) {
    const { room, named } = sent.get(id);
    if (stored.rooms.get(room).operations[inRoom] !== id) faults.push(`${id} is not at ${inRoom} in its room`);
    if (stored.named[named][inNamed] !== id) faults.push(`${id} is not at ${inNamed} in its named object`);
  }
  const rooms = [...stored.rooms.values()];
  const lists = {
    "the acknowledgements": acknowledged.map(({ id }) => id),
    "the rooms": rooms.flatMap(({ operations }) => operations),
    "the tasks' runs": rooms.flatMap(({ tasks }) => tasks),
    "the named objects": stored.named.flat(),
  };
  for (const [where, ids] of Object.entries(lists)) {
    const counts = new Map(Array.from(sent.keys(), (id) => [id, 0]));
    for (const id of ids) counts.set(id, counts.get(id) + 1);
    for (const [id, count] of counts) if (count !== 1) faults.push(`${id} is ${count} times in ${where}`);
  }
  return faults;
}

test("the checker notices a lost operation, a repeated task and a lost session", () => {
  const history = {
    sent: new Map([["a#0", { room: "a", named: 0 }]]),
    acknowledged: [{ id: "a#0", inRoom: 0, inNamed: 0 }],
    lostSessions: ["a"],
  };
  expect(check(history, { rooms: new Map([["a", { operations: [], tasks: ["a#0", "a#0"] }]]), named: [[]] })).toEqual([
    "the player in a came back as a new one",
    "a#0 is not at 0 in its room",
    "a#0 is not at 0 in its named object",
    "a#0 is 0 times in the rooms",
    "a#0 is 2 times in the tasks' runs",
    "a#0 is 0 times in the named objects",
  ]);
});

test.skipIf(redisServer === undefined)(
  `nothing acknowledged is lost or repeated in ${ROUNDS} rounds of faults`,
  { timeout: 120_000 + 20_000 * ROUNDS },
  async () => {
    const [below, choose] = [dice(SEED), dice(SEED + 1)];
    const cluster = await startCluster();
    const { nodes } = cluster;
    const history = { sent: new Map(), acknowledged: [], lostSessions: [] };
    const writers = [];
    for (let n = 0; n < 2 * NODE_COUNT; n++)
      writers.push(await joinWriter(nodes[n % NODE_COUNT].url, `steady${n}`, history, choose));
    const writing = setInterval(() => {
      for (const writer of writers) if (writer.sent - writer.acknowledged < 3) writer.append();
    }, 100);
    onTestFinished(() => clearInterval(writing));

    for (const [round, kind] of schedule(below).entries()) {
      await sleep(below(300));
      if (kind === SLOW) {
        const { client } = writers[below(writers.length)];
        const answers = [];
        client.on("slept", (id) => answers.push(id));
        client.send("slow", `slow${round}`);
        await eventually(() => answers).toEqual([`slow${round}`]);
        expect(cluster.log().split(`running slow${round};`).length - 1).toBeLessThanOrEqual(2);
      } else await FAULTS[kind](cluster, nodes[below(NODE_COUNT)], below);
      await workOnEveryNode(cluster, round, history, choose);
    }

    clearInterval(writing);
    for (const writer of writers) await writer.finish();
    await Promise.all(writers.map(({ client }) => client.close()));
    await Promise.all(nodes.map((node) => node.process.stop("SIGKILL")));
    await nodes[0].start();
    const stored = await readStored(nodes[0].url, new Set(Array.from(history.sent.values(), ({ room }) => room)));
    expect(check(history, stored).slice(0, 20)).toEqual([]);
    expect(history.acknowledged.length).toBeGreaterThan(15 * ROUNDS);
  },
);
