// When something is scarce, whoever uses most gives way, and the others do not notice.
import { describe, expect, test } from "vitest";
import { sourceKeyOf } from "../connection/fairness/sources.ts";
import { deferred } from "../core/deferred.ts";
import { FakeClock } from "../testing/fake-clock.ts";
import { chatLine, crowdedServer, upTo } from "./fairness.fixture.ts";

const [HOG, ADA, BOB] = ["192.0.2.1", "192.0.2.2", "192.0.2.3"];
const MIB = 2 ** 20;

test.each([
  ["192.0.2.1", "::ffff:192.0.2.1", true],
  ["192.0.2.1", "192.0.2.2", false],
  ["2001:db8:0:1::5", "2001:db8::1:a:b:c:d", true],
  ["2001:db8:0:1::5", "2001:db8:0:2::5", false],
])("%s and %s are one source: %s", (one, other, isSame) => {
  expect(sourceKeyOf(one) === sourceKeyOf(other)).toBe(isSame);
});

describe("at the limit of connections", () => {
  test("a silent one of the heaviest address goes first, and then its newest player", async () => {
    const { open, join, advance } = await crowdedServer({}, { connections: 7 });
    const hogs = [];
    for (const _ of upTo(5)) hogs.push(await join(HOG));
    hogs.push(open(HOG));
    const others = [open(ADA), await join(BOB)];
    expect(hogs.map(({ isClosed }) => isClosed)).toEqual([false, false, false, false, false, true]);
    others[0].write("0 0 hello\n\n");
    await advance();
    others.push(await join(BOB));
    expect(hogs.map(({ isClosed }) => isClosed)).toEqual([false, false, false, false, true, true]);
    expect(others.map((client) => client.count("olleh"))).toEqual([1, 1, 1]);
  });

  test("the heaviest address takes nobody's place, not even that of one who has yet to greet", async () => {
    const { open, join, advance } = await crowdedServer({}, { connections: 4 });
    for (const _ of upTo(3)) await join(HOG);
    const ada = open(ADA);
    await advance(5000);
    expect((await join(HOG)).error()).toContain("too many connections");
    expect(ada.isClosed).toBe(false);
  });

  test("within one address, a connection makes way once it has been silent for a second", async () => {
    const { open, join, advance } = await crowdedServer({}, { connections: 2 });
    const silent = [open(HOG), open(HOG)];
    expect((await join(HOG)).count("olleh")).toBe(0);
    await advance(1000);
    expect((await join(HOG)).count("olleh")).toBe(1);
    expect(silent.map(({ isClosed }) => isClosed)).toEqual([true, false]);
  });

  test("a player makes way only for a newcomer who has greeted", async () => {
    const { open, join, advance } = await crowdedServer({}, { connections: 20 });
    const players = [];
    for (const _ of upTo(20)) players.push(await join(ADA));
    const silent = upTo(100).map(() => open(HOG));
    await advance();
    expect(players.filter(({ isClosed }) => isClosed)).toEqual([]);
    expect(silent.filter(({ isClosed }) => !isClosed).length).toBeLessThanOrEqual(10);
  });

  test("the players who are away are bounded too, at the cost of the address that has most", async () => {
    const { host, join, advance } = await crowdedServer({}, { connections: 4 });
    for (const address of [ADA, ...upTo(20).map(() => HOG)]) {
      (await join(address, "resume=new")).drop();
      await advance();
    }
    expect(Array.from(host.roomRegistry.rooms.get("main").players, ({ id }) => id)).toEqual([1, 19, 20, 21]);
  });
});

