import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createMessage, defineGame } from "../index.ts";
import { chatOf, lobby, outline } from "../sdk.fixture.ts";
import { createTestServer } from "../testing/index.ts";

function logged(game, options) {
  const logs = [];
  const server = createTestServer(game, { log: (entry) => entry.level === "error" && logs.push(entry), ...options });
  return Object.assign(server, { logs });
}

describe("defineGame", () => {
  class Handlers {
    chatMSG() {}
  }
  test.each([
    [{ name: "" }, "an object with a name"],
    [{ onLogin() {} }, "a game has no member onLogin"],
    [{ state: {} }, "state must be of type function"],
    [{ messages: { "a.b": "iz" } }, 'a.b has the signature "iz"'],
    [{ messages: { "a b": "i" } }, "is not a message name"],
    [{ messages: { object: "i" } }, "object is a core message"],
    [{ messages: { "a.b": { signature: "f", key: { idItem: 0 } } } }, "an i or s item"],
    [{ messages: { "a.b": { signature: "i", key: { iditem: 0 } } } }, "the key of a.b has no member iditem"],
    [{ on: { "a.b"() {} } }, "the handler a.b has no message"],
    [{ on: new Handlers() }, "the handler chatMSG is inherited"],
    [{ controls: { fire: { description: "x", min: 2 } } }, "has a min of 2, above its max of 1"],
    [{ controls: { fire: {} } }, "the control fire needs a description"],
    [{ controls: { fire: { description: "x", continous: true } } }, "has no member continous"],
    [{ tickRate: 0 }, "tickRate must be from"],
  ])("refuses %o", (part, cause) => {
    expect(() => defineGame({ name: "g", ...part })).toThrow(cause);
  });
});

