import { expect, test, vi } from "vitest";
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
