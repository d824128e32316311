import { once } from "node:events";
import { connect as connectTcp, createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { proxy } from "../../index.ts";
import { chatOf, joinAt, rawSocket, start } from "../../sdk.fixture.ts";
import { createTestServer } from "../../testing/index.ts";

/** The game in these tests records what happens in `events`, and sends each number back. */
function counting(events = []) {
  const tell = (event) => (_room, player) => events.push(`${event} ${player.id}`);
  return {
    name: "g",
    messages: { n: "i" },
    controls: { go: { description: "go", continuous: true } },
    state: () => ({ got: [] }),
    onJoin(room, player) {
      room.channel("red").add(player);
      tell("join")(room, player);
    },
    onDrop: tell("drop"),
    onResume: tell("resume"),
    onLeave: tell("leave"),
    on: {
      n(room, player, n) {
        room.state.got.push(n);
        player.send("n", n);
      },
    },
  };
}

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const returnsOf = (client) => {
  const returns = [];
  client.onReconnect((isResumed) => returns.push(isResumed));
  return returns;
};

describe("a player whose connection breaks", () => {
  test("before any message is the same player, in the same room and channels", async () => {
    const events = [];
    const server = createTestServer(counting(events));
    const ada = await server.join({ name: "ada", room: "r" });
    const [player] = server.room("r").players;
    ada.drop();
    await server.settle();
    expect(ada.away).toBe(true);
    expect(player.away).toBe(true);
    expect(player.hasLeft).toBe(false);
    await server.advance(100);
    ada.chat("back", "red");
    await server.settle();
    expect([events, [...server.room("r").players], chatOf(ada)]).toEqual([
      ["join 1", "drop 1", "resume 1"],
      [player],
      ["ada: back"],
    ]);
    expect(Object.fromEntries(ada.server.options)).toMatchObject({ id: "1", room: "r", player: "ada" });
  });

  test("gets what it missed of the scene, the state and chat, and its own messages and pings wait", async () => {
    const server = createTestServer(counting());
    const [ada, room] = [await server.join(), server.room()];
    room.send("object", 1, 0, [0, 0, 0]);
    await server.advance(3000);
    ada.drop(5000);
    ada.send("n", 7);
    const pinging = ada.ping();
    for (const x of upTo(100)) room.send("object", 2, 0, [x, 0, 0]);
    room.send("objectRemove", 1);
    room.chat("missed");
    await server.advance(12_000);
    await pinging;
    expect([ada.scene.objects(), ada.state, chatOf(ada)]).toEqual([room.scene.objects(), { got: [7] }, ["missed"]]);
  });

  test("holds no control meanwhile", async () => {
    const server = createTestServer(counting());
    const ada = await server.join();
    const [player] = server.room().players;
    ada.control("go", 1);
    await server.settle();
    ada.drop(1000);
    await server.settle();
    expect(player.control("go")).toBe(0);
    await server.advance(3000);
    expect(player.control("go")).toBe(1);
  });

  test.each([
    ["the window", {}, (server) => server.advance(50_000)],
    [
      "what can be kept",
      { resumeBytes: 5000 },
      (server) => upTo(200).map((n) => server.room().chat(`${n}`)) && server.advance(50_000),
    ],
  ])("past %s is told so, and starts anew from a snapshot", async (_what, limits, wait) => {
    const events = [];
    const server = createTestServer(counting(events), { limits });
    const ada = await server.join();
    const returns = returnsOf(ada);
    server.room().send("object", 1, 0, [0, 0, 0]);
    await server.settle();
    ada.drop(limits.resumeBytes ? 1000 : 40_000);
    await server.settle();
    server.room().send("objectRemove", 1);
    server.room().state.got.push(1);
    await wait(server);
    expect([returns, events]).toEqual([[false], ["join 1", "drop 1", "leave 1", "join 2"]]);
    expect([ada.scene.objects(), ada.state]).toEqual([[], { got: [1] }]);
  });

  test("tries again ever more rarely, and gives up after reconnectMs", async () => {
    const server = createTestServer(counting());
    const ada = await server.join({ limits: { reconnectMs: 20_000 } });
    const { options } = ada.link;
    const [redial, times] = [options.redial, []];
    options.redial = (...args) => times.push(server.room().now()) && redial(...args);
    ada.drop(1e6);
    await server.advance(20_000);
    const waits = times.slice(1).map((time, at) => time - times[at]);
    expect([times.length > 6, times.length < 14, waits[0] <= 200, waits.at(-1) >= 2500]).toEqual([
      true,
      true,
      true,
      true,
    ]);
    expect(await ada.closed).toEqual({
      by: "lost",
      code: "resume-failed",
      reason: "the connection broke, and no new connection could be made in time",
    });
  });

  test("does not come back after a kick, nor with resuming turned off", async () => {
    const server = createTestServer(counting());
    const ada = await server.join();
    [...server.room().players][0].kick("go away");
    const bob = await createTestServer(counting(), { limits: { resumeMs: 0 } }).join();
    bob.drop();
    expect([(await ada.closed).by, (await bob.closed).by]).toEqual(["peer", "lost"]);
  });

  test("with no word, as after a change of network, notices the silence and resumes", async () => {
    const events = [];
    const server = createTestServer(counting(events));
    const ada = await server.join();
    const returns = returnsOf(ada);
    await server.advance(100_000);
    expect(returns).toEqual([]);
    ada.connection.carrier.stall(true);
    ada.send("n", 1);
    await server.advance(46_000);
    expect([returns, ada.valuesOf("n"), server.room().state.got]).toEqual([[true], [[1]], [1]]);
  });
});

test("what is confirmed is forgotten, so an hour of play keeps next to nothing", async () => {
  const server = createTestServer({ ...counting(), tickRate: 2, onTick: (room) => room.chat("tick") });
  const ada = await server.join();
  await server.advance(3_600_000);
  expect([...server.room().players][0].link.journal.bytes).toBeLessThan(1000);
  expect(chatOf(ada)).toHaveLength(7200);
});

test("a token is long, different each time and given only on request, and a false one makes a new player", async () => {
  const server = createTestServer(counting());
  const clients = await Promise.all(upTo(50).map(() => server.join()));
  const tokens = new Set(clients.map((client) => client.server.options.get("resume")));
  expect(tokens.size).toBe(50);
  for (const token of tokens) expect(token).toMatch(/^[\w-]{24}$/);
  expect((await server.join({ resume: false })).server.options.has("resume")).toBe(false);
  const guess = await server.join({ resume: false, options: { resume: "A".repeat(24), handled: "0" } });
  expect(guess.server.options.get("id")).toBe("52");
  expect(guess.server.options.has("resumed")).toBe(false);
});

describe("on real sockets", () => {
  test("resuming while the old socket is still open leaves one player, with no gap and no duplicate", async () => {
    const events = [];
    const server = await start(counting(events));
    const hello = (...options) => `0 0 hello s[*s\nada\n${options.length}\n${options.join("\n")}\n\n`;
    const n = (value) => `0 0 n i\n${value}\n\n`;
    const old = await rawSocket(server.port);
    old.write(`${hello("resume=new")}${n(1)}${n(2)}0 0 ping\n\n`);
    await old.until("pong");
    const next = await rawSocket(server.port);
    const token = old.found[0].values[1].find((option) => option.startsWith("resume="));
    next.write(`${hello(token, "handled=0")}${n(3)}0 0 ping\n\n`);
    await next.until("pong");
    expect((await old.replies).at(-1).name).toBe("bye");
    expect(next.found[0].values[1]).toEqual(expect.arrayContaining(["resumed=1", "handled=2", "id=1"]));
    const numbers = next.found.filter(({ name }) => name === "n").map(({ values }) => values[0]);
    expect([numbers, server.room().state.got, events]).toEqual([[1, 2, 3], [1, 2, 3], ["join 1"]]);
  });

  /** Passes bytes on, and cuts each connection after a number of them, wherever that falls in a message. */
  async function cutter(port, lengths) {
    const listener = createServer((near) => {
      const far = connectTcp(port, "127.0.0.1");
      let left = lengths.shift() ?? Number.POSITIVE_INFINITY;
      for (const [from, to] of [
        [near, far],
        [far, near],
      ]) {
        from.on("error", () => {}).on("close", () => to.end());
        from.on("data", (bytes) => {
          if (left > 0) to.write(bytes.subarray(0, left));
          left -= bytes.length;
          if (left <= 0) for (const side of [near, far]) side.end();
        });
      }
    });
    await once(listener.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void listener.close());
    return listener.address().port;
  }

  test.each([
    ["zstar", false],
    ["zstar+bin", false],
    ["ws", false],
    ["zstar", true],
  ])(
    "breaks in the middle of messages lose and repeat nothing, over %s, through a proxy: %s",
    async (scheme, isProxied) => {
      const server = await start(counting());
      const front = isProxied ? await proxy(server.url, { port: 0, log() {} }) : server;
      onTestFinished(() => front.close());
      const client = await joinAt(
        `${scheme}://127.0.0.1:${await cutter(front.port, [1501, 2203, 1709, 3001, 2500])}/`,
        { messages: { n: "i" } },
      );
      const returns = returnsOf(client);
      for (const n of upTo(1000)) {
        client.send("n", n);
        if (n % 50 === 0) await client.ping();
      }
      await client.ping();
      const echoes = client.received.filter(({ name }) => name === "n").map(({ values }) => values[0]);
      expect([echoes, client.state.got, new Set(returns)]).toEqual([upTo(1000), upTo(1000), new Set([true])]);
    },
  );

  test("a proxy that makes a game's message unreliable offers no resuming", async () => {
    const server = await start(counting());
    const front = await proxy(server.url, { port: 0, log() {}, unreliable: ["n"] });
    onTestFinished(() => front.close());
    expect((await joinAt(front.url)).server.options.has("resume")).toBe(false);
  });
});

describe("a break", () => {
  test("loses no keyed message of a client's", async () => {
    const got = [];
    const messages = { pick: { signature: "i", key: {} } };
    const server = createTestServer({ name: "g", messages, on: { pick: (_room, _player, n) => got.push(n) } });
    const client = await server.join();
    client.drop(500);
    await server.settle();
    client.send("pick", 2);
    await server.advance(5000);
    expect(got).toEqual([2]);
  });

  test("makes a close with unconfirmed messages say that they may be lost", async () => {
    const server = createTestServer(counting());
    const client = await server.join();
    client.drop();
    await server.settle();
    client.send("n", 1);
    await client.close();
    expect(await client.closed).toMatchObject({ by: "lost", reason: expect.stringContaining("may not have handled") });
  });

  test("past the window rejects a ping, which can promise nothing", async () => {
    const server = createTestServer(counting());
    const client = await server.join();
    client.drop(35_000);
    await server.settle();
    const failure = client.ping().catch(({ message }) => message);
    await server.advance(50_000);
    expect(await failure).toContain("come back as a new player");
  });

  test("that only the server has seen is noticed within the window", async () => {
    const events = [];
    const server = createTestServer(counting(events));
    const client = await server.join();
    await server.advance(3100);
    client.connection.carrier.stall(true);
    [...server.room().players][0].link.stream.session.abandon();
    await server.advance(25_000);
    expect(events).toEqual(["join 1", "drop 1", "resume 1"]);
  });

  test("is not made worse by a greeting that a later one has overtaken", async () => {
    const events = [];
    const server = await start(counting(events));
    const client = await joinAt(server.url, { messages: { n: "i" } });
    const back = new Promise((resolve) => client.onReconnect(resolve));
    client.connection.destroy();
    await back;
    const late = connectTcp(server.port, "127.0.0.1");
    const options = `resume=${client.server.options.get("resume")}\nhandled=0\nattempt=1`;
    late.end(`0 0 hello s[*s\nlate\n3\n${options}\n\n`);
    expect((await late.toArray()).join("")).toContain("a later attempt has resumed this session");
    await client.ping();
    expect(events.filter((event) => /join|leave/.test(event))).toEqual(["join 1"]);
  });
});
