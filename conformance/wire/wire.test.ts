import { expect, test } from "vitest";
import { encode } from "../../protocol/index.ts";
import { seededRandom } from "../../sdk/core/random.ts";
import { randomPing } from "../cases/values.ts";
import { fromHex, fromJson, vectors } from "../standard/vectors.ts";
import { writeFrame } from "./binary.ts";
import { describeBytes, quote } from "./describe.ts";
import { parseMessages } from "./grammar.ts";
import { writeJson } from "./json.ts";
import { ping, sameContent } from "./message.ts";
import { writePacket } from "./packet.ts";
import { Splitter } from "./splitter.ts";
import { writeText } from "./text.ts";

test.each(vectors("messages"))("the runner writes $name", ({ message, text, frame }) => {
  expect(writeText(fromJson(message)).toString()).toEqual(text);
  expect(writeFrame(fromJson(message))).toEqual(fromHex(frame));
});

test.each(vectors("packets").filter(({ packet }) => packet))(
  "the runner writes the packet: $name",
  ({ packet, text, hex }) => {
    const whole = { ...packet, chunks: packet.chunks?.map((chunk) => ({ ...chunk, bytes: fromHex(chunk.bytes) })) };
    expect(writePacket("text", whole).toString()).toEqual(text);
    expect(writePacket("binary", whole)).toEqual(fromHex(hex));
  },
);

test("the runner and the SDK, written apart, agree on canonical forms", () => {
  const random = seededRandom(Number(process.env.SEED ?? 2002));
  const powers = Array.from({ length: 277 }, (_, index) => 2 ** (index - 149));
  for (const sent of [ping("[*f", powers), ...Array.from({ length: 1000 }, () => randomPing(random))]) {
    expect(writeText(sent).toString()).toBe(Buffer.from(encode("text", [sent])).toString());
    expect(writeJson(sent)).toBe(Buffer.from(encode("json", [sent])).toString());
    expect(writeFrame(sent).equals(encode("binary", [sent], { preamble: false }))).toBe(true);
    expect(sameContent(parseMessages("binary", writeFrame(sent, { isPadded: true, isRouted: true }))[0], sent)).toBe(
      true,
    );
  }
});

test.each([
  ["text", Buffer.from("\r\n0 0 a s\r\n \r\n\r\n \n0 0 b i\nx\n\n0 0 c\n")],
  ["binary", fromHex("05 00 01 61 00 ff  03 00 01 62  05 00")],
])("%s is split alike wherever it is cut", (encoding, bytes) => {
  const whole = new Splitter(encoding).push(bytes);
  expect(whole.length).toBe(2);
  for (let cut = 0; cut < bytes.length; cut++) {
    const splitter = new Splitter(encoding);
    expect([...splitter.push(bytes.subarray(0, cut)), ...splitter.push(bytes.subarray(cut))]).toEqual(whole);
  }
});

test("whatever came is shown on one line, with nothing that a terminal would obey", () => {
  expect(quote("é🙂 \x1b[2J\n\x9b\u202e")).toBe('"é🙂 \\u001b[2J\\n\\u009b\\u202e"');
  expect(describeBytes(Buffer.from("caf\xe9\\u0041\0", "latin1"), "text")).toBe('"caf\\xe9\\\\u0041\\x00"');
});
