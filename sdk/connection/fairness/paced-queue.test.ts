import { expect, test } from "vitest";
import { PacedQueue } from "./paced-queue.ts";

test("each round serves what its pace allows, in order, and a turn that throws does not stop the queue", () => {
  const rounds = [];
  const served = [];
  const queue = new PacedQueue({
    schedule: (round) => rounds.push(round),
    serve(item) {
      if (item === "bad") throw new Error("a bad turn");
      return served.push(item) % 2 === 1;
    },
  });
  for (const item of ["a", "b", "a", "bad", "c"]) queue.add(item);
  expect(rounds).toHaveLength(1);
  rounds.shift()();
  expect(served).toEqual(["a", "b"]);
  expect(rounds.shift()).toThrow("a bad turn");
  rounds.shift()();
  expect(served).toEqual(["a", "b", "c"]);
  expect(rounds).toEqual([]);
  expect(queue.isActive).toBe(false);
});