describe("handlers", () => {
  test("a plain object's method is found by name and called on that object", async () => {
    const on = {
      total: 0,
      add(room, _player, amount) {
        this.total += amount;
        room.chat(`${this.total}`);
      },
    };
    const server = createTestServer({ name: "g", messages: { add: "i" }, on });
    const ada = await server.join();
    ada.send("add", 2);
    ada.send("add", 3);
    await server.settle();
    expect(chatOf(ada)).toEqual(["2", "5"]);
  });

  test("inherited names and data properties are never handlers, even when declared", async () => {
    const unknown = [];
    const server = createTestServer({
      name: "g",
      messages: { valueOf: "", toLocaleString: "" },
      on: { total: 0 },
      onUnknown: (_room, _player, { name }) => unknown.push(name),
    });
    const ada = await server.join();
    const names = ["constructor", "toString", "hasOwnProperty", "total"];
    for (const name of [...names, "valueOf", "toLocaleString"]) ada.sendMessage(createMessage(name, ""));
    await server.settle();
    expect([unknown, ada.received]).toEqual([names, []]);
  });

  test.each([
    ["throws", () => JSON.parse("{")],
    ["rejects", async () => JSON.parse("{")],
  ])("one that %s is logged, tells its sender, and harms nobody", async (_how, fail) => {
    const server = logged({ name: "g", messages: { fail: "" }, on: { fail } });
    const [ada, bob] = [await server.join({ name: "ada" }), await server.join()];
    ada.send("fail");
    ada.chat("still here");
    await server.settle();
    expect(outline(ada.received)).toEqual(["internal", "chatMSG"]);
    expect(outline(bob.received)).toEqual(["chatMSG"]);
    expect(server.logs).toEqual([
      {
        level: "error",
        message: "fail failed for ada (player 1) in room main",
        room: "main",
        player: 1,
        error: expect.any(SyntaxError),
      },
    ]);
  });

  test("every hook can throw and the game goes on", async () => {
    const fail = () => JSON.parse("{");
    const hooks = { onTick: fail, onLeave: fail, onClose: fail, onControl: fail };
    const server = logged({
      name: "g",
      controls: { go: { description: "" } },
      ...hooks,
      onCreate: (room) => room.after(1, fail),
    });
    const ada = await server.join();
    ada.control("go", 1);
    await server.advance(100);
    await ada.ping();
    await server.close();
    const failed = server.logs.map(({ message }) => message.split(" failed")[0]);
    expect(failed).toEqual(["go", "a timer", "onTick", "onLeave", "onClose"]);
  });

  test.each([
    ["throws", (_room, { name }) => JSON.parse(name), []],
    ["rejects", async (_room, { name }) => JSON.parse(name), ["{"]],
  ])("a player whose onJoin %s is closed, and no tick meets it", async (_how, onJoin, leavers) => {
    const [met, left] = [new Set(), []];
    const server = logged({
      name: "g",
      onJoin,
      onTick: (room) => [...room.players].map(({ name }) => met.add(name)),
      onLeave: (_room, { name }) => left.push(name),
    });
    const [good, bad] = [await server.join({ name: "1" }), await server.join({ name: "{" })];
    await server.advance(100);
    expect(outline(bad.received).slice(-2)).toEqual(["internal", "bye"]);
    expect([[...met], left, good.away, server.logs.length]).toEqual([["1"], leavers, false, 1]);
  });

  test("with no store, a room that has a task does not make way for another", async () => {
    const ran = [];
    const game = {
      name: "g",
      onJoin: (room) => room.schedule("x", { afterMs: 1000 }),
      tasks: { x: (room) => ran.push(room.name) },
    };
    const server = createTestServer(game, { limits: { rooms: 2 } });
    await (await server.join({ room: "one" })).close();
    await expect(server.join({ room: "two" })).rejects.toMatchObject({ code: "refused" });
    await server.advance(1000);
    await server.join({ room: "two" });
    expect(ran).toEqual(["one"]);
  });

  test("a game cannot reach the SDK's named objects", () => {
    const room = createTestServer({ name: "g" }).room();
    expect(() => room.atomically(() => room.named("zstar.match/x"))).toThrow("are reserved");
    expect(() => room.atomically(() => room.deleteNamed("zstar.match/x"))).toThrow("are reserved");
  });

  test("a player's first unknown message is logged as info, and the others as debug", async () => {
    const levels = [];
    const log = ({ level, message }) => message.includes("does not know") && levels.push(level);
    const client = await createTestServer({ name: "g" }, { log }).join();
    for (const name of ["a.b", "a.c"]) client.sendMessage(createMessage(name, ""));
    await client.ping();
    expect(levels).toEqual(["info", "debug"]);
  });

  test("a player's later messages wait for an async handler, and other players do not", async () => {
    const slow = async (room, player) => {
      await new Promise((resolve) => room.after(500, resolve));
      player.chat("done");
    };
    const server = createTestServer({ name: "g", messages: { slow: "" }, on: { slow } });
    const [ada, bob] = [await server.join({ name: "ada" }), await server.join({ name: "bob" })];
    ada.send("slow");
    ada.chat("after");
    bob.chat("meanwhile");
    await server.advance(500);
    expect(chatOf(ada)).toEqual(["bob: meanwhile", "done", "ada: after"]);
  });

  test("a handler that never finishes holds its player for handlerMs only", async () => {
    const game = { name: "g", messages: { hang: "" }, on: { hang: () => new Promise(() => {}) } };
    const server = createTestServer(game, { limits: { handlerMs: 300 } });
    const ada = await server.join();
    ada.send("hang");
    const pong = ada.ping();
    await server.advance(300);
    expect(await pong).toBe(300);
  });

  test("a log that throws is reported, and harms nobody", async () => {
    const reported = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => reported.mockRestore());
    const ada = await createTestServer(lobby, { log: () => JSON.parse("{") }).join();
    expect(await ada.ping()).toBe(0);
    expect(reported.mock.calls[0][1]).toContain("the log failed to take: guest1");
  });

  test("a player whose connection broke does not stay for all its waiting messages", async () => {
    const slow = (room) => new Promise((resolve) => room.after(50, resolve));
    const server = createTestServer(
      { name: "g", messages: { slow: "" }, on: { slow } },
      { limits: { closingMs: 1000 } },
    );
    const ada = await server.join({ resume: false });
    for (let count = 0; count < 1000; count++) ada.send("slow");
    await server.settle();
    ada.drop();
    await server.advance(1000);
    expect(server.room().players.size).toBe(0);
  });

  test("a test server rejects with what the game threw", async () => {
    const server = createTestServer({ name: "g", onTick: () => JSON.parse("{") });
    await server.join();
    await expect(server.advance(50)).rejects.toThrow(SyntaxError);
  });
});

