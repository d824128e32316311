import { describe, expect, test } from "vitest";
import { vectors } from "../../../spec/spec.fixture.ts";
import { partySizeOf } from "../../core/queue-messages.ts";
import { createPartyCode, defineGame, field, matchmake, Refusal } from "../../index.ts";
import { start } from "../../sdk.fixture.ts";
import { createTestServer } from "../../testing/index.ts";
import { redisServer, startRedis } from "../persistence/bank.fixture.ts";
import { encodePlayerData } from "../persistence/player-data.ts";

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
  await expect.poll(() => server.room("duel").players.size).toBe(1);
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

/** A server whose one queue is `q`. A token is an account, and the option `rating` stands for a trusted rating. */
function queueServer(queue, { durable = false, log, ...more } = {}) {
  const definition = {
    name: "g",
    playerData: () => ({ rating: 1000 }),
    login: ({ token, options }) => ({
      account: token,
      data: options.has("rating") ? { rating: Number(options.get("rating")) } : {},
    }),
    queues: { q: queue },
    ...more,
  };
  const server = createTestServer(definition, { durable, log });
  const wait = (name, options = {}, token = undefined) => server.join({ room: "q", name, options, token });
  const enter = (client) => server.join({ room: roomOf(client) });
  const matchOf = async (client) => server.rooms.get((await enter(client)).player.room).match;
  const teamsOf = async (client) => {
    const { seats } = await matchOf(client);
    const namesIn = (index) => seats.filter(({ team }) => team === index).map(({ name }) => name || "bot");
    return queue.teams.map((_, index) => namesIn(index).join(" "));
  };
  return { server, definition, wait, enter, matchOf, teamsOf };
}

const statusOf = (client) => client.received.findLast(({ name }) => name === "queue.status").values;
const byMode = ({ options }) => options.get("mode");
const byRating = ({ data }) => data.rating;

async function refusalOf(client) {
  const { code, reason } = await client.closed;
  expect(code).toBe("refused");
  return reason;
}

describe("groups and skill", () => {
  test("players of different groups never meet or see each other, and a match knows its group", async () => {
    const { wait, matchOf } = queueServer({ teams: [1, 1], group: byMode });
    const ada = await wait("ada", { mode: "flag" });
    const bob = await wait("bob", { mode: "race" });
    expect(statusOf(bob)).toEqual([1, 2, 1, 1, -1]);
    expect(bob.state).toEqual({ waiting: [], needed: 2 });
    await wait("cy", { mode: "flag" });
    expect(await matchOf(ada)).toMatchObject({ group: "flag", seats: [{ name: "ada" }, { name: "cy" }] });
    expect(roomOf(bob)).toBe("");
  });

  test("the window widens with time and through a crash, and the teams are balanced", async () => {
    const queue = { teams: [2, 2], skill: byRating, skillWindow: { start: 100, perSecond: 50 } };
    const { server, wait, teamsOf } = queueServer(queue, { durable: true });
    const ada = await wait("ada");
    for (const [name, rating] of Object.entries({ bob: "1100", cy: "1200", dan: "1300" })) await wait(name, { rating });
    await server.advance(2000);
    await server.restart();
    await server.advance(1700);
    expect(roomOf(ada)).toBe("");
    await server.advance(600);
    expect((await teamsOf(ada)).sort()).toEqual(["ada dan", "bob cy"]);
  });

  test("the functions read named objects, and a Refusal undoes their changes and is no error", async () => {
    const skill = ({ account, named }) => {
      const visits = named("visits", () => ({ count: 0 }));
      visits.count++;
      if (account === undefined) throw new Refusal("guest", "sign in to play ranked");
      return visits.count;
    };
    const { server, wait } = queueServer({ teams: [1, 1], skill });
    await wait("ada", {}, "ada");
    expect(await refusalOf(await wait("guest"))).toContain("sign in to play ranked");
    expect(await server.room().transaction(() => server.room().named("visits").count)).toBe(1);
  });

  test.each([
    [{ skill: () => Number.NaN }, "must return a number"],
    [{ skill: async () => 1 }, "cannot be async"],
    [{ group: () => ({}) }, "must return a string"],
    [{ party: () => ({ id: "a" }) }, "whole number from 1 as size"],
  ])("a faulty function %# refuses the player, and only the log says why", async (functions, cause) => {
    const errors = [];
    const log = ({ error }) => error && errors.push(error.message);
    const { wait } = queueServer({ teams: [1], ...functions }, { log });
    const ada = await wait("ada");
    expect(await refusalOf(ada)).toContain("the queue has failed to take you");
    expect(errors).toEqual([expect.stringContaining(cause)]);
    expect(roomOf(ada)).toBe("");
  });

  test("a client cannot make a group's key as long as it likes", async () => {
    const { wait } = queueServer({ teams: [1], group: byMode });
    expect(await refusalOf(await wait("ada", { mode: "x".repeat(201) }))).toContain("at most 200 characters");
  });
});

