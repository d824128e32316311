import { expect, test } from "vitest";
import { CARRIER, FLOW, INPUT, nextState, OUTPUT } from "./stream-states.ts";

const TABLES = { OUTPUT, INPUT, FLOW, CARRIER };

function reachableFrom(table, start) {
  const reached = new Set([start]);
  for (const state of reached) for (const next of Object.values(table[state])) reached.add(next);
  return [...reached].sort();
}

test.each(Object.entries(TABLES))("%s reaches exactly its own states from its first one", (_name, table) => {
  const states = Object.keys(table);
  expect(reachableFrom(table, states[0])).toEqual(states.toSorted());
});

test.each([
  ["OUTPUT", "ended"],
  ["INPUT", "finished"],
  ["CARRIER", "aborted"],
])("%s can reach %s from every state, and never returns to an earlier state", (name, last) => {
  const table = TABLES[name];
  const states = Object.keys(table);
  for (const [index, state] of states.entries()) {
    const reached = reachableFrom(table, state);
    expect(reached).toContain(last);
    expect(states.slice(index)).toEqual(expect.arrayContaining(reached));
  }
});

test.each([
  ["OUTPUT", ["end"], "draining"],
  ["OUTPUT", ["end", "drained"], "ended"],
  ["INPUT", ["end", "too-large"], "ending"],
  ["INPUT", ["too-large", "end"], "overflowed"],
  ["INPUT", ["end", "exhausted", "end"], "finished"],
  ["FLOW", ["pause", "resume"], "flowing"],
  ["CARRIER", ["close", "close"], "closed"],
  ["CARRIER", ["timeout"], "aborting"],
  ["CARRIER", ["timeout", "close"], "aborted"],
  ["CARRIER", ["close", "timeout"], "aborted"],
])("in %s, the events %j lead to %s", (name, events, expected) => {
  const table = TABLES[name];
  let [state] = Object.keys(table);
  for (const event of events) state = nextState(table, state, event);
  expect(state).toBe(expected);
});

test("an event that the table does not list throws", () => {
  expect(() => nextState(OUTPUT, "open", "drained")).toThrow('the event "drained" in the state "open"');
  expect(() => nextState(INPUT, "open", "exhausted")).toThrow();
  expect(() => nextState(FLOW, "paused", "pause")).toThrow();
});
