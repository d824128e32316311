// Fuzzes the parsers with valid inputs that are damaged at random. The property tests beside each parser check more for
// each input. These tests are faster, so they can try many more inputs.
// @module-tag slow
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { anyMessage, readCut } from "../../protocol/codec.fixture.ts";
import { createReader, encode, readPacket, WireError, writePacket } from "../../protocol/index.ts";
import { conform, coreVocabulary } from "../../protocol/vocabulary.ts";
import { seededRandom } from "../../sdk/core/random.ts";
import { loadCharset } from "../../sdk/proxy/mud/charset.ts";
import { MudLines } from "../../sdk/proxy/mud/mud-lines.ts";
import { readMudMessage } from "../../sdk/proxy/mud/mud-messages.ts";
import { Telnet } from "../../sdk/proxy/mud/telnet.ts";
import { dice, mutate } from "../../sdk/state/mutations.fixture.ts";
import { StateReceiver } from "../../sdk/state/replica/state-receiver.ts";
import { field } from "../../sdk/state/shape.ts";
import { overhear, replicated } from "../../sdk/state/state.fixture.ts";
import { judgeBinary, judgeDatagram, judgeText } from "../../spec/spec.fixture.ts";
import { IS_FULL, report, SEED } from "./endurance.fixture.ts";

const INPUTS = IS_FULL ? 1_000_000 : 2000;
const LONG = 900_000;
const random = seededRandom(SEED);
const below = (limit) => Math.floor(random() * limit);
const pick = (items) => items[below(items.length)];
const bytesOf = (text) => Buffer.from(text, "latin1");
const FRAGMENTS = [
  ...'\n\n\n\r \t"\\+-.e=019[*if\0\x01\x02\x7f\x80\xff',
  "\r\n",
  "\xef\xbb\xbf",
  "\\ud83d",
  "1e99",
  "4294967296",
  "\xff\xff\xff\xff",
  "\xed\xa0\x80",
].map(bytesOf);

/**
 * Returns the bytes with one to three random edits. An edit can insert a fragment, a random byte or a part of another
 * input.
 */
function damage(given, corpus, fragments = FRAGMENTS) {
  let bytes = given;
  for (let edits = 1 + below(3); edits > 0; edits--) {
    const [at, donor] = [below(bytes.length + 1), pick(corpus)];
    const from = below(donor.length);
    const added = pick([
      pick(fragments),
      pick(fragments),
      Uint8Array.of(below(256)),
      donor.subarray(from, from + below(12)),
      new Uint8Array(),
    ]);
    bytes = Buffer.concat([
      bytes.subarray(0, at),
      added,
      bytes.subarray(below(20) === 0 ? bytes.length : at + below(3)),
    ]);
  }
  return bytes;
}

/**
 * Calls `attempt` many times. Each call tries one input, and returns a word for its outcome. Every one of `outcomes`
 * must occur, because otherwise the inputs are damaged too little or too much.
 */
function fuzz(name, outcomes, attempt) {
  const counts = new Map();
  for (let done = 0; done < INPUTS; done++) {
    const outcome = attempt();
    counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  }
  report(`${name}: ${Array.from(counts, ([outcome, count]) => `${count} ${outcome}`).join(", ")}`);
  expect([...counts.keys()].sort()).toEqual(outcomes.toSorted());
}

/** Asserts equality. It calls `expect` only on a difference, because `expect` is too slow to call a million times. */
function expectSame(actual, wanted, input) {
  if (!isDeepStrictEqual(actual, wanted))
    expect(actual, `the input ${Buffer.from(input).toString("hex")}`).toEqual(wanted);
}

const sample = (arbitrary) => fc.sample(arbitrary, { seed: SEED, numRuns: INPUTS / 200 + 100 });

test.each([
  ["text", judgeText, ["sound", "bad-header", "bad-signature", "bad-value", "bad-count"]],
  ["binary", (bytes) => judgeBinary(bytes), ["sound", "bad-frame"]],
])(
  "the %s reader agrees with the grammar",
  (format, judge, outcomes) => {
    const corpus = sample(fc.array(anyMessage, { minLength: 1, maxLength: 2 })).map((messages) =>
      encode(format, messages),
    );
    fuzz(format, outcomes, () => {
      const bytes = damage(pick(corpus), corpus);
      const source = pick(["file", "connection"]);
      const verdict = judge(bytes, source);
      const cuts = Array.from({ length: below(3) }, () => below(bytes.length));
      expectSame(readCut(format, bytes, cuts, { source, maxMessageBytes: Infinity }), verdict, bytes);
      return verdict.find(({ error }) => error)?.error ?? "sound";
    });
  },
  LONG,
);

test(
  "the datagram reader agrees with the grammar",
  () => {
    const hex = () => Array.from({ length: 16 }, () => below(16).toString(16)).join("");
    const counter = () => below(2 ** pick([4, 9, 31, 47]));
    const chunk = () => ({
      kind: pick(["stream", "final", "unreliable"]),
      offset: counter(),
      bytes: Uint8Array.from({ length: below(12) }, () => below(256)),
    });
    const data = () => ({
      kind: "data",
      id: hex(),
      number: counter(),
      ack: counter(),
      mask: below(2 ** 32),
      received: counter(),
      limit: counter(),
      chunks: Array.from({ length: below(4) }, chunk),
    });
    const corpus = Array.from({ length: 2000 }, () =>
      writePacket(
        pick(["text", "binary"]),
        below(4) > 0 ? data() : { kind: pick(["open", "test", "move"]), id: hex(), cookie: hex() },
      ),
    );
    fuzz("datagram", ["sound", "dropped"], () => {
      const bytes = new Uint8Array(damage(pick(corpus), corpus));
      const verdict = judgeDatagram(bytes);
      expectSame(readPacket(bytes) ?? null, verdict, bytes);
      return verdict === null ? "dropped" : "sound";
    });
  },
  LONG,
);

