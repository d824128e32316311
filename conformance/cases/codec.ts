// Cases for a codec. Most are generated from the test vectors, one case for each vector.
import { isDeepStrictEqual } from "node:util";
import type { Case } from "../case.ts";
import { check, NotApplicable } from "../harness/outcomes.ts";
import { requirement } from "../standard/requirements.ts";
import {
  fromHex,
  fromJson,
  inputOf,
  type JsonMessage,
  type StreamVector,
  type Vector,
  vectors,
} from "../standard/vectors.ts";
import type { Answer, CodecContext } from "../subjects/codec.ts";
import { PREAMBLE } from "../wire/binary.ts";
import { checkCanonical } from "../wire/canonical.ts";
import { describe, describeBytes, quote } from "../wire/describe.ts";
import { type Fault, parseMessages } from "../wire/grammar.ts";
import { toJson, writeJson } from "../wire/json.ts";
import { type Encoding, type Message, sameContent, samePair } from "../wire/message.ts";

type Format = Encoding | "json";
type Results = StreamVector["results"];

const ON_LAST_BYTE = { text: "TEXT-4", binary: "BIN-9", json: "JSON-3" };
const CUT_SHORT = ["TEXT-22", "BIN-13"];

const isMust = (id: string): boolean => requirement(id).level === "MUST";
const sameMessage = (one: Message, other: Message): boolean => sameContent(one, other) && samePair(one, other);
const show = (value: unknown): string =>
  quote(toJson(value))
    .replace(/^"|"(?=$|\.\.\. )/g, "")
    .replace(/\\(["\\])/g, "$1");

function vectorCase(
  group: string,
  vector: Vector,
  extra: string[],
  run: Case<CodecContext>["run"],
): Case<CodecContext> {
  const slug = vector.name
    .toLowerCase()
    .replace(/[^\w.^+-]+/g, "-")
    .replace(/[\^+]/g, (sign) => (sign === "^" ? "p" : "plus"));
  return {
    id: `${group}/${slug.replace(/^-|-$/g, "")}`,
    title: vector.name,
    requirements: [...new Set([...vector.requirements, ...extra])],
    run,
  };
}

function sameResults(actual: unknown, expected: Results): boolean {
  const same = (wanted: JsonMessage | Fault, found: JsonMessage & Fault): boolean => {
    try {
      return "error" in wanted ? found.error === wanted.error : sameMessage(fromJson(found), fromJson(wanted));
    } catch {
      // The adapter's result does not have the shape of a message.
      return false;
    }
  };
  return (
    Array.isArray(actual) && actual.length === expected.length && expected.every((one, at) => same(one, actual[at]))
  );
}

async function read(
  context: CodecContext,
  rule: string,
  format: Format,
  source: string,
  pieces: Uint8Array[],
  end: boolean,
): Promise<unknown> {
  const hex = pieces.map((piece) => Buffer.from(piece).toString("hex"));
  return (await context.ask(rule, { do: "read", format, source, pieces: hex, end })).results;
}

const bytewise = (bytes: Buffer): Uint8Array[] => Array.from(bytes, (byte) => Uint8Array.of(byte));

function streamCase(format: Format, vector: StreamVector): Case<CodecContext> {
  const { requirements, results, source = "file" } = vector;
  const rule = requirements.find(isMust) ?? (format === "text" ? "TEXT-21" : "BIN-12");
  const placeRule = { text: "TEXT-19", binary: "BIN-14", json: undefined }[format];
  return vectorCase(format, vector, [rule, ON_LAST_BYTE[format]], async (context) => {
    const bytes = inputOf(vector);
    const whole = await read(context, rule, format, source, [bytes], true);
    const optional = requirements.find((id) => CUT_SHORT.includes(id));
    const onlyLacksLastFault = optional !== undefined && sameResults(whole, results.slice(0, -1));
    check(sameResults(whole, results), onlyLacksLastFault ? optional : rule, show(results), show(whole));
    const split = await read(context, ON_LAST_BYTE[format], format, source, bytewise(bytes), true);
    check(
      sameResults(split, results),
      ON_LAST_BYTE[format],
      `the same when read a byte at a time: ${show(results)}`,
      show(split),
    );
    for (const [at, found] of (whole as Fault[]).entries()) {
      const { line, offset } = results[at] as Fault;
      const isRight = (found.line ?? line) === line && (found.offset ?? offset) === offset;
      if (placeRule !== undefined && "error" in found) check(isRight, placeRule, show(results[at]), show(found));
    }
  });
}

function messageCases(
  format: Encoding,
  vector: ReturnType<typeof vectors<"messages">>[number],
): [read: Case<CodecContext>, write: Case<CodecContext>] {
  const expected = fromJson(vector.message);
  const canonical = format === "text" ? Buffer.from(vector.text) : Buffer.concat([PREAMBLE, fromHex(vector.frame)]);
  const layout = format === "text" ? "TEXT-13" : "BIN-5";
  const reading = vectorCase(`read-${format}`, vector, ["MSG-4", ON_LAST_BYTE[format]], async (context) => {
    const whole = await read(context, "MSG-4", format, "connection", [canonical], true);
    check(sameResults(whole, [vector.message]), "MSG-4", show([vector.message]), show(whole));
    const split = await read(context, ON_LAST_BYTE[format], format, "connection", bytewise(canonical), false);
    check(
      sameResults(split, [vector.message]),
      ON_LAST_BYTE[format],
      "the message as soon as its last byte is read",
      show(split),
    );
  });
  const writing = vectorCase(
    `write-${format}`,
    vector,
    format === "text" ? [layout, "TEXT-11"] : [layout, "BIN-1"],
    async (context) => {
      const written = await write(context, layout, format, vector.message);
      const wanted = describeBytes(canonical, format);
      const actual = describeBytes(written, format);
      const body = format === "text" ? written : written.subarray(PREAMBLE.length);
      check(format === "text" || written.subarray(0, PREAMBLE.length).equals(PREAMBLE), "BIN-1", wanted, actual);
      const [found, ...more] = parseMessages(format, body);
      check(found !== undefined && "name" in found && more.length === 0, "MSG-1", wanted, actual);
      check(sameMessage(found, expected), layout, wanted, `${actual}, which is ${describe(found)}`);
      for (const violation of checkCanonical(format, body, found)) context.attempt.note(violation, vector.name);
      check(
        format === "binary" || written.toString().endsWith("\n\n") || context.attempt.observations.length > 0,
        "TEXT-11",
        wanted,
        actual,
      );
    },
  );
  return [reading, writing];
}

async function write(context: CodecContext, rule: string, format: Format, message: JsonMessage): Promise<Buffer> {
  const answer = await context.ask(rule, { do: "write", format, message: { address: 0, port: 0, ...message } });
  check(
    typeof answer.hex === "string" && /^([0-9a-f]{2})*$/i.test(answer.hex),
    rule,
    "an answer with hex",
    show(answer),
  );
  return fromHex(answer.hex);
}

const UNWRITABLE: Record<string, JsonMessage> = {
  "a name with a space": { name: "a b", signature: "", values: [] },
  "a name of 65 characters": { name: "a".repeat(65), signature: "", values: [] },
  "a bad signature": { name: "t", signature: "x", values: [1] },
  "an i of 2^31": { name: "t", signature: "i", values: [2 ** 31] },
  "an l of 2^63": { name: "t", signature: "l", values: [String(2n ** 63n)] },
  "an f past its range": { name: "t", signature: "f", values: [1e39] },
  "too few values": { name: "t", signature: "ii", values: [1] },
  "an array that is too short": { name: "t", signature: "[3f", values: [[1, 2]] },
  "a port of 65536": { port: 65_536, name: "t", signature: "", values: [] },
};

function sameAnswer(rule: string, answer: object, expected: Record<string, unknown>): void {
  const actual = Object.fromEntries(Object.keys(expected).map((key) => [key, answer[key as never]]));
  check(isDeepStrictEqual(actual, expected), rule, show(expected), show(actual));
}

/** Converts hexadecimal strings to lower case, because an adapter may use either case. */
function lowerCased(answer: object): object {
  return JSON.parse(toJson(answer).replace(/"[0-9A-F]+"/gi, (digits) => digits.toLowerCase()));
}

function packetCase(vector: ReturnType<typeof vectors<"packets">>[number]): Case<CodecContext> {
  const { packet, result = packet, text, hex } = vector;
  const rule = result === null ? "UDP-2" : "UDP-1";
  const [written, expected] = [packet, result].map(
    (one) =>
      one && JSON.parse(JSON.stringify(one, (key, value) => (key === "bytes" ? value.replaceAll(" ", "") : value))),
  );
  const forms = Object.entries({
    text: text === undefined ? undefined : Buffer.from(text),
    binary: hex === undefined ? undefined : fromHex(hex),
  });
  return vectorCase("packets", { ...vector, requirements: [rule] }, [], async (context) => {
    for (const [format, bytes] of forms.filter(([, bytes]) => bytes !== undefined)) {
      const datagram = bytes?.toString("hex");
      sameAnswer(rule, lowerCased(await context.ask(rule, { do: "readPacket", hex: datagram })), { packet: expected });
      if (written) {
        sameAnswer(rule, lowerCased(await context.ask(rule, { do: "writePacket", format, packet: written })), {
          hex: datagram,
        });
      }
    }
  });
}

const LATE_ID = 424_242;
/** A valid patch. If the adapter does not apply it, an earlier fault must have stopped the replica. */
const LATE_PATCH: JsonMessage[] = [
  { name: "stateNew", signature: "[*is", values: [[LATE_ID], "o"] },
  { name: "stateEnd", signature: "d", values: [0] },
];

function replicaCase(vector: ReturnType<typeof vectors<"state">>[number]): Case<CodecContext> {
  const { messages, nodes, resends } = vector;
  const rule = vector.requirements.find(isMust) ?? "STATE-3";
  const replicate = (context: CodecContext, all: JsonMessage[]): Promise<Answer> =>
    context.ask(rule, { do: "replicate", messages: all.map((one) => ({ address: 0, port: 0, ...one })) });
  return vectorCase("replicate", vector, [rule, "STATE-6"], async (context) => {
    const answer = await replicate(context, messages);
    if (nodes === null) {
      const later = (await replicate(context, [...messages, ...LATE_PATCH])).nodes;
      const expected = `no node ${LATE_ID}, which a patch after the fault makes`;
      check(!Object.hasOwn(Object(later), LATE_ID), rule, expected, show(later));
    } else {
      sameAnswer(rule, answer, { nodes });
    }
    sameAnswer("STATE-6", answer, { resends });
  });
}

const PING: JsonMessage = { name: "ping", signature: "", values: [] };

export const codecCases: Case<CodecContext>[] = [
  {
    id: "basics/adapter",
    title: "The adapter answers a request",
    requirements: ["MSG-4"],
    async run(context) {
      const results = await read(context, "MSG-4", "text", "file", [Buffer.from("0 0 ping\n\n")], true).catch(
        (error) => (error instanceof NotApplicable ? [PING] : Promise.reject(error)),
      );
      check(sameResults(results, [PING]), "MSG-4", show([PING]), show(results));
    },
  },
  ...vectors("signatures").map((vector) =>
    vectorCase("signatures", vector, [], async (context) => {
      sameAnswer("MSG-1", await context.ask("MSG-1", { do: "split", signature: vector.signature }), {
        items: vector.items,
      });
    }),
  ),
  ...(["text", "binary"] as const).flatMap((format) => {
    const pairs = vectors("messages").map((vector) => messageCases(format, vector));
    const refusals = Object.entries(UNWRITABLE).map(([name, message]) =>
      vectorCase(`write-${format}`, { name: `it refuses ${name}`, requirements: ["MSG-1"] }, [], async (context) => {
        sameAnswer(
          "MSG-1",
          await context.ask("MSG-1", { do: "write", format, message: { address: 0, port: 0, ...message } }),
          { refused: true },
        );
      }),
    );
    const reading = pairs.map(([readCase]) => readCase);
    const writing = pairs.map(([, writeCase]) => writeCase);
    return [...reading, ...writing, ...refusals, ...vectors(format).map((vector) => streamCase(format, vector))];
  }),
  ...vectors("messages").map((vector) =>
    vectorCase("write-json", { ...vector, requirements: ["JSON-1"] }, [], async (context) => {
      const expected = writeJson(fromJson(vector.message));
      const actual = await write(context, "JSON-1", "json", vector.message);
      check(actual.toString() === expected, "JSON-1", quote(expected), describeBytes(actual, "text"));
    }),
  ),
  ...vectors("json").map((vector) => streamCase("json", vector)),
  ...vectors("packets").map(packetCase),
  ...vectors("receiving").map((vector) => {
    const { packets, delivered, ack, mask, received } = vector;
    const rule = vector.requirements.find(isMust) ?? "UDP-13";
    return vectorCase("receiving", vector, [rule], async (context) => {
      const full = packets.map((packet) => ({ ack: 0, mask: 0, received: 0, limit: 16_384, ...packet }));
      sameAnswer(rule, await context.ask(rule, { do: "receive", packets: full }), { delivered, ack, mask, received });
    });
  }),
  ...vectors("state").map(replicaCase),
];
