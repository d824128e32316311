import { once } from "node:events";
import { connect as connectTcp, createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { createReader, encode } from "../../protocol/index.ts";
import { host, proxy } from "../index.ts";
import { bareServer, launchWith } from "../proxy/proxy.fixture.ts";
import { joinAt, outline, rawSocket, start } from "../sdk.fixture.ts";
import { GameHost } from "../server/game-host.ts";
import { FakeClock } from "../testing/fake-clock.ts";
import { createTestServer } from "../testing/index.ts";
import { MemoryCarrier } from "../testing/memory-carrier.ts";

const PROGRAM_HELLO = "0 0 hello s[*s\nbot\n1\nversion=1\n\n";

/** A client that sends what the test types, to a server on a fake clock. */
function bareClient(game = { name: "g" }) {
  const clock = new FakeClock(0);
  const server = new GameHost(game, clock, () => {}, {});
  const [own, serverEnd] = MemoryCarrier.pair();
  const reader = createReader("text", { source: "connection" });
  const client = { clock, server, found: [], isClosed: false, type: (text) => own.write(Buffer.from(text)) };
  const onEnd = () => {
    client.isClosed = true;
  };
  own.listen({ onData: (bytes) => client.found.push(...reader.push(bytes)), onEnd, onClose: onEnd });
  server.registry.accept(serverEnd, { encoding: "text", deadline: 30_000, address: "127.0.0.1" });
  return client;
}

test("an idle program is pinged well within a minute, and stays if it answers", async () => {
  const { clock, type, found, server } = bareClient();
  type(PROGRAM_HELLO);
  for (let round = 1; round <= 10; round++) {
    await clock.advance(25_000);
    expect(outline(found)).toEqual(["olleh", ...Array(round).fill("ping")]);
    type(encode("text", [{ ...found.at(-1), name: "pong" }]));
  }
  expect(server.players).toBe(1);
});

test("a program that only sends is pinged too, because a relay can time out either direction", async () => {
  const { clock, type, found } = bareClient();
  type(PROGRAM_HELLO);
  for (let second = 0; second < 25; second++) {
    type("0 0 g.input\n\n");
    await clock.advance(1000);
  }
  expect(outline(found)).toEqual(["olleh", "ping"]);
});

test("a silent program has lost its connection after a minute, even if the game keeps sending", async () => {
  const events = [];
  const client = bareClient({
    name: "g",
    onCreate: (room) => room.every(1000, () => room.chat("tick")),
    onDrop: () => events.push("onDrop"),
    onLeave: (_room, _player, reason) => events.push(reason),
  });
  client.type("0 0 hello s[*s\nbot\n1\nresume=new\n\n");
  await client.clock.advance(60_000);
  expect(events).toEqual([]);
  await client.clock.advance(5000);
  expect(client.isClosed).toBe(true);
  await client.clock.advance(30_000);
  expect(events).toEqual(["onDrop", "the client has stopped answering"]);
});

test("a client that has stopped reading on purpose is not taken for silent", async () => {
  const server = createTestServer({ name: "g" });
  const ada = await server.join({ resume: false });
  ada.stall();
  await server.advance(300_000);
  expect(server.room().players.size).toBe(1);
});

test("a person can type slowly and then rest, and is not pinged", async () => {
  const client = bareClient();
  for (const line of ["0 0 chatMSG si", "hello", "0", ""]) {
    await client.clock.advance(25_000);
    client.type(`${line}\n`);
  }
  await client.clock.advance(600_000);
  expect(outline(client.found)).toEqual(["olleh", "chatMSG"]);
  expect(client.isClosed).toBe(false);
});

test("a first message that never ends is cut off after ten times greetingMs", async () => {
  const { clock, type, found } = bareClient();
  type("0 0 g.list [*i\n99\n");
  while (found.length === 0 && clock.now() < 600_000) {
    type("1\n");
    await clock.advance(20_000);
  }
  expect(outline(found)).toEqual(["timeout"]);
  expect(clock.now()).toBe(300_000);
});

describe("behind a relay", { tags: ["slow"] }, () => {
  const limits = { silenceMs: 400 };
  const CAT = [process.execPath, "--eval", "process.stdin.resume()"];

  /** A relay that stays connected to the listener, and passes nothing more once `isDead` is set. */
  async function relayTo(port) {
    const relay = { isDead: false, fromListener: 0, closed: undefined };
    const server = createServer((near) => {
      const far = connectTcp(port, "127.0.0.1");
      for (const socket of [near, far]) onTestFinished(() => void socket.destroy());
      near.on("error", () => {}).on("data", (bytes) => relay.isDead || far.write(bytes));
      far.on("error", () => {}).on("data", (bytes) => relay.isDead || (++relay.fromListener && near.write(bytes)));
      relay.closed ??= new Promise((resolve) => far.on("close", resolve));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    return Object.assign(relay, { port: server.address().port });
  }

  const LISTENERS = {
    server: () => start(undefined, { limits }),
    proxy: async () => launchWith(proxy, (await start()).url, { limits }),
    "gathering proxy": async () => {
      const { url } = await start(undefined, { gatherToken: "secret" });
      return launchWith(proxy, url, { limits, gather: { token: "secret" } });
    },
    host: () => launchWith(host, CAT, { limits }),
  };

  test.each(Object.keys(LISTENERS))("a %s keeps idle clients alive, and drops silent ones", async (kind) => {
    const listener = await LISTENERS[kind]();
    const tryScheme = async (scheme) => {
      const relay = await relayTo(listener.port);
      // The client's own timers never fire during the test, as in a hidden tab.
      const client = await joinAt(`${scheme}://127.0.0.1:${relay.port}/`, {
        limits: { silenceMs: 600_000, closingMs: 1 },
      });
      const before = relay.fromListener;
      await expect.poll(() => relay.fromListener, { timeout: 20_000 }).toBeGreaterThanOrEqual(before + 4);
      await client.ping();
      relay.isDead = true;
      await relay.closed;
    };
    await Promise.all(["zstar", "ws"].map(tryScheme));
  });

  test("a WebSocket is kept alive by frames, so its page needs to run no code", async () => {
    const server = await start(undefined, { limits });
    const socket = new WebSocket(`ws://127.0.0.1:${server.port}/`);
    onTestFinished(() => socket.terminate());
    const texts = [];
    socket.on("message", (bytes) => texts.push(`${bytes}`));
    await once(socket, "open");
    socket.send("0 0 hello\n\n");
    for (let pings = 0; pings < 4; pings++) await once(socket, "ping");
    expect(texts).toEqual([expect.stringContaining("olleh")]);
    expect(server.room().players.size).toBe(1);
  });

  test.each([undefined, {}])("a proxy with gather: %o keeps the answers to its own pings", async (gather) => {
    const upstream = await bareServer();
    const front = await launchWith(proxy, upstream.url, { limits, gather });
    const player = await rawSocket(front.port);
    player.write(PROGRAM_HELLO);
    const socket = await upstream.next();
    socket.write("0 0 olleh s[*s\ng\n2\nversion=1\ngather=1\n\n");
    await player.until("ping");
    player.write(encode("text", [{ ...player.found.at(-1), name: "pong" }]));
    player.write("0 0 chatMSG si\ndone\n0\n\n");
    await socket.until("chatMSG");
    expect(outline(socket.found)).not.toContain("pong");
  });
});
