import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { encode } from "../../../protocol/index.ts";
import { createMessage } from "../../index.ts";
import { chatOf, lobby, outline } from "../../sdk.fixture.ts";
import { createTestServer } from "../../testing/index.ts";

describe("rooms", () => {
  test("have their own state and chat, which outlast their players", async () => {
    const game = {
      name: "g",
      state: () => ({ visits: 0 }),
      onJoin: (room) => room.chat(`visit ${++room.state.visits}`),
    };
    const server = createTestServer(game);
    const [ada, bob] = [await server.join({ room: "a" }), await server.join({ room: "b" })];
    await ada.close();
    expect([chatOf(await server.join({ room: "a" })), chatOf(bob)]).toEqual([["visit 2"], ["visit 1"]]);
  });

  test("at the limit, the longest empty one is evicted, and without one the player is refused", async () => {
    const closed = [];
    const server = createTestServer({ name: "g", onClose: ({ name }) => closed.push(name) }, { limits: { rooms: 3 } });
    const [a, b] = [await server.join({ room: "a" }), await server.join({ room: "b" })];
    await expect(server.join({ room: "c" })).rejects.toMatchObject({ code: "refused" });
    await b.close();
    await a.close();
    await server.join({ room: "c" });
    expect([[...server.rooms.keys()], closed]).toEqual([["main", "a", "c"], ["b"]]);
  });

  test("refuse a bad name and a player too many", async () => {
    const server = createTestServer({ name: "g", maxPlayers: 1 });
    await expect(server.join({ room: "x".repeat(65) })).rejects.toThrow("at most 64 characters");
    await server.join();
    await expect(server.join()).rejects.toThrow("the room main is full");
  });

  test("admit nobody until an async onCreate is done, and are dropped if it fails", async () => {
    const onCreate = async (room) => {
      await new Promise((resolve) => room.after(100, resolve));
      if (room.state.name === "bad") throw new Error("no map");
      room.send("sky", [1, 1, 1]);
    };
    const logs = [];
    const server = createTestServer(
      { name: "g", state: (name) => ({ name }), onCreate },
      { log: ({ message }) => logs.push(message) },
    );
    const joining = Promise.allSettled([server.join({ room: "good" }), server.join({ room: "bad" })]);
    await server.advance(99);
    expect(server.rooms.get("good").players.size).toBe(0);
    await server.advance(1);
    const [good, bad] = await joining;
    expect(outline(good.value.received)).toEqual(["sky"]);
    expect(bad.reason.code).toEqual("refused");
    expect(server.rooms.has("bad")).toBe(false);
    expect(logs).toContain("onCreate failed in room bad");
  });

  test("do not come back to life while the server stops", async () => {
    const server = createTestServer({ name: "g", onLeave: () => server.room().chat("someone left") });
    await server.join({ room: "other" });
    await server.close();
    expect(server.rooms.size).toBe(0);
  });

  test("tick at their rate, only while they have players", async () => {
    const ticks = [];
    const server = createTestServer({ name: "g", tickRate: 60, onTick: (_room, seconds) => ticks.push(seconds) });
    await server.advance(1000);
    const ada = await server.join();
    await server.advance(10_000);
    await ada.close();
    await server.advance(1000);
    expect(ticks).toEqual(new Array(600).fill(1 / 60));
  });

  test("run timers until they are cancelled or the room closes", async () => {
    const server = createTestServer(lobby, { now: 0 });
    const room = server.room();
    const runs = [];
    room.every(100, () => runs.push(room.now()));
    room.after(150, () => runs.push("once"));
    room.after(50, () => runs.push("cancelled"))();
    await server.advance(250);
    room.close();
    await server.advance(250);
    expect(runs).toEqual([100, "once", 200]);
    expect(() => room.after(2 ** 31, () => {})).toThrow(TypeError);
  });

  test("call onLeave once for each way of leaving, never inside another handler", async () => {
    const events = [];
    const server = createTestServer({
      name: "g",
      messages: { quit: "" },
      on: { quit: (_room, player) => events.push(`kicked ${player.kick("enough") ?? !player.hasLeft}`) },
      onLeave: (_room, player, reason) => events.push(`${player.name}: ${reason}`),
      onClose: () => events.push("closed"),
    });
    const [a, b, c, d] = await Promise.all([..."abcd"].map((name) => server.join({ name, resume: false })));
    await a.close("bored");
    b.drop();
    await server.settle();
    c.send("quit");
    await server.settle();
    await server.close("maintenance");
    expect(events).toEqual([
      "a: bored",
      "b: the connection broke",
      "kicked false",
      "c: enough",
      "d: maintenance",
      "closed",
    ]);
    expect([await c.closed, await d.closed]).toEqual([
      { by: "peer", code: "bye", reason: "enough" },
      { by: "peer", code: "bye", reason: "maintenance" },
    ]);
  });
});

