// What happens to async functions that are under way when a player leaves or a room ends.
import { expect, test } from "vitest";
import { deferred } from "../../core/deferred.ts";
import { start } from "../../sdk.fixture.ts";
import { createTestServer } from "../../testing/index.ts";

const messages = { "g.wait": "" };
const sleepIn = (room, milliseconds) => new Promise((resolve) => room.after(milliseconds, resolve));

function noting(events, more) {
  return {
    name: "g",
    messages,
    login: ({ token }) => ({ account: token }),
    onJoin: (_room, { id }) => void events.push(`join ${id}`),
    onLeave: (_room, { id }) => void events.push(`leave ${id}`),
    onClose: () => void events.push("close"),
    on: { "g.wait": async (room) => sleepIn(room, 1000) },
    ...more,
  };
}

test.each([
  ["the same account", {}, { token: "ada" }, { token: "ada" }, ["leave 1", "join 2"]],
  ["the same name", {}, { name: "ada" }, { name: "ada" }, ["leave 1", "join 2"]],
  ["the last place", { maxPlayers: 1 }, {}, {}, ["leave 1", "join 2"]],
  ["nothing in common", {}, { token: "ada" }, { token: "bob" }, ["join 2", "leave 1"]],
])("a newcomer with %s, while a kicked player's handler runs", async (_, more, first, second, order) => {
  const events = [];
  const server = createTestServer(noting(events, more));
  (await server.join(first)).send("g.wait");
  await server.settle();
  for (const player of server.room().players) player.kick();
  await Promise.all([server.join(second), server.advance(1000)]);
  expect(events).toEqual(["join 1", ...order]);
});

test("a room that closes does not wait for a handler that awaits one of its timers", async () => {
  const events = [];
  const server = createTestServer(noting(events));
  (await server.join({ room: "den" })).send("g.wait");
  await server.settle();
  server.rooms.get("den").close();
  await server.join({ room: "den" });
  expect(events).toEqual(["join 1", "leave 1", "close", "join 2"]);
});

test("a handler that never ends does not slow the server's stop long after its room has closed", async () => {
  const server = createTestServer(noting([], { on: { "g.wait": () => new Promise(() => {}) } }), { log() {} });
  (await server.join({ room: "den" })).send("g.wait");
  await server.settle();
  const room = server.rooms.get("den");
  room.close();
  await server.advance(30_000);
  const before = room.now();
  await server.close();
  expect(room.now() - before).toBeLessThan(1000);
});

test.each([{}, { durable: true }])(
  "an async call that ends its caller's stay is answered first, with %o",
  async (options) => {
    const events = [];
    const calls = {
      "g.kick": { run: async (_room, player) => player.kick("paid out") ?? 1 },
      "g.close": {
        async run(room) {
          await sleepIn(room, 10);
          return room.transaction(() => room.close("over") ?? 2);
        },
      },
    };
    const server = createTestServer(noting(events, { calls }), options);
    const [ada, bob] = [await server.join({ room: "den" }), await server.join({ room: "den" })];
    const answers = Promise.all([ada.call("g.kick"), bob.call("g.close")]);
    await server.advance(100);
    expect(await answers).toEqual([1, 2]);
    expect([(await ada.closed).reason, (await bob.closed).reason]).toEqual(["paid out", "over"]);
    expect(events.slice(2)).toEqual(["leave 1", "leave 2", "close"]);
  },
);

test("a webhook that is under way when the server stops can still run its transaction", async () => {
  const [arrived, mayGoOn] = [deferred(), deferred()];
  const closed = deferred();
  const server = await start(
    { name: "g", onClose: () => closed.resolve() },
    {
      async handler(_request, response) {
        arrived.resolve();
        await mayGoOn.promise;
        response.end(String(await server.transaction(({ named }) => ++named("paid", () => ({ count: 0 })).count)));
      },
    },
  );
  const answer = fetch(`http://127.0.0.1:${server.port}/paid`, { method: "POST" });
  await arrived.promise;
  const closing = server.close();
  await closed.promise;
  for (const _ of [1, 2, 3]) await new Promise(setImmediate);
  mayGoOn.resolve();
  expect(await (await answer).text()).toBe("1");
  await closing;
});

test("a test server can be restarted at once, and its tasks fall due while it is down", async () => {
  const ran = [];
  const game = { name: "g", tasks: { ring: (room) => void ran.push(room.now()) } };
  const server = createTestServer(game, { durable: true, now: 0 });
  await server.restart();
  await server.room().transaction(() => server.room().schedule("ring", { afterMs: 1000 }));
  await server.restart(game, { downMs: 5000 });
  expect(ran).toEqual([5000]);
});
