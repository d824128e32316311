import { expect, test } from "vitest";
import { createMessage, encode } from "../../../protocol/index.ts";
import { createVocabulary } from "../../../protocol/vocabulary.ts";
import { SERVER_LIMITS } from "../../core/limits.ts";
import { Connection } from "../connection.ts";
import { createEndpoint } from "../endpoint.ts";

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
