import { createHash, randomInt } from "node:crypto";
import { connect as connectSocket, createServer } from "node:net";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "zstar";
import { createTestServer } from "zstar/testing";
import { joinAt, scratchFolder, start } from "../../sdk/sdk.fixture.ts";
import { freePort } from "../../sdk/server/persistence/bank.fixture.ts";
import { roll } from "../common/random.ts";
import { NEW_ACCOUNTS_PER_HOUR, STARTING_COINS } from "./accounts.ts";
import cards from "./cards.ts";
import { RESTART_GRACE_MS, TURN_MS } from "./dealer.ts";
import { DECK, matches } from "./deck.ts";
import { MAX_VISITORS } from "./table.ts";

// The tests get seeded deals. They would not if the game took its random numbers from anywhere else.
vi.mock("node:crypto", async (original) => ({ ...(await original()), randomInt: vi.fn() }));
const seeded = (dice) => (limit) => Math.floor(roll(dice, 0, limit));
beforeEach(() => void randomInt.mockImplementation(seeded({ seed: 1 })));

const tokenOf = (name) => Buffer.from(name).toString("hex").padEnd(32, "0");
const accountOf = (name) => createHash("sha256").update(tokenOf(name)).digest("hex");
const as = (name, room = "table") => ({ name, token: tokenOf(name), room });
const handOf = ({ state }) => state.seats.find(({ hand }) => hand !== undefined)?.hand;
const isToMove = ({ state }) => state.round !== undefined && state.seats[state.round.turn].hand !== undefined;
const namesAt = ({ state }) => state.seats.map(({ name }) => name);
const codeOf = (call) =>
  call.then(
    () => "accepted",
    ({ code }) => code,
  );

/** Opens a table, and seats the named players. Returns their clients. */
async function seat(server, [host, ...guests], roomOptions = {}) {
  const options = { stakes: 10, seatCount: guests.length + 1, ...roomOptions };
  const clients = [await server.createRoom({ ...as(host), roomOptions: options })];
  for (const name of guests) clients.push(await server.joinRoom(as(name, clients[0].player.room)));
  for (const client of clients) await client.call("cards.sit");
  await server.settle();
  return clients;
}

async function coinsOf(server, ...names) {
  const read = (name) => server.transaction(({ named }) => named(`account/${accountOf(name)}`)?.coins);
  return Promise.all(names.map(async (name) => (await read(name)) ?? STARTING_COINS));
}

/** Makes a legal move for a client that is to move. */
function move(client) {
  const { round } = client.state;
  const card = handOf(client).find((one) => matches(one, round));
  if (card !== undefined) return client.call("cards.play", { card, suit: "hearts" });
  return client.call(round.hasDrawn ? "cards.pass" : "cards.draw");
}

async function playOut(server, clients) {
  while (clients.some(isToMove)) {
    await move(clients.find(isToMove));
    await server.settle();
  }
}

test("a full table is dealt, and the winner gets the pot and leads the leaderboard", async () => {
  const server = createTestServer(cards);
  const clients = await seat(server, ["ada", "bob", "cy"]);
  expect(clients[0].state.pot).toBe(30);
  expect(await coinsOf(server, "ada", "bob", "cy")).toEqual([190, 190, 190]);
  await playOut(server, clients);

  const winners = clients.filter(({ state }) => state.winner.isYou);
  expect(winners).toHaveLength(1);
  const { name } = winners[0].player;
  expect(winners[0].state).toMatchObject({ pot: 0, seats: [], winner: { name, prize: 30 } });
  const lobby = await server.join(as(name, "main"));
  expect(await lobby.call("cards.coins")).toBe(220);
  const loser = { name: expect.any(String), coins: 190, isYou: false };
  expect(await lobby.call("cards.leaders")).toEqual([{ name, coins: 220, isYou: true }, loser, loser]);

  // The last turn's timer must not reach into the next round.
  await server.advance(TURN_MS - 1000);
  for (const client of clients) await client.call("cards.sit");
  await server.advance(2000);
  expect(clients[0].state).toMatchObject({ news: "The cards are dealt.", winner: undefined });
});

