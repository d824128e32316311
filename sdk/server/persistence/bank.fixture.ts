// A bank whose servers are real processes, and its customers.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { connect } from "../../index.ts";
import { findProgram, scratchFolder } from "../../sdk.fixture.ts";
import { dice } from "../../state/mutations.fixture.ts";

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const ACCOUNTS = 6;
const PURSE = 1000;
const messages = { move: "iiii", moved: "i", audit: "", balances: "[*i", pad: "s" };

const SERVER = `
import { serve } from ${JSON.stringify(new URL("../../../dist/sdk/index.js", import.meta.url).href)};
const account = (room, n) => room.named("account/" + n, () => ({ gold: ${PURSE} }));
const server = await serve({
  name: "bank",
  messages: ${JSON.stringify(messages)},
  state: () => ({ moves: 0, padding: [] }),
  on: {
    move(room, player, serial, from, to, gold) {
      account(room, from).gold -= gold;
      room.state.moves++;
      account(room, to).gold += gold;
      player.send("moved", serial);
    },
    audit: (room, player) => player.send("balances", ${JSON.stringify(upTo(ACCOUNTS))}.map((n) => account(room, n).gold)),
    pad: (room, player, text) => room.state.padding.push([text]),
  },
}, { udp: false, ...JSON.parse(process.argv[2]) });
process.on("SIGTERM", () => server.close().then(() => process.exit()));
console.log(server.url);
`;

/**
 * Reserves a port until the test ends, for a server that must come back at the same address. Port 0 cannot do that:
 * while the server is down, the system may give its port to any other socket. So this port is below the range that the
 * system gives out, and a listener on the next port tells the tests in other processes that it is taken.
 */
export async function freePort() {
  for (let port = 21_000; port < 22_000; port += 2) {
    const reservation = await tryToListen(port + 1);
    const trial = reservation && (await tryToListen(port));
    if (trial === undefined) {
      reservation?.close();
      continue;
    }
    await once(trial.close(), "close");
    onTestFinished(() => void reservation.close());
    return port;
  }
  throw new Error("no port from 21000 to 22000 is free");
}

function tryToListen(port) {
  const server = createServer();
  return once(server.listen(port, "127.0.0.1"), "listening").then(
    () => server,
    () => undefined,
  );
}

/** Resolves when the program has printed a line that matches, and rejects with its log if it ends first. */
export async function launch([file, ...args], pattern) {
  const child = spawn(file, args, { stdio: ["ignore", "pipe", "pipe"] });
  const ended = once(child, "close");
  const handle = { child, log: "", stop: (signal) => child.kill(signal) && ended };
  child.stderr.on("data", (bytes) => {
    handle.log += bytes;
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  for await (const url of createInterface({ input: child.stdout }))
    if (pattern.test(url)) return child.stdout.resume() && Object.assign(handle, { url });
  await ended;
  throw new Error(handle.log);
}

/** `before` is a command that runs the rest, such as a shell that sets a limit. */
export function startBank(options, before = []) {
  const file = join(scratchFolder(), "bank.mjs");
  writeFileSync(file, SERVER);
  return launch([...before, process.execPath, file, JSON.stringify({ port: 0, ...options })], /^zstar/);
}

export const redisServer = findProgram("redis-server");

export const DURABLE = ["--appendonly", "yes", "--appendfsync", "always"];

export async function startRedis(settings = DURABLE) {
  const [port, folder] = [await freePort(), scratchFolder()];
  const run = () =>
    launch(
      [redisServer, "--bind", "127.0.0.1", "--port", `${port}`, "--dir", folder, "--save", "", ...settings],
      /Ready to accept/,
    );
  const redis = {
    url: `redis://127.0.0.1:${port}`,
    port,
    folder,
    process: await run(),
    restart: async () => Object.assign(redis, { process: await run() }),
  };
  return redis;
}

export async function joinBank(url, options) {
  const client = await connect(url, { messages, ...options });
  // The client's server may be gone by then, so the test does not wait for it.
  onTestFinished(() => void client.close());
  return client;
}

/** Each customer moves gold without end, from a room of its own, with a few moves in flight at any time. */
export async function openForBusiness(urls) {
  const expected = Array(ACCOUNTS).fill(PURSE);
  const customers = await Promise.all(
    upTo(4).map((n) => joinBank(`${urls[n % urls.length]}room${n}`, { limits: { reconnectMs: 600_000 } })),
  );
  const [sent, receipts, resumes] = [customers.map(() => 0), customers.map(() => []), []];
  let isOpen = true;
  for (const [n, client] of customers.entries()) {
    const below = dice(n);
    const move = () => {
      const [from, to, gold] = [below(ACCOUNTS), below(ACCOUNTS), below(50)];
      expected[from] -= gold;
      expected[to] += gold;
      client.send("move", sent[n]++, from, to, gold);
    };
    client.on("moved", (serial) => receipts[n].push(serial) && isOpen && move());
    client.onReconnect((isResumed) => resumes.push(isResumed));
    for (const _ of upTo(3)) move();
  }
  const balances = async () => {
    customers[0].send("audit");
    return (await customers[0].once("balances"))[0];
  };
  return {
    customers,
    receipts,
    resumes,
    /** Resolves when every customer has had so many more receipts. */
    progress: (count) =>
      Promise.all(
        customers.map(async (client) => {
          for (const _ of upTo(count)) await client.once("moved");
        }),
      ),
    async audit() {
      expect((await balances()).reduce((sum, gold) => sum + gold)).toBe(ACCOUNTS * PURSE);
    },
    /** Every move has happened exactly once, and has had exactly one receipt. */
    async close() {
      isOpen = false;
      for (const client of customers) await client.ping();
      expect([await balances(), receipts, resumes.includes(false)]).toEqual([expected, sent.map(upTo), false]);
      expect(customers.map(({ state }) => state.moves)).toEqual(sent);
    },
  };
}

/** How many times a test kills a server. */
export const KILLS = Number(process.env.KILLS ?? 3);
