import { expect, test } from "vitest";
import { createMessage, encode } from "../../protocol/index.ts";
import { createVocabulary } from "../../protocol/vocabulary.ts";
import { createEndpoint } from "../connection/endpoint.ts";
import { Source } from "../connection/fairness/sources.ts";
import { RawMessageStream } from "../connection/raw-message-stream.ts";
import { SERVER_LIMITS } from "../core/limits.ts";
import { FakeClock } from "../testing/fake-clock.ts";
import { Upstream } from "./upstream.ts";

test("while a proxy is busy, much input from its server waits for its turn, as a player's does", async () => {
  const clock = new FakeClock(0);
  const listener = createEndpoint("server", createVocabulary(), SERVER_LIMITS, clock);
  const { endpoint } = new Upstream("zstar://127.0.0.1:1/", {}, listener);
  const carrier = { packets: false, listen() {}, pause() {}, resume() {}, write: () => true };
  const received = [];
  const stream = new RawMessageStream(endpoint, carrier, "text", { receive: (message) => received.push(message) });
  listener.scheduler.spend(new Source("another"), 10);
  stream.onData(encode("text", Array(100).fill(createMessage("chatMSG", "si", "x".repeat(200), 0))));
  expect(received).toHaveLength(0);
  await clock.advance(0);
  expect(received).toHaveLength(100);
});
