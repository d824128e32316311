import { describe, expect, test } from "vitest";
import { fromJson, vectors } from "../standard/vectors.ts";
import { message, olleh, routed } from "../wire/message.ts";
import { StateNode } from "./node.ts";
import { PatchMonitor } from "./patch-monitor.ts";
import { PatchMonitors } from "./patch-monitors.ts";
import { findDifference } from "./walks.ts";

const RESET = message("stateReset");
const END = message("stateEnd", "d", 0);
const make = (gaps, kinds) => message("stateNew", "[*is", gaps, kinds);
const set = (id, name, kind, ...ints) => message("stateFields", "[*i[*ss[*i", [id], [name], kind, ints);
const drop = (...gaps) => message("stateDrop", "[*i", gaps);
const broken = (messages, patchMonitor = new PatchMonitor()) =>
  messages.flatMap((one) => patchMonitor.check(one)).map(({ requirement }) => requirement);

function spell(value) {
  if (value instanceof StateNode) return { r: value.id };
  return typeof value === "bigint" ? { l: String(value) } : value === undefined ? { u: true } : value;
}

test.for(vectors("state"))("the vector: $name", ({ messages, nodes, resends, requirements }) => {
  // The monitor applies each message at once, without waiting for the patch's end, so leave out an unfinished patch.
  const ended = messages.slice(0, messages.findLastIndex(({ name }) => name === "stateEnd") + 1);
  const patchMonitor = new PatchMonitor();
  const musts = broken(ended.map(fromJson), patchMonitor).filter((id) => id !== "STATE-2");
  expect([...new Set(musts)]).toEqual(resends === 0 ? [] : [requirements.includes("STATE-4") ? "STATE-1" : "STATE-5"]);
  const found = [...(patchMonitor.replica?.nodes ?? [])].map(([id, node]) => [
    id,
    [node.kind, ...node.contents.map(spell)],
  ]);
  expect(patchMonitor.replica ? Object.fromEntries(found) : null).toEqual(nodes);
});

describe("STATE-2", () => {
  const circle = [RESET, make([0, 1, 1], "o"), set(0, "a", "r", 1), set(1, "b", "r", 2), set(2, "a", "r", 1), END];

  test("an unreachable cycle must be dropped", () => {
    expect(broken([...circle, set(0, "a", "n"), END])).toEqual(["STATE-2"]);
    expect(broken([...circle, drop(1, 1), set(0, "a", "n"), END])).toEqual([]);
  });

  test("a value that is sent again only now and then is no violation", () => {
    const same = [set(0, "a", "r", 1), END];
    expect(broken([...circle, ...same, ...same, END, ...same, ...same])).toEqual([]);
    expect(broken([...circle, ...same, ...same, ...same])).toEqual(["STATE-2"]);
  });

  test("a large replica is walked too, if less often", () => {
    const ids = Array.from({ length: 10_000 }, (_, at) => at + 1);
    const items = message("stateSplice", "iiis[*i", 0, 0, 0, "r".repeat(ids.length), ids);
    const patchMonitor = PatchMonitor.after([RESET, make([0, ...ids.map(() => 1)], "a"), items, END]);
    expect(broken([message("stateSplice", "iiis", 0, 5, 1, ""), END], patchMonitor)).toEqual([]);
    expect(broken(Array(20).fill(END), patchMonitor)).toEqual(["STATE-2"]);
  });
});

test("a replica that grows past the limit is not checked until the next snapshot", () => {
  const names = Array.from({ length: 5000 }, (_, at) => String(at));
  const gaps = names.map((_, at) => Math.sign(at));
  const patchMonitor = PatchMonitor.after([
    RESET,
    make(gaps, "o"),
    message("stateFields", "[*i[*ss", gaps, names, "T"),
  ]);
  expect(patchMonitor.isTooLarge).toEqual(true);
  expect(patchMonitor.replica).toEqual(undefined);
  expect(broken([drop(-1), END], patchMonitor)).toEqual([]);
  expect(broken([RESET, END], patchMonitor)).toEqual(["STATE-1"]);
});

test("two replicas are compared by what they hold, and not by their ids", () => {
  const holding = (one, other) =>
    PatchMonitor.after([RESET, make([0, 1, 1], "o"), set(0, "a", "r", one), set(0, "b", "r", other), END]).replica;
  expect(findDifference(holding(1, 2), holding(2, 1))).toBeUndefined();
  expect(findDifference(holding(1, 2), holding(1, 1))).toBeDefined();
  expect(findDifference(holding(1, 1), holding(1, 2))).toBeDefined();
});

test("a replica and its open patch go on only after resumed=1", () => {
  const after = (greeting) => {
    const patchMonitors = Object.assign(new PatchMonitors(false), { earlier: [RESET, make([0], "o")] });
    return broken([greeting, END], patchMonitors);
  };
  expect(after(olleh("resumed=1"))).toEqual([]);
  expect(after(olleh())).toEqual(["STATE-1"]);
});

test("on a gathered link each pair has a replica of its own", () => {
  const to = (port, ...messages) => messages.map((one) => routed({ address: 7, port }, one));
  const patchMonitors = new PatchMonitors(true);
  expect(broken([...to(1, RESET, make([0], "o")), ...to(2, RESET), ...to(1, END)], patchMonitors)).toEqual([]);
  expect(broken(to(2, END), patchMonitors)).toEqual(["STATE-1"]);
});
