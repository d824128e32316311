// A child process of load.test.ts that runs misbehaving clients against the test's own server, on loopback. KINDS lists
// the kinds of misbehaviour. Each keeps a fixed number of connections open, and reconnects until the test ends.
import { createSocket } from "node:dgram";
import { connect } from "node:net";
import { setPriority } from "node:os";
import { protocol, serveCommands } from "./commands.mjs";

const { createMessage, encode, writePacket } = protocol;

/** @typedef {import("node:net").Socket} Socket */
/** @typedef {import("zstar/protocol").Message} Message */

const HOST = "127.0.0.1";
const UPGRADE =
  "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
/** A counter that makes names and choices differ from one use to the next. */
let serial = 0;
let bytesSent = 0;
let connections = 0;

const hello = (/** @type {string} */ room) => createMessage("hello", "s[*s", "", [`room=${room}`]);
const times = (/** @type {number} */ count, /** @type {() => Message} */ make) => Array.from({ length: count }, make);
const binary = (/** @type {number[]} */ ...bytes) =>
  Buffer.concat([encode("binary", [hello("main")]), Buffer.from(bytes)]);

/** @param {Socket} socket @param {Uint8Array | string} bytes */
function write(socket, bytes) {
  bytesSent += bytes.length;
  return socket.write(bytes);
}

/**
 * Makes a client that writes `start`, and then the results of `next` as fast as the server accepts them.
 *
 * @param {Uint8Array | string} start
 * @param {() => Uint8Array | string} next
 */
const floodBytes = (start, next) => (/** @type {Socket} */ socket) => {
  const writeNext = () => {
    if (socket.destroyed) return;
    const hasRoom = write(socket, next());
    if (hasRoom) setImmediate(writeNext);
  };
  socket.on("drain", () => setImmediate(writeNext));
  write(socket, start);
  writeNext();
};

/**
 * Makes a client that joins a room and floods it with a batch of messages. With `isFresh`, each batch is made anew.
 *
 * @param {"text" | "binary"} format
 * @param {string} room
 * @param {() => Message[]} batch
 */
const floodMessages = (format, room, batch, isFresh = false) => {
  const next = () => encode(format, batch(), { preamble: false });
  const same = next();
  return floodBytes(encode(format, [hello(room)]), isFresh ? next : () => same);
};

const RUBBISH = Buffer.alloc(65_536, 0xff);
const EMPTY_FRAMES = Buffer.from("\x81\x80\0\0\0\0".repeat(10_000), "latin1");

/**
 * Makes a client that sends `start` and then rubbish, and keeps sending after the server has closed its side.
 *
 * @param {Uint8Array | string} start
 */
const floodAfterClose = (start) => (/** @type {Socket} */ socket) => {
  socket.allowHalfOpen = true;
  floodBytes(start, () => RUBBISH)(socket);
};

const echoes = () => times(2000, () => createMessage("test.echo", "s", "x"));
const pings = () => times(2000, () => createMessage("ping", "i", 1));
const chat = () => times(500, () => createMessage("chatMSG", "si", "x".repeat(40), 0));
const signatures = () =>
  times(500, () => ({
    ...createMessage(`new.n${serial++}`, ""),
    signature: `[${1 + (serial % 3)}i`,
    values: [Array(1 + (serial % 3)).fill(0)],
  }));

/**
 * Sends valid messages one byte at a time.
 *
 * @param {Socket} socket
 */
function dribble(socket) {
  const bytes = encode(serial++ % 2 ? "text" : "binary", [
    hello("main"),
    ...times(200, () => createMessage("test.echo", "s", "é你🙂")),
  ]);
  let at = 0;
  const timer = setInterval(() => (at < bytes.length ? write(socket, bytes.subarray(at, ++at)) : socket.end()), 20);
  socket.on("close", () => clearInterval(timer));
}