test("the deal depends only on the system's secure random numbers", async () => {
  const handFor = async (seed) => {
    randomInt.mockImplementation(seeded({ seed }));
    return handOf((await seat(createTestServer(cards), ["ada", "bob"]))[0]);
  };
  const first = await handFor(1);
  expect(await handFor(1)).toEqual(first);
  expect(await handFor(2)).not.toEqual(first);
});

test("an illegal move, bad input and any move of a spectator are refused", async () => {
  const server = createTestServer(cards);
  const clients = await seat(server, ["ada", "bob"]);
  const mover = clients.find(isToMove);
  const { room } = mover.player;
  const card = handOf(mover).find((one) => !matches(one, mover.state.round));
  expect(await codeOf(mover.call("cards.play", { card }))).toBe("no-match");
  expect(await codeOf(mover.call("cards.play", { card: "1-cups" }))).toBe("invalid-input");
  expect(await codeOf(mover.call("cards.deal"))).toBe("cannot-deal");
  expect(await codeOf(mover.call("cards.stand"))).toBe("in-round");

  // A player's name gives no right to its seat.
  const { name } = mover.player;
  const namesake = await server.join({ ...as("eve", room), name });
  const nobody = await server.join({ name, room });
  for (const spectator of [namesake, nobody]) {
    expect(handOf(spectator)).toBeUndefined();
    for (const call of ["cards.draw", "cards.pass", "cards.stand", "cards.fold", "cards.deal"])
      expect(await codeOf(spectator.call(call))).toBe("not-seated");
    expect(await codeOf(spectator.call("cards.play", { card }))).toBe("not-seated");
  }
  expect(await codeOf(namesake.call("cards.sit"))).toBe("no-seat");
  expect(await codeOf(nobody.call("cards.sit"))).toBe("no-account");
  await expect(server.join({ token: "ada" })).rejects.toThrow("hexadecimal digits");
  expect(handOf(await server.join({ token: accountOf(name), room }))).toBeUndefined();
  for (const roomOptions of [
    { stakes: -10, seatCount: 2 },
    { stakes: 0.5, seatCount: 2 },
    { stakes: 10, seatCount: 5 },
  ])
    expect(await codeOf(server.createRoom({ ...as("eve"), roomOptions }))).toBe("refused");
});

/** Joins through a relay that keeps every byte that the server sends. */
async function joinTapped(port, options) {
  const chunks = [];
  const relay = createServer({ noDelay: true }, (inner) => {
    const outer = connectSocket({ port, host: "127.0.0.1", noDelay: true });
    outer.on("data", (chunk) => chunks.push(chunk));
    for (const socket of [inner, outer]) socket.on("error", () => {});
    inner.pipe(outer).pipe(inner);
  });
  await new Promise((resolve) => relay.listen(0, "127.0.0.1", resolve));
  const client = await connect(`zstar+bin://127.0.0.1:${relay.address().port}/`, options);
  onTestFinished(() => client.close().then(() => void relay.close()));
  return Object.assign(client, { wire: () => Buffer.concat(chunks).toString("latin1") });
}

