import { once } from "node:events";
import { existsSync } from "node:fs";
import { connect as connectTcp } from "node:net";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { connect as connectTls } from "node:tls";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { decode, encode } from "../../protocol/index.ts";
import { connect, createMessage, serve } from "../index.ts";
import {
  chatOf,
  exchangeRaw,
  joinAt,
  lobby,
  outline,
  rawSocket,
  scratchFolder,
  selfSigned,
  start,
} from "../sdk.fixture.ts";
import { createOriginCheck } from "../transport/http/origin.ts";

const tls = selfSigned();
const CHAT = "0 0 chatMSG si\nhi\n0\n\n";

test("clients on every carrier and encoding share one room on one port, and all get bye", async () => {
  const unix = join(scratchFolder(), "game.sock");
  const server = await start(lobby, { tls, unix });
  const at = `localhost:${server.port}/r`;
  const ways = [
    ...["zstar", "zstar+bin", "zstar+udp", "zstar+bin+udp", "zstar+tls", "zstar+bin+tls"].map((scheme) => [
      `${scheme}://${at}`,
    ]),
    ...["zstar+unix", "zstar+bin+unix"].map((scheme) => [`${scheme}://${unix}?room=r`]),
    ...["ws", "wss"].flatMap((scheme) => ["text", "binary"].map((encoding) => [`${scheme}://${at}`, encoding])),
  ];
  const clients = await Promise.all(
    ways.map(([url, encoding], index) => joinAt(url, { name: `${index}`, encoding, tls: { ca: tls.cert } })),
  );
  for (const client of clients) {
    client.chat("é你🙂\n\n");
    await client.ping();
  }
  const all = createMessage(
    "every.type",
    "ilfdsb[2f[*s",
    -1,
    2n ** 53n + 1n,
    -0,
    5e-324,
    "",
    Uint8Array.of(0, 255),
    [0.5, 1],
    [" "],
  );
  server.room("r").sendMessage(all);
  await server.close("the end");

  for (const client of clients) {
    expect(await client.closed).toEqual({ by: "peer", code: "bye", reason: "the end" });
    expect(chatOf(client)).toEqual(ways.map((_, index) => `${index}: é你🙂\n\n`));
    expect([client.received.at(-2), client.received]).toEqual([all, clients[0].received]);
  }
  expect(existsSync(unix)).toBe(false);
});

describe("a bare socket", () => {
  test("gets olleh and its chat line, with no greeting", async () => {
    const replies = await exchangeRaw((await start()).port, CHAT);
    expect(replies.map(({ values }) => values)).toEqual([
      ["lobby", ["version=1", "room=main", "player=guest1", "id=1", "calls=1"]],
      ["guest1: hi", 0],
    ]);
  });

  test.each(["text", "binary"])("can send %s one byte at a time", async (format) => {
    const socket = await rawSocket((await start()).port, format);
    const ping = createMessage("ping", "s", "é你🙂");
    for (const byte of encode(format, [ping]))
      await new Promise((written) => socket.write(Uint8Array.of(byte), () => setImmediate(written)));
    await socket.until("pong");
    expect((await socket.end().replies).at(-1).values).toEqual(ping.values);
  });

  test.each([
    ["a byte-order mark and CRLF", `\ufeff${CHAT.replaceAll("\n", "\r\n")}`, ["olleh", "chatMSG"]],
    [
      "the original's messages that only servers send",
      "0 0 meshAC3D si\nhttp://localhost/~arty/inn.ac\n0\n\n0 0 object ii[3f\n0\n0\n0\n0\n-30\n\n",
      ["olleh", "not-allowed", "not-allowed"],
    ],
    ["a fault between two messages", `${CHAT}0 0 ping f\n1,5\n\n${CHAT}`, ["olleh", "chatMSG", "bad-value", "chatMSG"]],
    ["a message cut short", `${CHAT}0 0 chatMSG si\nhi\n0\n`, ["olleh", "chatMSG", "bad-count"]],
    ["a first line that is no header", `hello\n\n${CHAT}`, ["bad-header"]],
    ["a message of exactly 1 MiB", `0 0 ping s\n${"x".repeat(2 ** 20 - 13)}\n\n`, ["olleh", "pong"]],
    [
      "one byte more, and much behind it",
      `${CHAT}0 0 ping s\n${"x".repeat(2 ** 20 - 12)}\n\n${CHAT.repeat(100_000)}`,
      ["olleh", "chatMSG", "too-large"],
    ],
    ["nothing", "", []],
  ])("that sends %s", async (_what, input, replies) => {
    expect(outline(await exchangeRaw((await start()).port, input))).toEqual(replies);
  });

  test.each([
    ["a huge length", "fa7a2a310a ffffffff0f", ["too-large"]],
    ["an unreadable length", "fa7a2a310a ffffffffff", ["bad-frame"]],
    ["a wrong preamble", "fa7a2a320a", ["bad-frame"]],
  ])("that sends %s in binary is closed by the server", async (_what, hex, replies) => {
    const socket = await rawSocket((await start()).port, "binary");
    socket.write(Buffer.from(hex.replace(" ", ""), "hex"));
    expect(outline(await socket.replies)).toEqual(replies);
  });

  test("that corrupts its TLS is closed", async () => {
    const server = await start(lobby, { tls });
    const wire = connectTcp(server.port, "127.0.0.1").on("error", () => {});
    const secure = connectTls({
      socket: Duplex.from({ readable: wire, writable: wire }),
      ca: tls.cert,
      host: "localhost",
    });
    await once(
      secure.on("error", () => {}),
      "secureConnect",
    );
    secure.write(CHAT);
    await once(secure, "data");
    const closed = new Promise((resolve) => wire.on("close", resolve));
    wire.write(Buffer.concat([Buffer.of(0x17, 3, 3, 0, 32), Buffer.alloc(32)]));
    await closed;
    await expect.poll(() => server.room().players.size, { timeout: 30_000 }).toBe(0);
  });

  test("can close its sending side inside TLS", async () => {
    const { port } = await start(lobby, { tls });
    const socket = connectTls({ port, host: "127.0.0.1", ca: tls.cert }).end(CHAT);
    expect(outline(decode("text", Buffer.concat(await socket.toArray())))).toEqual(["olleh", "chatMSG"]);
  });
});

