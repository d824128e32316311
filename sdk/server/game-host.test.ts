import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { deferred } from "../core/deferred.ts";
import { proxy } from "../index.ts";
import { launchWith } from "../proxy/proxy.fixture.ts";
import { joinAt, outline, rawSocket, scratchFolder, start } from "../sdk.fixture.ts";
import { LocalStore } from "../store/local-store.ts";
import { MAX_TOMBSTONES } from "../store/store.ts";
import { FakeClock } from "../testing/fake-clock.ts";
import { createTestServer } from "../testing/index.ts";
import { MemoryKeyValueStore } from "../testing/memory-key-value-store.ts";
import { EndedSessions } from "./admission/ended-sessions.ts";
import { freePort } from "./persistence/bank.fixture.ts";

const ORDERLY = { orderly: true };
const never = () => new Promise(() => {});
const wait = (room, milliseconds) => new Promise((resolve) => room.after(milliseconds, resolve));
const namesIn = (server, room = "main") => Array.from(server.rooms.get(room)?.players ?? [], ({ name }) => name);

/** Makes hooks that write their names, and the name of their player, into `events`. */
function recording(events, ...names) {
  const record = (name) => (_room, player) => void events.push(player ? `${name} ${player.name}` : name);
  return Object.fromEntries(names.map((name) => [name, record(name)]));
}

function warningsInto(warnings) {
  return ({ level, message }) => level !== "info" && level !== "debug" && warnings.push(message);
}

