// A cluster of real processes with a primary Redis and a replica, and the faults that can be done to it.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { Redis } from "ioredis";
import { expect, onTestFinished } from "vitest";
import { scratchFolder } from "../../sdk.fixture.ts";
import { DURABLE, freePort, launch, startRedis } from "../persistence/bank.fixture.ts";

export const LEASE_MS = 500;
export const NODE_COUNT = 3;
export const NAMED_LOGS = 3;
export const messages = { append: "si", appended: "siii", slow: "s", slept: "s", read: "", logs: "s" };

/** `BUILD` names the `dist` folder of another checkout, to run the nodes of that version. */
const build = process.env.BUILD ? pathToFileURL(`${process.env.BUILD}/`) : new URL("../../../dist/", import.meta.url);

/** Each operation is appended to its room's log and to a named log, and a task then appends it to a third. */
const SERVER = `
import { serve } from ${JSON.stringify(new URL("sdk/index.js", build).href)};
const { node, ...options } = JSON.parse(process.argv[2]);
const namedLog = (room, n) => room.named("log/" + n, () => []);
const server = await serve({
  name: "logs",
  messages: ${JSON.stringify(messages)},
  state: () => ({ operations: [], tasks: [] }),
  on: {
    append(room, player, id, n) {
      const inRoom = room.state.operations.push(id) - 1;
      room.schedule("note", { afterMs: 30 }, id);
      player.send("appended", id, inRoom, namedLog(room, n).push(id) - 1, node);
    },
    slow(room, player, id) {
      console.error("running " + id + ";");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${2 * LEASE_MS});
      player.send("slept", id);
    },
    read(room, player) {
      for (let n = 0; n < ${NAMED_LOGS}; n++) for (const id of namedLog(room, n)) player.send("logs", n + " " + id);
    },
  },
  tasks: { note: (room, id) => room.state.tasks.push(id) },
}, { udp: false, ...options });
process.on("SIGTERM", () => server.close().then(() => process.exit()));
console.log(server.url);
`;

export const eventually = (read) => expect.poll(read, { timeout: 40_000 });

/** Starts a TCP relay through which one node reaches Redis, as it would through a load balancer or a DNS name. */
async function startEndpoint(portOfPrimary) {
  const sockets = new Set();
  const endpoint = { isCut: false, drop: () => [...sockets].map((socket) => socket.destroy()) };
  const server = createServer({ noDelay: true }, (near) => {
    if (endpoint.isCut) return near.destroy();
    const far = connect({ port: portOfPrimary(), host: "127.0.0.1", noDelay: true });
    near.pipe(far).pipe(near);
    for (const socket of [near, far]) {
      sockets.add(socket.on("error", () => {}));
      socket.on("close", () => [sockets.delete(socket), near.destroy(), far.destroy()]);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void [server.close(), endpoint.drop()]);
  return Object.assign(endpoint, { url: `redis://127.0.0.1:${server.address().port}` });
}

/** A primary and its replica, which can change places. */
export async function startRedisPair() {
  const settings = [...DURABLE, "--repl-diskless-sync-delay", "0"];
  const [primary, replica] = (await Promise.all([startRedis(settings), startRedis(settings)])).map((redis) => {
    const client = new Redis(redis.url, { retryStrategy: () => 20, maxRetriesPerRequest: null }).on("error", () => {});
    onTestFinished(() => client.disconnect());
    return Object.assign(redis, { client });
  });
  await replica.client.replicaof("127.0.0.1", primary.port);
  const pair = {
    primary,
    replica,
    async failOver() {
      // A replica's own log is whole only after the rewrite that follows a full sync.
      await eventually(() => pair.replica.client.info()).toMatch(
        /aof_rewrite_in_progress:0\s+aof_rewrite_scheduled:0.*master_link_status:up/s,
      );
      await eventually(() => pair.primary.client.info("replication")).toContain("state=online");
      await pair.primary.client.call("FAILOVER");
      await eventually(() => pair.primary.client.info("replication")).toMatch(/role:slave.*no-failover/s);
      [pair.primary, pair.replica] = [pair.replica, pair.primary];
    },
  };
  return pair;
}

export async function startCluster() {
  const file = join(scratchFolder(), "logs.mjs");
  writeFileSync(file, SERVER);
  const redis = await startRedisPair();
  const processes = [];
  const nodes = [];
  for (let node = 0; node < NODE_COUNT; node++) {
    const endpoint = await startEndpoint(() => redis.primary.port);
    const port = await freePort();
    const limits = { resumeMs: 600_000, emptyMs: 1000 };
    const options = JSON.stringify({ node, port, limits, redis: endpoint.url, cluster: { leaseMs: LEASE_MS } });
    const start = async () => {
      nodes[node].process = await launch([process.execPath, file, options], /^zstar/);
      processes.push(nodes[node].process);
    };
    nodes.push({ endpoint, start, url: `zstar://127.0.0.1:${port}/`, health: `http://127.0.0.1:${port}/health` });
  }
  await Promise.all(nodes.map((node) => node.start()));
  return { redis, nodes, log: () => processes.map(({ log }) => log).join("") };
}

/** Each fault takes the cluster, one of its nodes and a seeded random function, and resolves when it is over. */
export const FAULTS = {
  async "a pause past the lease"(_cluster, node, below) {
    node.process.child.kill("SIGSTOP");
    await sleep(2 * LEASE_MS + below(LEASE_MS));
    node.process.child.kill("SIGCONT");
  },
  async SIGKILL(_cluster, node) {
    await node.process.stop("SIGKILL");
    await node.start();
  },
  async SIGTERM(_cluster, node) {
    await node.process.stop("SIGTERM");
    await node.start();
  },
  async "a cut link to Redis"(_cluster, { endpoint }, below) {
    endpoint.isCut = true;
    endpoint.drop();
    await sleep(below(3 * LEASE_MS));
    endpoint.isCut = false;
  },
  async "a restart of Redis"({ redis }, _node, below) {
    await redis.primary.process.stop("SIGKILL");
    await sleep(below(2 * LEASE_MS));
    await redis.primary.restart();
  },
  "a planned failover": ({ redis }) => redis.failOver(),
};
