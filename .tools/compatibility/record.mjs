// Records this release's wire and stores in a folder named for its version: node .tools/compatibility/record.mjs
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

/** @typedef {(from: "client" | "server", bytes: Buffer) => void} Note */

const root = fileURLToPath(new URL("../..", import.meta.url));
const folder = `${root}.tools/compatibility/${JSON.parse(readFileSync(`${root}package.json`, "utf8")).version}`;
const scratch = mkdtempSync(`${tmpdir()}/zstar-`);
const HOST = "127.0.0.1";

/** Each stands before a port, and gives something that listens. */
const TAPS = {
  stream: (/** @type {number} */ port, /** @type {Note} */ note) =>
    createServer((near) => {
      const far = connectTcp(port, HOST).on("data", (bytes) => note("server", bytes));
      near.on("data", (bytes) => note("client", bytes));
      near.pipe(far).pipe(near);
    }).listen(0, HOST),
  datagram(/** @type {number} */ port, /** @type {Note} */ note) {
    let clientPort = 0;
    const socket = createSocket("udp4", (bytes, from) => {
      if (from.port !== port) clientPort = from.port;
      note(from.port === port ? "server" : "client", bytes);
      socket.send(bytes, from.port === port ? clientPort : port, HOST);
    });
    return socket.bind(0, HOST);
  },
  websocket: (/** @type {number} */ port, /** @type {Note} */ note) =>
    new WebSocketServer({ port: 0, host: HOST }).on("connection", (near) => {
      const far = new WebSocket(`ws://${HOST}:${port}/`, near.protocol).on("open", () => near.resume());
      near.pause();
      for (const [from, to, side] of /** @type {const} */ ([
        [near, far, "client"],
        [far, near, "server"],
      ])) {
        from.on("close", () => to.close());
        from.on("message", (bytes, binary) => {
          note(side, /** @type {Buffer} */ (bytes));
          to.send(bytes, { binary });
        });
      }
    }),
};

/** @param {"text" | "binary"} encoding @param {keyof typeof TAPS} carrier */
async function recordWire(encoding, carrier) {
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

/** The store is taken as a crash would leave it, with the player in its room. @param {import("zstar").ServeOptions} options */
async function playOn(options) {
  const server = await serve(game, { port: 0, ...options });
  await play(await connect(server.url, { name: "ada", messages }));
}

async function recordRedis() {
  const path = `${scratch}/redis.sock`;
  const child = spawn("redis-server", ["--port", "0", "--unixsocket", path, "--save", "", "--dir", scratch]);
  process.on("exit", () => child.kill());
  for await (const line of createInterface({ input: child.stdout })) if (/ready to accept/i.test(line)) break;
  const door = createServer((near) => near.pipe(connectTcp(path)).pipe(near)).listen(0, HOST);
  await once(door, "listening");
  const redis = new Redis(path);
  const { port } = /** @type {import("node:net").AddressInfo} */ (door.address());
  await playOn({ redis: `redis://${HOST}:${port}`, log() {} });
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
const keepStore = (name) =>
  writeFileSync(`${folder}/${name}.mdb.gz`, gzipSync(readFileSync(`${scratch}/${name}/data.mdb`)));

// It fails if the folder is there: what a release has written is never recorded again.
mkdirSync(folder);
for (const encoding of /** @type {const} */ (["text", "binary"]))
  for (const carrier of /** @type {const} */ (["stream", "datagram", "websocket"])) await recordWire(encoding, carrier);
await recordCapture();
await recordRedis();
await playOn({ data: `${scratch}/store` });
keepStore("store");
const mud = [`${root}dist/client-cli/main.js`, "mud", "--name", "ada", "--data", `${scratch}/mud`, "--port", "0"];
execFileSync(process.execPath, mud, { input: "buy sword\nequip sword\nn\nbuild house Ada's mill.\n" });
keepStore("mud");
rmSync(scratch, { recursive: true });
process.exit();
