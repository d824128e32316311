import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { connect, createMessage, WireError } from "../index.ts";
import { lobby, outline, start } from "../sdk.fixture.ts";
import { createTestServer } from "../testing/index.ts";

const greeter = { name: "greeter", messages: { "g.n": "i" }, onJoin: (_room, player) => player.chat("welcome") };

/** A server that is no SDK server. */
async function mock(onConnection) {
  const server = createServer((socket) => onConnection(socket.on("error", () => {}).resume()));
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `zstar://127.0.0.1:${server.address().port}/`;
}

test.each(["zstar", "ws"])("over %s, a listener added after connect hears what came with olleh", async (scheme) => {
  const client = await connect(`${scheme}://127.0.0.1:${(await start(greeter)).port}/`);
  expect(await client.once("chatMSG")).toEqual(["welcome", 0]);
  await client.close();
});

test("a loop starts with what came before it, goes on where the last stopped, and ends on bye", async () => {
  const server = createTestServer(greeter);
  const ada = await server.join();
  server.room().send("g.n", 1);
  await server.close("night");
  for await (const message of ada) {
    expect(ada.is(message, "chatMSG")).toBe(true);
    break;
  }
  const rest = [];
  for await (const { values } of ada) rest.push(...values);
  expect(rest).toEqual([1, "night"]);
});

test("a loop throws when the connection breaks, and only one runs at a time", async () => {
  const ada = await createTestServer(lobby).join({ resume: false });
  const waiting = ada.messages().next();
  await expect(ada.messages().next()).rejects.toThrow("another loop");
  ada.drop();
  await expect(waiting).rejects.toThrow("the connection broke");
});

test("a slow loop holds the server back, loses nothing, and can ping meanwhile", async () => {
  const server = createTestServer(greeter);
  const ada = await server.join({ limits: { unreadBytes: 2000 } });
  const loop = ada.messages();
  await loop.next();
  for (let n = 0; n < 1000; n++) server.room().send("g.n", n);
  await server.settle();
  expect(ada.received.length).toBeLessThan(50);
  await ada.ping();
  for (let n = 0; n < 1000; n++) expect((await loop.next()).value.values).toEqual([n]);
});

test("with no loop running, only the newest messages are kept", async () => {
  const server = createTestServer(greeter);
  const ada = await server.join({ limits: { unreadBytes: 2000 } });
  for (let n = 0; n < 1000; n++) server.room().send("g.n", n);
  await server.settle();
  expect(ada.received).toHaveLength(1001);
  expect((await ada.messages().next()).value.values[0]).toBeGreaterThan(950);
});

test("a signal stops once, ping and a loop, and leaves the client open", async () => {
  const server = createTestServer(lobby);
  const ada = await server.join();
  const controller = new AbortController();
  const { signal } = controller;
  ada.stall();
  const waits = Promise.allSettled([
    ada.once("chatMSG", { signal }),
    ada.ping({ signal }),
    ada.messages({ signal }).next(),
  ]);
  await server.settle();
  controller.abort("enough");
  expect((await waits).map(({ reason }) => reason)).toEqual(["enough", "enough", "enough"]);
  ada.unstall();
  expect(await ada.ping()).toBe(0);
});

test("a signal stops the connecting, and later closes the client", async () => {
  const early = new AbortController();
  await expect(connect(await mock(() => early.abort("early")), { signal: early.signal })).rejects.toBe("early");

  const late = new AbortController();
  const client = await connect((await start()).url, { signal: late.signal });
  late.abort();
  expect(await client.closed).toEqual({ by: "self", code: "closed", reason: "" });
});

test("a listener can be removed, and a misspelt name is refused", async () => {
  const server = createTestServer(greeter);
  const ada = await server.join();
  const heard = [];
  const stop = ada.on("g.n", (n) => {
    heard.push(n);
    stop();
  });
  for (const n of [1, 2]) server.room().send("g.n", n);
  await server.settle();
  expect(heard).toEqual([1]);
  expect(() => ada.on("chatMsg", () => {})).toThrow("is not a known message");
});

test("misuse throws at the call, and the connection goes on", async () => {
  const ada = await createTestServer(greeter).join();
  expect(() => ada.send("g.n", "1")).toThrow("item 1 (i) of g.n needs a whole number");
  expect(() => ada.sendMessage(createMessage("primary", "s", "x"))).toThrow("only a server sends primary");
  expect(() => ada.chat("x".repeat(2 ** 20))).toThrow(RangeError);
  expect(() => ada.control("none", 1)).toThrow("no control");
  await ada.ping();
  expect(outline(ada.received)).toEqual(["chatMSG"]);
});

test("a server's fault is reported and answered, and its neighbours arrive", async () => {
  let heard = "";
  const url = await mock((socket) => {
    socket.write("0 0 olleh\n\n0 0 object i\n1\n\n0 0 ping i\n4\n\n0 0 chatMSG si\nhi\n0\n\n");
    socket.on("data", (bytes) => {
      heard += bytes;
    });
  });
  const client = await connect(url);
  const faults = [];
  client.onFault(({ code }) => faults.push(code));
  expect(await client.once("chatMSG")).toEqual(["hi", 0]);
  await client.close();
  expect(faults).toEqual(["wrong-signature"]);
  expect(heard).toMatch(/\n0 0 error ss\nwrong-signature\n.*\n\n0 0 pong i\n4\n\n0 0 bye s\n""\n\n$/);
});

test("close waits while the server still replies, and says so if it gives up", async () => {
  const slow = async (room, player) => {
    await new Promise((resolve) => room.after(1500, resolve));
    player.chat("done");
  };
  const server = createTestServer({ name: "g", messages: { slow: "" }, on: { slow } });
  const [ada, bob] = [await server.join(), await server.join()];
  for (let count = 0; count < 5; count++) ada.send("slow");
  bob.stall();
  void Promise.all([ada.close(), bob.close()]);
  await server.advance(10_000);
  expect([(await ada.closed).by, (await bob.closed).by]).toEqual(["self", "lost"]);
});

test("a ping that overflows the queue rejects", async () => {
  const ada = await createTestServer(lobby).join({ limits: { queueBytes: 1000 } });
  for (let count = 0; count < 2; count++) ada.chat("x".repeat(70_000));
  await expect(ada.ping()).rejects.toMatchObject({ code: "too-slow" });
});

test("a scene past its limit closes the client", async () => {
  const server = createTestServer(lobby);
  const ada = await server.join({ limits: { sceneBytes: 10_000 } });
  for (let id = 0; id < 1000; id++) server.room().send("object", id, 0, [0, 0, 0]);
  expect((await ada.closed).error.code).toBe("too-large");
});

test("failures to connect name their cause", async () => {
  await expect(connect(await mock(() => {}), { limits: { greetingMs: 50 } })).rejects.toThrow(/in time|no answer/);
  await expect(connect(await mock((socket) => socket.end()))).rejects.toThrow(/closed the connection|broke/);
  await expect(connect(await mock((socket) => socket.write("HTTP/1.1 400\r\n")))).rejects.toThrow(WireError);
  await expect(connect("zstar+unix:///no/such/socket")).rejects.toThrow("there is no such socket");
  await expect(connect("zstar://127.0.0.1/", { limits: { queue: 1 } })).rejects.toThrow("there is no limit queue");
});
