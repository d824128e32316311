import { expect, test } from "vitest";
import { dice } from "../../state/mutations.fixture.ts";
import { createTestServer } from "../../testing/index.ts";

const label = (text) => ["hudText", 1, text, [0, 0], 0.5];
const textsOf = (client) => client.valuesOf("hudText").map(([, text]) => text);
const shownTo = (client) => client.scene.get("hud", 1, "content")?.values[1];

async function setUp(game = {}, options = {}) {
  const server = createTestServer({ name: "g", ...game }, options);
  const ada = await server.join({ name: "ada" });
  const room = server.room();
  const [player] = room.players;
  const channel = room.channel("team");
  channel.add(player);
  return { server, ada, room, player, channel };
}

test.each(["room", "channel", "player"])("a %s sends a message only when it differs", async (name) => {
  const { server, ada, [name]: audience } = await setUp();
  for (const text of ["a", "a", "b", "b", "a"]) {
    audience.sendIfChanged(...label(text));
    await server.settle();
  }
  expect(textsOf(ada)).toEqual(["a", "b", "a"]);
  expect(shownTo(ada)).toBe("a");
});

test("values are compared with their defaults filled in, and an array that the caller reuses is no trap", async () => {
  const { server, ada, room } = await setUp();
  const position = [0, 0];
  room.sendIfChanged("hudText", 1, "a", position, 0.5);
  room.sendIfChanged("hudText", 1, "a", [0, 0], 0.5, [1, 1, 1, 1]);
  await server.settle();
  position[0] = 1;
  room.sendIfChanged("hudText", 1, "a", position, 0.5);
  await server.settle();
  expect(ada.valuesOf("hudText").map((values) => values[2][0])).toEqual([0, 1]);
});

test("a message is not lost when the transaction that first sent it is rolled back", async () => {
  const { server, ada, room, player } = await setUp();
  player.sendIfChanged(...label("old"));
  const fail = () =>
    room.transaction(() => {
      player.sendIfChanged(...label("new"));
      throw new Error("undo");
    });
  await expect(fail()).rejects.toThrow("undo");
  player.sendIfChanged(...label("old"));
  await server.settle();
  expect(textsOf(ada)).toEqual(["old"]);
  await expect(fail()).rejects.toThrow("undo");
  player.sendIfChanged(...label("new"));
  await server.settle();
  expect(textsOf(ada)).toEqual(["old", "new"]);
});

test("a message is sent again after a removal, and a removal is always sent", async () => {
  const { server, ada, player } = await setUp();
  player.sendIfChanged(...label("a"));
  player.sendIfChanged("hudRemove", 1);
  await server.settle();
  expect(shownTo(ada)).toBeUndefined();
  player.sendIfChanged(...label("a"));
  await server.settle();
  expect(shownTo(ada)).toBe("a");
});

test.each([
  ["player", "room"],
  ["room", "player"],
  ["room", "channel"],
  ["channel", "player"],
])("a %s sends again what the %s has replaced", async (first, second) => {
  const { server, ada, ...audiences } = await setUp();
  audiences[first].sendIfChanged(...label("a"));
  audiences[second].send(...label("b"));
  audiences[first].sendIfChanged(...label("a"));
  await server.settle();
  expect(shownTo(ada)).toBe("a");
});

test("a late joiner and a player who resumes both get the message once", async () => {
  const { server, ada } = await setUp({ onTick: (room) => room.sendIfChanged(...label("a")) });
  ada.drop(500);
  const bob = await server.join();
  await server.advance(3000);
  const eve = await server.join();
  await server.advance(1000);
  expect([ada, bob, eve].map(textsOf)).toEqual([["a"], ["a"], ["a"]]);
});

test("a message is sent again after a restart, which empties the client's scene", async () => {
  const onTick = ({ players }) => {
    for (const player of players) player.sendIfChanged(...label("a"));
  };
  const { server, ada } = await setUp({ onTick }, { durable: true });
  await server.advance(1000);
  await server.restart();
  await server.advance(3000);
  expect(textsOf(ada)).toEqual(["a", "a"]);
  expect(shownTo(ada)).toBe("a");
});

test("a channel that reaches other rooms always sends, since one of them can be new", async () => {
  const { server, room } = await setUp();
  const news = room.channel("news", { everywhere: true });
  news.sendIfChanged(...label("a"));
  const bob = await server.join({ room: "other" });
  const other = server.room("other");
  other.channel("news", { everywhere: true }).add([...other.players][0]);
  news.sendIfChanged(...label("a"));
  await server.settle();
  expect(shownTo(bob)).toBe("a");
});

test("a message with no key is refused", async () => {
  const { room } = await setUp();
  expect(() => room.sendIfChanged("chatMSG", "hi", 0)).toThrow(expect.objectContaining({ code: "invalid-argument" }));
});

test("whatever came before, every member has the message afterwards", async () => {
  const { server, ada, room, channel } = await setUp();
  const clients = [ada, await server.join()];
  const players = [...room.players];
  const channels = [channel, room.channel("other")];
  const random = dice(1);
  const pick = (list) => list[random(list.length)];
  for (let step = 0; step < 3000; step++) {
    const audience = pick([room, ...channels, ...players]);
    const text = pick(["a", "a", "a", "b"]);
    const message = pick([label(text), ["hudRemove", 1]]);
    const disturb = pick([
      () => audience.send(...message),
      () => audience.except?.(pick(players)).send(...message),
      () => pick(channels).add(pick(players)),
      () => pick(channels).remove(pick(players)),
      () => {},
    ]);
    disturb();
    const sender = pick([room, ...channels, ...players]);
    sender.sendIfChanged(...label(text));
    await server.settle();
    for (const [index, player] of players.entries()) {
      if (player.isIn(sender)) expect(shownTo(clients[index]), `step ${step}`).toBe(text);
    }
  }
});
