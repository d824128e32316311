import { expect, test } from "vitest";
import { addHold, holdReasons, removeHold } from "./holds.ts";

test("each reason is listed once, and holds until it has been released as often", () => {
  let holds = addHold(addHold(addHold(undefined, "game"), "scheduler"), "game");
  expect(holdReasons(holds)).toEqual(["game", "scheduler"]);
  holds = removeHold(removeHold(holds, "game"), "scheduler");
  expect(holdReasons(holds)).toEqual(["game"]);
  expect(removeHold(holds, "game")).toBeUndefined();
});

test("a release without its hold throws, and leaves the other holds in place", () => {
  const holds = addHold(undefined, "game");
  expect(() => removeHold(holds, "rate-limit")).toThrow('"rate-limit" hold on a connection that is held by game');
  expect(holdReasons(holds)).toEqual(["game"]);
  expect(() => removeHold(undefined, "game")).toThrow("held by nothing");
});