describe("sending", () => {
  test("can leave players out", async () => {
    const server = createTestServer({
      name: "g",
      onJoin: (room, player) => room.except(player).chat(`${player.name} came`),
    });
    const clients = [await server.join({ name: "ada" }), await server.join({ name: "bob" })];
    expect(clients.map(chatOf)).toEqual([["bob came"], []]);
  });

  test.each([
    [(room) => room.send("object", 1, 2, [0, Number.NaN, 0]), TypeError],
    [(room) => room.send("object", 1), TypeError],
    [(room) => room.send("un.declared", 1), TypeError],
    [(room) => room.send("control", 1, 1), TypeError],
    [(room) => room.send("bye", ""), TypeError],
    [(room) => room.send("hudText", 1, "\0".repeat(200_000)), RangeError],
  ])("%s throws with nobody there, and stores nothing", (send, type) => {
    const room = createTestServer(lobby).room();
    expect(() => send(room)).toThrow(type);
    expect(room.scene.messages()).toEqual([]);
  });

  test("chat that grows in text is split, so that one player cannot disconnect another", async () => {
    const server = createTestServer(lobby);
    const ada = await server.join({ name: "ada", encoding: "binary" });
    const bob = await server.join({ limits: { messageBytes: 65536 } });
    const text = "\x01🙂".repeat(20_000);
    ada.chat(text);
    await ada.ping();
    await bob.ping();
    expect(
      chatOf(bob)
        .map((line) => line.slice("ada: ".length))
        .join(""),
    ).toBe(text);
    expect(chatOf(bob).every((line) => line.startsWith("ada: "))).toBe(true);

    ada.chat("\x01".repeat(1_000_000));
    await server.settle();
    expect([outline(ada.received).at(-1), outline(bob.received)]).toEqual([
      "not-allowed",
      new Array(4).fill("chatMSG"),
    ]);
  });
});

describe("a late joiner", () => {
  test("gets the newest of each key, as it was when sent, and no chat", async () => {
    const server = createTestServer({ name: "g", onJoin: (_room, player) => player.chat("welcome") });
    const room = server.room();
    const position = [1, 2, 3];
    room.send("object", 1, 0, [9, 9, 9]);
    room.send("meshShape", 0, "box");
    room.send("object", 2, 0, [0, 0, 0]);
    room.send("objectMove", 1, 0, position, 2);
    room.send("objectRemove", 2);
    room.chat("old news");
    position[0] = Number.NaN;
    expect((await server.join()).received).toEqual([
      createMessage("meshShape", "is[3f", 0, "box", [1, 1, 1]),
      createMessage("objectMove", "ii[3ffi", 1, 0, [1, 2, 3], 2, 0),
      createMessage("chatMSG", "si", "welcome", 0),
    ]);
  });

  test("gets a game's keyed messages too", async () => {
    const messages = {
      "tank.hp": { signature: "ii", key: { family: "object", idItem: 0 } },
      "match.score": { signature: "si", key: { idItem: 0 } },
      "match.phase": { signature: "s", key: {} },
    };
    const server = createTestServer({ name: "g", messages });
    for (const message of [
      ["tank.hp", 1, 9],
      ["tank.hp", 2, 9],
      ["tank.hp", 1, 5],
      ["objectRemove", 2],
      ["match.score", "red", 1],
      ["match.score", "red", 2],
      ["match.phase", "a"],
      ["match.phase", "b"],
    ]) {
      server.room().send(...message);
    }
    expect((await server.join()).received.map(({ values }) => values)).toEqual([[1, 5], ["red", 2], ["b"]]);
  });

  test("gets a scene that is larger than its queue limit", async () => {
    const server = createTestServer(lobby, { limits: { queueBytes: 1000 } });
    for (let id = 0; id < 3; id++) server.room().send("meshInline", id, new Array(30_000).fill(0.5));
    for (let id = 0; id < 20_000; id++) server.room().send("object", id, 0, [id, 0, 0]);
    expect((await server.join()).scene.objects()).toHaveLength(20_000);
  });
});