/** Starts of messages and WebSocket frames that declare a huge length. */
const LENGTHS = [
  binary(0xff, 0xff, 0xff, 0xff, 0x0f),
  binary(0xf0, 0xff, 0x3f, 0x0a),
  binary(12, 0, 1, 0x61, 3, 0x5b, 0x2a, 0x69, 0xff, 0xff, 0xff, 0xff, 0x0f),
  Buffer.from("0 0 a [*s\n4294967295\n"),
  Buffer.from("0 0 a [65535d[65535d[65535d\n"),
  Buffer.concat([Buffer.from(UPGRADE), Buffer.from([0x82, 0xff, 0, 0, 1, 0, 0, 0, 0, 0, 1, 2, 3, 4])]),
];
/** Starts of connections that stop before the greeting is complete, for text, WebSocket, TLS and binary. */
const STARTS = ["", "0 0 hel", UPGRADE.slice(0, 60), UPGRADE, "\x16\x03\x01\x02", "\xfaz"].map((text) =>
  Buffer.from(text, "latin1"),
);

/**
 * Makes a client that sends one of `choices`, falls silent, and then resets the connection.
 *
 * @param {Buffer[]} choices
 */
const sendAndReset = (choices) => (/** @type {Socket} */ socket) => {
  write(socket, /** @type {Buffer} */ (choices[serial++ % choices.length]));
  socket.setTimeout(200 + (serial % 1000), () => socket.resetAndDestroy());
};

const longChat = () => [createMessage("chatMSG", "si", "x".repeat(60_000), 0)];
const lookups = () => times(500, () => createMessage("test.look", "s", `${serial++}`.padEnd(150, "x")));
const movesAndPings = () =>
  times(500, () => (serial++ % 2 ? createMessage("ping", "") : createMessage("test.move", "ff", serial % 50, 0)));

/**
 * The greeting for kinds with hundreds of connections, which join a separate room. In the measured player's room, most
 * of the server's time would go to sending that player's moves to all of them.
 */
const CROWD_HELLO = encode("binary", [hello("crowd")]);

/**
 * Makes a client that repeats one message, whose only value is an array of `count` copies of `value`.
 *
 * @param {"text" | "binary"} format
 * @param {string} signature
 * @param {unknown} value
 * @param {number} count
 */
function floodArray(format, signature, value, count, start = format === "text" ? "" : encode("binary", [])) {
  /** @type {Uint8Array | undefined} */
  let bytes;
  const next = () => {
    const message = { ...createMessage("x.y", ""), signature, values: [Array(count).fill(value)] };
    bytes ??= encode(format, [message], { preamble: false });
    return bytes;
  };
  return floodBytes(start, next);
}

/**
 * Makes a client that joins with a request to be resumable, and resets the connection at the first reply.
 *
 * @param {() => string} room
 */
const joinAndDrop = (room) => (/** @type {Socket} */ socket) => {
  write(socket, encode("text", [createMessage("hello", "s[*s", "", [`room=${room()}`, "resume=new"])]));
  socket.once("data", () => socket.resetAndDestroy());
};

/**
 * Makes a client that sends a message of about 1 MiB except for its end.
 *
 * @param {Buffer} start
 */
const unfinished = (start) => (/** @type {Socket} */ socket) => {
  write(socket, start);
  write(socket, NEARLY_A_MEBIBYTE);
};
const NEARLY_A_MEBIBYTE = Buffer.alloc(1_040_000, 0x61);
const LONG_FRAME = Buffer.concat([
  Buffer.from(UPGRADE),
  Buffer.from([0x82, 0xff, 0, 0, 0, 0, 0, 0x0f, 0xff, 0, 0, 0, 0, 0]),
]);
const PONG_FRAMES = Buffer.from("\x8a\x80\0\0\0\0".repeat(10_000), "latin1");
const REQUESTS = "GET /health HTTP/1.1\r\nHost: a\r\n\r\n".repeat(2000);

/**
 * The kinds of misbehaviour, by the names that load.test.ts uses. Each is a list of groups of connections.
 *
 * @type {Record<string, [count: number, act: (socket: Socket) => unknown, neverReads?: boolean][]>}
 */
