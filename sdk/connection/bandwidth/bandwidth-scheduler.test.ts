import { expect, test } from "vitest";
import { field } from "../../index.ts";
import { chatOf } from "../../sdk.fixture.ts";
import { createTestServer } from "../../testing/index.ts";

const COUNT = 500;
const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const step = (at, index) => Object.assign(at, { x: at.x + 0.1 + index / 1000, z: at.z - 0.3 });

/** Three ways for a game to move 500 objects, each with what a client then holds and what it should. */
const WORLDS = {
  things: {
    create: (room) => upTo(COUNT).map(() => room.spawn({ mesh: 0 })),
    move: (_room, things) => things.map(({ position }, index) => step(position, index)),
    compare: (room, client) =>
      [client.scene.objects(), room.scene.objects()].map((all) => all.toSorted((a, b) => a.id - b.id)),
  },
  messages: {
    create: () => upTo(COUNT).map(() => ({ x: 0, z: 0 })),
    move: (room, places) =>
      places.map((at, id) => room.send("object", id, 0, [step(at, id).x, 0, at.z].map(Math.fround))),
    compare: (room, client) => WORLDS.things.compare(room, client),
  },
  state: {
    create: (room) => room.state.push(...upTo(COUNT).map(() => ({ x: 0, z: 0 }))),
    move: (room) => room.state.map(step),
    compare: (room, client) => [client.state, room.state],
  },
};

function busyServer(world, { limits, ...rest } = {}) {
  const load = { isOn: true, lines: [] };
  const made = {};
  const game = {
    name: "g",
    state: () => [],
    onCreate(room) {
      made.objects = world.create(room);
      room.every(500, () => load.isOn && room.chat(load.lines[load.lines.push(`line ${load.lines.length}`) - 1]));
    },
    onTick: (room) => load.isOn && world.move(room, made.objects),
    ...rest,
  };
  return { server: createTestServer(game, { limits }), load };
}

/** The bytes that reach a client in each 50 ms, as its connection counts them. */
async function measure(server, clients, seconds) {
  const totals = clients.map((client) => [client.connection.bytesReceived]);
  for (let tick = 0; tick < 20 * seconds; tick++) {
    await server.advance(50);
    for (const [at, client] of clients.entries()) totals[at].push(client.connection.bytesReceived);
  }
  return totals;
}

const ratesOver5s = (totals) => totals.slice(100).map((total, at) => (total - totals[at]) / 5);

test.each(Object.keys(WORLDS).flatMap((name) => ["text", "binary"].map((encoding) => [name, encoding])))(
  "500 moving %s at 1 KB/s in %s: within a tenth over any 5 s, with every chat line, and converging",
  { tags: ["slow"] },
  async (name, encoding) => {
    const { server, load } = busyServer(WORLDS[name], { limits: { playerBudget: 1000 } });
    const client = await server.join({ encoding });
    const [totals] = await measure(server, [client], 15);
    const rates = ratesOver5s(totals);
    expect(Math.min(...rates)).toBeGreaterThan(900);
    expect(Math.max(...rates)).toBeLessThan(1100);
    expect(chatOf(client).length).toBeGreaterThanOrEqual(load.lines.length - 2);
    load.isOn = false;
    await server.advance(70_000);
    expect(chatOf(client)).toEqual(load.lines);
    const [held, expected] = WORLDS[name].compare(server.room(), client);
    expect([held.length, held]).toEqual([COUNT, expected]);
  },
);

test("over UDP with loss, packets count too, and unreliable updates converge", { tags: ["slow"] }, async () => {
  const options = { limits: { playerBudget: 1000 }, messages: { object: { unreliable: true } } };
  const { server, load } = busyServer(WORLDS.things, options);
  const network = server.createNetwork({ loss: 0.1, delayMs: 30 });
  const client = await server.join({ network, encoding: "binary" });
  await server.advance(15_000);
  load.isOn = false;
  await server.advance(60_000);
  const [held, expected] = WORLDS.things.compare(server.room(), client);
  expect([held, chatOf(client)]).toEqual([expected, load.lines]);
});

test("updates go out by priority, and none starves", { tags: ["slow"] }, async () => {
  const create = (room) =>
    upTo(300).map((index) => room.spawn({ mesh: 0, priority: index < 10 ? 3 : index === 99 ? 0.2 : 1 }));
  const { server } = busyServer({ ...WORLDS.things, create }, { limits: { playerBudget: 3000 }, tickRate: 10 });
  const client = await server.join({ encoding: "binary" });
  await server.advance(60_000);
  const counts = upTo(100).map((index) => client.valuesOf("object").filter(([id]) => id === -2 - index).length);
  expect([Math.round(counts[0] / counts[50]), Math.round(counts[50] / counts[99])]).toEqual([3, 5]);
  expect(Math.max(...counts.slice(10, 99)) - Math.min(...counts.slice(10, 99))).toBeLessThanOrEqual(1);
});

test("under a budget, every entity of the state gets its turn while the load lasts", async () => {
  const shape = field.each(field.record({ x: field.precision(0.01), z: field.precision(0.01) }));
  const { server } = busyServer(WORLDS.state, { limits: { playerBudget: 1000 }, shape });
  const client = await server.join({ encoding: "binary" });
  await server.advance(20_000);
  const before = client.state.map(({ z }) => z);
  await server.advance(8000);
  expect(client.state.filter(({ z }, at) => z < before[at])).toHaveLength(COUNT);
});

test("a server's budget is shared equally, and what one player leaves goes to the others", async () => {
  const { server } = busyServer(WORLDS.things, { limits: { serverBudget: 9000 } });
  const clients = [await server.join(), await server.join(), await server.join()];
  [...server.room().players][0].budget = 1000;
  await server.advance(2000);
  const rates = (await measure(server, clients, 10)).map((totals) => (totals.at(-1) - totals[0]) / 10);
  expect(rates.map((rate) => Math.round(rate / 200) * 200)).toEqual([1000, 4000, 4000]);
});

test("a player with no budget is not held back by one that has one", async () => {
  const { server } = busyServer(WORLDS.state);
  const [slow, fast] = [await server.join(), await server.join()];
  [...server.room().players][0].budget = 1000;
  await server.advance(1000);
  expect(fast.state).toEqual(server.room().state);
  expect(slow.state).not.toEqual(server.room().state);
});

test("reliable messages past a budget wait, and past the queue's limit the player is told why it is closed", async () => {
  const server = createTestServer({ name: "g" }, { limits: { playerBudget: 1000, queueBytes: 100_000 } });
  const client = await server.join();
  const line = "x".repeat(1000);
  for (const _ of upTo(10)) server.room().chat(line);
  await server.advance(5000);
  expect(chatOf(client)).toHaveLength(5);
  await server.advance(6000);
  expect(chatOf(client)).toHaveLength(10);
  for (const _ of upTo(100)) server.room().chat(line);
  expect((await client.closed).error.code).toBe("too-slow");
});
