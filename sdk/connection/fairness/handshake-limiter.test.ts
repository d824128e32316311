import { expect, test } from "vitest";
import { HandshakeLimiter } from "./handshake-limiter.ts";

test("eight enter in each pass, in the order in which they came", () => {
  const [deferred, entered] = [[], []];
  const handshakeLimiter = new HandshakeLimiter({ defer: (task) => deferred.push(task) });
  for (let number = 0; number < 20; number++) handshakeLimiter.pass(() => entered.push(number));
  const counts = [];
  for (; deferred.length > 0; deferred.shift()()) counts.push(entered.length);
  expect([counts, entered]).toEqual([[8, 16, 20], [...Array(20).keys()]]);
});
