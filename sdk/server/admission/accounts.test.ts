import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { deferred } from "../../core/deferred.ts";
import { connect, field, matchmake, Refusal, serve } from "../../index.ts";
import { start } from "../../sdk.fixture.ts";
import { createTestServer } from "../../testing/index.ts";

const byToken = ({ token }) => ({ account: token });

/** A game that notes each of its hooks in `events`. */
function noting(events, more = {}) {
  const hooks = ["onJoin", "onLeave", "onDrop", "onResume", "onTakeover"].map((name) => [
    name,
    (_room, player) => void events.push(`${name} ${player.id}`),
  ]);
  return { name: "g", login: byToken, ...Object.fromEntries(hooks), ...more };
}

function memoryStorage() {
  const items = new Map();
  return { items, getItem: (key) => items.get(key) ?? null, setItem: (key, value) => void items.set(key, value) };
}

describe("a takeover", () => {
  test("gives an account its player in a full and locked room, and ends the old client", async () => {
    const events = [];
    const server = createTestServer(noting(events, { maxPlayers: 1 }));
    const phone = await server.join({ token: "ada", name: "Ada" });
    server.room().locked = true;
    const desk = await server.join({ token: "ada", name: "Other" });
    expect(desk.player).toEqual({ id: phone.player.id, name: "Ada", room: "main" });
    expect(await phone.closed).toMatchObject({ code: "bye", reason: "another connection has taken over this player" });
    expect(events).toEqual(["onJoin 1", "onTakeover 1"]);
    expect([...server.room().players][0].account).toBe("ada");
    await expect(server.join({ token: "bob" })).rejects.toThrow("is locked");
  });

  test("sends the player's whole scene and its own view of the state, and puts its controls at rest", async () => {
    const server = createTestServer({
      name: "g",
      login: byToken,
      controls: { thrust: { description: "Go", continuous: true } },
      state: () => ({ hands: new Map(), pot: 0 }),
      shape: { hands: field.each({ cards: field.visibleTo((player, hand) => hand.owner === player.id) }) },
      onCreate(room) {
        room.send("object", 1, 1, [1, 0, 0]);
        room.send("object", 2, 1, [2, 0, 0]);
        room.spawn({ mesh: 1, range: 5 });
        room.spawn({ mesh: 1, range: 5, position: [100, 0, 0] });
      },
      onJoin(room, player) {
        room.state.hands.set(player.id, { owner: player.id, cards: [`ace of ${player.account}`] });
        room.channel("red").add(player);
        room.channel("red").send("object", 3, 1, [3, 0, 0]);
        player.send("object", 4, 1, [4, 0, 0]);
        player.send("objectRemove", 2);
        player.viewpoint = [0, 0, 0];
      },
    });
    const phone = await server.join({ token: "ada" });
    await server.join({ token: "bob" });
    phone.control("thrust", 1);
    await server.advance(100);
    const desk = await server.join({ token: "ada" });
    const idsOf = (client) => client.scene.ids("object").toSorted();
    expect(idsOf(desk)).toEqual([-2, 1, 3, 4]);
    expect(idsOf(desk)).toEqual(idsOf(phone));
    expect(desk.state).toEqual({
      hands: new Map([
        [1, { owner: 1, cards: ["ace of ada"] }],
        [2, { owner: 2 }],
      ]),
      pot: 0,
    });
    const [ada] = server.room().players;
    expect(ada.control("thrust")).toBe(0);
    desk.control("thrust", 1);
    desk.chat("back", "red");
    server.room().state.pot = 5;
    await server.advance(100);
    expect(ada.control("thrust")).toBe(1);
    expect(desk.valuesOf("chatMSG")).toHaveLength(1);
    expect(desk.state.pot).toBe(5);
  });

  test.each([{}, { playerBudget: 5000 }])(
    "starts a session that can be resumed, with the limits %o",
    async (limits) => {
      const events = [];
      const server = createTestServer(noting(events, { state: () => ({ n: 0 }) }), { limits });
      const phone = await server.join({ token: "ada" });
      phone.drop(5000);
      await server.advance(100);
      server.room().chat("for the phone");
      const desk = await server.join({ token: "ada" });
      await server.advance(100);
      desk.drop(500);
      await server.advance(100);
      server.room().state.n++;
      server.room().chat("for the desk");
      await server.advance(20_000);
      expect(desk.valuesOf("chatMSG")).toEqual([["for the desk", 0]]);
      expect(desk.state.n).toBe(1);
      expect(events).toEqual(["onJoin 1", "onDrop 1", "onResume 1", "onTakeover 1", "onDrop 1", "onResume 1"]);
      expect((await phone.closed).by).toBe("peer");
    },
  );

  test("is not made by a client that comes back by itself after its session has expired", async () => {
    const server = createTestServer(noting([]));
    const phone = await server.join({ token: "ada" });
    phone.drop(40_000);
    await server.advance(35_000);
    const desk = await server.join({ token: "ada" });
    await server.advance(20_000);
    expect(await phone.closed).toMatchObject({
      code: "refused",
      reason: expect.stringContaining("another connection"),
    });
    await desk.ping();
  });

  test("keeps the answer to an old call from the new client", async () => {
    const server = createTestServer({
      name: "g",
      login: byToken,
      calls: {
        "g.slow": { run: async (room) => new Promise((resolve) => room.after(1000, () => resolve("old"))) },
        "g.quick": { run: () => "new" },
      },
    });
    const phone = await server.join({ token: "ada" });
    phone.call("g.slow").catch(() => {});
    await server.settle();
    const answer = (await server.join({ token: "ada" })).call("g.quick");
    await server.advance(2000);
    expect(await answer).toBe("new");
  });

  test("works after a crash, and the new session survives the next one", async () => {
    const server = createTestServer(noting([], { state: () => ({ n: 7 }), maxPlayers: 1 }), { durable: true });
    const phone = await server.join({ token: "ada", room: "den" });
    phone.drop(3_600_000);
    await server.restart();
    const desk = await server.join({ token: "ada", room: "den" });
    expect(desk.player.id).toBe(phone.player.id);
    expect(desk.state).toEqual({ n: 7 });
    const returns = [];
    desk.onReconnect((isResumed) => returns.push(isResumed));
    await server.restart();
    await server.advance(1000);
    expect(returns).toEqual([true]);
  });

  test("begins only when the account has all the players that the game allows, and prefers one that is away", async () => {
    const server = createTestServer(noting([], { playersPerAccount: 2 }));
    const first = await server.join({ token: "ada" });
    const second = await server.join({ token: "ada" });
    expect(second.player.id).not.toBe(first.player.id);
    second.drop(10_000);
    await server.advance(100);
    expect((await server.join({ token: "ada" })).player.id).toBe(second.player.id);
    expect((await server.join({ token: "ada" })).player.id).toBe(first.player.id);
  });

  test("runs onTakeover only when an async onJoin has ended", async () => {
    const events = [];
    const onJoin = async (room) => {
      await new Promise((resolve) => room.after(500, resolve));
      events.push("joined");
    };
    const server = createTestServer(noting(events, { onJoin }));
    for (const _ of [1, 2]) await server.join({ token: "ada" });
    await server.advance(500);
    expect(events).toEqual(["joined", "onTakeover 1"]);
  });

  test("leads an account back to its match through the queue of a draining server", async () => {
    const server = createTestServer(noting([], { queues: { duel: { teams: [1, 1] } } }));
    const queueAs = (token) => server.matchmake({ token, room: "duel" });
    const [ada] = await Promise.all([queueAs("ada"), queueAs("bob")]);
    await server.advance(120_000);
    void server.drain();
    expect((await queueAs("ada")).player).toEqual(ada.player);
    await expect(queueAs("eve")).rejects.toThrow("about to stop");
  });

  test("never happens between guests, or between rooms", async () => {
    const server = createTestServer(noting([]));
    const joins = [{}, {}, { token: "ada", room: "one" }, { token: "ada", room: "two" }];
    const ids = [];
    for (const options of joins) ids.push((await server.join(options)).player.id);
    expect(ids).toEqual([1, 2, 3, 4]);
  });

  test("gives an account its seat in a match, with no ticket", async () => {
    const server = createTestServer(noting([], { queues: { duel: { teams: [1, 1] } } }));
    const waiting = [
      await server.join({ token: "ada", room: "duel" }),
      await server.join({ token: "bob", room: "duel" }),
    ];
    await server.advance(1000);
    const [[url]] = waiting[0].valuesOf("primary");
    const seated = await server.join({ room: new URLSearchParams(url).get("room") });
    const again = await server.join({ token: "ada", room: seated.player.room });
    expect(again.player).toEqual(seated.player);
    await expect(server.join({ token: "eve", room: seated.player.room })).rejects.toThrow("a match takes only");
  });
});

