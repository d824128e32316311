// Records the fixtures for compatibility.test.ts: this release's traffic on every variant, a capture file, and its
// stores. They go into a folder named after the version. Usage: node .tools/compatibility/record.mjs
import { execFileSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect as connectTcp, createServer } from "node:net";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { Redis } from "ioredis";
import { WebSocket, WebSocketServer } from "ws";
import { connect, record, serve } from "zstar";
import { game, messages, play } from "./game.mjs";

/** @typedef {(from: "client" | "server", bytes: Buffer) => void} OnBytes */

const root = fileURLToPath(new URL("../..", import.meta.url));
const folder = `${root}.tools/compatibility/${JSON.parse(readFileSync(`${root}package.json`, "utf8")).version}`;
const scratch = mkdtempSync(`${tmpdir()}/zstar-`);
const HOST = "127.0.0.1";

/**
 * For each carrier, a function that starts a relay to the server's port. The relay reports all that passes to
 * `onBytes`.
 */
const TAPS = {
  stream: (/** @type {number} */ port, /** @type {OnBytes} */ onBytes) =>
    createServer((clientSide) => {
      const serverSide = connectTcp(port, HOST).on("data", (bytes) => onBytes("server", bytes));
      clientSide.on("data", (bytes) => onBytes("client", bytes));
      clientSide.pipe(serverSide).pipe(clientSide);
    }).listen(0, HOST),
  datagram(/** @type {number} */ port, /** @type {OnBytes} */ onBytes) {
    let clientPort = 0;
    const socket = createSocket("udp4", (bytes, from) => {
      if (from.port !== port) clientPort = from.port;
      onBytes(from.port === port ? "server" : "client", bytes);
      socket.send(bytes, from.port === port ? clientPort : port, HOST);
    });
    return socket.bind(0, HOST);
  },
  websocket: (/** @type {number} */ port, /** @type {OnBytes} */ onBytes) =>
    new WebSocketServer({ port: 0, host: HOST }).on("connection", (clientSide) => {
      const serverSide = new WebSocket(`ws://${HOST}:${port}/`, clientSide.protocol).on("open", () =>
        clientSide.resume(),
      );
      clientSide.pause();
      for (const [from, to, side] of /** @type {const} */ ([
        [clientSide, serverSide, "client"],
        [serverSide, clientSide, "server"],
      ])) {
        from.on("close", () => to.close());
        from.on("message", (bytes, binary) => {
          onBytes(side, /** @type {Buffer} */ (bytes));
          to.send(bytes, { binary });
        });
      }
    }),
};

/** @param {"text" | "binary"} encoding @param {keyof typeof TAPS} carrier */
async function recordTraffic(encoding, carrier) {
  const server = await serve(game, { port: 0 });
  /** @type {string[]} */
  const lines = [];
  const tap = TAPS[carrier](server.port, (from, bytes) => lines.push(`${from} ${bytes.toString("hex")}\n`));
  await once(tap, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (tap.address());
  const scheme = `zstar${encoding === "binary" ? "+bin" : ""}${carrier === "datagram" ? "+udp" : ""}`;
  const url = `${carrier === "websocket" ? "ws" : scheme}://${HOST}:${port}/`;
  const client = await connect(url, { name: "ada", messages, encoding, resume: false });
  await play(client);
  await client.close();
  writeFileSync(`${folder}/${encoding}-${carrier}.txt`, lines.join(""));
}

/**
 * Plays on a new server and closes nothing, so that the store is as a crash would leave it, with the player in the
 * room.
 *
 * @param {import("zstar").ServeOptions} options
 */
async function playAndLeaveRunning(options) {
  const server = await serve(game, { port: 0, ...options });
  await play(await connect(server.url, { name: "ada", messages }));
}

async function recordRedis() {
  const path = `${scratch}/redis.sock`;
  const child = spawn("redis-server", ["--port", "0", "--unixsocket", path, "--save", "", "--dir", scratch]);
  process.on("exit", () => child.kill());
  for await (const line of createInterface({ input: child.stdout })) if (/ready to accept/i.test(line)) break;
  const tcpRelay = createServer((clientSide) => clientSide.pipe(connectTcp(path)).pipe(clientSide)).listen(0, HOST);
  await once(tcpRelay, "listening");
  const redis = new Redis(path);
  const { port } = /** @type {import("node:net").AddressInfo} */ (tcpRelay.address());
  await playAndLeaveRunning({ redis: `redis://${HOST}:${port}`, log() {} });
  const commands = [];
  for (const key of (await redis.keys("*")).sort()) {
    const type = await redis.type(key);
    if (type === "hash") commands.push(["hset", key, ...Object.entries(await redis.hgetall(key)).flat()]);
    else if (type === "zset")
      commands.push(["zadd", key, ...(await redis.zrange(key, 0, "-1", "WITHSCORES")).reverse()]);
    else if (type === "set") commands.push(["sadd", key, ...(await redis.smembers(key))]);
    else commands.push(["set", key, await redis.get(key)]);
  }
  writeFileSync(`${folder}/redis.jsonl`, commands.map((command) => `${JSON.stringify(command)}\n`).join(""));
}

async function recordCapture() {
  const recorder = await record((await serve(game, { port: 0 })).url, `${folder}/capture.zstar`, { port: 0 });
  const client = await connect(recorder.url, { name: "ada", messages });
  await play(client);
  await client.close();
  await recorder.close();
}

/** @param {string} name */
const saveStore = (name) =>
  writeFileSync(`${folder}/${name}.mdb.gz`, gzipSync(readFileSync(`${scratch}/${name}/data.mdb`)));

// This throws if the folder exists, on purpose: a release's fixtures must never be recorded again.
mkdirSync(folder);
for (const encoding of /** @type {const} */ (["text", "binary"]))
  for (const carrier of /** @type {const} */ (["stream", "datagram", "websocket"]))
    await recordTraffic(encoding, carrier);
await recordCapture();
await recordRedis();
await playAndLeaveRunning({ data: `${scratch}/store` });
saveStore("store");
const mud = [`${root}dist/client-cli/main.js`, "mud", "--name", "ada", "--data", `${scratch}/mud`, "--port", "0"];
execFileSync(process.execPath, mud, { input: "buy sword\nequip sword\nn\nbuild house Ada's mill.\n" });
saveStore("mud");
rmSync(scratch, { recursive: true });
process.exit();
