import { describe, expect, test } from "vitest";
import { vectors } from "../../spec/spec.fixture.ts";
import { durable } from "../server/persistence/durable.fixture.ts";
import { createTestServer } from "../testing/index.ts";
import { countOf } from "./counting.ts";
import { Journal } from "./journal.ts";

const upTo = (count) => Array.from({ length: count }, (_, n) => n);
const LOSSY = { loss: 0.3, delayMs: 20, seed: 1 };

describe("the vectors", () => {
  test.each(vectors("resume").filter(({ sender }) => sender))("$name", ({ sender, uncounted, message, isCounted }) => {
    const receiver = new Journal(sender === "server" ? "client" : "server", new Set(), uncounted);
    expect(receiver.countReceived(message ?? undefined)).toBe(isCounted);
  });

  test.each(vectors("resume").filter(({ sender }) => !sender))("$name", ({ sent, confirmed, handled, missed }) => {
    const journal = Object.assign(new Journal("client", new Set(), undefined), { sent, floor: confirmed });
    const options = new Map(handled === null ? [] : [["handled", handled]]);
    const isPossible = journal.confirm(countOf({ name: "", options }, "handled"));
    expect(isPossible ? sent - journal.floor : null).toBe(missed);
  });
});

/** Both sides send the reliable `g.n` between other messages, while the connection breaks again and again. */
async function expectEachOnce(server, client, handled, sendOthers) {
  const returns = [];
  client.onReconnect((isResumed) => returns.push(isResumed));
  for (const n of upTo(60)) {
    sendOthers(n);
    server.room().send("g.n", n);
    client.send("g.n", n);
    await server.advance(50);
    if (n % 20 !== 10) continue;
    client.connection.destroy();
    await server.advance(5000);
  }
  await server.advance(5000);
  expect(client.valuesOf("g.n").flat()).toEqual(upTo(60));
  expect(handled).toEqual(upTo(60));
  expect(new Set(returns)).toEqual(new Set([true]));
}

const gameWith = (messages, handled = []) => ({
  name: "g",
  messages: { "g.n": "i", ...messages },
  on: { "g.n": (_room, _player, n) => handled.push(n) },
});

test("no kind of lost unreliable message makes a resume repeat or lose a reliable one", async () => {
  const handled = [];
  const messages = {
    "g.aim": { signature: "i", unreliable: true },
    "g.place": { signature: "i", key: {}, unreliable: true },
    chatMSG: { unreliable: true },
    object: { unreliable: true },
  };
  const server = createTestServer(gameWith(messages, handled));
  const client = await server.join({ network: server.createNetwork(LOSSY) });
  await expectEachOnce(server, client, handled, (n) => {
    for (const sender of [server.room(), client]) {
      sender.send("g.aim", n);
      sender.send("g.place", n);
      sender.send("chatMSG", "x".repeat(n % 2 === 0 ? 1 : 2000), 0);
    }
    server.room().send("object", 1, 0, [n, 0, 0]);
  });
});

describe("an update of the game", () => {
  test.each([
    ["unreliable", { unreliable: true }],
    ["keyed", { key: {} }],
  ])("that makes a message %s leaves it counted in older sessions", async (_name, change) => {
    const handled = [];
    const server = createTestServer(gameWith({ "g.aim": "i" }), { durable: true });
    const client = await server.join({ network: server.createNetwork(LOSSY) });
    const updated = gameWith({ "g.aim": { signature: "i", ...change } }, handled);
    // The second restart shows that the session's own list is stored again.
    for (const _restart of upTo(2)) {
      await server.restart(updated);
      await server.advance(15_000);
    }
    await expectEachOnce(server, client, handled, (n) => server.room().send("g.aim", n));
    expect(client.valuesOf("g.aim").flat()).toEqual(upTo(60));
    expect(client.server.options.get("uncounted")).toBeUndefined();
    expect((await server.join()).server.options.get("uncounted")).toBe("g.aim");
  });

  test.each([
    ["removes an unreliable message keeps its sessions", {}, "1"],
    ["makes a client's message reliable keeps its sessions", { "g.aim": { signature: "i", direction: "client" } }, "1"],
    ["makes a server's message reliable starts new sessions", { "g.aim": "i" }, undefined],
  ])("that %s", async (_name, messages, resumed) => {
    const { client, restart } = await durable(gameWith({ "g.aim": { signature: "i", unreliable: true } }));
    await restart(gameWith(messages));
    expect(client.away).toBe(false);
    expect(client.server.options.get("resumed")).toBe(resumed);
    expect(client.server.options.get("uncounted")).toBe(resumed && "g.aim");
  });
});
