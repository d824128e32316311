import { expect, test } from "vitest";
import { createMessage, encode } from "../../../protocol/index.ts";
import { createVocabulary } from "../../../protocol/vocabulary.ts";
import { SERVER_LIMITS } from "../../core/limits.ts";
import { FakeClock } from "../../testing/fake-clock.ts";
import { Connection } from "../connection.ts";
import { createEndpoint } from "../endpoint.ts";
import { Scheduler } from "./scheduler.ts";
import { Source } from "./sources.ts";

test("ten floods share a little of each pass, and a quiet player does not queue behind them", () => {
  const [deferred, heard] = [[], []];
  // Each message takes a millisecond.
  const clock = { now: () => heard.length, after: () => () => {}, defer: (task) => deferred.push(task) };
  const endpoint = createEndpoint("server", createVocabulary(), SERVER_LIMITS, clock);
  const carrier = { packets: true, listen() {}, pause() {}, resume() {}, write: () => true };
  const [hello, line] = [createMessage("hello", ""), createMessage("chatMSG", "si", "x".repeat(4050), 0)].map(
    (message) => encode("text", [message]),
  );
  const [quiet, ...floods] = Array.from({ length: 11 }, (_, number) => {
    const events = { greeted: (greeting) => connection.accept(greeting), deliver: () => heard.push(number) };
    const connection = new Connection(endpoint, carrier, "text", events, undefined);
    connection.onData(hello);
    return connection;
  });
  const pass = () => {
    const before = heard.length;
    for (const task of deferred.splice(0)) task();
    return heard.slice(before);
  };
  for (const flood of floods) for (let count = 0; count < 50; count++) flood.onData(line);
  pass();
  const served = [];
  for (let turn = 0; turn < 5; turn++) {
    quiet.onData(line);
    expect(heard.at(-1)).toBe(0);
    served.push(pass().filter((number) => number !== 0));
  }
  expect(served.map(({ length }) => length)).toEqual([2, 2, 2, 2, 2]);
  for (let count = 0; count < 100; count++) pass();
  const shares = floods.map((_, at) => heard.filter((number) => number === at + 1).length);
  expect(Math.max(...shares) - Math.min(...shares)).toBeLessThanOrEqual(3);
  while (deferred.length > 0) pass();
  expect(heard).toHaveLength(505);
});

test("an address that has given up memory gets one read of its large messages in 5 ms, for 10 seconds", async () => {
  const clock = new FakeClock(0);
  const endpoint = createEndpoint("server", createVocabulary(), SERVER_LIMITS, clock);
  const carrier = { packets: false, listen() {}, pause() {}, resume() {}, write: () => true };
  const message = encode("text", [createMessage("chatMSG", "si", "x".repeat(100_000), 0)]);
  const heard = [];
  const sendLarge = (source) => {
    const events = { greeted: (greeting) => connection.accept(greeting), deliver: () => heard.push(source.key) };
    const connection = new Connection(endpoint, carrier, "text", events, undefined, source);
    source.connections++;
    for (const bytes of [message.subarray(0, 90_000), message.subarray(90_000)]) connection.onData(bytes);
  };
  const [heavy, other] = [new Source("heavy"), new Source("other")];
  heavy.evictedAt = 0;
  for (const source of [heavy, heavy, other]) sendLarge(source);
  await clock.advance(4);
  expect(heard).toEqual(["other"]);
  await clock.advance(1);
  expect(heard).toEqual(["other", "heavy"]);
  await clock.advance(10_000);
  sendLarge(heavy);
  expect(heard).toEqual(["other", "heavy", "heavy", "heavy"]);
});

test("closed connections that go on sending are read in turn, one in each pass", () => {
  const [deferred, reading] = [[], new Set()];
  const clock = { now: () => 0, after: () => () => {}, defer: (task) => deferred.push(task) };
  const endpoint = createEndpoint("server", createVocabulary(), SERVER_LIMITS, clock);
  const connections = [0, 1, 2].map((number) => {
    const [pause, resume] = [() => reading.delete(number), () => reading.add(number)];
    const carrier = { packets: false, listen() {}, pause, resume, write: () => true, end() {} };
    const events = { greeted: (greeting) => connection.accept(greeting), deliver() {}, closed() {} };
    const connection = new Connection(endpoint, carrier, "text", events, undefined);
    connection.onData(encode("text", [createMessage("hello", ""), createMessage("bye", "")]));
    return connection;
  });
  for (const connection of connections) connection.onData(new Uint8Array(100));
  expect([...reading]).toEqual([0, 1, 2]);

  const passes = Array.from({ length: 5 }, () => {
    for (const number of [...reading]) connections[number].onData(new Uint8Array(65_536));
    for (const task of deferred.splice(0)) task();
    return [...reading];
  });
  expect(passes).toEqual([[0], [1], [2], [0], [1]]);
});

test("eight handshakes start in each pass, in the order in which they came", () => {
  const [deferred, entered] = [[], []];
  const scheduler = new Scheduler({ defer: (task) => deferred.push(task) });
  for (let number = 0; number < 20; number++) scheduler.startHandshake(() => entered.push(number));
  const counts = [];
  for (; deferred.length > 0; deferred.shift()()) counts.push(entered.length);
  expect(counts).toEqual([8, 16, 20]);
  expect(entered).toEqual([...Array(20).keys()]);
});