describe("an orderly stop", () => {
  const shop = {
    name: "shop",
    messages: { "shop.buy": "i", "shop.sold": "i" },
    state: () => ({ sold: [] }),
    on: {
      async "shop.buy"(room, player, item) {
        await wait(room, 500);
        await room.transaction(() => room.state.sold.push(item));
        player.send("shop.sold", item);
      },
    },
  };

  test("keeps the players who can resume, and says bye to the others", async () => {
    const events = [];
    const game = { name: "g", ...recording(events, "onJoin", "onLeave", "onResume", "onClose") };
    const server = createTestServer(game, { durable: true });
    const ada = await server.join({ name: "ada", room: "den" });
    const bob = await server.join({ name: "bob", room: "den", resume: false });
    await server.close("back soon");
    expect(await bob.closed).toMatchObject({ code: "bye", reason: "back soon" });
    expect(ada.away).toBe(true);
    await server.restart();
    await server.advance(2000);
    expect(events).toEqual(["onJoin ada", "onJoin bob", "onLeave bob", "onResume ada"]);
  });

  test("finishes the handler under way, delivers its output, and leaves later messages to the next process", async () => {
    const server = createTestServer(shop, { durable: true });
    const ada = await server.join();
    for (const item of [1, 2, 3]) ada.send("shop.buy", item);
    await server.advance(100);
    await server.close();
    expect(ada.valuesOf("shop.sold")).toEqual([[1]]);
    expect(ada.state.sold).toEqual([1]);
    await server.restart();
    await server.advance(5000);
    expect(ada.valuesOf("shop.sold")).toEqual([[1], [2], [3]]);
    expect(server.room().state.sold).toEqual([1, 2, 3]);
  });

  test("finishes the handler under way without a store too", async () => {
    const server = createTestServer(shop);
    const ada = await server.join();
    ada.send("shop.buy", 1);
    await server.settle();
    await server.close();
    expect(outline(ada.received).slice(-2)).toEqual(["shop.sold", "bye"]);
  });

  test("answers a call that is under way", async () => {
    const calls = { "g.slow": { run: async (room) => wait(room, 500).then(() => 7) } };
    const server = createTestServer({ name: "g", calls }, { durable: true });
    const result = (await server.join()).call("g.slow");
    await server.settle();
    await server.close();
    expect(await result).toBe(7);
  });

  test("finishes the task under way, and starts no tick, timer or further task", async () => {
    const events = [];
    const game = {
      name: "g",
      onCreate(room) {
        if (room.wasLoaded) return;
        room.schedule("slow", { afterMs: 0 });
        room.schedule("later", { afterMs: 200 });
        room.after(200, () => events.push("timer"));
      },
      onTick: () => events.push("tick"),
      tasks: {
        slow: async (room) => wait(room, 500).then(() => events.push("slow")),
        later: () => events.push("later"),
      },
    };
    const server = createTestServer(game, { durable: true });
    await server.join();
    await server.close();
    expect(events).toEqual(["slow"]);
    await server.restart();
    expect(events).toEqual(["slow", "later"]);
  });

  test("waits for an async onUnload", async () => {
    const saved = deferred();
    const events = [];
    const server = await start({ name: "g", onUnload: () => saved.promise }, { data: scratchFolder() });
    const closing = server.close().then(() => events.push("closed"));
    await sleep(100);
    events.push("saved");
    saved.resolve();
    await closing;
    expect(events).toEqual(["saved", "closed"]);
  });

  test("gives up on a handler after handlerMs, and still keeps its player", async () => {
    const warnings = [];
    const game = { ...shop, on: { "shop.buy": async () => never() } };
    const server = createTestServer(game, { durable: true, limits: { handlerMs: 1000 }, log: warningsInto(warnings) });
    const ada = await server.join({ name: "ada" });
    ada.send("shop.buy", 1);
    await server.settle();
    await server.restart(game, ORDERLY);
    await server.advance(2000);
    expect(warnings).toContain("an async handler, hook or task has not finished in 1000 ms");
    expect(namesIn(server)).toEqual(["ada"]);
    expect(ada.away).toBe(false);
  });

  test("does not wait for the handler that has asked for it", async () => {
    const stopped = deferred();
    const on = { "shop.buy": async () => stopped.resolve(await server.close()) };
    const server = await start({ ...shop, on }, { limits: { handlerMs: 5000 } });
    (await joinAt(server.url, { messages: shop.messages })).send("shop.buy", 1);
    await stopped.promise;
    expect(server.logs.filter(({ level }) => level === "warn")).toEqual([]);
  });

  test("keeps a seat through a restart that is much longer than the resume window", async () => {
    const server = createTestServer({ name: "g" }, { durable: true, limits: { resumeMs: 100 } });
    const ada = await server.join();
    const { id } = ada.player;
    await server.close();
    await server.advance(50_000);
    await server.restart();
    await server.advance(6000);
    expect(ada.away).toBe(false);
    expect(ada.player.id).toBe(id);
  });

  test("keeps players on every carrier and behind a proxy, and says bye to nc", { tags: ["slow"] }, async () => {
    const options = { data: scratchFolder(), port: await freePort() };
    const first = await start(shop, options);
    const relay = await launchWith(proxy, first.url, {});
    const schemes = ["zstar", "zstar+bin+udp", "ws"];
    const urls = [relay.url, ...schemes.map((scheme) => `${scheme}://127.0.0.1:${first.port}/`)];
    const clients = await Promise.all(urls.map((url) => joinAt(url)));
    const typist = await rawSocket(first.port);
    typist.write("0 0 hello\n\n");
    await typist.until("olleh");
    const resumes = clients.map((client) => new Promise((resolve) => client.onReconnect(resolve)));
    await first.close();
    expect((await typist.replies).at(-1).name).toBe("bye");
    await relay.logged("is turned away");
    const second = await start(shop, options);
    expect(await Promise.all(resumes)).toEqual([true, true, true, true]);
    expect(second.room().players.size).toBe(4);
  });
});

