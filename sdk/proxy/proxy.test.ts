import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { encode } from "../../protocol/index.ts";
import { connect, createMessage, proxy } from "../index.ts";
import { chatOf, exchangeRaw, joinAt, lobby, outline, rawSocket, start } from "../sdk.fixture.ts";
import { bareServer, floodUntilStalled, launchWith, trickle, untilReceived } from "./proxy.fixture.ts";

const SCHEMES = ["zstar", "zstar+bin", "zstar+udp", "zstar+bin+udp", "ws"];
const OLLEH = "0 0 olleh\n\n";
const TOKEN = "a-secret";
const STRANGE = createMessage(
  "no.one-knows",
  "ldb[*s[2f",
  2n ** 53n + 1n,
  -0,
  Uint8Array.of(0, 255),
  ["", "a\n\nb"],
  [0.5, 1],
);

async function front(upstreamScheme, gather, game = lobby, options = {}) {
  const server = await start(game, { gatherToken: TOKEN, ...options.server });
  const url = `${upstreamScheme}://127.0.0.1:${server.port}/${options.room ?? ""}`;
  return { server, via: await launchWith(proxy, url, { gather: gather && { token: TOKEN }, ...options.proxy }) };
}

describe.each([
  ["a plain proxy", false],
  ["a gathering proxy", true],
])("%s", (_kind, gather) => {
  test.each(SCHEMES)("joins every variant to a server on %s, with messages that it does not know", async (upstream) => {
    const { server, via } = await front(upstream, gather, {
      name: "echo",
      onUnknown: (room, _player, message) => room.sendMessage(message),
    });
    const clients = [];
    for (const scheme of SCHEMES) clients.push(await joinAt(via.as(scheme, "r"), { name: scheme }));
    for (const client of clients) {
      client.chat("é你🙂");
      client.sendMessage(STRANGE);
      await client.ping();
    }
    expect(server.room("r").players.size).toBe(SCHEMES.length);
    await server.close("the end");
    const all = SCHEMES.flatMap((scheme) => [createMessage("chatMSG", "si", `${scheme}: é你🙂`, 0), STRANGE]);
    for (const client of clients) {
      expect(await client.closed).toEqual({ by: "peer", code: "bye", reason: "the end" });
      expect(client.received).toEqual([...all, createMessage("bye", "s", "the end")]);
    }
  });

  test.each(["text", "binary"])("passes é你🙂 that comes in %s one byte at a time", async (format) => {
    const { via } = await front(format === "text" ? "zstar+bin" : "zstar", gather);
    const socket = await rawSocket(via.port, format);
    await trickle(socket, encode(format, [createMessage("chatMSG", "si", "é你🙂", 0)]));
    expect((await socket.end().replies)[1].values).toEqual(["guest1: é你🙂", 0]);
  });

  test.each(["zstar+bin", "zstar+udp", "ws"])(
    "answers as the server itself does, with %s behind it",
    async (upstream) => {
      const slow = {
        ...lobby,
        on: { chatMSG: (_room, player, text) => new Promise(setImmediate).then(() => player.say(text)) },
      };
      const { server, via } = await front(upstream, gather, slow);
      const chat = "0 0 chatMSG si\nhi\n0\n\n";
      const conversations = [
        [
          `${chat}0 0 ping f\n1,5\n\n0 0 ping\n\n0 0 primary s\nx\n\n0 0 error i\n\n${chat}`,
          ["olleh", "chatMSG", "bad-value", "pong", "not-allowed", "chatMSG"],
        ],
        [`0 0 ping i\n\n${chat}`, ["olleh", "bad-count", "chatMSG"]],
        [`${chat}0 0 bye\n\n${chat}`, ["olleh", "chatMSG"]],
        [
          `${chat}0 0 bye i\n1\n\n0 0 hello\n\n0 0 chatMSG si\ncut`,
          ["olleh", "chatMSG", "wrong-signature", "not-allowed", "bad-count"],
        ],
        [`${chat}0 0 ping s\n${"x".repeat(1_100_000)}\n\n${chat}`, ["olleh", "chatMSG", "too-large"]],
        ["0 0 hello s\n\n", ["bad-count"]],
        ["0 0 hello i\n1\n\n", ["wrong-signature"]],
        [`hi there\n\n${chat}`, ["bad-header"]],
        ["", []],
      ];
      for (const [input, replies] of conversations) {
        for (const { port } of [server, via])
          expect(outline(await exchangeRaw(port, input)), input.slice(0, 60)).toEqual(replies);
      }
    },
  );

  test("tells the sender of a message that is too large in text, and nobody else suffers", async () => {
    const { via } = await front("zstar", gather);
    const [sender, other] = [await joinAt(via.as("zstar+bin")), await joinAt(via.url)];
    sender.sendMessage(createMessage("big.one", "s", "\x01".repeat(200_000)));
    expect((await sender.closed).error.code).toBe("too-large");
    other.chat("fine");
    await other.ping();
    expect(chatOf(other)).toEqual(["guest2: fine"]);
  });

  test("passes on rooms, tokens and refusals, and has a room for those who name none", async () => {
    const game = { ...lobby, login: ({ token }) => token === "yes" || { refuse: "no token" } };
    const { via } = await front("zstar", gather, game, { room: "hall" });
    await expect(connect(via.url)).rejects.toMatchObject({ code: "refused", message: "no token" });
    const rooms = [];
    for (const url of [via.url, via.as("zstar", "own")])
      rooms.push((await joinAt(url, { token: "yes" })).server.options.get("room"));
    expect(rooms).toEqual(["hall", "own"]);
  });

  test("keeps an unreliable message unreliable from UDP to UDP, and marks those that it is told to", async () => {
    const game = {
      name: "g",
      messages: { "g.maybe": { signature: "", unreliable: true }, "g.told": "", "g.sure": "" },
    };
    const { server, via } = await front("zstar+udp", gather, game, { proxy: { unreliable: ["g.told"] } });
    const client = await joinAt(via.as("zstar+bin+udp"));
    for (const name of Object.keys(game.messages)) server.room().send(name);
    await client.ping();
    expect(client.received.map((message) => [message.name, client.connection.cameUnreliably(message)])).toEqual([
      ["g.maybe", true],
      ["g.told", true],
      ["g.sure", false],
    ]);
  });

  test("says bye to both sides when it stops", async () => {
    const left = [];
    const { via } = await front("zstar+bin+udp", gather, {
      ...lobby,
      onLeave: (_room, _player, reason) => left.push(reason),
    });
    const client = await joinAt(via.as("zstar+udp"));
    await via.close("lunch");
    expect([await client.closed, left]).toEqual([{ by: "peer", code: "bye", reason: "lunch" }, ["lunch"]]);
  });

  test("refuses players while its server is down, and serves them again when it is back", async () => {
    const { server, via } = await front("zstar", gather);
    const first = await joinAt(via.url);
    await server.close("restart");
    expect((await first.closed).reason).toBe("restart");
    if (gather) await via.logged("has ended");
    await expect(connect(via.url)).rejects.toThrow("the proxy cannot reach its server");
    await via.logged("nothing is listening there");
    await start(lobby, { port: server.port, gatherToken: TOKEN });
    expect((await joinAt(via.url)).server.name).toBe("lobby");
  });

  test("does not let a player pose as a gathering proxy", async () => {
    const { server, via } = await front("zstar", gather);
    const replies = await exchangeRaw(via.port, `0 0 hello s[*s\nx\n2\ngather=1\ntoken=${TOKEN}\n\n7 7 hello\n\n`);
    expect(outline(replies)).toEqual(["refused"]);
    expect(server.logs.filter(({ message }) => message.includes("a gathered link came"))).toHaveLength(Number(gather));
  });
});