describe.each([false, true])("at the limit of rooms, with a store: %s", (isDurable) => {
  test("the heaviest address loses an empty room, then an abandoned one, and then one that it plays in", async () => {
    const { join, advance, rooms } = await crowdedServer({}, { rooms: 7 }, { isDurable });
    (await join(ADA, "room=adas", "resume=new")).drop();
    const playing = [];
    for (const n of upTo(3)) playing.push(await join(HOG, `room=busy${n}`));
    (await join(HOG, "room=abandoned", "resume=new")).drop();
    (await join(HOG, "room=empty")).drop();
    await advance();
    const lost = [];
    for (const n of upTo(4)) {
      const before = rooms();
      expect((await join(`198.51.100.${n}`, `room=new${n}`)).count("olleh")).toBe(1);
      lost.push(...before.filter((name) => !rooms().includes(name)));
    }
    expect(lost).toEqual(["empty", "abandoned", "adas", "busy0"]);
    expect(playing.map((client) => client.error())).toEqual([
      expect.stringContaining("too many rooms"),
      undefined,
      undefined,
    ]);
    await advance(10_000);
    expect(rooms()).toHaveLength(7);
  });

  test("the heaviest address gets none at the cost of a lighter one", async () => {
    const { join, advance, rooms } = await crowdedServer({}, { rooms: 4 }, { isDurable });
    (await join(ADA, "room=adas", "resume=new")).drop();
    for (const n of upTo(2)) await join(HOG, `room=busy${n}`);
    await advance();
    expect((await join(HOG, "room=more")).error()).toContain("no place for another room");
    expect(rooms()).toContain("adas");
  });

  test("a room that is still in onCreate stays", async () => {
    const made = deferred();
    const onCreate = async (room) => room.name === "slow" && (await made.promise);
    const { join, advance } = await crowdedServer({ onCreate }, { rooms: 2 }, { isDurable });
    const ada = await join(ADA, "room=slow");
    expect((await join(BOB, "room=other")).error()).toContain("no place for another room");
    made.resolve();
    await advance();
    expect(ada.count("olleh")).toBe(1);
  });
});

test("while the heap is short, a new room needs another to make way", async () => {
  const { host, join, rooms } = await crowdedServer();
  for (const n of upTo(3)) await join(HOG, `room=busy${n}`);
  host.roomRegistry.isMemoryShort = () => true;
  expect((await join(HOG, "room=more")).error()).toContain("no place for another room");
  await join(ADA, "room=adas");
  expect(rooms()).toEqual(["main", "busy1", "busy2", "adas"]);
});

test("a room ticks only while a player is connected", async () => {
  let ticks = 0;
  const { join, advance } = await crowdedServer({ onTick: () => ticks++ });
  const ada = await join(ADA, "resume=new");
  await advance(1000);
  ada.drop();
  await advance(10_000);
  expect(ticks).toBe(20);
  const token = ada.received[0].values[1].find((option) => option.startsWith("resume="));
  await join(ADA, token, "handled=0");
  await advance(1000);
  expect(ticks).toBe(40);
});