describe("parties", () => {
  test.each(vectors("queues"))("the code with $name", ({ code, size }) => {
    expect(partySizeOf(code) ?? null).toBe(size);
  });

  test("a party waits until it is complete, through a crash, and plays on one team", async () => {
    const { server, wait, teamsOf } = queueServer({ teams: [2, 2] }, { durable: true });
    const partyCode = createPartyCode(2);
    const ada = await wait("ada", { partyCode });
    const others = [await wait("bob"), await wait("cy"), await wait("dan")];
    await server.restart();
    await server.advance(2000);
    expect(statusOf(ada)).toEqual([4, 4, 1, 2, -1]);
    expect(roomOf(ada)).toBe("");
    expect(Object.keys(others[0].state)).toEqual(["waiting", "needed"]);
    await wait("eve", { partyCode });
    expect(await teamsOf(ada)).toEqual(["ada eve", "bob cy"]);
    expect(roomOf(others[2])).toBe("");
  });

  test("a party gets no bots while a member is missing or away, and then waits for them in full", async () => {
    const { server, wait, teamsOf } = queueServer({ teams: [2, 2], botsAfterMs: 1000 });
    const partyCode = createPartyCode(2);
    const ada = await wait("ada", { partyCode });
    await server.advance(2000);
    const bob = await wait("bob", { partyCode });
    expect(statusOf(ada)).toEqual([2, 4, 2, 2, 1]);
    bob.drop(3000);
    await server.advance(2900);
    expect(statusOf(ada)).toEqual([1, 4, 1, 2, -1]);
    expect(roomOf(ada)).toBe("");
    await server.advance(10_000);
    expect(await teamsOf(bob)).toEqual(["ada bob", "bot bot"]);
  });

  test("a player who does not fit its party is refused with the reason, and the party goes on", async () => {
    const { wait } = queueServer({ teams: [2, 2], group: byMode }, { playersPerAccount: 2 });
    const partyCode = createPartyCode(2);
    const ada = await wait("ada", { partyCode }, "ada");
    const reasonFor = async (options, token) => refusalOf(await wait("x", options, token));
    expect(await reasonFor({ partyCode: createPartyCode(3) })).toContain("parties of at most 2");
    expect(await reasonFor({ partyCode: "2-friends" })).toContain("not a party's code");
    expect(await reasonFor({ partyCode, mode: "race" })).toContain("another kind of match");
    expect(await reasonFor({ partyCode }, "ada")).toContain("in this party already");
    await wait("bob", { partyCode });
    expect(await reasonFor({ partyCode })).toContain("has all of its 2 players");
    expect(statusOf(ada)).toEqual([2, 4, 2, 2, -1]);
  });

  test("a member who reloads its page takes the place of its old player", async () => {
    const { wait, teamsOf } = queueServer({ teams: [2, 1] });
    const partyCode = createPartyCode(2);
    const ada = await wait("ada", { partyCode });
    (await wait("bob", { partyCode })).drop(60_000);
    await wait("cy");
    await wait("bob2", { partyCode });
    expect(await teamsOf(ada)).toEqual(["ada bob2", "cy"]);
  });

  test("a game can name the parties itself, or allow none", async () => {
    const party = ({ account }) => (account?.startsWith("red") ? { id: "red", size: 2 } : undefined);
    const { wait, teamsOf } = queueServer({ teams: [2, 2], party });
    const clients = [];
    for (const name of ["red1", "red2", "bob", "cy"]) clients.push(await wait(name, {}, name));
    expect(await teamsOf(clients[0])).toEqual(["red1 red2", "bob cy"]);
    const partyCode = createPartyCode(2);
    expect(await refusalOf(await wait("dan", { partyCode }))).toContain("takes no party code");
    const solo = queueServer({ teams: [2, 2], maxPartySize: 1 });
    expect(await refusalOf(await solo.wait("dan", { partyCode }))).toContain("takes no parties");
  });

  test("matchmake brings a party and reports the wait, and rejects with a refusal", async () => {
    const url = `${(await start({ name: "g", queues: { q: { teams: [2] } } })).url}q`;
    const party = createPartyCode(2);
    const statuses = [];
    const ada = matchmake(url, { party, onStatus: (status) => statuses.push(status) });
    await expect.poll(() => statuses).toEqual([{ waiting: 1, needed: 2, party: { present: 1, size: 2 } }]);
    const bob = await matchmake(url, { party, options: new Map() });
    expect((await ada).player.room).toBe(bob.player.room);
    await expect(matchmake(url, { party: createPartyCode(3) })).rejects.toMatchObject({ code: "refused" });
    await expect(matchmake(url, { party: "friends" })).rejects.toMatchObject({ code: "invalid-argument" });
  });

  test("matchmake does not enter a match for which the server has ignored its party", async () => {
    const { url } = await start({ name: "g", onJoin: (_room, player) => player.send("primary", "?room=alone") });
    await expect(matchmake(url, { party: createPartyCode(2) })).rejects.toMatchObject({ code: "unsupported" });
  });
});