describe("a plain proxy", () => {
  async function between(options = {}) {
    const upstream = await bareServer();
    const via = await launchWith(proxy, upstream.url, options);
    const player = await rawSocket(via.port);
    player.on("error", () => {}).write("0 0 hello\n\n");
    return { via, player, server: await upstream.next() };
  }

  test("changes nothing in a known message but its pair, also one byte at a time from the server", async () => {
    const { player, server } = await between();
    player.write("9 9 chatMSG sif\nhi\n0\n1.5\n\n");
    await server.until("chatMSG");
    expect(`${server.bytes}`).toBe("0 0 hello\n\n0 0 chatMSG sif\nhi\n0\n1.5\n\n");
    await trickle(server, `${OLLEH}0 0 hudText is\n1\né你🙂\n\n0 0 ping f\nx\n\n0 0 ping\n\n`);
    expect((await server.until("error")).values[0]).toBe("bad-value");
    server.end();
    expect((await player.replies).map(({ signature, values }) => [signature, values])).toEqual([
      ["", []],
      ["is", [1, "é你🙂"]],
      ["", []],
    ]);
  });

  test.each(["player", "server"])(
    "stops reading the %s while the other does not read, and loses nothing",
    async (side) => {
      const ends = await between();
      const [sender, reader] = side === "player" ? [ends.player, ends.server] : [ends.server, ends.player];
      const message = Buffer.from(`0 0 big.one s\n${"x".repeat(50_000)}\n\n`);
      if (side === "player") await reader.until("hello");
      reader.removeAllListeners("data").pause();
      expect(await floodUntilStalled(sender, message, 2000)).toBeLessThan(1000);
      let bytes = 0;
      await new Promise((resolve) => {
        const count = ({ length }) => {
          bytes += length;
          if (bytes >= 2000 * message.length) resolve();
        };
        reader.on("data", count).resume();
      });
      expect(bytes).toBe(2000 * message.length);
    },
  );

  test("answers a fault in the end, even if the server never answers ping", async () => {
    const { player, server } = await between({ limits: { closingMs: 20 } });
    server.write(OLLEH);
    await player.until("olleh");
    player.write("0 0 ping i\n\n0 0 my.next\n\n");
    await Promise.all([player.until("error"), server.until("my.next")]);
    expect(outline(server.found)).toEqual(["hello", "ping", "my.next"]);
  });

  test("refuses players, and logs why, when the server speaks something else", async () => {
    const { via, player, server } = await between();
    server.write("HTTP/1.1 400 Bad Request\r\n\r\n");
    expect(outline(await player.replies)).toEqual(["refused"]);
    await via.logged("bad-header");
  });

  test.each(["zstar", "zstar+bin+udp", "ws"])(
    "with delay, jitter and loss, %s still gets all in order, and later",
    async (scheme) => {
      const { via } = await front("zstar", false, lobby, { proxy: { delayMs: 15, jitterMs: 5, loss: 0.05, seed: 1 } });
      const client = await joinAt(via.as(scheme));
      const lines = Array.from({ length: 50 }, (_, n) => `${n}`.padEnd(1000));
      for (const line of lines) client.chat(line);
      expect(await client.ping()).toBeGreaterThan(25);
      expect(chatOf(client)).toEqual(lines.map((line) => `guest1: ${line}`));
    },
  );

  test("does not start as its own server", async () => {
    const server = await start();
    await server.close();
    await expect(proxy(`zstar://localhost:${server.port}/`, { port: server.port })).rejects.toThrow(
      "is this proxy itself",
    );
  });

  test.each([
    ["zstar://localhost/", { unreliable: ["objectmove"] }, "it is spelled objectMove"],
    ["zstar://localhost/", { unreliable: "objectMove" }, "must be a list"],
    ["localhost:1", {}, "is not a z* URL"],
    ["zstar://localhost/", { loss: 5 }, "loss runs from 0 to 1"],
    ["zstar://localhost/", { unreliable: ["bye"] }, "cannot be unreliable"],
  ])("refuses to start for %s with %j", async (url, options, cause) => {
    await expect(proxy(url, { port: 0, ...options })).rejects.toThrow(cause);
  });
});

