import { expect, test } from "vitest";
import { createVocabulary } from "../../protocol/index.ts";
import { SERVER_LIMITS } from "../core/limits.ts";
import { createMessage } from "../index.ts";
import { chatOf, joinAt, lobby, rawSocket, start } from "../sdk.fixture.ts";
import { FakeClock } from "../testing/fake-clock.ts";
import { createTestServer } from "../testing/index.ts";
import { Connection } from "./connection.ts";
import { createEndpoint } from "./endpoint.ts";

const TICKS = 10_000;
const ticking = (onTick) => ({
  name: "g",
  tickRate: 1000,
  state: () => ({ tick: 0 }),
  onTick: (room) => onTick(room, ++room.state.tick),
});

test("a client that stops reading for 10,000 ticks of movement costs at most two messages a key, and catches up", {
  tags: ["slow"],
}, async () => {
  const server = createTestServer(
    ticking((room, tick) => {
      for (let id = 0; id < 5; id++) room.send("object", id, 0, [tick, id, 0]);
      if (tick % 1000 === 0) room.chat(`${tick}`);
    }),
  );
  const [slow, prompt] = [await server.join(), await server.join()];
  slow.stall();
  await server.advance(TICKS);

  // The messages wait behind the state, in two groups.
  expect([...server.room().players][0].link.stateGate.queued).toHaveLength(2 * 5 + 10);
  expect(prompt.valuesOf("object").map(([, , [tick]]) => tick)).toEqual(
    Array.from({ length: 5 * TICKS }, (_, index) => Math.floor(index / 5) + 1),
  );
  slow.unstall();
  await server.settle();
  expect(slow.scene.objects()).toEqual(prompt.scene.objects());
  expect(chatOf(slow)).toEqual(chatOf(prompt));
});

test("a client that stops reading for 10,000 ticks of chat is told why it is closed, and others miss nothing", async () => {
  const queueBytes = 100_000;
  let largest = 0;
  const game = ticking((room, tick) => {
    room.chat(`${tick}`.padEnd(100, "."));
    for (const player of room.players) largest = Math.max(largest, player.link.queuedBytes);
  });
  const server = createTestServer(game, { limits: { queueBytes } });
  const [slow, prompt] = [await server.join(), await server.join()];
  slow.stall();
  await server.advance(TICKS);

  expect(largest).toBeGreaterThan(queueBytes / 2);
  expect(largest).toBeLessThan(queueBytes + 200);
  expect(server.room().players.size).toBe(1);
  expect(chatOf(prompt).map((line) => Number.parseInt(line, 10))).toEqual(
    Array.from({ length: TICKS }, (_, index) => index + 1),
  );
  slow.unstall();
  expect((await slow.closed).error.code).toBe("too-slow");
  expect(chatOf(slow)).toEqual(chatOf(prompt).slice(0, chatOf(slow).length));
});

test("a closed client that never reads again is dropped after closingMs", async () => {
  const server = createTestServer(lobby, { limits: { closingMs: 5000 } });
  const frozen = await server.join();
  frozen.stall();
  const [player] = server.room().players;
  const { stream } = player.link;
  player.kick();
  await server.advance(4999);
  expect(stream.carrierState).toBe("connected");
  await server.advance(1);
  expect(stream.carrierState).toBe("aborted");
});

test("a client that asks faster than it reads is slowed down, and loses nothing", async () => {
  const server = createTestServer(lobby, { limits: { queueBytes: 100_000 } });
  const ada = await server.join();
  ada.stall();
  for (let index = 0; index < 5000; index++) ada.sendMessage(createMessage("ping", "is", index, "x".repeat(200)));
  await server.settle();
  expect([...server.room().players][0].link.queuedBytes).toBeLessThan(100_000);
  ada.unstall();
  await ada.drained();
  await ada.ping();
  expect(ada.received.map(({ values }) => values[0])).toEqual(Array.from({ length: 5000 }, (_, index) => index));
});

test.each(["zstar", "zstar+bin", "ws"])("over %s, a real socket that stops reading gets too-slow", async (scheme) => {
  const server = await start();
  const url = `${scheme}://127.0.0.1:${server.port}/`;
  const [slow, prompt] = [await joinAt(url), await joinAt(url)];
  slow.connection.hold("application");
  let sent = 0;
  // The kernel's buffers come first, and their size is not ours to know.
  for (; server.room().players.size === 2 && sent < 5000; sent++) {
    server.room().chat("x".repeat(50_000));
    await prompt.ping();
  }
  expect([server.room().players.size, chatOf(prompt).length]).toEqual([1, sent]);
  slow.connection.release("application");
  expect((await slow.closed).error.code).toBe("too-slow");
});