test("a connection carries only its own cards and those that were face up, and no secret or account", async () => {
  const server = await start(cards);
  const names = ["ada", "bob", "cy", "eve"];
  const clients = await Promise.all(names.map((name) => joinTapped(server.port, as(name, "table/one"))));
  const [ada, bob, cy] = clients;
  for (const client of [ada, bob, cy]) await client.call("cards.sit");
  await ada.call("cards.deal");

  const { state } = server.room("table/one");
  const known = names.map(() => new Set());
  for (let moves = 0; ; moves++) {
    await Promise.all(clients.map((client) => client.ping()));
    if (state.round === undefined) break;
    for (const [index, client] of clients.entries()) {
      const hand = state.seats.find(({ name }) => name === names[index])?.hand ?? [];
      for (const card of [state.round.top, ...hand]) known[index].add(card);
      const wire = client.wire();
      expect(DECK.filter((card) => wire.includes(card))).toEqual(DECK.filter((card) => known[index].has(card)));
    }
    await (moves === 5 ? cy.call("cards.fold") : move(clients.find(isToMove)));
  }
  for (const [index, client] of clients.entries()) {
    const wire = client.wire();
    // The winning card was never on top of a running round, so the set can lack it.
    expect(DECK.filter((card) => wire.includes(card) && !known[index].has(card)).length).toBeLessThanOrEqual(1);
    for (const name of names) expect(wire).not.toMatch(new RegExp(`${tokenOf(name)}|${accountOf(name)}`));
  }
});

test("the lobby lists public tables, quick play finds an open one, and a private table needs its code", async () => {
  const server = createTestServer(cards);
  await seat(server, ["ada", "bob"]);
  await seat(server, ["cy"], { stakes: 50, seatCount: 2 });
  const [dee] = await seat(server, ["dee"], { seatCount: 3 });
  const host = await server.createRoom({ ...as("eve"), private: true, roomOptions: { stakes: 10, seatCount: 2 } });
  expect((await server.listRooms({ room: "table" })).map(({ listing }) => listing)).toEqual([
    { stakes: 10, seatCount: 2, names: ["ada", "bob"], isOpen: false },
    { stakes: 50, seatCount: 2, names: ["cy"], isOpen: true },
    { stakes: 10, seatCount: 3, names: ["dee"], isOpen: true },
  ]);

  const quick = { filter: { stakes: 10, isOpen: true }, roomOptions: { stakes: 10, seatCount: 2 } };
  expect((await server.joinOrCreate({ ...as("fay"), ...quick })).player.room).toBe(dee.player.room);
  expect(await codeOf(server.join(as("gus", host.player.room)))).toBe("refused");
  const guest = await server.joinRoom({ ...as("gus"), invitation: host.player.invitation });
  expect(guest.player.room).toBe(host.player.room);
});

test("coins cannot be staked twice, at one table or at two", async () => {
  const server = createTestServer(cards);
  const [first] = await seat(server, ["ada"], { stakes: 150, seatCount: 2 });
  await first.call("cards.sit");
  const second = await server.createRoom({ ...as("ada"), roomOptions: { stakes: 150, seatCount: 2 } });
  expect(await codeOf(second.call("cards.sit"))).toBe("too-poor");
  expect(namesAt(first)).toEqual(["ada"]);
  expect(second.state).toMatchObject({ seats: [], pot: 0 });
  await first.call("cards.stand");
  await second.call("cards.sit");
  expect(await coinsOf(server, "ada")).toEqual([50]);
});

test("a player who is away is not dealt in, and gets its stake back when it has left", async () => {
  const server = createTestServer(cards);
  const [ada] = await seat(server, ["ada"], { seatCount: 2 });
  ada.drop(3_600_000);
  await server.settle();
  const bob = await server.joinRoom(as("bob", ada.player.room));
  await bob.call("cards.sit");
  expect(await codeOf(bob.call("cards.deal"))).toBe("cannot-deal");
  await server.advance(31_000);
  expect(namesAt(bob)).toEqual(["bob"]);
  expect(await coinsOf(server, "ada", "bob")).toEqual([200, 190]);
});

test("a player who has left during a round gets its hand back, however many are watching", async () => {
  const server = createTestServer(cards);
  const [ada, bob] = await seat(server, ["ada", "bob"]);
  const { room } = ada.player;
  const hand = [...handOf(ada)];
  await ada.close();
  for (let count = 1; count < MAX_VISITORS; count++) await server.join({ room });
  await expect(server.join({ room })).rejects.toThrow("too many spectators");
  expect(bob.state.seats[0].isAway).toBe(true);
  expect(handOf(await server.join(as("ada", room)))).toEqual(hand);
  await server.settle();
  expect(bob.state.seats[0].isAway).toBe(false);
});

