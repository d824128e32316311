// A game's `expireAfterMs`, where it is shorter than the limit `emptyMs`. persistence/cost.test.ts covers longer times.
import { describe, expect, test } from "vitest";
import { createTestServer } from "../../testing/index.ts";

function setUp(options, more = {}) {
  const closed = [];
  const game = {
    name: "g",
    expireAfterMs: 30_000,
    state: () => ({ visits: 0 }),
    onJoin: (room) => room.state.visits++,
    onClose: (room) => closed.push(room.name),
    ...more,
  };
  const server = createTestServer(game, options);
  const visit = async (room) => (await server.join({ room })).close();
  return { server, game, closed, visit };
}

describe.each([true, false])("with durable set to %s", (durable) => {
  test("an empty room closes on time, and each visit starts the time again", async () => {
    const { server, closed, visit } = setUp({ durable });
    for (const room of ["main", "once", "twice"]) await visit(room);
    await server.join({ room: "occupied" });
    await server.advance(29_000);
    expect(closed).toEqual([]);
    await visit("twice");
    await server.advance(2000);
    expect(closed).toEqual(["once"]);
    await server.advance(200_000);
    expect(closed).toEqual(["once", "twice"]);
  });
});

test("a room expires on time after a restart", async () => {
  const { server, closed, visit } = setUp({ durable: true });
  await visit("a");
  await server.advance(10_000);
  await server.restart();
  await server.advance(19_000);
  expect(closed).toEqual([]);
  await server.advance(5000);
  expect(closed).toEqual(["a"]);
});

test("a room that was evicted to the store still expires", async () => {
  const { server, closed, visit } = setUp({ durable: true, limits: { rooms: 2 } });
  await visit("a");
  await visit("b");
  expect(server.rooms.has("a")).toBe(false);
  await server.advance(100_000);
  expect(closed.toSorted()).toEqual(["a", "b"]);
});

test("a stored closeIfEmpty task of release 0.1.0 causes no error, and its room opens whole", async () => {
  const { server, game, closed, visit } = setUp(
    { durable: true },
    {
      expireAfterMs: undefined,
      onLeave: (room) => room.schedule("closeIfEmpty", { afterMs: 30_000, id: "closeIfEmpty" }),
      tasks: { closeIfEmpty: (room) => room.players.size === 0 && room.close() },
    },
  );
  await visit("visited");
  await visit("forgotten");
  await server.settle();
  await server.restart({ ...game, expireAfterMs: 30_000, onLeave: undefined, tasks: undefined });
  const client = await server.join({ room: "visited" });
  await server.advance(100_000);
  expect(client.state.visits).toBe(2);
  expect(closed).toEqual(["forgotten"]);
});