describe("login", () => {
  test("sees the request, and can rename, move and describe the player", async () => {
    let seen = {};
    const login = async (request) => {
      seen = request;
      return { name: "Ada", room: "vip", data: { gold: 5 } };
    };
    const server = createTestServer({
      name: "g",
      login,
      onJoin: (_room, player) => player.chat(`${player.data.gold}`),
    });
    const ada = await server.join({ name: "a", token: "a=b", room: "r", options: { colour: "red" } });
    expect(seen).toMatchObject({ name: "a", token: "a=b", room: "r", address: "127.0.0.1" });
    expect(seen.options.get("colour")).toBe("red");
    expect(Object.fromEntries(ada.server.options)).toMatchObject({ version: "1", room: "vip", player: "Ada", id: "1" });
    expect(chatOf(ada)).toEqual(["5"]);
  });

  test.each([
    [() => false, "the login failed"],
    [() => {}, "the login failed"],
    [() => "yes", "the server failed to admit you"],
    [() => ({ error: "no" }), "the server failed to admit you"],
    [() => new Error("no"), "the server failed to admit you"],
    [() => ({ refuse: undefined }), "the login failed"],
    [() => ({ refuse: "banned" }), "banned"],
    [() => JSON.parse("secret"), "the server failed to admit you"],
    [async () => JSON.parse("secret"), "the server failed to admit you"],
  ])("%s refuses, and makes no room", async (login, message) => {
    const server = logged({ name: "g", login });
    await expect(server.join({ room: "r" })).rejects.toMatchObject({ code: "refused", message });
    expect([...server.rooms.keys()]).toEqual(["main"]);
  });

  test("lays its data over playerData's", async () => {
    const server = createTestServer({
      name: "g",
      playerData: () => ({ a: 1, b: 1 }),
      login: () => ({ data: { b: 2 } }),
    });
    await server.join();
    expect([...server.room().players][0].data).toEqual({ a: 1, b: 2 });
  });

  test("that never finishes times out", async () => {
    const server = createTestServer({ name: "g", login: () => new Promise(() => {}) }, { limits: { greetingMs: 500 } });
    const refused = expect(server.join()).rejects.toMatchObject({ code: "timeout" });
    await server.advance(500);
    await refused;
  });

  test.each([
    ["", "guest1"],
    [" x\nadmin\x1b\u202e ", "xadmin"],
    ["🙂".repeat(100), "🙂".repeat(64)],
  ])("the name %j is cleaned", async (name, cleaned) => {
    const ada = await createTestServer(lobby).join({ name });
    expect(ada.server.options.get("player")).toBe(cleaned);
  });
});

describe("controls", () => {
  const controls = { thrust: { description: "go", min: -1, max: 1, continuous: true }, fire: { description: "bang" } };

  test("are defined on joining, clamped, and held if continuous", async () => {
    const used = [];
    const server = createTestServer({ name: "g", controls, onControl: (_room, _player, ...use) => used.push(use) });
    const ada = await server.join();
    expect(ada.scene.controls()).toEqual([
      { id: 1, name: "thrust", description: "go", min: -1, max: 1, continuous: true },
      { id: 2, name: "fire", description: "bang", min: 0, max: 1, continuous: false },
    ]);
    ada.control("thrust", -50);
    ada.control("fire", 1);
    ada.send("control", 99, 1);
    await server.settle();
    const [player] = server.room().players;
    expect(used).toEqual([
      ["thrust", -1],
      ["fire", 1],
    ]);
    expect([player.control("thrust"), player.control("fire")]).toEqual([-1, 0]);
  });

  test("count only for the players that have them", async () => {
    const used = [];
    const server = createTestServer({
      name: "g",
      controls,
      onControl: (_room, { name }, control) => used.push(`${name} ${control}`),
    });
    const clients = [await server.join({ name: "ada" }), await server.join({ name: "bob" })];
    const [ada] = server.room().players;
    ada.send("controlDef", "cheat", "", 9, 0, 1, 0);
    ada.send("controlRemove", 2);
    for (const client of clients) for (const id of [9, 2]) client.send("control", id, 1);
    await server.settle();
    expect(used).toEqual(["ada cheat", "bob fire"]);
  });
});