describe("a connection that never finishes a first message", () => {
  const limits = { greetingMs: 100 };

  test.each(["", "0 0 chatMSG si\nhi\n", "\n\n"])("%j is told so and closed", async (opening) => {
    const socket = await rawSocket((await start(lobby, { limits })).port);
    socket.write(opening);
    expect(outline(await socket.replies)).toEqual(["timeout"]);
  });

  test.each(["GET / HT", "\x16\x03\x01"])("%j is closed", async (opening) => {
    const socket = await rawSocket((await start(lobby, { limits, tls })).port);
    socket.write(opening);
    // A busy machine can read the opening only after the time is up, and then says so.
    expect([[], ["timeout"]]).toContainEqual(outline(await socket.replies));
  });
});

test("past the connection limit a client is refused in its own encoding, until a place is free", async () => {
  const server = await start(lobby, { limits: { connections: 2 } });
  const silent = await rawSocket(server.port);
  await joinAt(server.url);
  for (const scheme of ["zstar", "zstar+bin", "ws"]) {
    await expect(connect(`${scheme}://127.0.0.1:${server.port}/`)).rejects.toMatchObject({ code: "refused" });
  }
  expect(outline(await (await rawSocket(server.port)).replies)).toEqual(["refused"]);
  await silent.end().replies;
  await expect.poll(() => joinAt(server.url).then(() => "joined", String)).toBe("joined");
});

test("TLS is checked by default, and a server without it says so", async () => {
  const url = `zstar+tls://127.0.0.1:${(await start(lobby, { tls })).port}/`;
  await expect(connect(url)).rejects.toThrow("self-signed");
  await expect(connect(url.replace("zstar+tls", "wss"))).rejects.toThrow("self-signed");
  expect((await joinAt(url, { tls: { rejectUnauthorized: false } })).server.name).toBe("lobby");
  await expect(connect(`zstar+tls://127.0.0.1:${(await start()).port}/`)).rejects.toThrow("does not speak TLS");
});

test("a port in use rejects, and leaves nothing running", async () => {
  const { port } = await start();
  const closed = [];
  await expect(serve({ name: "g", onClose: ({ name }) => closed.push(name) }, { port })).rejects.toMatchObject({
    code: "EADDRINUSE",
  });
  expect(closed).toEqual(["main"]);
});

test("an HTTP request gets a page, and its body is never read as messages", async () => {
  const server = await start();
  const ada = await joinAt(server.url);
  expect(await (await fetch(`http://127.0.0.1:${server.port}/`)).text()).toContain("lobby, a z* server");
  expect((await fetch(`http://127.0.0.1:${server.port}/`, { method: "POST", body: `\n\n${CHAT}` })).status).toBe(404);
  await ada.ping();
  expect(ada.received).toEqual([]);
});

const UPGRADE = `GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${"A".repeat(22)}==\r\n`;

async function answerTo(...pieces) {
  const socket = connectTcp({ port: (await start()).port, host: "127.0.0.1", allowHalfOpen: true });
  const answer = [];
  socket.on("data", (bytes) => answer.push(bytes)).end(Buffer.concat(pieces.map((piece) => Buffer.from(piece))));
  await once(socket, "close");
  return Buffer.concat(answer).toString("latin1");
}