describe("an account", () => {
  test.each(["", "x".repeat(4097)])("that is empty or too long is refused, and is no error", async (token) => {
    await expect(createTestServer(noting([])).join({ token })).rejects.toThrow("the login failed");
  });

  test("that is not a string is a fault of the game", async () => {
    const server = createTestServer({ name: "g", login: () => ({ account: 7 }) });
    await expect(server.join()).rejects.toThrow("must be a string");
  });

  test("can come from a cookie, and a Refusal in login gives its code to the client", async () => {
    const server = createTestServer({
      name: "g",
      login({ headers }) {
        if (headers.cookie === undefined) throw new Refusal("sign-in", "Please sign in");
        return { account: headers.cookie };
      },
    });
    await expect(server.join()).rejects.toMatchObject({
      code: "refused",
      detail: "sign-in",
      message: "Please sign in",
    });
    await server.join({ headers: { Cookie: "ada" } });
    expect(server.playersOf("ada")).toHaveLength(1);
    expect(await server.listRooms({ headers: { cookie: "ada" } })).toEqual([]);
  });

  test("has its players in the server's rooms, among which no queue is", async () => {
    const server = createTestServer(noting([], { queues: { duel: { teams: [1, 1] } } }));
    for (const room of ["duel", "one", "two"]) await server.join({ token: "ada", room });
    await server.join();
    expect([...server.rooms.keys()]).toEqual(["main", "one", "two"]);
    expect(server.playersOf("ada").map(({ room, player }) => `${room.name} ${player.id}`)).toEqual(["one 2", "two 3"]);
    expect(() => server.playersOf(undefined)).toThrow("an account is a string");
  });

  test("and the outer login's data reach an inner game", async () => {
    const seen = [];
    const onJoin = (_room, { account, data }) => void seen.push({ account, data });
    const server = createTestServer({
      name: "outer",
      login: ({ token }) => ({ account: token, data: { coins: 5, rank: 1 } }),
      games: {
        plain: { name: "plain", onJoin },
        asking: {
          name: "asking",
          onJoin,
          login: ({ account, data }) => ({ data: { rank: data.rank + account.length } }),
        },
      },
    });
    await server.join({ token: "ada", room: "plain" });
    await server.join({ token: "ada", room: "asking/1" });
    expect(seen).toEqual([
      { account: "ada", data: { coins: 5, rank: 1 } },
      { account: "ada", data: { coins: 5, rank: 4 } },
    ]);
  });

  test("can be read from a named object during the login", async () => {
    const server = createTestServer({
      name: "g",
      login: async ({ token, transaction }) => ({
        account: token,
        data: await transaction(({ named }) => named(`account/${token}`, () => ({ coins: 100 }))),
      }),
    });
    await server.join({ token: "ada" });
    expect([...server.room().players][0].data).toEqual({ coins: 100 });
  });
});

