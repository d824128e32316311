import { expect, test } from "vitest";
import { createMessage, createReader } from "../../protocol/index.ts";
import { coreVocabulary } from "../../protocol/vocabulary.ts";
import { createEndpoint } from "../connection/endpoint.ts";
import { RawMessageStream } from "../connection/raw-message-stream.ts";
import { HOST_LIMITS } from "../core/limits.ts";
import { chatLine, connectInMemory, crowdedServer, upTo } from "../server/fairness.fixture.ts";
import { FakeClock } from "../testing/fake-clock.ts";
import { MemoryCarrier } from "../testing/memory-carrier.ts";
import { FairQueue } from "./fair-queue.ts";
import { Multiplexer } from "./multiplexer.ts";

/** A host in memory, whose program sends every chat line to all. */
function chatHost() {
  const clock = new FakeClock(0);
  const context = { ...createEndpoint("server", coreVocabulary, HOST_LIMITS, clock), log() {} };
  const endpoint = createEndpoint("client", coreVocabulary, HOST_LIMITS, clock);
  const multiplexer = new Multiplexer(context, {
    name: "g",
    farEnd: "the program",
    encoder: endpoint.encoder,
    encoding: "text",
  });
  const [near, far] = MemoryCarrier.pair();
  const reader = createReader("text");
  far.listen({
    onData(bytes) {
      for (const { name, values } of reader.push(bytes))
        if (name === "chatMSG") far.write(endpoint.encoder.encode("text", createMessage(name, "si", ...values)));
    },
    onDrain() {},
  });
  multiplexer.connect(
    new RawMessageStream(endpoint, near, "text", {
      receive: (one) => multiplexer.receive(one),
      drained: () => multiplexer.drained(),
    }),
  );
  return connectInMemory(multiplexer.registry, clock);
}

test("a host slows a flood that its program passes on, and neither closes a slow reader nor delays a polite player", async () => {
  const { join, advance } = chatHost();
  const reader = await join("192.0.2.1");
  reader.readRate = 150_000;
  const polite = await join("192.0.2.1");
  for (const _ of upTo(4)) (await join("192.0.2.1")).write(chatLine(60_000).repeat(40));
  for (const second of upTo(20)) {
    await advance(1000);
    polite.write("0 0 move ff\n1\n2\n\n0 0 ping\n\n");
    await advance();
    expect(polite.count("pong")).toBe(second + 1);
  }
  await advance(100_000);
  expect(reader.error()).toBeUndefined();
  expect(reader.count("chatMSG")).toBe(160);
});

test("on a full link, short messages pass long ones, which still get their turn", () => {
  let room = 0;
  const order = [];
  const turns = new FairQueue(() => room > 0);
  const wait = (name, size) => turns.wait(name, size, () => order.push(name) && room--);
  wait("long", 1000);
  wait("cancelled", 1);
  turns.cancel("cancelled");
  for (const _ of upTo(5)) {
    wait("short", 300);
    room = 1;
    turns.run();
  }
  expect(order).toEqual(["short", "short", "short", "long", "short"]);
});

test("a gathered player with a budget gets all its messages after its link has been slow", async () => {
  const { host, join, advance } = await crowdedServer({}, { playerBudget: 20e6 }, { gatherToken: "k" });
  const link = await join("192.0.2.1", "gather=1", "token=k");
  link.write("1 0 hello s[*s\nada\n0\n\n");
  await advance();
  link.stall();
  for (const _ of upTo(40)) host.roomRegistry.rooms.get("main").chat("x".repeat(60_000));
  await advance(1000);
  link.stall(false);
  await advance(1000);
  expect(link.count("chatMSG")).toBe(40);
});
