import { describe, expect, test } from "vitest";
import { copyState, field } from "../../index.ts";
import { chatOf } from "../../sdk.fixture.ts";
import { createTestServer } from "../../testing/index.ts";

/** A room whose handler runs whatever the test gives it. */
async function stage(more = {}, options = {}) {
  const errors = [];
  let work = fail;
  const game = {
    name: "g",
    messages: { go: "", later: "" },
    state: () => ({ list: [1], at: { x: 1 }, ship: { x: 1 } }),
    shape: { ship: field.record({ x: "f" }) },
    on: { go: (...args) => work(...args), later: async (...args) => work(...args) },
    ...more,
  };
  const server = createTestServer(game, { log: ({ error }) => error && errors.push(error.message), ...options });
  const client = await server.join();
  const run = async (given, name = "go", by = client) => {
    work = given;
    by.send(name);
    await server.settle();
  };
  return { server, client, room: server.room(), errors, run };
}

const fail = () => {
  throw new Error("no");
};

describe.each([false, true])("with a store: %s", (durable) => {
  test("a handler that throws has done nothing at all", async () => {
    const { server, client, room, errors, run } = await stage(
      { tasks: { ring: (own) => own.chat("task") } },
      { durable },
    );
    const [other, channel] = [await server.open("other"), room.channel("red")];
    const [player] = room.players;
    const thing = room.spawn({ mesh: 1 });
    channel.add(player);
    player.send("hudText", 1, "mine");
    const stopTimer = room.after(500, () => room.chat("timer"));
    await run(() => room.named("gold", () => ({ count: 1 })));
    const picture = () =>
      copyState([
        room.state,
        other.state,
        client.state,
        room.scene.messages(),
        player.scene.messages(),
        client.scene.messages(),
      ]);
    const before = picture();
    client.received.length = 0;
    await run(() => {
      for (const { state } of [room, other])
        [state.at.x, state.ship.x, state.list[3], state.more] = [2, 2, 2, new Set()];
      room.named("gold").count++;
      room.named("new", () => []);
      room.send("hudText", 1, "everyone's");
      room.chat("hello");
      thing.position.x++;
      room.despawn(room.spawn());
      room.spawn();
      room.channel("blue").add(player);
      channel.close();
      room.after(0, () => room.chat("another timer"));
      room.schedule("ring", { afterMs: 0 });
      stopTimer();
      player.kick();
      room.close();
      fail();
    });
    await server.advance(1000);
    expect([picture(), errors]).toEqual([before, ["no"]]);
    expect(client.received.map(({ name, values }) => `${name} ${values[0]}`)).toEqual([
      "error internal",
      "chatMSG timer",
    ]);
    expect(player.hasLeft).toBe(false);
    expect([...player.channels]).toEqual([channel]);
    expect(room.channel("red")).toEqual(channel);
    expect(await room.transaction(() => copyState([room.named("gold"), room.named("new")]))).toEqual([
      { count: 1 },
      undefined,
    ]);
  });

  test("rooms share named objects, until one deletes them", async () => {
    const { server, run } = await stage({}, { durable });
    const far = await server.join({ room: "far" });
    const count = (room, player) => player.chat(`${++room.named("visits", () => ({ count: 0 })).count}`);
    await run(count);
    await run(count, "go", far);
    await run((room) => room.deleteNamed("visits"));
    await run(count, "go", far);
    expect(chatOf(far)).toEqual(["2", "1"]);
  });
});

test("a tick, a timer and a task that throw are undone, and the task is not tried again", async () => {
  const spoil = (room) => fail(room.state.at.x++, room.chat("spoilt"));
  const { server, client, room, errors } = await stage({ onTick: spoil, tickRate: 1, tasks: { spoil } });
  room.after(10, () => spoil(room));
  room.schedule("spoil", { afterMs: 20 });
  await server.advance(1500);
  expect([room.state.at.x, chatOf(client), errors]).toEqual([1, [], ["no", "no", "no"]]);
});

test("a part that fails alone takes only its own changes and messages back", async () => {
  const { client, room, run } = await stage();
  await run(() => {
    room.chat(`${++room.state.at.x}`);
    expect(() => room.atomically(() => fail(room.chat(`${++room.state.at.x}`)))).toThrow("no");
    room.chat(`${room.state.at.x}`);
  });
  expect(chatOf(client)).toEqual(["2", "2"]);
});