describe("channels", () => {
  test("keep their chat and scene to their members", async () => {
    const server = createTestServer(lobby);
    const [ada, bob] = [await server.join({ name: "ada" }), await server.join()];
    const red = server.room().channel("red");
    red.send("hudText", 1, "secret");
    red.add([...server.room().players][0]);
    await server.settle();
    ada.chat("psst", "red");
    bob.chat("let me in", red.id);
    await server.settle();
    expect(outline(ada.received)).toEqual(["channelJoin", "hudText", "chatMSG"]);
    expect(ada.valuesOf("chatMSG")).toEqual([["ada: psst", red.id]]);
    expect(outline(bob.received)).toEqual(["not-allowed"]);
    expect((await server.join()).received).toEqual([]);
  });

  test("take their things back from a player that leaves, and restore the room's", async () => {
    const server = createTestServer(lobby);
    const ada = await server.join();
    const room = server.room();
    const red = room.channel("red");
    red.add([...room.players][0]);
    room.send("object", 1, 0, [0, 0, 0]);
    room.send("sky", [0, 0, 1]);
    red.send("objectColor", 1, [1, 0, 0, 1]);
    red.send("object", 2, 0, [0, 0, 0]);
    red.send("sky", [1, 0, 0]);
    red.close();
    await server.settle();
    expect(ada.scene.messages()).toEqual(room.scene.messages());
    expect(() => red.add([...room.players][0])).toThrow("is closed");

    const blue = room.channel("blue");
    blue.send("cameraParent", 1);
    blue.add([...room.players][0]);
    blue.close();
    await server.settle();
    expect(ada.valuesOf("cameraParent")).toEqual([[1], [-1]]);
  });

  test("whatever is sent, and however late or slow a member is, its scene ends like everyone's", async () => {
    const id = fc.nat(3);
    const message = fc.oneof(
      fc.tuple(fc.constant("object"), id, fc.nat(9), fc.constant([0, 0, 0])),
      fc.tuple(fc.constant("objectParent"), id, fc.nat(9)),
      fc.tuple(fc.constant("objectRemove"), id),
      fc.tuple(
        fc.constant("hudText"),
        id,
        fc.nat(9).map((digit) => `${digit}`.repeat(30_000)),
      ),
      fc.tuple(fc.constant("hudRemove"), id),
    );
    const steps = fc.array(fc.tuple(fc.boolean(), message, fc.boolean()), { maxLength: 40, size: "max" });
    const contents = ({ scene }) =>
      scene
        .messages()
        .map((stored) => Buffer.from(encode("text", [stored])).toString())
        .sort();
    const property = fc.asyncProperty(steps, async (steps) => {
      const server = createTestServer({ name: "g", onJoin: (room, player) => room.channel("all").add(player) });
      const [prompt, slow] = [await server.join(), await server.join({ encoding: "binary" })];
      slow.stall();
      for (const [toRoom, message, settles] of steps) {
        (toRoom ? server.room() : server.room().channel("all")).send(...message);
        if (settles) await server.settle();
      }
      slow.unstall();
      const late = await server.join();
      expect([contents(slow), contents(late)]).toEqual([contents(prompt), contents(prompt)]);
      server.room().channel("all").close();
      await server.settle();
      expect(contents(prompt)).toEqual(contents(server.room()));
    });
    await fc.assert(property, { seed: 7, numRuns: 100 });
  });
});