test("a turn that runs out is passed, and the second in a row loses the round", async () => {
  const server = createTestServer(cards);
  const clients = await seat(server, ["ada", "bob"]);
  const idler = clients.find(isToMove);
  const other = clients.find((client) => client !== idler);
  const takeTurn = async (client) => {
    while (isToMove(client)) await move(client);
    await server.settle();
  };
  await server.advance(TURN_MS - 100);
  expect(isToMove(idler)).toBe(true);
  await server.advance(200);
  expect(handOf(idler)).toHaveLength(8);

  // A turn that is taken in between makes the count start again.
  for (const client of [other, idler, other]) await takeTurn(client);
  await server.advance(TURN_MS + 100);
  expect(namesAt(other)).toHaveLength(2);
  await takeTurn(other);
  await server.advance(TURN_MS + 100);
  expect(other.state.winner).toMatchObject({ isYou: true, prize: 20 });
  expect(await coinsOf(server, idler.player.name, other.player.name)).toEqual([190, 210]);
});

test("no turn is missed while every player is away", async () => {
  const server = createTestServer(cards, { limits: { resumeMs: 600_000 } });
  const clients = await seat(server, ["ada", "bob"]);
  for (const client of clients) client.drop(TURN_MS + 5000);
  await server.advance(TURN_MS + 15_000);
  expect(clients.map(({ away }) => away)).toEqual([false, false]);
  expect(clients.map((client) => handOf(client).length)).toEqual([7, 7]);
});

test.each([true, false])("after a restart (orderly: %s), the turn starts anew and still runs out", async (orderly) => {
  const server = createTestServer(cards, { durable: true });
  const clients = await seat(server, ["ada", "bob"]);
  const mover = clients.find(isToMove);
  const hand = [...handOf(mover)];
  await server.advance(TURN_MS - 100);
  await server.restart(cards, { orderly });
  await server.advance(TURN_MS + RESTART_GRACE_MS - 1000);
  expect(handOf(mover)).toEqual(hand);
  await server.advance(2000);
  expect(handOf(mover)).toHaveLength(8);
});

test("a turn that has run out while the server was down is not missed", { tags: ["slow"] }, async () => {
  const options = { data: scratchFolder(), port: await freePort() };
  const first = await start(cards, options);
  const clients = await Promise.all(["ada", "bob"].map((name) => joinAt(first.url, as(name, "table/one"))));
  for (const client of clients) await client.call("cards.sit");
  await clients[0].call("cards.deal");
  await first.close();

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_600_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const second = await start(cards, options);
  await clients[0].ping();
  const table = await second.open("table/one");
  expect(table.state.news).toBe("The cards are dealt.");
  expect(table.state.turnEndsAt - Date.now()).toBeGreaterThan(TURN_MS);
  expect(handOf(clients[0])).toHaveLength(7);
});

test("those who have not given up share the pot of a round that all have left, and the table goes away", async () => {
  const server = createTestServer(cards, { durable: true });
  const [ada, bob, cy] = await seat(server, ["ada", "bob", "cy"], { stakes: 5 });
  await cy.call("cards.fold");
  for (const client of [ada, bob, cy]) client.drop(3_600_000);
  await server.restart();
  await server.advance(31_000);
  expect(await coinsOf(server, "ada", "bob", "cy")).toEqual([202, 203, 195]);
  expect(await server.listRooms({ room: "table" })).toEqual([]);
  await server.advance(TURN_MS);
  expect(await server.listRooms({ room: "table" })).toEqual([]);
  await server.advance(11 * 60_000);
  await expect(server.joinRoom(as("ada", ada.player.room))).rejects.toThrow("there is no room");
});