describe("the memory that clients hold", () => {
  const limits = { bufferBytes: 8 * MIB, broadcastBytesPerSecond: 2 ** 30 };
  const echo = { messages: { echo: "s" }, on: { echo: (_room, player, text) => player.send("echo", text) } };

  test.each([
    ["unfinished messages", {}, `0 0 x.y s\n${"x".repeat(900_000)}`],
    ["replies that are not read", echo, `0 0 echo s\n${"x".repeat(60_000)}\n\n`.repeat(15)],
    [
      "messages whose handler does not end",
      { onUnknown: () => new Promise(() => {}) },
      `0 0 x.y [5000b\n${'""\n'.repeat(5000)}\n`,
    ],
  ])("is bounded for %s, at the cost of the address that holds most", async (_what, game, text) => {
    const { host, join, advance, logs } = await crowdedServer(game, limits);
    const clients = [];
    for (const address of [ADA, ...upTo(30).map(() => HOG)]) {
      const client = await join(address);
      client.stall();
      client.write(text);
      clients.push(client);
      await advance();
      expect(host.context.memory.usedBytes).toBeLessThan(9 * MIB);
    }
    const players = [...host.roomRegistry.rooms.get("main").players];
    expect(players[0].id).toBe(1);
    expect(players.length).toBeLessThan(12);
    expect(logs.find(({ level }) => level === "warn").message).toContain(`${HOG}, which holds the most`);
    for (const client of clients) client.drop();
    await advance(31_000);
    expect(host.context.memory.usedBytes).toBe(0);
  });

  test("counts a broadcast and the scene once, however many wait for them", async () => {
    const onCreate = (room) => upTo(100).map((id) => room.send("hudText", id, "x".repeat(1000)));
    const { host, join, advance } = await crowdedServer({ onCreate }, { bufferBytes: 16 * MIB });
    for (const n of upTo(200)) (await join(HOG, "resume=new"))[n % 2 ? "drop" : "stall"]();
    await advance();
    const room = host.roomRegistry.rooms.get("main");
    for (const _ of upTo(8)) room.chat("x".repeat(50_000));
    await advance();
    expect(host.context.memory.usedBytes).toBeLessThan(12 * MIB);
    expect(room.players.size).toBe(200);
    room.close();
    await advance(31_000);
    expect(host.context.memory.usedBytes).toBe(0);
  });

  test("is not what a gathered player has sent in all, when it is always a little behind", async () => {
    const on = { chatMSG: (room) => new Promise((resolve) => room.after(10, resolve)) };
    const { host, join, advance } = await crowdedServer({ on }, { queueBytes: 100_000 }, { gatherToken: "secret" });
    const proxy = await join(ADA, "gather=1", "token=secret");
    const routed = chatLine(5000).replace("0 0", "1 1");
    proxy.write(`1 1 hello\n\n${routed.repeat(3)}`);
    for (const _ of upTo(50)) {
      proxy.write(routed);
      await advance(10);
    }
    expect([host.players, proxy.error()]).toEqual([1, undefined]);
  });

  test("closes a gathered player with too much unhandled input, and the error and the log say what held it", async () => {
    const on = { chatMSG: () => new Promise(() => {}) };
    const { logs, join, advance } = await crowdedServer({ on }, { queueBytes: 100_000 }, { gatherToken: "secret" });
    const proxy = await join(ADA, "gather=1", "token=secret");
    proxy.write(`1 1 hello\n\n${chatLine(5000).replace("0 0", "1 1").repeat(40)}`);
    await advance(0);
    expect(proxy.error()).toBe("too-slow: messages arrive faster than they are handled (held by: game)");
    expect(logs.map(({ message }) => message)).toContain(
      "guest1 (player 1) in room main was closed with too-slow while held by: game",
    );
  });

  test("is first won back from what is kept for a resume, which closes nobody", async () => {
    const { host, join, advance } = await crowdedServer(echo, limits);
    for (const _ of upTo(20)) {
      (await join(HOG, "resume=new")).write(`0 0 echo s\n${"x".repeat(60_000)}\n\n`.repeat(10));
      await advance();
    }
    expect(host.context.memory.usedBytes).toBeLessThan(9 * MIB);
    expect(host.players).toBe(20);
  });

  test("does not grow with players who join and drop at once", async () => {
    const { host, join, advance } = await crowdedServer();
    for (const address of [ADA, ...upTo(1100).map(() => HOG)]) (await join(address, "resume=new")).drop();
    await advance();
    expect(host.players).toBe(1025);
  });

  test("does not grow with lookups of named objects that are missing, or deleted", async () => {
    const { host } = await crowdedServer();
    const room = host.roomRegistry.rooms.get("main");
    for (const n of upTo(50)) {
      await room.transaction(() => room.named(`missing/${n}`));
      await room.transaction(() => room.named(`deleted/${n}`, () => ({})) && room.deleteNamed(`deleted/${n}`));
      await room.transaction(() => room.named(`undone/${n}`, () => ({})) && JSON.parse("")).catch(() => {});
    }
    await room.transaction(() => room.named("kept", () => ({})));
    expect([...host.context.named.entries.keys()]).toEqual(["g/kept"]);
  });
});

