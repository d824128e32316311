import { expect, test } from "vitest";
import { Recovery } from "./recovery.ts";

const ALL = 2 ** 32 - 1;

/** Packet n has 1,200 bytes and holds position n. */
function sender() {
  const resent = [];
  const recovery = new Recovery((ranges) => resent.push(...ranges.map(({ start }) => start)));
  let last = 0;
  const send = (count, time) => {
    for (let left = count; left > 0; left--) {
      recovery.sent({ number: ++last, size: 1200, time, ranges: [{ start: last, end: last + 1 }] });
    }
  };
  return { recovery, resent, send };
}

test("the timeout comes from the round trips, and doubles up to a second", () => {
  const { recovery, resent, send } = sender();
  send(1, 0);
  expect(recovery.deadline).toBe(200 + 4 * 100 + 25);
  recovery.acknowledge(1, 0, 40);
  send(1, 100);
  recovery.acknowledge(2, ALL, 180);
  send(1, 1000);
  expect(recovery.deadline).toBe(1000 + 45 + 4 * 25 + 25);

  const waits = [];
  for (let now = 1000; waits.length < 5; send(1, now)) {
    waits.push(recovery.deadline - now);
    now = recovery.deadline;
    recovery.advance(now);
    expect(recovery.mustProbe).toBe(true);
    expect(recovery.room + 1200 * waits.length).toBe(waits.length < 3 ? 12_000 : 4800);
  }
  expect([waits, resent]).toEqual([
    [170, 340, 680, 1000, 1000],
    [3, 4, 5, 6, 7],
  ]);
});

test("the window doubles in a round trip while it is in use, and otherwise stays", () => {
  for (const [count, room] of [
    [10, 24_000],
    [4, 12_000],
  ]) {
    const { recovery, send } = sender();
    send(count, 0);
    recovery.acknowledge(count, ALL, 100);
    expect(recovery.room).toBe(room);
  }
});

test("two losses in one round trip halve the window once, and it then grows by a packet in each", () => {
  const { recovery, resent, send } = sender();
  send(10, 0);
  recovery.acknowledge(10, ALL - 0b110, 100);
  recovery.advance(149);
  expect(resent).toEqual([]);
  recovery.advance(150);
  expect([resent, recovery.room]).toEqual([[7, 8], (12_000 + 8 * 1200) / 2]);
  send(9, 200);
  recovery.acknowledge(19, 0xff, 300);
  expect(recovery.room / 1200).toBeCloseTo(10, 0);
});

test("a packet that was only late undoes its cut, and the next gets more time", () => {
  const { recovery, resent, send } = sender();
  send(10, 0);
  recovery.acknowledge(10, ALL - 1, 100);
  recovery.advance(150);
  recovery.acknowledge(10, ALL, 160);
  expect([resent, recovery.room]).toEqual([[9], 12_000 + 9 * 1200]);
  send(2, 200);
  recovery.acknowledge(12, ALL - 1, 300);
  expect(recovery.deadline).toBe(200 + 100 + 37.5 + 25);
});
