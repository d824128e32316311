import { expect, test } from "vitest";
import { FakeClock } from "../../testing/fake-clock.ts";
import { DecodingQueue } from "./decoding-queue.ts";

function setUp() {
  const clock = new FakeClock(0);
  const decoder = () => ({
    holds: 0,
    hold() {
      this.holds++;
    },
    release() {
      this.holds--;
    },
  });
  return { clock, queue: new DecodingQueue(clock), decoders: [decoder(), decoder(), decoder()] };
}

test("connections decode one at a time, in order, and one that has closed is passed over", async () => {
  const { clock, queue, decoders } = setUp();
  expect(queue.mayDecode(decoders[0])).toBe(true);
  expect(queue.mayDecode(decoders[1])).toBe(false);
  expect(queue.mayDecode(decoders[2])).toBe(false);
  queue.leave(decoders[1]);
  queue.leave(decoders[0]);
  await clock.advance(0);
  expect(decoders.map(({ holds }) => holds)).toEqual([0, 1, 0]);
  expect(queue.mayDecode(decoders[2])).toBe(true);
});

test("one that is held in the middle of its message keeps the next waiting for a second at most", async () => {
  const { clock, queue, decoders } = setUp();
  for (const decoder of decoders) queue.mayDecode(decoder);
  await clock.advance(999);
  expect(decoders[1].holds).toBe(1);
  await clock.advance(1);
  expect(decoders.map(({ holds }) => holds)).toEqual([0, 0, 1]);
});

test("a pause of 40 ms for 65,536 values makes the next message wait 1,360 ms", async () => {
  const { clock, queue, decoders } = setUp();
  queue.mayDecode(decoders[0]);
  queue.charge(40, 65_536);
  queue.leave(decoders[0]);
  expect(queue.mayDecode(decoders[1])).toBe(false);
  await clock.advance(1359);
  expect(decoders[1].holds).toBe(1);
  await clock.advance(1);
  expect(decoders[1].holds).toBe(0);
});