describe("a flood of chat", () => {
  const relays = {
    "built-in chat": {},
    "a handler that sends to each player": {
      on: { chatMSG: (room, _sender, text) => [...room.players].map((player) => player.chat(text)) },
    },
    "an async handler": { on: { chatMSG: async (room, _sender, text) => room.chat(await text) } },
  };

  test.each(Object.entries(relays))("through %s slows its senders, and closes no slow reader", async (_how, game) => {
    const { join, advance } = await crowdedServer(game);
    const readers = [await join(ADA), await join(HOG)];
    for (const reader of readers) reader.readRate = 150_000;
    const floods = [];
    for (const _ of upTo(4)) floods.push(await join(HOG));
    const polite = await join(HOG);
    for (const flood of floods) flood.write(chatLine(60_000).repeat(40));
    for (const second of upTo(20)) {
      await advance(1000);
      polite.write(`${chatLine(20)}0 0 ping\n\n`);
      await advance();
      expect(polite.count("pong")).toBe(second + 1);
    }
    await advance(100_000);
    expect(readers.map((reader) => reader.error())).toEqual([undefined, undefined]);
    expect(readers.map((reader) => reader.count("chatMSG"))).toEqual([180, 180]);
  });

  test("from a new connection for each line is slowed too", async () => {
    const { join, advance } = await crowdedServer();
    const reader = await join(ADA);
    reader.readRate = 150_000;
    for (const _ of upTo(120)) {
      (await join(HOG)).write(`${chatLine(60_000)}0 0 bye\n\n`);
      await advance(20);
    }
    await advance(60_000);
    expect(reader.error()).toBeUndefined();
    expect(reader.count("chatMSG")).toBe(120);
  });

  test("does not cost a player who has just dropped its session", async () => {
    const { host, join, advance } = await crowdedServer();
    (await join(ADA, "resume=new")).drop();
    (await join(HOG)).write(chatLine(60_000).repeat(40));
    await advance(9000);
    expect(host.players).toBe(2);
  });

  test("is not what an ordinary crowd behind one address makes, even beside a player who has stopped reading", async () => {
    const { join, advance } = await crowdedServer();
    (await join(ADA)).stall();
    const crowd = [];
    for (const _ of upTo(20)) crowd.push(await join(HOG));
    for (const round of upTo(100)) {
      for (const client of crowd) client.write(chatLine(200));
      await advance();
      expect(crowd[0].count("chatMSG")).toBe(20 * (round + 1));
      await advance(100);
    }
  });

  test.each([
    ["two players who send 40 KB a second each", 2, 1600],
    ["thirty bots at one address", 30, 100],
  ])("is not made of %s by a client that fills its own queue", async (_who, count, size) => {
    const { join, advance } = await crowdedServer();
    const players = [];
    for (const _ of upTo(count)) players.push(await join(ADA));
    const hog = await join(HOG);
    hog.stall();
    hog.write(`0 0 ping s\n${"p".repeat(60_000)}\n\n`.repeat(20));
    for (const round of upTo(200)) {
      for (const client of players) client.write(chatLine(size));
      await advance();
      expect(players[0].count("chatMSG")).toBe(count * (round + 1));
      await advance(40);
    }
  });

  test("closes no reader whose progress the kernel's buffers hide for most of a minute", async () => {
    const { host, join, advance } = await crowdedServer();
    const reader = await join(ADA);
    reader.stall();
    (await join(HOG)).write(chatLine(60_000).repeat(100));
    await advance(25_000);
    expect(host.players).toBe(2);
  });

  test("goes on once a reader that takes nothing has filled its queue, and has been closed", async () => {
    const { host, join, advance } = await crowdedServer();
    (await join(ADA)).stall();
    const flood = await join(HOG);
    flood.write(chatLine(60_000).repeat(100));
    for (const _ of upTo(24)) await advance(10_000);
    expect(flood.count("chatMSG")).toBe(100);
    expect(host.players).toBe(1);
  });
});

