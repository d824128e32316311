import { describe, expect, test } from "vitest";
import { defineGame, matchmake } from "../../index.ts";
import { start } from "../../sdk.fixture.ts";
import { createTestServer } from "../../testing/index.ts";

const game = {
  name: "g",
  queues: { duel: { teams: [1, 2], botsAfterMs: 5000 } },
  playerData: () => ({ rank: 0, wins: 0 }),
  login: ({ token, name }) => token === "t" && { data: { rank: name.length } },
};
const roomOf = (client) => decodeURIComponent(client.valuesOf("primary")[0]?.[0].slice("?room=".length) ?? "");

describe.each([false, true])("with a store: %s", (durable) => {
  async function queue(names, definition = game, room = "duel") {
    const server = createTestServer(definition, { durable });
    const clients = [];
    for (const name of names) clients.push(await server.join({ room, name, token: "t" }));
    const enter = async (client) => {
      const joined = await server.join({ room: roomOf(client) });
      return Object.assign(joined, { room: server.rooms.get(joined.server.options.get("room")) });
    };
    return { server, clients, enter };
  }

  test("the longest waiting fill the teams, and bring their names and data with no second login", async () => {
    const { clients, enter } = await queue(["ada", "grace", "bo", "late"]);
    const { room } = await enter(clients[1]);
    await enter(clients[0]);
    expect(room.match.seats.map(({ team, name }) => `${name} ${team}`)).toEqual(["ada 0", "grace 1", "bo 1"]);
    expect([...room.players].map(({ name, seat, data }) => [name, seat, data])).toEqual([
      ["grace", 1, { rank: 5, wins: 0 }],
      ["ada", 0, { rank: 3, wins: 0 }],
    ]);
    expect([roomOf(clients[3]), clients[3].state.waiting.length, clients[3].state.nextMatch]).toEqual([
      "",
      1,
      undefined,
    ]);
  });

  test("a player who has left or is away is not matched, and bots fill in after the time", async () => {
    const { server, clients, enter } = await queue(["gone", "away"]);
    await clients[0].close();
    clients[1].drop(20_000);
    const ada = await server.join({ room: "duel", name: "ada", token: "t" });
    await server.advance(4900);
    expect([roomOf(ada), ada.scene.get("hud", 0, "content").values[1]]).toEqual([
      "",
      expect.stringContaining("Bots fill the rest in 1 s"),
    ]);
    await server.advance(400);
    expect((await enter(ada)).room.match.seats.map(({ name, isBot }) => name || isBot)).toEqual(["ada", true, true]);
  });

  test("a match takes only its own players, one connection for each seat, and is over when it has been empty", async () => {
    const { server, clients, enter } = await queue(["a", "b", "c"], { name: "hall", games: { g: game } }, "g/duel");
    const first = await enter(clients[0]);
    const { name } = first.room;
    await expect(server.join({ room: name, token: "t" })).rejects.toThrow("only the players that its queue has sent");
    await expect(server.join({ room: `${name}.${"x".repeat(16)}` })).rejects.toThrow("only the players");
    await expect(server.join({ room: `g/duel.${"x".repeat(12)}.${"x".repeat(16)}` })).rejects.toThrow("no such match");
    const second = await enter(clients[0]);
    expect((await first.closed).reason).toContain("your seat has been taken");
    await second.close();
    await server.advance(61_000);
    await expect(enter(clients[1])).rejects.toThrow("no such match, or it is over");
  });

  test("a seat gives its account to the player, and takes that account with no ticket", async () => {
    const server = createTestServer({ ...game, login: ({ token }) => ({ account: token }) }, { durable });
    const clients = [];
    for (const token of ["ada", "bob", "cy"]) clients.push(await server.join({ room: "duel", token }));
    const name = (await server.join({ room: roomOf(clients[0]) })).player.room;
    await server.join({ room: name, token: "cy" });
    expect([...server.rooms.get(name).players].map(({ account, seat }) => `${account} ${seat}`)).toEqual([
      "ada 0",
      "cy 2",
    ]);
    await expect(server.join({ room: name, token: "dan" })).rejects.toThrow("only the players");
    await expect(server.join({ room: name })).rejects.toThrow("only the players");
  });

  test("a ticket that nobody uses runs out", async () => {
    const { server, clients, enter } = await queue(["a", "b", "c"]);
    for (const client of clients) await client.close();
    await server.advance(601_000);
    await expect(enter(clients[0])).rejects.toThrow("no such match");
  });

  test("a ticket runs out at the queue's own time, or when a thousand more matches have been made", {
    tags: ["slow"],
  }, async () => {
    const solo = { ...game, queues: { duel: { teams: [1], expireAfterMs: 5000 } } };
    const { server, clients, enter } = await queue(["a", "b", "c"], solo);
    for (let count = 0; count < 998; count++) await (await server.join({ room: "duel", token: "t" })).close();
    await expect(enter(clients[0])).rejects.toThrow("no such match");
    expect((await enter(clients[1])).room.match.seats[0].name).toBe("b");
    await server.advance(5001);
    await expect(enter(clients[2])).rejects.toThrow("no such match");
  });
});

test("a match and its seats outlast a crash", async () => {
  const server = createTestServer(game, { durable: true });
  const waiting = await server.join({ room: "duel", name: "ada", token: "t" });
  await server.restart();
  await server.advance(6000);
  const name = (await server.join({ room: roomOf(waiting) })).server.options.get("room");
  await server.restart();
  await server.advance(1000);
  const { match, players } = server.rooms.get(name);
  expect([match.queue, ...[...players].map(({ seat, away }) => [seat, away])]).toEqual(["duel", [0, false]]);
});

test("an empty match stays for emptyMs through a restart, even if the game's rooms expire sooner", async () => {
  const server = createTestServer({ ...game, expireAfterMs: 30_000 }, { durable: true, limits: { emptyMs: 60_000 } });
  const waiting = await server.join({ room: "duel", name: "ada", token: "t" });
  await server.advance(6000);
  const room = roomOf(waiting);
  await (await server.join({ room })).close();
  await server.advance(40_000);
  await server.restart();
  await (await server.join({ room })).close();

  await server.advance(61_000);
  await expect(server.join({ room })).rejects.toThrow("no such match");
});

test("matchmake waits and joins, and its signal leaves the queue", async () => {
  const server = await start({ name: "g", queues: { duel: { teams: [1, 1] } } });
  const leaving = new AbortController();
  const gone = matchmake(`${server.url}duel`, { signal: leaving.signal }).catch(({ name }) => name);
  await expect.poll(() => server.rooms.get("duel")?.players.size).toBe(1);
  leaving.abort();
  expect(await gone).toBe("AbortError");
  const pair = await Promise.all(["ada", "bob"].map((name) => matchmake(`${server.url}duel`, { name })));
  expect(
    server.rooms
      .get(pair[0].server.options.get("room"))
      .match.seats.map(({ name }) => name)
      .sort(),
  ).toEqual(["ada", "bob"]);
});

test.each([
  [{ "a.b": { teams: [1] } }, "needs a key"],
  [{ a: { teams: 2 } }, "needs teams"],
  [{ a: { teams: [9] } }, "more seats than maxPlayers"],
  [{ a: { teams: [1], timeout: 5 } }, "can have only teams"],
])("the queues %j are refused", (queues, cause) => {
  expect(() => defineGame({ name: "g", maxPlayers: 8, queues })).toThrow(cause);
});