test("of pipelined HTTP requests, only the first is answered", async () => {
  const answer = await answerTo("GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(5));
  expect(answer.match(/HTTP\/1.1 \d+/g)).toEqual(["HTTP/1.1 200"]);
});

test.each([
  ["a bye", "0 0 hello\n\n0 0 bye\n\n", "0 0 olleh"],
  ["a bad WebSocket frame", `${UPGRADE}\r\n`, "\x88\x02\x03\xea"],
  ["a refused origin", `${UPGRADE}Origin: https://evil.example\r\n\r\n`, "403"],
])("megabytes that follow %s are read to their end, so no reset destroys the answer", async (_what, first, wanted) => {
  expect(await answerTo(first, Buffer.alloc(2 ** 23, 0xff))).toContain(wanted);
});

describe("WebSocket", () => {
  async function open(port, path = "", protocols = [], options = {}) {
    const socket = new WebSocket(`ws://127.0.0.1:${port}/${path}`, protocols, options);
    const packets = [];
    socket.on("message", (bytes, isBinary) => packets.push({ bytes, isBinary }));
    await once(socket, "open");
    onTestFinished(() => socket.terminate());
    const replies = once(socket, "close").then(() =>
      packets.flatMap(({ bytes, isBinary }) => decode(isBinary ? "binary" : "text", bytes, { source: "packets" })),
    );
    return Object.assign(socket, { replies, packets });
  }

  test("with no subprotocol is text, and takes its room from the path", async () => {
    const socket = await open((await start()).port, "caf%C3%A9");
    socket.send(`${CHAT}0 0 bye\n\n`);
    const replies = await socket.replies;
    expect([outline(replies), replies[0].values[1][1]]).toEqual([["olleh", "chatMSG"], "room=café"]);
    expect(socket.packets.some(({ isBinary }) => isBinary)).toBe(false);
  });

  test("takes the first subprotocol that it speaks, and binary has no preamble", async () => {
    const socket = await open((await start()).port, "", ["chat", "zstar.bin", "zstar.text"]);
    socket.send(Buffer.from("020600", "hex"));
    expect([socket.protocol, outline(await socket.replies)]).toEqual(["zstar.bin", ["olleh"]]);
  });

  test("never joins a message across packets", async () => {
    const socket = await open((await start()).port);
    for (const packet of [CHAT, "0 0 ping i\n-3", "0 0 ping\n\n0 0 bye\n\n"]) socket.send(packet);
    expect(outline(await socket.replies)).toEqual(["olleh", "chatMSG", "bad-count", "pong"]);
  });

  test("says too-large before it closes", async () => {
    const socket = await open((await start()).port);
    const closed = once(socket, "close");
    socket.send(CHAT);
    socket.send(`0 0 ping s\n${"x".repeat(2 ** 20)}\n\n`);
    expect([outline(await socket.replies), (await closed)[0]]).toEqual([["olleh", "chatMSG", "too-large"], 1009]);
  });

  test("refuses a foreign page, another subprotocol and a bad path", async () => {
    const server = await start(lobby, { origins: ["https://Game.example/"] });
    await expect(open(server.port, "", [], { origin: "https://evil.example" })).rejects.toThrow("403");
    await expect(open(server.port, "", ["chat"])).rejects.toThrow("400");
    await expect(open(server.port, "%zz")).rejects.toThrow("400");
    expect((await open(server.port, "", [], { origin: "https://game.example" })).readyState).toBe(WebSocket.OPEN);
    expect(server.logs).toEqual([{ level: "warn", message: expect.stringContaining("https://evil.example") }]);
  });

  test.each([
    ["no page", undefined, "x", true, true],
    ["a page on this machine", "http://localhost:5173", "127.0.0.1:7777", true, true],
    ["a sandboxed page", "null", "127.0.0.1:7777", true, false],
    ["a look-alike name", "http://localhost.evil.example", "127.0.0.1:7777", true, false],
    ["a name rebound to loopback", "http://evil.example:7777", "evil.example:7777", true, false],
    ["a public server's own page", "https://game.example", "game.example:443", false, true],
    ["another port of that host", "https://game.example:8080", "game.example", false, false],
    ["a visitor's local page", "http://localhost", "game.example", false, false],
  ])("origin check: %s", (_what, origin, host, onLoopback, allowed) => {
    const isAllowedBy = (origins) => createOriginCheck(origins, () => onLoopback)(origin, { host }) !== "refused";
    expect(isAllowedBy([])).toBe(allowed);
    expect(isAllowedBy(["*"])).toBe(true);
  });
});