describe("draining", () => {
  test("refuses new players, lets others resume, and ends when the last has left", async () => {
    const server = createTestServer({ name: "g" });
    const ada = await server.join();
    const ended = [];
    void server.drain().then((left) => ended.push(left));
    await expect(server.join()).rejects.toMatchObject({ code: "refused" });
    await expect(server.join({ room: "new" })).rejects.toThrow("takes no new players");
    expect(server.rooms.has("new")).toBe(false);
    ada.drop(1000);
    await server.advance(5000);
    expect(ada.away).toBe(false);
    expect(ended).toEqual([]);
    await ada.close();
    await server.advance(100);
    expect(ended).toEqual([0]);
  });

  test("lets an account back into the room that it is in, and into no other", async () => {
    const server = createTestServer({ name: "g", login: ({ token }) => ({ account: token }) });
    await server.join({ token: "ada" });
    void server.drain();
    await server.join({ token: "ada" });
    await expect(server.join({ token: "ada", room: "den" })).rejects.toMatchObject({ code: "refused" });
    await expect(server.join({ token: "bob" })).rejects.toMatchObject({ code: "refused" });
  });

  test("fails the health check, and resolves to the remaining players at its deadline", async () => {
    const server = await start();
    await joinAt(server.url);
    await expect(server.drain({ timeoutMs: -1 })).rejects.toMatchObject({ code: "invalid-argument" });
    const health = () => fetch(`http://127.0.0.1:${server.port}/health`);
    expect((await health()).status).toBe(200);
    expect(await server.drain({ timeoutMs: 10 })).toBe(1);
    expect((await health()).status).toBe(503);
  });
});

describe("the end of a stay is final", () => {
  const ENDS = {
    kick: (room) => [...room.players][0].kick("the end"),
    close: (room) => room.close("the end"),
  };
  const cases = Object.keys(ENDS).flatMap((how) => [
    [how, "no store"],
    [how, "a crash"],
    [how, "a stop"],
  ]);

  test.each(cases)("for an away player, after a %s and with %s", async (how, then) => {
    const game = { name: "g" };
    const server = createTestServer(game, { durable: then !== "no store" });
    const ada = await server.join({ room: "den" });
    ada.drop(3000);
    await server.advance(100);
    ENDS[how](server.rooms.get("den"));
    await server.settle();
    if (then !== "no store") await server.restart(game, { orderly: then === "a stop" });
    await server.advance(10_000);
    expect(await ada.closed).toEqual({ by: "peer", code: "bye", reason: "the end" });
    expect(namesIn(server, "den")).toEqual([]);
  });

  test("for a player whose connection has broken unnoticed", async () => {
    const server = createTestServer({ name: "g" });
    const ada = await server.join();
    ada.stall();
    ENDS.kick(server.room());
    await server.settle();
    ada.drop();
    ada.unstall();
    await server.advance(1000);
    expect(await ada.closed).toMatchObject({ code: "bye", reason: "the end" });
  });

  test("but not for a player whose resume window has only run out", async () => {
    const server = createTestServer({ name: "g" }, { limits: { resumeMs: 1000 } });
    const ada = await server.join({ name: "ada" });
    ada.drop(2000);
    await server.advance(10_000);
    expect(namesIn(server)).toEqual(["ada"]);
  });

  test("for the newest sessions only, in memory and in a store", { tags: ["slow"] }, async () => {
    const store = new LocalStore(new MemoryKeyValueStore(), new FakeClock(0));
    const ended = new EndedSessions({ store, markDirty() {} });
    const token = (number) => `${number}`.padStart(24, "t");
    for (const numbers of [[0, 1], Array.from({ length: MAX_TOMBSTONES }, (_, n) => n + 2)]) {
      for (const number of numbers) ended.add(token(number), "x".repeat(1000));
      const batch = { rooms: new Map(), named: new Map() };
      ended.write(batch);
      await store.commit(batch);
    }
    expect(ended.find(token(1))).toBeUndefined();
    expect(await ended.findInStore(token(1))).toBeUndefined();
    expect(ended.find(token(2))).toHaveLength(256);
    expect(await ended.findInStore(token(2))).toHaveLength(256);
  });
});

