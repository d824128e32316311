import { expect, test } from "vitest";
import { connect } from "../../client/connect-node.ts";
import type { Room } from "../../core/api/room.ts";
import { field } from "../../state/shape.ts";
import { createTestServer, type TestServerOptions } from "../../testing/test-server.ts";
import { defineGame } from "../define-game.ts";
import type { LiveRoom } from "../rooms/live-room.ts";
import { serve } from "../serve.ts";

const messages = { "g.go": "i", "g.idle": "", "g.made": "ii" } as const;
const state = () => ({ count: 0, text: "" });

function change(room: Room<ReturnType<typeof state>, typeof messages>, sends: number): void {
  for (let index = 0; index < sends; index++) room.send("g.made", ++room.state.count, 0);
}

const base = defineGame({
  name: "g",
  messages,
  state,
  on: { "g.go": (room, _player, sends) => change(room, sends), "g.idle": (room) => room.send("g.made", 0, 0) },
});

/** Starts a game with one client, and lists the client's `count` at each `g.made`. */
async function start(game: Partial<typeof base> = {}, options?: TestServerOptions) {
  const server = createTestServer({ ...base, ...game }, options);
  const client = await server.join();
  const counts: number[] = [];
  const times: number[] = [];
  client.on("g.made", () => counts.push(client.state.count));
  client.onPatch((time) => times.push(time));
  return { server, client, counts, times, room: server.room() };
}

test("a tick that sends 100 messages makes one patch", async () => {
  const { server, counts, times } = await start({ onTick: (room) => change(room, 100) });
  await server.advance(50);
  expect(times).toHaveLength(1);
  expect(counts).toEqual(Array(100).fill(100));
});

test("a reply waits for no tick, and its patch has the time of the last tick", async () => {
  const { server, client, counts, times } = await start({ onTick: (room) => room.state.count++ });
  await server.advance(70);
  for (let sent = 0; sent < 3; sent++) client.send("g.go", 1);
  await client.once("g.made");
  expect(counts).toEqual([4, 4, 4]);
  expect(times).toHaveLength(2);
  expect(times[1]).toBe(times[0]);
});

test("a message in a room with no change is not held", async () => {
  const { client, room } = await start();
  void room.transaction(() => room.send("g.made", 0, 0));
  expect((room as unknown as LiveRoom).changes.barrier.isHolding).toBe(false);
  await client.ping();
  expect(client.valuesOf("g.made")).toHaveLength(1);
});

test("a message of onJoin follows the first snapshot", async () => {
  const server = await serve({ ...base, onJoin: (room) => change(room, 1) }, { port: 0, log() {} });
  const client = await connect<typeof base>(`ws://127.0.0.1:${server.port}/`, { messages });
  const count = await new Promise((resolve) => client.on("g.made", () => resolve(client.state?.count)));
  await client.close();
  await server.close();
  expect(count).toBe(1);
});

test("a player who is kicked by onJoin gets its messages, but not the state", async () => {
  const { client } = await start({
    onJoin(_room, player) {
      player.chat("go away");
      player.kick("banned");
    },
  });
  expect(await client.closed).toMatchObject({ reason: "banned" });
  expect(client.valuesOf("chatMSG")).toEqual([["go away", 0]]);
  expect(client.state).toBeUndefined();
});

test("a kicked player gets no message that is sent after the kick", async () => {
  const { client, room } = await start();
  await room.transaction(() => {
    change(room, 1);
    for (const player of room.players) player.kick("out");
    change(room, 1);
  });
  await client.closed;
  expect(client.valuesOf("g.made")).toEqual([[1, 0]]);
  expect(client.state.count).toBe(2);
});

test("a message follows what a change of a player's data has made visible", async () => {
  const server = createTestServer({
    name: "g",
    messages,
    state: () => ({ secret: 7 }),
    playerData: () => ({ isTrusted: false }),
    shape: { secret: field.visibleTo((player) => (player.data as { isTrusted: boolean }).isTrusted) },
    on: {
      "g.idle"(_room, player) {
        player.data.isTrusted = true;
        player.send("g.made", 0, 0);
      },
    },
  });
  const client = await server.join();
  const seen: unknown[] = [];
  client.on("g.made", () => seen.push(client.state.secret));
  client.send("g.idle");
  await server.settle();
  expect(seen).toEqual([7]);
});

test("a slow reader still skips patches when each comes with a message, and its pong follows them all", async () => {
  const { server, client, counts, times, room } = await start({}, { limits: { queueBytes: 100_000 } });
  client.stall();
  for (let round = 0; round < 200; round++) {
    room.state.text = String(round).repeat(2000);
    change(room, 1);
    await server.advance(50);
  }
  const pong = client.ping();
  client.unstall();
  await pong;
  expect(counts).toHaveLength(200);
  expect(counts.filter((count, index) => count <= index)).toEqual([]);
  expect(times.length).toBeLessThan(100);
});

test("a reader who never reads is closed when the messages behind its state pass the limit", async () => {
  const { server, client, room } = await start({}, { limits: { queueBytes: 100_000 } });
  client.stall();
  for (let round = 0; round < 100; round++) {
    room.state.count++;
    room.chat("x".repeat(5000));
    await server.advance(50);
  }
  expect(room.players.size).toBe(0);
});

test("under a budget that stays short, a message does not wait for the changes", async () => {
  const { server, client, room } = await start(
    {
      onCreate(room) {
        const bees = Array.from({ length: 500 }, () => room.spawn());
        room.every(50, () => bees.map((bee) => bee.position.x++));
      },
    },
    { limits: { playerBudget: 2000 } },
  );
  await server.advance(2000);
  room.chat("prompt");
  await server.advance(300);
  expect(client.valuesOf("chatMSG")).toEqual([["prompt", 0]]);
  expect(client.scene.objects().length).toBeLessThan(500);
});

test("early flushes that are costly are spaced out", async () => {
  const { server, client, counts, room } = await start({ tickRate: 0.001 });
  const live = room as unknown as LiveRoom;
  let flushes = 0;
  const { flush } = live.changes;
  live.changes.flush = (time) => {
    flushes++;
    // The fake clock stands still, so the flush's cost is given as that of the writes to the sockets.
    live.context.flusher.recentMs = 20;
    return flush.call(live.changes, time);
  };
  for (let sent = 0; sent < 100; sent++) {
    client.send("g.go", 1);
    await (live.context.clock as unknown as { advance(milliseconds: number): Promise<void> }).advance(10);
  }
  expect(flushes).toBeLessThan(15);
  await server.advance(200);
  expect(counts).toHaveLength(100);
});
