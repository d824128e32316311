import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { connect as connectTcp } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createReader } from "../protocol/index.ts";
import { connect, serve } from "./index.ts";

export { selfSigned } from "./transport/self-signed.ts";

export const lobby = { name: "lobby" };

/** A server on a free port that closes with the test. Its log is in `logs`. */
export async function start(game = lobby, options = {}) {
  const logs = [];
  const server = await serve(game, { port: 0, log: (entry) => logs.push(entry), ...options });
  onTestFinished(() => server.close());
  return Object.assign(server, { logs });
}

/** A client that keeps what it gets in `received`, and has the scene. */
export async function joinAt(url, options) {
  const client = await connect(url, options);
  const received = [];
  client.onMessage((message) => received.push(message));
  onTestFinished(() => client.close());
  await client.ping();
  return Object.assign(client, { received });
}

export const chatOf = ({ received }) =>
  received.filter(({ name }) => name === "chatMSG").map(({ values }) => values[0]);

/** A bare socket. `replies` resolves to all that the server sent, once it has closed. */
export async function rawSocket(port, format = "text") {
  const socket = connectTcp({ port, host: "127.0.0.1", noDelay: true });
  onTestFinished(() => void socket.destroy());
  const reader = createReader(format, { source: "connection" });
  const found = [];
  socket.on("data", (bytes) => found.push(...reader.push(bytes)));
  await once(socket, "connect");
  const replies = once(socket, "close").then(() => [...found, ...reader.end()]);
  const until = async (name) => {
    while (!found.some((message) => message.name === name)) await once(socket, "data");
  };
  return Object.assign(socket, { found, replies, until });
}

/** Sends bytes, closes the sending side as `nc -N` does, and returns the replies. */
export async function exchangeRaw(port, bytes, format) {
  const socket = await rawSocket(port, format);
  return socket.end(bytes).replies;
}

/** Names, with an error's code in place of its name. */
export const outline = (messages) => messages.map(({ name, values }) => (name === "error" ? values[0] : name));

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "zstar-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** .ci/run installs every tool and sets this, so that a test that lacks one fails there, where it would otherwise be skipped. */
export const REQUIRES_TOOLS = process.env.REQUIRE_TOOLS === "1";

/** Returns the path of a program that some tests need, or undefined if those tests have to be skipped. */
export function findProgram(name) {
  const path = process.env.PATH.split(":")
    .map((folder) => join(folder, name))
    .find((file) => existsSync(file));
  if (path === undefined && REQUIRES_TOOLS) throw new Error(`${name} is not installed`);
  return path;
}