describe("keepSession", () => {
  test.each(["join", "createRoom", "joinOrCreate"])("gives a guest its player when %s is called again", async (how) => {
    const [events, keepSession] = [[], memoryStorage()];
    const server = createTestServer(noting(events, { maxPlayers: 1 }));
    const before = await server[how]({ keepSession });
    before.drop(3_600_000);
    await server.advance(1000);
    const after = await server[how]({ keepSession });
    expect(after.player).toEqual(before.player);
    after.drop(3_600_000);
    await server.settle();
    const third = await server[how]({ keepSession });
    expect(third.player).toEqual(before.player);
    expect(events.filter((event) => /onJoin|onLeave/.test(event))).toEqual(["onJoin 1"]);
    await third.close();
    expect([...keepSession.items.values()]).toEqual(["[]"]);
  });

  test("finds the session of a created room by the room's name or its code", async () => {
    const keepSession = memoryStorage();
    const server = createTestServer({ name: "g" });
    const { player } = await server.createRoom({ keepSession, private: true });
    expect((await server.join({ keepSession, room: player.room })).player).toEqual(player);
    expect((await server.joinRoom({ keepSession, invitation: player.invitation.toLowerCase() })).player).toEqual(
      player,
    );
  });

  test("lets a page that is still in a room create another", async () => {
    const keepSession = memoryStorage();
    const server = createTestServer({ name: "g" });
    const first = await server.createRoom({ keepSession });
    expect((await server.createRoom({ keepSession })).player.room).not.toBe(first.player.room);
  });

  test("survives a second reload that comes before the answer to the first, but not one that comes later", async () => {
    const keepSession = memoryStorage();
    const server = createTestServer({ name: "g", maxPlayers: 1 });
    const { player } = await server.join({ keepSession });
    const saved = new Map(keepSession.items);
    const unanswered = { getItem: (key) => saved.get(key), setItem() {} };
    for (const _ of [1, 2]) expect((await server.join({ keepSession: unanswered })).player).toEqual(player);
    await server.advance(2000);
    await expect(server.join({ keepSession: unanswered })).rejects.toMatchObject({ detail: "room-full" });
  });

  test("keeps apart the games under two paths of one host", async () => {
    const keepSession = memoryStorage();
    const web = createServer();
    const games = await Promise.all(
      ["/cards", "/chat"].map((path) => serve({ name: "g", maxPlayers: 1 }, { server: web, path })),
    );
    onTestFinished(() => Promise.all(games.map((game) => game.close())).then(() => void web.close()));
    await once(web.listen(0, "127.0.0.1"), "listening");
    for (const room of ["", "", "main"])
      for (const { url } of games) expect((await connect(url + room, { keepSession })).player.id).toBe(1);
  });

  test("starts afresh when the player has gone, and does not enter the old room", async () => {
    const keepSession = memoryStorage();
    const server = createTestServer({ name: "g" });
    const before = await server.createRoom({ keepSession });
    before.drop(3_600_000);
    await server.advance(31_000);
    expect((await server.createRoom({ keepSession })).player.room).not.toBe(before.player.room);
    expect(server.rooms.get(before.player.room).players.size).toBe(0);
  });

  test("does not give one account's player to another that has logged in on the same page", async () => {
    const keepSession = memoryStorage();
    const server = createTestServer(noting([]));
    const ada = await server.join({ keepSession, token: "ada" });
    expect((await server.join({ keepSession, token: "bob" })).player.id).not.toBe(ada.player.id);
    await ada.ping();
  });

  test("gives a guest its place in a queue, and then its seat in the match", async () => {
    const [events, keepSession] = [[], memoryStorage()];
    const url = `${(await start(noting(events, { queues: { duel: { teams: [1, 1] } } }))).url}duel`;
    const waiting = deferred();
    const beforeReload = matchmake(url, { keepSession, onStatus: waiting.resolve }).catch(({ code }) => code);
    await waiting.promise;
    const afterReload = matchmake(url, { keepSession });
    expect(await beforeReload).toBe("bye");
    const [seated] = await Promise.all([afterReload, matchmake(url)]);
    expect((await matchmake(url, { keepSession })).player).toEqual(seated.player);
  });

  test("is refused where there is no storage, or no resuming", async () => {
    const server = createTestServer({ name: "g" });
    await expect(server.join({ keepSession: {} })).rejects.toThrow("needs a browser's sessionStorage");
    await expect(server.join({ keepSession: memoryStorage(), resume: false })).rejects.toThrow("needs resuming");
  });
});

