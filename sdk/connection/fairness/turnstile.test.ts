import { expect, test } from "vitest";
import { Turnstile } from "./turnstile.ts";

test("eight enter in each pass, in the order in which they came", () => {
  const [deferred, entered] = [[], []];
  const turnstile = new Turnstile({ defer: (task) => deferred.push(task) });
  for (let number = 0; number < 20; number++) turnstile.pass(() => entered.push(number));
  const counts = [];
  for (; deferred.length > 0; deferred.shift()()) counts.push(entered.length);
  expect([counts, entered]).toEqual([[8, 16, 20], [...Array(20).keys()]]);
});