describe("a gathering proxy", () => {
  test.each([
    [undefined, TOKEN, "takes no gathered link"],
    [TOKEN, "wrong", "token for a gathered link is wrong"],
    [TOKEN, undefined, "needs a token"],
  ])("with the server's token %s and its own %s does not start", async (gatherToken, token, cause) => {
    const server = await start(lobby, { gatherToken });
    await expect(proxy(server.url, { port: 0, gather: { token } })).rejects.toMatchObject({
      code: "connect-failed",
      message: expect.stringContaining(cause),
    });
  });

  test("does not start if its server cannot be reached", async () => {
    const server = await start(lobby, { gatherToken: TOKEN });
    await server.close();
    await expect(proxy(server.url, { port: 0, gather: { token: TOKEN } })).rejects.toMatchObject({
      code: "connect-failed",
      message: expect.stringContaining("nothing is listening there"),
    });
  });

  test("gives the game private messages, channels, controls and true addresses, over one connection", async () => {
    const [addresses, used] = [[], []];
    const game = {
      ...lobby,
      controls: { fire: { description: "fire" } },
      login: ({ address }) => addresses.push(address) > 0,
      onJoin: (room, player) => player.name !== "cy" && room.channel("red").add(player),
      onControl: (_room, player, name, value) => used.push([player.name, name, value]),
    };
    const { server, via } = await front("zstar", true, game);
    const clients = [];
    for (const name of ["ada", "bob", "cy"])
      clients.push(await joinAt(via.url, { name, options: { address: "192.0.2.1" } }));
    [...server.room().players][0].chat("just you");
    clients[1].chat("go", "red");
    clients[2].control("fire", 9);
    for (const client of clients.toReversed()) await client.ping();
    expect(clients.map(chatOf)).toEqual([["just you", "bob: go"], ["bob: go"], []]);
    expect([addresses, used]).toEqual([Array(3).fill("127.0.0.1"), [["cy", "fire", 1]]]);
    expect(server.logs.filter(({ message }) => message.includes("gathered link came"))).toHaveLength(1);

    [...server.room().players][0].kick("out");
    expect((await clients[0].closed).reason).toBe("out");
    await clients[1].close();
    await clients[2].ping();
    expect([...server.room().players].map(({ name }) => name)).toEqual(["cy"]);
  });

  test("counts towards the server's limit, and a player that floods an async handler is closed alone", async () => {
    const game = { ...lobby, messages: { "g.wait": "" }, on: { "g.wait": () => new Promise(() => {}) } };
    const { via } = await front("zstar", true, game, { server: { limits: { connections: 3, queueBytes: 10_000 } } });
    const [flooder, other] = [await joinAt(via.url), await joinAt(via.url)];
    await expect(connect(via.url)).rejects.toThrow("too many connections");
    for (let count = 0; count < 200; count++) flooder.sendMessage(createMessage("g.wait", ""));
    expect((await flooder.closed).error.code).toBe("too-slow");
    await other.ping();
  });

  test("when its link breaks, the server's players on it leave", async () => {
    const left = {};
    left.promise = new Promise((resolve) => Object.assign(left, { resolve }));
    const server = await start(
      { ...lobby, onLeave: (_room, _player, reason) => left.resolve(reason) },
      { gatherToken: TOKEN },
    );
    const link = await rawSocket(server.port);
    link.write(
      `0 0 hello s[*s\np\n2\ngather=1\ntoken=${TOKEN}\n\n8 1 chatMSG si\nnobody\n0\n\n7 1 hello s\nada\n\n7 1 ping\n\n`,
    );
    await link.until("pong");
    link.end();
    expect((await link.replies).map(({ address, port, name }) => `${address} ${port} ${name}`)).toEqual([
      "0 0 olleh",
      "7 1 olleh",
      "7 1 pong",
    ]);
    expect(await left.promise).toContain("its gathered link has closed");
  });

  test("has a queue as large as its players' own would be, so that one broadcast drops nobody", async () => {
    const { server, via } = await front("zstar", true, lobby, { server: { limits: { queueBytes: 500_000 } } });
    const clients = await Promise.all(Array.from({ length: 60 }, () => joinAt(via.url)));
    server.room().sendMessage(createMessage("big.one", "s", "x".repeat(400_000)));
    await Promise.all(clients.map((client) => client.ping()));
    expect(clients.flatMap(({ received }) => outline(received))).toEqual(Array(60).fill("big.one"));
  });

  test("answers a ping to the link, quotes backslashes, and ends the link at its bye", async () => {
    const upstream = await bareServer();
    const starting = launchWith(proxy, upstream.url, { gather: true });
    const server = await upstream.next();
    server.write("0 0 olleh s[*s\nfar\n1\ngather=1\n\n");
    const client = await joinAt((await starting).url);
    client.chat("a\\n");
    await server.until("chatMSG");
    server.write("0 0 ping i\n7\n\n0 0 bye s\ndown\n\n");
    await once(server, "end");
    expect(`${server.bytes}`).toMatch(/\n"a\\u005cn"\n0\n\n0 0 pong i\n7\n\n/);
    expect([client.server.name, await client.closed, outline(client.received)]).toEqual([
      "far",
      { by: "peer", code: "bye", reason: "down" },
      ["bye"],
    ]);
  });

  test("is a host to a server that is only a program", async () => {
    const upstream = await bareServer();
    const starting = launchWith(proxy, upstream.url, { gather: true });
    const server = await upstream.next();
    server.write("0 0 hudText is\n1\nstored\n\n");
    const via = await starting;
    await via.logged("has not confirmed");
    const [ada, bob] = [await joinAt(via.url, { name: "ada" }), await joinAt(via.as("zstar+udp"))];
    await server.until(() => server.found.length === 3);
    expect(server.found.map(({ address, name, values }) => `${address} ${name} ${values[0]}`)).toEqual([
      "0 hello proxy",
      "1 hello ada",
      "2 hello guest2",
    ]);
    await trickle(server, "2 0 chatMSG si\né你🙂\n0\n\n0 0 chatMSG si\nall\n0\n\n");
    await Promise.all([ada, bob].map((client) => untilReceived(client, "all")));
    expect([chatOf(ada), chatOf(bob), bob.scene.ids("hud")]).toEqual([["all"], ["é你🙂", "all"], [1]]);

    ada.sendMessage(createMessage("big.one", "s", "x".repeat(70_000)));
    expect((await ada.closed).error.message).toContain("limit of 65536 bytes");
    server.resetAndDestroy();
    await once(server, "close");
    expect((await bob.closed).reason).toBe("the proxy has lost its server");
  });
});