const KINDS = {
  "dribbled bytes": [[200, dribble]],
  floods: [
    [1, floodMessages("text", "main", echoes)],
    [1, floodMessages("binary", "main", echoes)],
    [1, floodMessages("binary", "main", pings)],
    [1, floodMessages("binary", "elsewhere", chat)],
  ],
  "floods of chat in the player's room": [[4, floodMessages("binary", "main", chat)]],
  "floods of long chat lines in the player's room": [[20, floodMessages("binary", "main", longChat)]],
  "megabytes of tiny values": [
    [4, floodArray("binary", "[*b", new Uint8Array(), 1_048_000)],
    [2, floodArray("binary", "[*b", new Uint8Array(), 65_000)],
    [2, floodArray("binary", "[*s", "é", 65_000)],
    [2, floodArray("binary", "[*i", 0, 260_000)],
    [2, floodArray("text", "[*f", 0.5, 260_000)],
    [2, floodArray("text", "[*s", "a", 65_000)],
    [2, floodArray("binary", "[*f", Math.fround(1.2345678e-20), 60_000)],
  ],
  "empty byte arrays on many connections": [[400, floodArray("binary", "[*b", new Uint8Array(), 65_000, CROWD_HELLO)]],
  "unfinished megabytes": [
    [400, unfinished(Buffer.from([...CROWD_HELLO, 0xf0, 0xff, 0x3f]))],
    [400, unfinished(LONG_FRAME)],
  ],
  "joins and drops": [[32, joinAndDrop(() => "main")]],
  "changes and pings in a room with views": [[4, floodMessages("binary", "world", movesAndPings)]],
  "lookups of missing named objects": [[2, floodMessages("binary", "main", lookups, true)]],
  "silent connections past the limit": [[17_000, () => {}]],
  "abandoned rooms that would tick": [[8, joinAndDrop(() => `busy/${serial++}`)]],
  "a ticking room for each connection": [
    [1100, (socket) => write(socket, encode("text", [hello(`busy/${serial++}`)]))],
  ],
  "pipelined HTTP requests": [[10, floodBytes("", () => REQUESTS)]],
  "floods after a close": [
    [5, floodAfterClose("0 0 hello\n\n0 0 bye\n\n")],
    [5, floodAfterClose(UPGRADE)],
    [5, floodAfterClose(UPGRADE.replace("Host", "Origin: http://example.org\r\nHost"))],
    [5, floodAfterClose("\x16")],
  ],
  "floods of empty WebSocket frames": [
    [4, floodBytes(UPGRADE, () => EMPTY_FRAMES)],
    [4, floodBytes(UPGRADE, () => PONG_FRAMES)],
  ],
  "new signatures": [
    [1, floodMessages("text", "main", signatures, true)],
    [1, floodMessages("binary", "main", signatures, true)],
  ],
  "new room names": [
    [
      10,
      (socket) => {
        if (write(socket, encode("text", [hello(`room${serial++}`)]))) socket.end();
      },
    ],
  ],
  "huge declared lengths": [[200, sendAndReset(LENGTHS)]],
  "clients that never read": [
    [
      10,
      floodMessages("binary", "main", () => times(50, () => createMessage("test.echo", "s", "x".repeat(1000)))),
      true,
    ],
  ],
  "abandoned handshakes": [[500, sendAndReset(STARTS)]],
};

/**
 * Opens a connection and runs `act` on it. Whenever the connection closes, it is opened again.
 *
 * @param {number} port
 * @param {(socket: Socket) => unknown} act
 * @param {boolean} neverReads
 */
function keepConnected(port, act, neverReads) {
  const socket = connect({ port, host: HOST, noDelay: true }, () => {
    connections++;
    act(socket);
  });
  socket.on("error", () => {}).on("close", () => setTimeout(keepConnected, 5, port, act, neverReads));
  if (neverReads) socket.pause();
  else socket.resume();
}

/**
 * Keeps sending UDP `open` packets with new ids, and never answers the server's cookie.
 *
 * @param {number} port
 */
function floodUdpOpens(port) {
  const socket = createSocket("udp4");
  setInterval(() => {
    for (let count = 0; count < 20; count++)
      socket.send(
        writePacket("binary", { kind: "open", id: (++serial).toString(16).padStart(16, "0"), cookie: "0".repeat(16) }),
        port,
        HOST,
      );
  }, 10);
}

// This process stands in for other machines, so it should not take CPU time from the server and the measured player.
setPriority(19);
serveCommands({
  start(port, wanted) {
    for (const kind of wanted) {
      // Spread the connections over time, so that the backlog of the listening socket does not overflow.
      for (const [count, act, neverReads = false] of KINDS[kind] ?? [])
        for (let made = 0; made < count; made++) setTimeout(keepConnected, made / 4, port, act, neverReads);
      if (kind === "abandoned handshakes") floodUdpOpens(port);
    }
  },
  effort: () => ({ bytesSent, connections }),
});
