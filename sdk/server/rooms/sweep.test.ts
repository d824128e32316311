import { expect, test } from "vitest";
import { createTestServer } from "../../testing/index.ts";
import { Sweep } from "./sweep.ts";

const upTo = (count) => Array.from({ length: count }, (_, n) => n);

/** A sweep on a clock that only its visits move. `slice` returns the values and the time that they took. */
function timed(collection, costOf = () => 0.01) {
  let now = 0;
  const sweep = new Sweep(collection, () => now);
  return (also = () => {}) => {
    const [start, values] = [now, []];
    sweep.slice(5, (value) => {
      now += costOf(value);
      values.push(value);
      also(value);
    });
    return { values, took: now - start };
  };
}

test.each([
  ["an array", upTo(10_000)],
  ["a Set", new Set(upTo(10_000))],
  ["a Map", new Map(upTo(10_000).entries())],
])("slices of %s stay within the budget, use most of it, and go round in order", (_kind, collection) => {
  const slice = timed(collection);
  const slices = upTo(50).map(() => slice());
  expect(slices.filter(({ took }) => took > 5 || took < 4.5)).toEqual([]);
  const values = slices.flatMap((one) => one.values);
  expect(values).toEqual(values.map((_value, at) => at % 10_000));
});

test("a small collection is visited once a slice, and a visit that takes longer than the budget still gets its turn", () => {
  expect(timed([1, 2, 3])().values).toEqual([1, 2, 3]);
  const slice = timed([1, 2, 3], () => 20);
  expect(upTo(4).map(() => slice().values)).toEqual([[1], [2], [3], [1]]);
  expect(timed([])().values).toEqual([]);
});

test("entries that keep coming do not starve the old ones, and deleted ones are not visited", () => {
  const set = new Set(upTo(1000));
  const slice = timed(set);
  let next = 1000;
  const values = upTo(8).flatMap(
    () => slice((value) => value % 2 === 0 && set.delete(value + 1) + set.add(next++).size).values,
  );
  expect(values.filter((value) => value === 0).length).toBeGreaterThan(1);
  expect(values.includes(1)).toBe(false);
});

test("a room runs a sweep each tick until it is cancelled, and goes on after a visit that throws", async () => {
  const logs = [];
  const server = createTestServer(
    { name: "g", state: () => [{ age: 0 }, null, { age: 0 }] },
    { log: (entry) => logs.push(entry) },
  );
  const client = await server.join();
  const cancel = server.room().sweep(server.room().state, 1000, (one) => one.age++);
  await server.advance(150);
  cancel();
  await server.advance(150);
  expect([client.state, logs.filter(({ level }) => level === "error").length]).toEqual([
    [{ age: 3 }, null, { age: 2 }],
    1,
  ]);
});
