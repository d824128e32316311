// A judge of behaviour that is independent of the runner. It holds the same conversations with the original server and
// with a mutant, and compares what they send.
import { setTimeout } from "node:timers/promises";
import { PREAMBLE, ProbeClient } from "./probe-client.mjs";
import { INPUTS, utf8, varint, write } from "./probe-inputs.mjs";

/** @typedef {import("./servers.mjs").Workspace} Workspace */
/** @typedef {(open: () => ProbeClient, stopServer: () => Promise<unknown>) => Promise<unknown>} Conversation */
/** @typedef {Map<string, string[]>} Recording */

const LIMIT = 65_536;
const PAUSE_MS = 3;

/**
 * @param {import("./probe-inputs.mjs").Encoding} encoding
 * @returns {Generator<[string, Conversation]>}
 */
function* conversations(encoding) {
  const opening = encoding === "text" ? "" : PREAMBLE;
  const greeting = (/** @type {string} */ name, /** @type {string[]} */ ...options) =>
    write(encoding, "hello", "s[*s", name, options.length, ...options);
  const hello = opening + greeting("ada");
  const ping = (text = "last") => write(encoding, "ping", "s", text);
  const chat = (/** @type {string} */ text, channel = 0n) => write(encoding, "chatMSG", "si", text, channel);
  const pingOfSize = (/** @type {number} */ size) => ping("x".repeat(size - ping("x".repeat(60_000)).length + 60_000));
  /** @type {(bytes: string) => Conversation} */
  const says = (bytes) => (open) => open().send(bytes).finish();
  /** @type {(bytes: string) => Conversation} */
  const awaitsClose = (bytes) => (open) => open().send(bytes).until();

  for (const [group, inputs] of Object.entries(INPUTS[encoding])) yield [group, says(hello + inputs.join("") + ping())];

  const firstMessages = [
    ...["hello", "olleh", "error", "bye", "other", "9"].flatMap((name) => [
      write(encoding, name),
      write(encoding, name, "s", "ada"),
      write(encoding, name, "i", 1n),
      write(encoding, name, "i"),
      write(encoding, name, "?"),
    ]),
    ...[["gather=1"], ["a=b", "gather="], ["gather=a=b", "a"], ["gather"]].map((options) => greeting("a", ...options)),
    ...["x".repeat(40), " a\x7fb ", utf8("é\u0085".repeat(40))].map((name) => greeting(name)),
  ];
  for (const [index, first] of firstMessages.entries())
    yield [`first message ${index}`, says(opening + first + ping())];

  const typed = encoding === "text" ? "\xef\xbb\xbf \r\n0 0 hello\r\n\r\n" : opening + greeting("a");
  const short = typed + write(encoding, "error", "i") + ping("a");
  for (let end = 0; end < short.length; end++) yield [`input cut at ${end}`, says(short.slice(0, end))];
  for (let at = 0; at < PREAMBLE.length; at++) {
    yield [`opening damaged at ${at}`, says(`${typed.slice(0, at)}x${typed.slice(at + 1)}${ping()}`)];
  }
  yield [
    "a byte at a time",
    async (open) => {
      const client = open();
      for (const byte of `${short + ping("x".repeat(130)).slice(0, 3)}`) await setTimeout(PAUSE_MS, client.send(byte));
      await client.finish();
    },
  ];

  for (const size of [LIMIT - 1, LIMIT, LIMIT + 1]) {
    yield [`a message of ${size} bytes`, says(hello + pingOfSize(size) + pingOfSize(size) + ping())];
    yield [`a first message of ${size} bytes`, says((opening || "\xef\xbb\xbf") + pingOfSize(size) + ping())];
  }
  yield ["an endless message", awaitsClose(hello + pingOfSize(2 * LIMIT).slice(0, -9))];
  yield ["a bad first line or length", awaitsClose(encoding === "text" ? "x\n" : opening + varint(2 ** 32))];
  yield ["a bad second header", says(`${hello}\x01\n\n${ping()}`)];
  yield ["bye", awaitsClose(hello + ping("a") + write(encoding, "bye") + ping())];

  yield [
    "chat among several connections",
    async (open) => {
      const silent = open();
      const listeners = [open(), open()];
      await listeners[0]?.send(write("text", "ping")).until("pong");
      await listeners[1]?.send(PREAMBLE + write("binary", "ping")).until("pong");
      const lines = ["hi", "a\tb", utf8("é🙂".repeat(10_919)), "x".repeat(LIMIT - 28), `x${"\x01".repeat(20_000)}`];
      await says(hello + chat("no", 1n) + chat("no", -1n) + lines.map((line) => chat(line)).join(""))(
        open,
        async () => {},
      );
      for (const client of [silent, ...listeners]) await client.finish();
    },
  ];
  yield [
    "a reader that pauses, and then a half-close",
    async (open) => {
      const paused = open();
      paused.socket.pause();
      paused.send(hello + pingOfSize(60_000).repeat(25));
      await open().send(hello).finish();
      paused.socket.end();
      await setTimeout(50);
      paused.socket.resume();
      await paused.until();
    },
  ];
  yield [
    "resets",
    async (open) => {
      const stayer = open();
      for (let count = 0; count < 10; count++) {
        const client = open();
        await client.send(hello + ping()).until("last");
        client.socket.resetAndDestroy();
      }
      await stayer.send(hello + ping()).finish();
    },
  ];
  if (encoding === "text") return;
  yield [
    "the server stops",
    async (open, stopServer) => {
      const clients = [open(), open().send(hello + ping())];
      await clients[1]?.until("last");
      await Promise.all([stopServer(), ...clients.map((client) => client.until().then(() => client.finish()))]);
    },
  ];
}

/**
 * Starts the server, and yields each conversation's name with what the server sent in it.
 *
 * @param {Workspace} workspace
 * @returns {AsyncGenerator<[string, string[]]>}
 */
async function* converse(workspace) {
  const server = await workspace.start();
  try {
    for (const encoding of /** @type {const} */ (["text", "binary"])) {
      for (const [name, conversation] of conversations(encoding)) {
        /** @type {ProbeClient[]} */
        const clients = [];
        const open = () => {
          const client = new ProbeClient(server.port);
          clients.push(client);
          return client;
        };
        await conversation(open, server.close);
        for (const { socket } of clients) socket.destroy();
        yield [`${encoding}: ${name}`, clients.flatMap((client) => client.transcript())];
      }
    }
  } finally {
    await server.close();
  }
}

/**
 * @param {Workspace} workspace
 * @returns {Promise<Recording>}
 */
export async function record(workspace) {
  const recording = new Map();
  for await (const [name, transcript] of converse(workspace)) recording.set(name, transcript);
  return recording;
}

/**
 * Describes the first thing that the server does differently from the recording. Returns undefined if there is none.
 *
 * @param {Workspace} workspace
 * @param {Recording} original
 */
export async function findDifference(workspace, original) {
  for await (const [name, actual] of converse(workspace)) {
    const expected = original.get(name) ?? [];
    const at = [...expected, "the end"].findIndex((message, index) => message !== (actual[index] ?? "the end"));
    const show = (/** @type {string[]} */ transcript) => JSON.stringify(transcript[at]?.slice(0, 60));
    if (at >= 0) return `${name}, reply ${at}: ${show(actual)} instead of ${show(expected)}`;
  }
  return undefined;
}