describe("accounts", () => {
  test("an account with several players gets a match for each, and never meets itself", async () => {
    const { wait, teamsOf } = queueServer({ teams: [1, 1] }, { playersPerAccount: 2 });
    const twins = [await wait("ada1", {}, "ada"), await wait("ada2", {}, "ada")];
    expect(twins.map(roomOf)).toEqual(["", ""]);
    for (const name of ["bob", "cy"]) await wait(name, {}, name);
    expect(await teamsOf(twins[0])).toEqual(["ada1", "bob"]);
    expect(await teamsOf(twins[1])).toEqual(["ada2", "cy"]);
  });

  test("an account that comes again keeps its place, and asks anew with its new options", async () => {
    const { server, wait, matchOf } = queueServer({ teams: [1, 1], botsAfterMs: 5000, group: byMode });
    const first = await wait("ada", { mode: "race" }, "ada");
    await wait("ada", { mode: "flag" }, "ada");
    await server.advance(3000);
    const third = await wait("ada", { mode: "flag" }, "ada");
    expect((await first.closed).code).toBe("bye");
    expect(statusOf(third)).toEqual([1, 2, 1, 1, 2]);
    await wait("bob", { mode: "race" }, "bob");
    await server.advance(2300);
    expect(await matchOf(third)).toMatchObject({ group: "flag", seats: [{ name: "ada" }, { isBot: true }] });
    // The player is still in the queue's room, and its next client must get the match too.
    expect(roomOf(await wait("ada", {}, "ada"))).toBe(roomOf(third));
  });

  test("the accounts of a stored queue still do not meet themselves", async () => {
    const { server, wait } = queueServer({ teams: [1, 1] }, { playersPerAccount: 2, durable: true });
    const twins = [await wait("ada1", {}, "ada"), await wait("ada2", {}, "ada")];
    await server.restart();
    await server.advance(3000);
    expect(twins.map(statusOf).map(([waiting]) => waiting)).toEqual([2, 2]);
    expect(twins.map(roomOf)).toEqual(["", ""]);
  });

  async function matched(queue = {}) {
    const context = queueServer({ teams: [1, 1], ...queue }, { durable: true });
    const waiting = [await context.wait("ada", {}, "ada"), await context.wait("bob", {}, "bob")];
    for (const client of waiting) await client.close();
    /** Where the queue sends an account that enters it now. */
    const destinationOf = async (account) => {
      const client = await context.wait(account, {}, account);
      await client.close();
      return roomOf(client);
    };
    return { ...context, waiting, destinationOf };
  }

  test("an account that queues again goes back to its match, until it has left that match", async () => {
    const { server, waiting, enter, destinationOf } = await matched();
    const seat = roomOf(waiting[0]);
    expect(await destinationOf("ada")).toBe(seat);
    const ada = await enter(waiting[0]);
    await server.restart();
    await server.advance(40_000);
    expect(await destinationOf("ada")).toBe(seat);
    // Bob has never entered the match, and his seat is no longer held.
    expect(await destinationOf("bob")).toBe("");
    await ada.close();
    expect(await destinationOf("ada")).toBe("");
  });

  test("the end of a match frees its accounts, whether or not they have entered it", async () => {
    const { server, waiting, enter, destinationOf } = await matched();
    server.rooms.get((await enter(waiting[0])).player.room).close();
    await server.settle();
    expect(await destinationOf("ada")).toBe("");
    expect(await destinationOf("bob")).toBe("");
  });

  test("without rejoin, an account can be in several matches", async () => {
    const { waiting, enter, destinationOf } = await matched({ rejoin: false });
    await enter(waiting[0]);
    expect(await destinationOf("ada")).toBe("");
  });
});