describe("the order of hooks", () => {
  test.each(["onJoin", "onDrop", "a handler"])("onLeave waits for %s that is async", async (what) => {
    const events = [];
    const slow = async (room) => wait(room, 500).then(() => events.push("finished"));
    const hook = what === "a handler" ? { on: { chatMSG: slow } } : { [what]: slow };
    const server = createTestServer({ name: "g", ...hook, ...recording(events, "onLeave") });
    const ada = await server.join({ name: "ada" });
    if (what === "onDrop") ada.drop(60_000);
    else ada.chat("hi");
    await server.settle();
    for (const player of server.room().players) player.kick();
    await server.advance(1000);
    expect(events).toEqual(["finished", "onLeave ada"]);
  });

  test("onClose waits for every onLeave, and the next room of that name for onClose", async () => {
    const events = [];
    const saved = deferred();
    const onLeave = async (room, { name }) => saved.promise.then(() => room.transaction(() => events.push(name)));
    const server = createTestServer({ name: "g", onLeave, ...recording(events, "onCreate", "onClose") });
    await (await server.join({ name: "ada", room: "den" })).ping();
    await server.join({ name: "bob", room: "den" });
    events.length = 0;
    server.rooms.get("den").close();
    const next = server.join({ room: "den" });
    await server.advance(1000);
    expect(events).toEqual([]);
    saved.resolve();
    await next;
    expect(events).toEqual(["ada", "bob", "onClose", "onCreate"]);
  });

  test("each hook waits for at most handlerMs", async () => {
    const events = [];
    const warnings = [];
    const game = { name: "g", onJoin: never, onLeave: never, ...recording(events, "onClose") };
    const server = createTestServer(game, { limits: { handlerMs: 1000 }, log: warningsInto(warnings) });
    await server.join({ name: "ada" });
    server.room().close();
    await server.advance(1999);
    expect(events).toEqual([]);
    await server.advance(1);
    expect(events).toEqual(["onClose"]);
    expect(warnings.map((warning) => warning.split(" ")[0])).toEqual(["onJoin", "onLeave"]);
  });

  test("a stop runs onClose even if onLeave never ends", async () => {
    const events = [];
    const server = createTestServer({ name: "g", onLeave: never, ...recording(events, "onClose") }, { log() {} });
    await server.join();
    await server.close();
    expect(events).toEqual(["onClose"]);
  });

  test("a crash while onClose waits does not lose it", async () => {
    const events = [];
    const game = { name: "g", onLeave: never, ...recording(events, "onClose") };
    const server = createTestServer(game, { durable: true });
    const ada = await server.join({ room: "den" });
    ada.drop(2000);
    await server.settle();
    server.rooms.get("den").close("the end");
    await server.settle();
    await server.restart();
    await server.advance(10_000);
    expect(events).toEqual(["onClose"]);
    expect((await ada.closed).reason).toBe("the end");
  });

  test("a client's close resolves after its onLeave, even one that outlasts the client's closingMs", async () => {
    const events = [];
    const onLeave = async (room) => wait(room, 5000).then(() => events.push("onLeave"));
    const server = createTestServer({ name: "g", onLeave });
    const ada = await server.join();
    void ada.close();
    void ada.closed.then(({ code }) => events.push(code));
    await server.advance(6000);
    expect(events).toEqual(["onLeave", "closed"]);
  });

  test.each(["zstar", "zstar+udp", "ws"])("and does so over %s", async (scheme) => {
    const events = [];
    const onLeave = async (room) => wait(room, 30).then(() => events.push("onLeave"));
    const server = await start({ name: "g", onLeave });
    const client = await joinAt(`${scheme}://127.0.0.1:${server.port}/`);
    await client.close();
    expect(events).toEqual(["onLeave"]);
    expect((await client.closed).code).toBe("closed");
  });
});
