import { once } from "node:events";
import { createServer } from "node:net";
import { onTestFinished } from "vitest";
import { createReader } from "../../protocol/index.ts";

/** Starts a proxy, a host or the like on a free port. It closes with the test, and its log is in `logs`. */
export async function launchWith(start, ...args) {
  const logs = [];
  const waiting = [];
  const log = (entry) => {
    logs.push(`${entry.level} ${entry.message}`);
    for (const wake of waiting.splice(0)) wake();
  };
  const listener = await start(...args.slice(0, -1), { port: 0, log, ...args.at(-1) });
  onTestFinished(() => listener.close());
  const logged = async (text) => {
    while (!logs.some((line) => line.includes(text))) await new Promise((wake) => waiting.push(wake));
    return logs.find((line) => line.includes(text));
  };
  return { ...listener, logs, logged, as: (scheme, path = "") => `${scheme}://127.0.0.1:${listener.port}/${path}` };
}

/**
 * A bare TCP server. `next` resolves to its next socket, which keeps its `bytes` and the messages that it has `found`.
 */
export async function bareServer(format = "text") {
  const arrived = [];
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    onTestFinished(() => void socket.destroy());
    const reader = createReader(format, { source: "connection" });
    Object.assign(socket, { found: [], bytes: Buffer.alloc(0) });
    socket.on("error", () => {}).on("end", () => socket.staysOpen || socket.end());
    socket.on("data", (bytes) => {
      socket.bytes = Buffer.concat([socket.bytes.subarray(-100_000), bytes]);
      socket.found.push(...reader.push(bytes));
    });
    socket.until = async (isThere) => {
      const test = typeof isThere === "string" ? () => socket.found.find(({ name }) => name === isThere) : isThere;
      while (!test()) await once(socket, "data");
      return test();
    };
    arrived.push(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const next = async () => {
    while (arrived.length === 0) await once(server, "connection");
    return arrived.shift();
  };
  return {
    port: server.address().port,
    url: `zstar://127.0.0.1:${server.address().port}/`,
    next,
    close: () => server.close(),
  };
}

/** Each byte waits for a turn of the event loop, so that it is read alone. */
export async function trickle(socket, bytes) {
  for (const byte of Buffer.from(bytes)) {
    await new Promise((written) => socket.write(Uint8Array.of(byte), written));
    await new Promise(setImmediate);
  }
}

/**
 * Writes a chunk `count` times, as fast as the socket takes it. Resolves, to how many it took, once it takes no more.
 */
export async function floodUntilStalled(socket, chunk, count) {
  let taken = 0;
  void (async () => {
    for (; taken < count && !socket.destroyed; taken++) await new Promise((written) => socket.write(chunk, written));
  })();
  for (let seen = -1; seen !== taken; ) {
    seen = taken;
    for (let turn = 0; turn < 2000; turn++) await new Promise(setImmediate);
  }
  return taken;
}

/**
 * Resolves when a client of `joinAt` has received a message that passes the test, or a chat line that holds the text.
 */
export async function untilReceived(client, wanted) {
  const test =
    typeof wanted === "string" ? ({ name, values }) => name === "chatMSG" && values[0].includes(wanted) : wanted;
  if (client.received.some(test)) return client.received.find(test);
  return new Promise((resolve, reject) => {
    client.onMessage((message) => test(message) && resolve(message));
    void client.closed.then(({ reason }) => reject(new Error(`closed while waiting for ${wanted}: ${reason}`)));
  });
}