describe("a token function", () => {
  test("is asked before each attempt, and a failure only delays the reconnect", async () => {
    let [valid, failures] = ["first", 0];
    const server = createTestServer({ name: "g", login: ({ token }) => token === valid });
    const token = async () => (failures-- > 0 ? Promise.reject(new Error("offline")) : valid);
    const client = await server.join({ token });
    const returns = [];
    client.onReconnect((isResumed) => returns.push(isResumed));
    client.drop(35_000);
    await server.advance(34_000);
    [valid, failures] = ["second", 2];
    await server.advance(25_000);
    expect(returns).toEqual([false]);
  });

  test("that fails, hangs or returns something else fails the first connect", async () => {
    const server = createTestServer({ name: "g" });
    await expect(server.join({ token: () => Promise.reject(new Error("offline")) })).rejects.toThrow("offline");
    await expect(server.join({ token: () => 7 })).rejects.toMatchObject({ code: "invalid-argument" });
    const hanging = server.join({ token: () => new Promise(() => {}) }).catch((error) => error.code);
    await server.advance(10_000);
    expect(await hanging).toBe("timeout");
  });
});

describe("admit", () => {
  const club = (admit) => ({
    name: "g",
    login: ({ token }) => ({ account: token, data: { age: 30 } }),
    playerData: () => ({ age: 0, coins: 1 }),
    state: () => ({ guests: 0, asked: 0 }),
    admit,
    onJoin: (room) => void room.state.guests++,
  });

  test.each([
    ["false", () => false, "the game has refused you"],
    ["a reason", () => ({ refuse: "Members only" }), "Members only"],
    [
      "a Refusal",
      () => {
        throw new Refusal("banned", "You are banned");
      },
      "You are banned",
    ],
  ])("refuses with %s, and its changes are undone", async (_, verdict, reason) => {
    const server = createTestServer(club((room) => ++room.state.asked && verdict()));
    await expect(server.join()).rejects.toMatchObject({ code: "refused", message: reason });
    expect(server.room().state).toEqual({ guests: 0, asked: 0 });
  });

  test.each([
    ["nothing", () => {}, "admit returns true, false or { refuse }"],
    ["a promise", async () => true, "admit cannot be async"],
  ])("that returns %s admits nobody", async (_, admit, fault) => {
    const server = createTestServer(club(admit));
    await expect(server.join()).rejects.toThrow(fault);
    expect(server.room().players.size).toBe(0);
  });

  test("sees the candidate and the named objects, and is not asked about a takeover", async () => {
    const candidates = [];
    const server = createTestServer(
      club(
        (room, candidate) => candidates.push(candidate) > 0 && room.named(`banned/${candidate.account}`) === undefined,
      ),
    );
    await server.join({ token: "ada", name: "Ada" });
    await server.transaction(({ named }) => ["ada", "eve"].map((account) => named(`banned/${account}`, () => ({}))));
    await server.join({ token: "ada" });
    expect(candidates).toEqual([{ name: "Ada", account: "ada", data: { age: 30, coins: 1 } }]);
    await expect(server.join({ token: "eve" })).rejects.toThrow("refused you");
  });

  test("sees what onJoin has done for each earlier client of a crowd", async () => {
    const server = createTestServer(
      club((room) => room.state.guests < 2),
      { durable: true },
    );
    const outcomes = await Promise.allSettled(Array.from({ length: 6 }, () => server.join()));
    expect(outcomes.filter(({ status }) => status === "fulfilled")).toHaveLength(2);
  });
});