/** Records the snapshot of a state and the patches that follow as the state changes at random. */
async function recordHistory(seed) {
  const start = () => ({
    loose: { list: [1, 2.5, "a"], map: new Map([["k", {}]]), set: new Set([1]) },
    ships: new Map([1, 2].map((id) => [id, { x: 1, y: 2 }])),
  });
  const shape = { ships: field.each(field.record({ x: field.precision(0.01), y: "f" })) };
  const { server, room, state, client } = await replicated(start, { shape });
  const [sent, roll, history] = [overhear([...room.players][0]), dice(seed), []];
  client.send("stateResend");
  for (let step = 0; step < 4; step++) {
    await server.advance(50);
    const patch = sent.splice(0).filter(({ name }) => name.startsWith("state"));
    history.push(patch.map((message) => conform(message, coreVocabulary.get(message.name))));
    for (let change = 0; change < 3; change++) mutate([state.loose], roll, { circles: true });
    for (const ship of state.ships.values()) Object.assign(ship, { x: ship.x + 0.25, y: step });
  }
  return history;
}

test(
  "a replica takes any patch, and a snapshot then repairs it",
  async () => {
    const histories = [];
    while (histories.length < 50) histories.push(await recordHistory(1000 * SEED + histories.length));
    const frames = new Map(histories.flat().map((patch) => [patch, encode("binary", patch, { preamble: false })]));
    const corpus = [...frames.values()];
    fuzz("replication", ["applied", "refused"], () => {
      const seen = { hasAsked: false };
      const resend = () => Object.assign(seen, { hasAsked: true });
      const replica = new StateReceiver(
        { wantsChanges: () => true, onChanges() {}, onPatch() {}, sendResend: resend, onCompared() {} },
        2 ** 20,
      );
      const [history, stop] = [pick(histories), below(4)];
      for (const message of history.slice(0, stop).flat()) replica.receive(message);
      const bytes = damage(frames.get(history[stop]), corpus);
      for (const found of createReader("binary", { source: "packets" }).push(bytes)) {
        const isState =
          !(found instanceof WireError) && /^state(?!Resend)/.test(found.name) && coreVocabulary.has(found.name);
        const message = isState ? conform(found, coreVocabulary.get(found.name)) : undefined;
        if (message !== undefined) replica.receive(message);
      }
      replica.receive(history[0].at(-1));
      const outcome = seen.hasAsked ? "refused" : "applied";
      for (const message of history[0]) replica.receive(message);
      expectSame([replica.state.ships.get(2), replica.state.loose.list], [{ x: 1, y: 2 }, [1, 2.5, "a"]], bytes);
      return outcome;
    });
    expect(Object.keys(Object.prototype)).toEqual([]);
  },
  LONG,
);

test(
  "telnet gives the same however its bytes are cut, and no control character gets through",
  async () => {
    const utf8 = await loadCharset("utf-8");
    const fragments = [
      "\xff",
      "\xff\xff",
      "\xff\xfa",
      "\xff\xf0",
      "\xff\xf9",
      "\xff\xfb\x2a",
      "\xff\xfd\x18",
      "\xff\xfd\x1f",
      "\x1b[",
      "\x1b]0;",
      "\x07",
      "\r\n",
      "%%",
      "%0a",
      "\0",
    ].map(bytesOf);
    const corpus = [
      "\xff\xfd\x18\xff\xfa\x18\x01\xff\xf0Welcome\r\n\x1b[1;31mred\x1b[0m\r\n> \xff\xf9",
      "\xff\xfb\x2a\xff\xfa\x2a\x01;UTF-8;ISO-8859-1\xff\xf0caf\xc3\xa9\r\n\xff\xfb\x19name? \xff\xef",
      "%%meshVRML si%0ahttp://example.org/car.wrl%0a0\r\nYou see a car.\r\n",
    ].map(bytesOf);
    const read = (pieces) => {
      const seen = { text: "", replies: "" };
      const add = (name, bytes) => Object.assign(seen, { [name]: seen[name] + Buffer.from(bytes).toString("latin1") });
      const events = {
        text: (bytes) => add("text", bytes),
        prompt: () => add("text", [10]),
        echo: (isShown) => add("replies", [Number(isShown)]),
        reply: (bytes) => add("replies", bytes),
        overflow() {},
        isOurCharset: (name) => name === "UTF-8",
      };
      const telnet = new Telnet(events);
      for (const piece of pieces) telnet.push(piece);
      return seen;
    };
    fuzz("telnet", ["with a message", "text only"], () => {
      const bytes = damage(pick(corpus), corpus, fragments);
      const [whole, cut, lines] = [read([bytes]), below(bytes.length), []];
      expectSame(read([bytes.subarray(0, cut), bytes.subarray(cut, cut + 1), bytes.subarray(cut + 1)]), whole, bytes);
      new MudLines(utf8, "%%", 1000, (line) => lines.push(line)).push(bytesOf(`${whole.text}\n`));
      expectSame(
        lines.filter((line) => !line.startsWith("%%") && /[^\P{Cc}\t]/u.test(line)),
        [],
        bytes,
      );
      return lines.some((line) => line.startsWith("%%") && typeof readMudMessage(line.slice(2), 65_536) !== "string")
        ? "with a message"
        : "text only";
    });
  },
  LONG,
);
