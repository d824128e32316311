// Clients that treat the test's own server badly, on loopback. Each kind keeps so many connections going until the test ends.
import { createSocket } from "node:dgram";
import { connect } from "node:net";
import { setPriority } from "node:os";
import { obey, protocol } from "./commands.mjs";

const { createMessage, encode, writePacket } = protocol;

/** @typedef {import("node:net").Socket} Socket */
/** @typedef {import("zstar/protocol").Message} Message */

const HOST = "127.0.0.1";
const UPGRADE =
  "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
let [serial, bytesSent, connections] = [0, 0, 0];

const hello = (/** @type {string} */ room) => createMessage("hello", "s[*s", "", [`room=${room}`]);
const times = (/** @type {number} */ count, /** @type {() => Message} */ make) => Array.from({ length: count }, make);
const binary = (/** @type {number[]} */ ...bytes) =>
  Buffer.concat([encode("binary", [hello("main")]), Buffer.from(bytes)]);

/** @param {Socket} socket @param {Uint8Array | string} bytes */
function write(socket, bytes) {
  bytesSent += bytes.length;
  return socket.write(bytes);
}

/** Writes as fast as the server takes it. @param {Uint8Array | string} start @param {() => Uint8Array | string} next */
const pouringBytes = (start, next) => (/** @type {Socket} */ socket) => {
  const pour = () => !socket.destroyed && write(socket, next()) && setImmediate(pour);
  write(
    socket.on("drain", () => setImmediate(pour)),
    start,
  );
  pour();
};

/** @param {"text" | "binary"} format @param {string} room @param {() => Message[]} batch */
const pouring = (format, room, batch, isFresh = false) => {
  const next = () => encode(format, batch(), { preamble: false });
  const same = next();
  return pouringBytes(encode(format, [hello(room)]), isFresh ? next : () => same);
};

const RUBBISH = Buffer.alloc(65_536, 0xff);
const EMPTY_FRAMES = Buffer.from("\x81\x80\0\0\0\0".repeat(10_000), "latin1");

/** Takes no notice that the server has closed its side. @param {Uint8Array | string} start */
const unwanted = (start) => (/** @type {Socket} */ socket) =>
  pouringBytes(start, () => RUBBISH)(Object.assign(socket, { allowHalfOpen: true }));

const echoes = () => times(2000, () => createMessage("test.echo", "s", "x"));
const pings = () => times(2000, () => createMessage("ping", "i", 1));
const chat = () => times(500, () => createMessage("chatMSG", "si", "x".repeat(40), 0));
const signatures = () =>
  times(500, () => ({
    ...createMessage(`new.n${serial++}`, ""),
    signature: `[${1 + (serial % 3)}i`,
    values: [Array(1 + (serial % 3)).fill(0)],
  }));

/** @param {Socket} socket */
function dribble(socket) {
  const bytes = encode(serial++ % 2 ? "text" : "binary", [
    hello("main"),
    ...times(200, () => createMessage("test.echo", "s", "é你🙂")),
  ]);
  let at = 0;
  const timer = setInterval(() => (at < bytes.length ? write(socket, bytes.subarray(at, ++at)) : socket.end()), 20);
  socket.on("close", () => clearInterval(timer));
}

const LENGTHS = [
  binary(0xff, 0xff, 0xff, 0xff, 0x0f),
  binary(0xf0, 0xff, 0x3f, 0x0a),
  binary(12, 0, 1, 0x61, 3, 0x5b, 0x2a, 0x69, 0xff, 0xff, 0xff, 0xff, 0x0f),
  Buffer.from("0 0 a [*s\n4294967295\n"),
  Buffer.from("0 0 a [65535d[65535d[65535d\n"),
  Buffer.concat([Buffer.from(UPGRADE), Buffer.from([0x82, 0xff, 0, 0, 1, 0, 0, 0, 0, 0, 1, 2, 3, 4])]),
];
const STARTS = ["", "0 0 hel", UPGRADE.slice(0, 60), UPGRADE, "\x16\x03\x01\x02", "\xfaz"].map((text) =>
  Buffer.from(text, "latin1"),
);

/** @param {Buffer[]} choices */
const abandoning = (choices) => (/** @type {Socket} */ socket) => {
  write(socket, /** @type {Buffer} */ (choices[serial++ % choices.length]));
  socket.setTimeout(200 + (serial % 1000), () => socket.resetAndDestroy());
};

const longChat = () => [createMessage("chatMSG", "si", "x".repeat(60_000), 0)];
const lookups = () => times(500, () => createMessage("test.look", "s", `${serial++}`.padEnd(150, "x")));
const movesAndPings = () =>
  times(500, () => (serial++ % 2 ? createMessage("ping", "") : createMessage("test.move", "ff", serial % 50, 0)));

/** The crowds join a room of their own. In the player's, most of the time would go to sending its moves to hundreds. */
const CROWD_HELLO = encode("binary", [hello("crowd")]);

