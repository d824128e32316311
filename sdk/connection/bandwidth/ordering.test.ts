import { expect, test } from "vitest";
import { chatOf } from "../../sdk.fixture.ts";
import { createTestServer } from "../../testing/index.ts";

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const moveTwenty = (room) => upTo(20).map((id) => room.send("object", id, 0, [room.now() % 1000, 0, 0]));

async function budgeted(game = {}, limits = { playerBudget: 1000 }) {
  const server = createTestServer({ name: "g", ...game }, { limits });
  const client = await server.join();
  return { server, client, room: server.room(), player: [...server.room().players][0] };
}

test("an object that is made again does not overtake its removal", async () => {
  const { server, client, room } = await budgeted();
  room.send("object", 1, 0, [0, 0, 0]);
  await server.advance(1000);
  room.chat("x".repeat(900));
  for (const x of [4, 5]) {
    room.send("objectRemove", 1);
    room.send("object", 1, 0, [x, 0, 0]);
  }
  await server.advance(5000);
  expect(client.scene.object(1).position).toEqual([5, 0, 0]);
});

test("a thing that came and went unsent costs no removal", async () => {
  const fire = (room) => upTo(10).map(() => room.spawn({ mesh: 0 }));
  const onTick = (room) => fire(room).map((bullet) => room.after(100, () => room.despawn(bullet)));
  const { server, client, player } = await budgeted({ onTick }, { playerBudget: 1000, queueBytes: 20_000 });
  await server.advance(20_000);
  expect(player.hasLeft).toBe(false);
  expect(client.valuesOf("objectRemove").length).toBeLessThanOrEqual(client.valuesOf("object").length);
  expect(client.scene.objects().length).toBeLessThan(30);
});

test("a message that waits keeps the values that it was sent with", async () => {
  const { server, client, room } = await budgeted();
  const scratch = [0, 0, 0];
  for (const id of upTo(3)) room.send("object", id, 0, Object.assign(scratch, [id]));
  await server.advance(1000);
  expect(upTo(3).map((id) => client.scene.object(id).position[0])).toEqual([0, 1, 2]);
});

test("a player with long messages gets no more of the server's budget than one with short ones", async () => {
  const { server, client, room, player } = await budgeted({}, { serverBudget: 9000 });
  const clients = [client, await server.join()];
  room.every(200, () => player.chat("x".repeat(2000)));
  room.every(50, () => moveTwenty({ now: () => room.now(), send: (...args) => room.except(player).send(...args) }));
  await server.advance(20_000);
  const [long, short] = clients.map(({ connection }) => connection.bytesReceived);
  expect(long / short).toBeCloseTo(1, 1);
});

test("a ping that waits for the snapshot does not hold back the input behind it", async () => {
  let handled = 0;
  const state = () => upTo(2000).map((x) => ({ x: x + 0.5 }));
  const { server, client } = await budgeted({ state, messages: { n: "" }, on: { n: () => handled++ } });
  const lengths = upTo(3).map(() => client.ping().then(() => client.state.length));
  client.send("n");
  await server.advance(100);
  expect([handled, client.state]).toEqual([1, undefined]);
  await server.advance(120_000);
  expect(await Promise.all(lengths)).toEqual([2000, 2000, 2000]);
});

test("pongs that are put off keep their order, past the number that can wait and before a close", async () => {
  const { server, client, room } = await budgeted();
  for (const _ of upTo(5)) room.chat("x".repeat(900));
  for (const n of upTo(500)) client.sendMessage({ address: 0, port: 0, name: "ping", signature: "i", values: [n] });
  await server.advance(10_000);
  expect(client.received.map(({ name }) => name).lastIndexOf("chatMSG")).toBe(4);
  expect(client.valuesOf("pong").flat()).toEqual(upTo(500));
});

test("a long wait for the budget is not taken for a dead connection", async () => {
  const { server, client, room } = await budgeted();
  let drops = 0;
  client.onDrop(() => drops++);
  room.chat("x".repeat(60_000));
  room.chat("after");
  await server.advance(70_000);
  expect([drops, chatOf(client).at(-1)]).toEqual([0, "after"]);
});

test.each([{ playerBudget: 1000 }, { serverBudget: 1000 }])("what was missed comes within %o", async (limits) => {
  const { server, client, room } = await budgeted({ onTick: moveTwenty }, limits);
  await server.advance(5000);
  client.stall();
  for (const n of upTo(10)) room.chat(`${n} ${"x".repeat(990)}`);
  await server.advance(15_000);
  client.drop();
  await server.advance(200);
  client.unstall();
  await server.advance(4800);
  expect(client.connection.bytesReceived).toBeGreaterThan(3000);
  expect(client.connection.bytesReceived).toBeLessThan(6500);
  await server.advance(10_000);
  expect(chatOf(client).map((line) => Number(line[0]))).toEqual(upTo(10));
});

test("under a budget, the player's own entry is in every patch", async () => {
  const { server, client, room } = await budgeted({
    state: () => upTo(500).map(() => ({ x: 0 })),
    onJoin: ({ state }, player) => Object.assign(player, { viewpoint: state[250] }),
    onTick: ({ state }) => state.map((one) => one.x++),
  });
  await server.advance(30_000);
  for (const _ of upTo(5)) {
    await server.advance(1100);
    expect(room.state[250].x - client.state[250].x).toBeLessThan(20);
  }
});