test.each([true, false])("a table that is closed or evicted returns its stakes (durable: %s)", async (durable) => {
  const server = createTestServer(cards, { durable, limits: { rooms: 2 } });
  const [ada] = await seat(server, ["ada", "bob"]);
  server.rooms.get(ada.player.room).close();
  await server.settle();
  expect(await coinsOf(server, "ada", "bob")).toEqual([200, 200]);

  for (const client of await seat(server, ["ada", "bob"])) client.drop(3_600_000);
  await server.settle();
  await server.join({ room: "table/other" });
  expect(await coinsOf(server, "ada", "bob")).toEqual([200, 200]);
});

test("the leaderboard has the ten richest, and one address gets only so many accounts in an hour", {
  tags: ["slow"],
}, async () => {
  const server = createTestServer(cards, { now: Date.parse("2030-01-01T11:59:59Z") });
  const sitDown = async (name, stakes) => {
    const client = await server.createRoom({ ...as(name), roomOptions: { stakes, seatCount: 2 } });
    return codeOf(client.call("cards.sit"));
  };
  for (let stakes = NEW_ACCOUNTS_PER_HOUR; stakes > 0; stakes--)
    expect(await sitDown(`p${stakes}`, stakes)).toBe("accepted");
  const leaders = await (await server.join()).call("cards.leaders");
  expect(leaders.map(({ coins }) => coins)).toEqual([199, 198, 197, 196, 195, 194, 193, 192, 191, 190]);

  expect(await sitDown("late", 1)).toBe("too-many-accounts");
  expect(await sitDown("late", 0)).toBe("accepted");
  expect(await sitDown("p1", 1)).toBe("accepted");
  await server.advance(2000);
  expect(await sitDown("late", 1)).toBe("accepted");
});

test("no coin is made or lost, whatever happens", { tags: ["slow"] }, async () => {
  const server = createTestServer(cards, { durable: true });
  await server.settle();
  const random = seeded({ seed: 3 });
  const pick = (items) => items[random(items.length)];
  const names = ["ada", "bob", "cy", "dee"];
  const rooms = ["table/a", "table/b"];
  const clients = new Map();
  const prizes = new Set();
  const join = async () => {
    const [name, room] = [pick(names), pick(rooms)];
    const roomOptions = { stakes: 1 + random(120), seatCount: 2 + random(3) };
    const client = await server.joinOrCreate({ ...as(name, room), roomOptions });
    clients.set(name + room, client);
    return client.call("cards.sit");
  };
  const anyClient = () => pick([...clients.values()]);
  const anyRoom = () => server.rooms.get(pick(rooms));
  const events = [
    ...Array(4).fill(join),
    ...Array(8).fill(() => Promise.all([...clients.values()].filter(isToMove).map(move))),
    () => anyClient()?.call("cards.deal"),
    () => anyClient()?.call("cards.stand"),
    () => anyClient()?.call("cards.fold"),
    () => anyClient()?.close(),
    () => anyClient()?.drop(random(60_000)),
    () => pick([...(anyRoom()?.players ?? [])])?.kick(),
    () => random(4) === 0 && anyRoom()?.close(),
  ];

  for (let step = 0; step < 400; step++) {
    // The event is not awaited, so that a crash can come in the middle of it.
    void Promise.resolve(pick(events)()).catch(() => {});
    if (random(15) === 0) await server.restart(cards, { orderly: random(2) === 0 });
    await server.advance(random(8) === 0 ? 35_000 : 500);
    const tables = rooms.flatMap((room) => server.rooms.get(room)?.state ?? []);
    const coins = await coinsOf(server, ...names);
    const total = [...coins, ...tables.map(({ pot }) => pot)].reduce((sum, amount) => sum + amount);
    expect(total, `step ${step}`).toBe(names.length * STARTING_COINS);
    expect(Math.min(...coins)).toBeGreaterThanOrEqual(0);
    const { items } = await server.listNamed({ prefix: "rank/" });
    for (const { value } of items) expect(value.coins).toBe(coins[names.indexOf(value.name)]);
    for (const { winner } of tables) prizes.add(winner?.prize);
  }
  expect(prizes.size).toBeGreaterThan(2);
});