describe("the time that a message takes", () => {
  /** Its time passes only by the work that the game does, and what is deferred waits for the test. */
  function workClock() {
    const clock = new FakeClock(0);
    const deferredTasks = [];
    const work = { ms: 0, isManual: false };
    clock.now = () => work.ms;
    clock.defer = (task) => (work.isManual ? deferredTasks.push(task) : queueMicrotask(task));
    /** One pass of the event loop. It returns the work that was done in it. */
    work.pass = async () => {
      const before = work.ms;
      await new Promise(setImmediate);
      for (const task of deferredTasks.splice(0)) task();
      await new Promise(setImmediate);
      return work.ms - before;
    };
    return { clock, work };
  }

  test("counts against its sender, however short the message is", async () => {
    const { clock, work } = workClock();
    const { join } = await crowdedServer(
      { on: { chatMSG: () => Object.assign(work, { ms: work.ms + 10 }) } },
      {},
      { clock },
    );
    const polite = await join(HOG);
    const floods = [await join(HOG), await join(HOG), await join(HOG)];
    work.isManual = true;
    for (const flood of floods) flood.write(chatLine(1).repeat(100));
    await work.pass();
    for (const round of upTo(10)) {
      polite.write("0 0 ping\n\n");
      expect(await work.pass()).toBe(10);
      expect(polite.count("pong")).toBe(round + 1);
    }
  });

  test("is the game's own, and makes no other large message wait, where its values cannot explain it", async () => {
    const { clock, work } = workClock();
    const on = { "g.upload": () => Object.assign(work, { ms: work.ms + 150 }) };
    const { join, advance } = await crowdedServer({ messages: { "g.upload": "[*i" }, on }, {}, { clock });
    const players = [await join(ADA), await join(ADA)];
    for (const player of players) player.write(`0 0 g.upload [*i\n20000\n${"1\n".repeat(20_000)}\n0 0 ping\n\n`);
    for (const _ of upTo(10)) await advance(1);
    expect(players.map((player) => player.count("pong"))).toEqual([1, 1]);
  });

  test("is shared evenly between addresses, whatever their numbers of connections", async () => {
    const { clock, work } = workClock();
    const handled = { hog: 0, ada: 0 };
    const chatMSG = (_room, _player, text) => {
      work.ms += 10;
      handled[text]++;
    };
    const { join } = await crowdedServer({ on: { chatMSG } }, {}, { clock });
    const floods = [];
    for (const address of [...upTo(9).map(() => HOG), ADA]) floods.push(await join(address));
    work.isManual = true;
    for (const [at, flood] of floods.entries())
      flood.write(`0 0 chatMSG si\n${at < 9 ? "hog" : "ada"}\n0\n\n`.repeat(100));
    for (const _ of upTo(100)) await work.pass();
    expect(handled.ada).toBeGreaterThanOrEqual(49);
    expect(handled.hog).toBeGreaterThanOrEqual(49);
  });

  test("for sending a room's changes is spent once for all the pings that wait", async () => {
    const { clock, work } = workClock();
    const game = { state: () => ({ n: 0 }), on: { chatMSG: (room) => room.state.n++ } };
    const { host, join } = await crowdedServer(game, {}, { clock });
    const clients = [];
    for (const _ of upTo(10)) clients.push(await join(HOG));
    const { replicator } = host.roomRegistry.rooms.get("main").changes;
    const flush = replicator.flush.bind(replicator);
    replicator.flush = (time) => Object.assign(work, { ms: work.ms + 10 }) && flush(time);
    work.isManual = true;
    for (const client of clients) client.write(`${chatLine(1)}0 0 ping\n\n`.repeat(20));
    while (clients.some((client) => client.count("pong") < 20)) expect(await work.pass()).toBeLessThanOrEqual(30);
    expect(work.ms).toBeLessThan(600);
    // Each pong still follows a patch that was made after its sender's change.
    const names = clients[0].received.map(({ name }) => name).filter((name) => /pong|stateEnd/.test(name));
    expect(names.join()).not.toContain("pong,pong");
  });
});

test("a sweep whose visit rejects is logged", async () => {
  const onJoin = (room) => room.sweep([1], 1, async () => JSON.parse(""));
  const { join, advance, logs } = await crowdedServer({ onJoin });
  await join(ADA);
  await advance(50);
  expect(logs.filter(({ level }) => level === "error")).toMatchObject([{ message: "a sweep failed in room main" }]);
});

test.each([
  ["state", { state: (room) => (room === "main" ? {} : Promise.reject(new Error("no"))) }],
  ["playerData", { playerData: async () => JSON.parse("") }],
  ["the maker of a named object", { onJoin: (room) => room.named("a", async () => JSON.parse("")) }],
  ["the task of atomically", { onJoin: (room) => room.atomically(() => Promise.reject(new Error("no"))) }],
])("%s that rejects is logged as one that cannot be async, and does not end the process", async (what, game) => {
  const { join, advance, logs } = await crowdedServer(game);
  await join(ADA, "room=other");
  await advance(50);
  expect(logs.find(({ level }) => level === "error").error.message).toContain(`${what} cannot be async`);
});