test("a client that closes its sending side gets every reply, however far behind it is", async () => {
  const server = await start();
  const socket = await rawSocket(server.port);
  socket.end(`0 0 ping s\n${"x".repeat(50_000)}\n\n`.repeat(400));
  expect((await socket.replies).filter(({ name }) => name === "pong")).toHaveLength(400);
});

function recordingConnections(count, role = "server") {
  const clock = new FakeClock(0);
  const endpoint = createEndpoint(role, createVocabulary(), SERVER_LIMITS, clock);
  const connections = Array.from({ length: count }, () => {
    const writes = [];
    const carrier = { packets: true, listen() {}, write: (bytes) => writes.push(bytes) > 0 };
    return Object.assign(new Connection(endpoint, carrier, "binary", {}, 1000), { writes });
  });
  return { clock, encoder: endpoint.encoder, connections };
}

test("a lone broadcast is encoded once, and leaves with no time passing", async () => {
  const { clock, encoder, connections } = recordingConnections(2);
  const outgoing = encoder.pack(createMessage("objectRemove", "i", 7));
  for (const connection of connections) connection.enqueue(outgoing);
  await clock.advance(0);
  expect(connections[0].writes).toEqual([Uint8Array.of(2, 0x30, 14)]);
  const [[first], [second]] = connections.map(({ writes }) => writes);
  expect(second.buffer).toBe(first.buffer);
  expect(second.byteOffset).toBe(first.byteOffset);
  expect(second.length).toBe(3);
});

test("a client's first 1,200 bytes of a turn leave at once, and the rest in one write", async () => {
  const { clock, encoder, connections } = recordingConnections(1, "client");
  const [{ writes }] = connections;
  for (const turn of [0, 1]) {
    for (let count = 0; count < 1000; count++)
      connections[0].enqueue(encoder.pack(createMessage("control", "ii", 1, 1)));
    expect(writes).toHaveLength(2 * turn + 1);
    await clock.advance(0);
  }
  expect(writes.map(({ length }) => length)).toEqual([1200, 2800, 1200, 2800]);
});

test("what one turn sends leaves in one write, in packets of at most 64 KiB", async () => {
  const {
    clock,
    encoder,
    connections: [connection],
  } = recordingConnections(1);
  for (let id = 0; id < 5000; id++)
    connection.enqueue(encoder.pack(createMessage("object", "ii[3f", 1, 0, [id, 0, 0])));
  await clock.advance(0);
  expect(connection.writes.map(({ length }) => length)).toEqual([65536, 5000 * 16 - 65536]);
});

test("a connection says who holds it, and handles no input until each hold is released", async () => {
  const server = createTestServer(lobby);
  const ada = await server.join();
  const [{ link }] = server.room().players;
  const { stream } = link;
  stream.hold("game");
  stream.hold("rate-limit");
  ada.send("chatMSG", "hello", 0);
  await server.settle();
  expect(stream.heldBy).toEqual(["game", "rate-limit"]);
  expect(() => stream.release("flood-control")).toThrow("held by game, rate-limit");
  stream.release("game");
  await server.settle();
  expect(chatOf(ada)).toEqual([]);
  stream.release("rate-limit");
  await server.settle();
  expect(stream.heldBy).toEqual([]);
  expect(chatOf(ada)).toHaveLength(1);
});

test("a held connection whose carrier cannot pause fails with too-slow, and names each hold once", () => {
  const endpoint = createEndpoint("client", createVocabulary(), SERVER_LIMITS, new FakeClock(0));
  const carrier = { packets: true, listen() {}, write: () => true, pause() {}, resume() {}, end() {} };
  const endings = [];
  const connection = new Connection(endpoint, carrier, "binary", { closed: (ending) => endings.push(ending) }, 1000);
  for (const reason of ["application", "backpressure", "application"]) connection.hold(reason);
  const mebibyte = new Uint8Array(2 ** 20);
  for (let count = 0; count < 100; count++) connection.onData(mebibyte);
  expect(endings).toHaveLength(1);
  expect(endings[0].error).toMatchObject({
    code: "too-slow",
    message: "messages arrive faster than they are handled (held by: application, backpressure)",
  });
});
