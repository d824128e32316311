import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { connect as connectTcp } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createReader } from "../protocol/index.ts";
import { connect, serve } from "./index.ts";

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
  return Object.assign(socket, { replies, until });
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

/** A self-signed certificate for localhost and 127.0.0.1, made here so that tests need no OpenSSL and no stored key. */
export function selfSigned() {
  const der = (tag, ...parts) => {
    const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
    const size = body.length;
    return Buffer.concat([
      Buffer.from([tag, ...(size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size])]),
      body,
    ]);
  };
  const sequence = (...parts) => der(0x30, ...parts);
  const oid = (hex) => der(0x06, Buffer.from(hex, "hex"));
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const ecdsaWithSha256 = sequence(oid("2a8648ce3d040302"));
  const name = sequence(der(0x31, sequence(oid("550403"), der(0x0c, "localhost"))));
  const altNames = sequence(oid("551d11"), der(0x04, sequence(der(0x82, "localhost"), der(0x87, [127, 0, 0, 1]))));
  const signed = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1]),
    ecdsaWithSha256,
    name,
    sequence(der(0x17, "000101000000Z"), der(0x18, "99991231235959Z")),
    name,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(altNames)),
  );
  const certificate = sequence(signed, ecdsaWithSha256, der(0x03, [0], sign("sha256", signed, privateKey)));
  return {
    cert: `-----BEGIN CERTIFICATE-----\n${certificate
      .toString("base64")
      .match(/.{1,64}/g)
      .join("\n")}\n-----END CERTIFICATE-----\n`,
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
  };
}

/** The path of a program that some tests need. Without it they are skipped, but not in CI. */
export function findProgram(name) {
  const path = process.env.PATH.split(":")
    .map((folder) => join(folder, name))
    .find((file) => existsSync(file));
  if (path === undefined && process.env.CI) throw new Error(`${name} is not installed`);
  return path;
}
