import { describe, expect, test, vi } from "vitest";
import { field } from "../../index.ts";
import { FakeClock } from "../../testing/fake-clock.ts";
import { createTestServer } from "../../testing/index.ts";
import { SharedTicks } from "./shared-ticks.ts";

test("a hundred rooms tick once in each period on four timers, which stop with their last room", async () => {
  const clock = new FakeClock();
  const sharedTicks = new SharedTicks(clock);
  const ticks = Array.from({ length: 100 }, () => vi.fn());
  const stops = ticks.map((tick) => sharedTicks.every(50, tick));
  const after = vi.spyOn(clock, "after");
  await clock.advance(500);
  expect(ticks.map((tick) => tick.mock.calls.length)).toEqual(Array(100).fill(10));
  expect(after).toHaveBeenCalledTimes(4 * 10);

  for (const stop of stops) stop();
  await clock.advance(500);
  expect(after).toHaveBeenCalledTimes(4 * 10);
});

test("rooms with different periods keep their own", async () => {
  const clock = new FakeClock();
  const sharedTicks = new SharedTicks(clock);
  const fast = vi.fn();
  const slow = vi.fn();
  sharedTicks.every(50, fast);
  sharedTicks.every(250, slow);
  await clock.advance(500);
  expect(fast).toHaveBeenCalledTimes(10);
  expect(slow).toHaveBeenCalledTimes(2);
});

test("a room goes on sending its changes after the room whose timer it shares has closed", async () => {
  const server = createTestServer({ name: "g", state: () => ({ count: 0 }) });
  await server.join({ room: "first" });
  const client = await server.join({ room: "second" });
  server.room("first").close();
  await server.advance(100);
  server.room("second").state.count = 1;
  await server.advance(50);
  expect(client.state.count).toBe(1);
});

describe("a room among many that have no onTick", () => {
  async function crowd(rooms, rule) {
    const server = createTestServer({
      name: "g",
      state: () => ({ count: 0, door: 1 }),
      shape: { door: field.visibleTo(rule) },
    });
    const client = await server.join();
    for (let room = 1; room < rooms; room++) await server.join({ room: `r${room}` });
    const patchTimes = [];
    const start = server.room().now();
    client.onPatch(() => patchTimes.push(server.room().now() - start));
    return { server, patchTimes, start };
  }

  test.each([
    [32, 20],
    [33, 4],
  ])("calls its rules, with %i rooms, %i times a second", async (rooms, calls) => {
    const rule = vi.fn(() => false);
    const { server } = await crowd(rooms, rule);
    rule.mockClear();
    await server.advance(1000);
    // The test server flushes once more at the end.
    expect(rule).toHaveBeenCalledTimes(rooms * (calls + 1));
  });

  test("sends what its own code changes within a tick", async () => {
    const { server, patchTimes } = await crowd(40, () => false);
    const room = server.room();
    for (const time of [110, 120, 330]) room.after(time, () => room.state.count++);
    await server.advance(1000);
    expect(patchTimes).toEqual([110, 150, 330]);
  });

  test("notices a rule's first new answer within 250 ms, and each later one within a tick", async () => {
    let openedAt = Number.POSITIVE_INFINITY;
    const rule = ({ room }) => room.now() >= openedAt && (room.now() - openedAt) % 600 < 300;
    const { server, patchTimes, start } = await crowd(40, rule);
    openedAt = start + 10;
    await server.advance(1000);
    expect(patchTimes).toEqual([250, 350, 650, 950]);
  });
});