test("an async handler changes things through transactions", async () => {
  const { client, room, run } = await stage();
  await run(async () => {
    await room.transaction(() => fail(room.state.at.x++)).catch(() => room.chat("refused"));
    room.chat(`${await room.transaction(() => ++room.state.at.x)}`);
  }, "later");
  expect([chatOf(client), client.state.at.x]).toEqual([["refused", "2"], 2]);
});

test.each([
  ["a change at its start", "later", (room) => room.state.ship.x++, "use await room.transaction"],
  [
    "a change after an await",
    "later",
    (room) => Promise.resolve().then(() => room.state.list.pop()),
    "use await room.transaction",
  ],
  ["a named object in an async handler", "later", (room) => room.named("a", () => []), "needs a transaction"],
  ["an async transaction", "later", (room) => room.transaction(async () => room.state.at.x++), "cannot be async"],
  [
    "a transaction in a transaction",
    "go",
    (room) => room.transaction(() => room.state.at.x++),
    "is a transaction already",
  ],
  [
    "a named object that was kept",
    "go",
    (room) => ((list) => room.after(0, () => list.push(1)))(room.named("a", () => [])),
    'named("a") was kept from an earlier transaction',
  ],
  [
    "a named object of a class",
    "go",
    (room) => room.named("a", () => ({ when: new Date() })),
    'named("a").when cannot be an instance of Date',
  ],
  ["an empty name", "go", (room) => room.named(""), "has 1 to 200 characters"],
  ["an unknown task", "go", (room) => room.schedule("toString", { afterMs: 1 }), "has no task"],
  ["a task with no time", "go", (room) => room.schedule("ring", { after: 1 }), "needs { afterMs }"],
  [
    "a task with a function",
    "go",
    (room) => room.schedule("ring", { afterMs: 1 }, fail),
    "the task ring.values[0] cannot be a function",
  ],
])("%s is refused", async (_what, name, work, cause) => {
  const { room, errors, run } = await stage({ tasks: { ring() {} } });
  await run(work, name);
  expect([errors, room.state]).toEqual([[expect.stringContaining(cause)], { list: [1], at: { x: 1 }, ship: { x: 1 } }]);
});

test("a task takes the place of one with its id, repeats, and can be cancelled", async () => {
  const { server, client, room } = await stage({ tasks: { say: (own, { text }) => own.chat(text) } });
  room.schedule("say", { afterMs: 10, id: "bell" }, { text: "replaced" });
  room.schedule("say", { afterMs: 50, everyMs: 100, id: "bell" }, { text: "ding" });
  room.schedule("say", { afterMs: 2 ** 32 }, { text: "in fifty days" });
  await server.advance(299);
  expect(room.unschedule("bell")).toBe(true);
  expect(room.unschedule("bell")).toBe(false);
  await server.advance(1000);
  expect(chatOf(client)).toEqual(["ding", "ding", "ding"]);
});

test("a channel that is everywhere reaches other rooms, under their own numbers", async () => {
  const onJoin = (room, player) => room.channel("news", { everywhere: true }).add(player);
  const { server, client, room } = await stage({ onJoin });
  const far = await server.join({ room: "far" });
  server.room("far").channel("news").close();
  server
    .room("far")
    .channel("news", { everywhere: true })
    .add([...server.room("far").players][0]);
  client.chat("extra!", "news");
  await server.settle();
  expect([client.valuesOf("chatMSG"), far.valuesOf("chatMSG")]).toEqual([
    [["guest1: extra!", 1]],
    [["guest1: extra!", 2]],
  ]);
  expect(() => room.channel("news", { everywhere: false })).toThrow("exists, and is everywhere");
});

test("without a store an empty room closes after its time, unless it has a task", async () => {
  const closed = [];
  const onJoin = (room) => room.name === "busy" && room.schedule("rest", { afterMs: 100_000 });
  const { server, client } = await stage({ onJoin, onClose: ({ name }) => closed.push(name), tasks: { rest() {} } });
  for (const one of [client, await server.join({ room: "idle" }), await server.join({ room: "busy" })])
    await one.close();
  await server.advance(61_000);
  expect(closed).toEqual(["idle"]);
  await server.advance(60_000);
  expect([...server.rooms.keys()]).toEqual(["main"]);
});