/** One message of an array, again and again. @param {"text" | "binary"} format @param {string} signature @param {unknown} value @param {number} count */
function pouringArray(format, signature, value, count, start = format === "text" ? "" : encode("binary", [])) {
  /** @type {Uint8Array | undefined} */
  let bytes;
  const next = () => {
    const message = { ...createMessage("x.y", ""), signature, values: [Array(count).fill(value)] };
    bytes ??= encode(format, [message], { preamble: false });
    return bytes;
  };
  return pouringBytes(start, next);
}

/** Joins so that it can resume, and breaks the connection at the first reply. @param {() => string} room */
const dropping = (room) => (/** @type {Socket} */ socket) => {
  write(socket, encode("text", [createMessage("hello", "s[*s", "", [`room=${room()}`, "resume=new"])]));
  socket.once("data", () => socket.resetAndDestroy());
};

/** Sends all but the end of a message of 1 MiB. @param {Buffer} start */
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

/** @type {Record<string, [count: number, act: (socket: Socket) => unknown, isDeaf?: boolean][]>} */
const KINDS = {
  "dribbled bytes": [[200, dribble]],
  floods: [
    [1, pouring("text", "main", echoes)],
    [1, pouring("binary", "main", echoes)],
    [1, pouring("binary", "main", pings)],
    [1, pouring("binary", "elsewhere", chat)],
  ],
  "floods of chat in the player's room": [[4, pouring("binary", "main", chat)]],
  "floods of long chat lines in the player's room": [[20, pouring("binary", "main", longChat)]],
  "megabytes of tiny values": [
    [4, pouringArray("binary", "[*b", new Uint8Array(), 1_048_000)],
    [2, pouringArray("binary", "[*b", new Uint8Array(), 65_000)],
    [2, pouringArray("binary", "[*s", "é", 65_000)],
    [2, pouringArray("binary", "[*i", 0, 260_000)],
    [2, pouringArray("text", "[*f", 0.5, 260_000)],
    [2, pouringArray("text", "[*s", "a", 65_000)],
    [2, pouringArray("binary", "[*f", Math.fround(1.2345678e-20), 60_000)],
  ],
  "empty byte arrays on many connections": [
    [400, pouringArray("binary", "[*b", new Uint8Array(), 65_000, CROWD_HELLO)],
  ],
  "unfinished megabytes": [
    [400, unfinished(Buffer.from([...CROWD_HELLO, 0xf0, 0xff, 0x3f]))],
    [400, unfinished(LONG_FRAME)],
  ],
  "joins and drops": [[32, dropping(() => "main")]],
  "changes and pings in a room with views": [[4, pouring("binary", "world", movesAndPings)]],
  "lookups of missing named objects": [[2, pouring("binary", "main", lookups, true)]],
  "silent connections past the limit": [[17_000, () => {}]],
  "abandoned rooms that would tick": [[8, dropping(() => `busy/${serial++}`)]],
  "a ticking room for each connection": [
    [1100, (socket) => write(socket, encode("text", [hello(`busy/${serial++}`)]))],
  ],
  "pipelined HTTP requests": [[10, pouringBytes("", () => REQUESTS)]],
  "floods after a close": [
    [5, unwanted("0 0 hello\n\n0 0 bye\n\n")],
    [5, unwanted(UPGRADE)],
    [5, unwanted(UPGRADE.replace("Host", "Origin: http://example.org\r\nHost"))],
    [5, unwanted("\x16")],
  ],
  "floods of empty WebSocket frames": [
    [4, pouringBytes(UPGRADE, () => EMPTY_FRAMES)],
    [4, pouringBytes(UPGRADE, () => PONG_FRAMES)],
  ],
  "new signatures": [
    [1, pouring("text", "main", signatures, true)],
    [1, pouring("binary", "main", signatures, true)],
  ],
  "new room names": [[10, (socket) => write(socket, encode("text", [hello(`room${serial++}`)])) && socket.end()]],
  "huge declared lengths": [[200, abandoning(LENGTHS)]],
  "clients that never read": [
    [10, pouring("binary", "main", () => times(50, () => createMessage("test.echo", "s", "x".repeat(1000)))), true],
  ],
  "abandoned handshakes": [[500, abandoning(STARTS)]],
};

/** @param {number} port @param {(socket: Socket) => unknown} act @param {boolean} isDeaf */
function keepUp(port, act, isDeaf) {
  const socket = connect({ port, host: HOST, noDelay: true }, () => ++connections && act(socket));
  socket.on("error", () => {}).on("close", () => setTimeout(keepUp, 5, port, act, isDeaf));
  if (isDeaf) socket.pause();
  else socket.resume();
}

/** Opens and never answers the cookie. @param {number} port */
function knock(port) {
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

// It stands for other machines, and so should not take the cores that the server and the player have.
setPriority(19);
obey({
  start(port, wanted) {
    for (const kind of wanted) {
      // In waves, so that the queue of the listening socket does not overflow.
      for (const [count, act, isDeaf = false] of KINDS[kind] ?? [])
        for (let made = 0; made < count; made++) setTimeout(keepUp, made / 4, port, act, isDeaf);
      if (kind === "abandoned handshakes") knock(port);
    }
  },
  effort: () => ({ bytesSent, connections }),
});
