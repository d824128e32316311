import { expect, test } from "vitest";
import { lobby } from "../sdk.fixture.ts";
import { createTestServer } from "../testing/index.ts";

const FOREVER_MS = 1e9;

test.each([
  { when: "it closes itself", code: "closed", by: "self", end: ({ client }) => client.close() },
  { when: "it is kicked", code: "bye", by: "peer", end: ({ player }) => player.kick("go away") },
  { when: "the server stops", code: "bye", by: "peer", end: ({ server }) => server.close() },
  {
    when: "the server sends a closing error",
    code: "too-large",
    by: "peer",
    serverLimits: { messageBytes: 65_536 },
    end: ({ client }) => client.chat("x".repeat(100_000)),
  },
  {
    when: "it sends a closing error itself",
    code: "too-large",
    by: "self",
    join: { limits: { sceneBytes: 10_000 } },
    end: ({ server }) => {
      for (let id = 0; id < 1000; id++) server.room().send("object", id, 0, [0, 0, 0]);
    },
  },
  {
    when: "the connection breaks with resuming off",
    code: "connection-lost",
    by: "lost",
    join: { resume: false },
    end: ({ client }) => client.drop(),
  },
  {
    when: "the connection breaks and cannot be made again",
    code: "resume-failed",
    by: "lost",
    end: ({ client }) => client.drop(FOREVER_MS),
  },
  {
    when: "the server falls silent and cannot be reached again",
    code: "server-silent",
    by: "lost",
    end: ({ client }) => {
      client.onDrop(() => client.drop(FOREVER_MS));
      client.connection.carrier.stall(true);
    },
  },
  {
    when: "the server falls silent over UDP",
    code: "server-silent",
    by: "lost",
    join: { resume: false },
    overUdp: true,
    end: ({ network }) => network.change({ loss: 1 }),
  },
  {
    when: "it closes while away with unconfirmed messages",
    code: "close-unconfirmed",
    waitCode: "closed",
    by: "lost",
    end: async ({ client, server }) => {
      client.drop(FOREVER_MS);
      await server.settle();
      client.chat("anyone?");
      await client.close();
    },
  },
])("a client ends with $code when $when", async ({ code, waitCode = code, by, serverLimits, join, overUdp, end }) => {
  const server = createTestServer(lobby, { limits: serverLimits });
  const network = overUdp ? server.createNetwork() : undefined;
  const client = await server.join({ ...join, network });
  const [player] = server.room().players;
  const pending = client.once("primary").catch((error) => error);

  await end({ server, client, player, network });
  await server.advance(600_000);

  expect(await client.closed).toMatchObject({ code, by });
  expect(await pending).toMatchObject({ code: waitCode });
  await expect(client.ping()).rejects.toMatchObject({ code: waitCode });
});

test("a client that is held while away can give up, and the hold can still be released", async () => {
  const server = createTestServer(lobby);
  const client = await server.join();
  client.drop(FOREVER_MS);
  await server.settle();
  client.link.hold();
  await server.advance(600_000);

  expect(await client.closed).toMatchObject({ code: "resume-failed" });
  // The last connection never got the hold, so it would throw if the link released it there.
  expect(client.connection.heldBy).toEqual([]);
  expect(() => client.link.release()).not.toThrow();
});

test("a refused client gets the standard's code", async () => {
  const server = createTestServer({ name: "club", login: () => false });
  await expect(server.join()).rejects.toMatchObject({ name: "WireError", code: "refused" });
});

test("a loop over the messages throws the ending's code", async () => {
  const client = await createTestServer(lobby).join({ resume: false });
  client.drop();
  await expect(client.messages().next()).rejects.toMatchObject({ code: "connection-lost" });
});

test("a ping rejects with not-resumed when the client comes back as a new player", async () => {
  const server = createTestServer(lobby);
  const client = await server.join();
  client.drop(35_000);
  await server.settle();
  const failure = client.ping().catch((error) => error);
  await server.advance(50_000);
  expect(await failure).toMatchObject({ code: "not-resumed" });
  expect(client.away).toBe(false);
});