describe("a stored queue", () => {
  test("refuses the players who have entered it under other rules", async () => {
    const { server, definition, wait } = queueServer({ teams: [1, 1] }, { durable: true });
    const ada = await wait("ada");
    ada.drop(60_000);
    await server.restart({ ...definition, queues: { q: { teams: [1, 1], group: byMode } } });
    const bob = await wait("bob");
    expect([...server.room("q").players].map(({ name }) => name)).toEqual(["bob"]);
    expect(roomOf(bob)).toBe("");
  });

  test("opens as release 0.1.0 has left it, and so does a match record", async () => {
    const match = `duel.${"m".repeat(12)}`;
    const ticket = "t".repeat(16);
    const oldQueue = {
      name: "g",
      state: () => ({ waiting: [], needed: 2, nextMatch: "n".repeat(12) }),
      shape: { nextMatch: field.hidden() },
      onJoin(room, { id, name }) {
        room.state.waiting.push({ id, name, since: room.now() });
        room.context.named.get(room.context.game, `zstar.match/${match}`, () => ({
          queue: "duel",
          seats: [{ team: 0, name: "cy", isBot: false }],
          tickets: [{ ticket, data: encodePlayerData(undefined) }],
          isClaimed: false,
        }));
      },
    };
    const server = createTestServer(oldQueue, { durable: true });
    const ada = await server.join({ room: "duel", name: "ada" });
    await server.restart({ name: "g", queues: { duel: { teams: [1, 1] } } });
    await server.advance(2000);
    const bob = await server.join({ room: "duel", name: "bob" });
    expect(roomOf(ada)).toContain("duel.nnnnnnnnnnnn.");
    expect(bob.state).toEqual({ waiting: [], needed: 2 });
    expect((await server.join({ room: `${match}.${ticket}` })).player.name).toBe("cy");
  });
});

test("in a crowd, the public list stays short, and everyone gets one match", { tags: ["slow"] }, async () => {
  const { server, wait } = queueServer({ teams: [1, 1], skill: byRating, skillWindow: { start: 0, perSecond: 1 } });
  const clients = [];
  for (let count = 0; count < 300; count++) clients.push(await wait("", { rating: `${3 * count}` }));
  await server.advance(1000);
  expect(clients[299].state.waiting).toHaveLength(100);
  expect(statusOf(clients[0])[0]).toBe(300);
  await server.advance(3000);
  expect(clients.filter((client) => client.valuesOf("primary").length !== 1)).toEqual([]);
  expect(clients[0].state.waiting).toEqual([]);
});

test.skipIf(!redisServer)("all of it works across the nodes of a cluster", { tags: ["slow"] }, async () => {
  const definition = {
    name: "g",
    login: ({ token }) => ({ account: token }),
    queues: {
      q: { teams: [2, 2], group: byMode, skill: ({ account, named }) => named("ratings")[account] },
    },
  };
  const options = { redis: (await startRedis()).url, cluster: { leaseMs: 20_000 } };
  const nodes = [await start(definition, options), await start(definition, options), await start(definition, options)];
  const ownerOf = (room) => nodes.find(({ rooms }) => rooms.has(room));
  const main = ownerOf("main").room();
  await main.transaction(() => main.named("ratings", () => ({ ada: 10, bob: 20, cy: 30, dan: 40, eve: 30 })));
  const play = (token, node, more = {}) =>
    matchmake(`${nodes[node].url}q`, { name: token, token, options: { mode: "flag" }, ...more });
  const eve = play("eve", 0, { options: { mode: "race" } }).catch(({ code }) => code);
  const party = createPartyCode(2);
  const clients = await Promise.all([
    play("ada", 0, { party }),
    play("bob", 1, { party }),
    play("cy", 2),
    play("dan", 1),
  ]);
  const { room } = clients[0].player;
  expect(ownerOf(room)).not.toBe(ownerOf("q"));
  const { group, seats } = ownerOf(room).rooms.get(room).match;
  const teamOf = (name) => seats.find((seat) => seat.name === name).team;
  expect(group).toBe("flag");
  expect(teamOf("ada")).toBe(teamOf("bob"));
  expect(teamOf("cy")).toBe(teamOf("dan"));
  expect((await play("cy", 0)).player.room).toBe(room);

  await Promise.all(clients.map((client) => client.close()));
  const status = await new Promise((onStatus) => play("ada", 2, { onStatus }).catch(() => {}));
  expect(status.waiting).toBe(1);
  expect(await Promise.race([eve, "waiting"])).toBe("waiting");
});

test.each([
  [{ "a.b": { teams: [1] } }, "needs a key"],
  [{ a: { teams: 2 } }, "needs teams"],
  [{ a: { teams: [9] } }, "more seats than maxPlayers"],
  [{ a: { teams: [1], timeout: 5 } }, "can have only teams"],
  [{ a: { teams: [1], botsAfterMs: "5" } }, "needs a botsAfterMs"],
  [{ a: { teams: [1], group: "mode" } }, "needs a function as its group"],
  [{ a: { teams: [1], skillWindow: {} } }, "but no skill"],
  [{ a: { teams: [1], skill: byRating, skillWindow: 100 } }, "needs a skillWindow such as"],
  [{ a: { teams: [1], skill: byRating, skillWindow: { start: 9, max: 8 } } }, "a max from that start"],
  [{ a: { teams: [2], maxPartySize: 3 } }, "maxPartySize from 1 to 2"],
])("the queues %j are refused", (queues, cause) => {
  expect(() => defineGame({ name: "g", maxPlayers: 8, queues })).toThrow(cause);
});
