import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeBinary, judgeSignature, judgeText } from "../spec/spec.fixture.ts";
import { anyCuts, anyDamage, anyMessage, everyByte, readCut } from "./codec.fixture.ts";
import { createWriter, decode, encode } from "./index.ts";
import { parseSignature } from "./signature.ts";

const runs = (numRuns) => ({
  seed: Number(process.env.SEED ?? 2002),
  numRuns: numRuns * Number(process.env.SCALE ?? 1),
});
const anyMessages = fc.array(anyMessage, { minLength: 1, maxLength: 4 });
const anySource = fc.constantFrom("file", "connection");

test("the writers' output reads back, by the grammars and by the readers at any chunking", () => {
  fc.assert(
    fc.property(anyMessages, anyCuts, (messages, cuts) => {
      expect(judgeText(encode("text", messages))).toEqual(messages);
      expect(judgeBinary(encode("binary", messages))).toEqual(messages);
      for (const format of ["text", "binary", "json"]) {
        expect(readCut(format, encode(format, messages), cuts)).toEqual(messages);
      }
    }),
    runs(500),
  );
});

test("translation through every form loses nothing", () => {
  fc.assert(
    fc.property(anyMessages, (messages) => {
      const text = encode("text", messages);
      const binary = encode("binary", decode("text", text));
      const json = encode("json", decode("binary", binary), { forTerminal: true });
      const escaped = encode("text", decode("json", json), { forTerminal: true });
      expect(encode("text", decode("text", escaped))).toEqual(text);
    }),
    runs(500),
  );
});

test("the text reader agrees with the grammar on damaged input, down to codes and lines", { tags: ["slow"] }, () => {
  const seen = new Set();
  fc.assert(
    fc.property(anyMessages, anyDamage, anyCuts, anySource, fc.boolean(), (messages, damage, cuts, source, crlf) => {
      const text = Buffer.from(encode("text", messages)).toString();
      const bytes = damage(Buffer.from(crlf ? text.replaceAll("\n", "\r\n") : text));
      const verdict = judgeText(bytes, source);
      expect(readCut("text", bytes, cuts, { source })).toEqual(verdict);
      for (const { error } of verdict) seen.add(error ?? "good");
    }),
    runs(3000),
  );
  expect(seen).toEqual(new Set(["good", "bad-header", "bad-signature", "bad-value", "bad-count"]));
});

test("the text reader agrees with the grammar on any short line of each type", { tags: ["slow"] }, () => {
  const unit = fc.constantFrom(...'0199+-..eE \t\r"\\u/=Aa', "d83d", "dc00", "\\u", "214748364", "922337203685477580");
  fc.assert(
    fc.property(fc.constantFrom(..."ilfdsb", "[*i"), fc.string({ unit, maxLength: 6 }), (type, line) => {
      const bytes = Buffer.from(`0 0 t ${type}\n${line}\n\n`);
      expect(readCut("text", bytes)).toEqual(judgeText(bytes));
    }),
    runs(10_000),
  );
});

test("the binary reader agrees with the grammar on damaged input, down to offsets", () => {
  const seen = new Set();
  fc.assert(
    fc.property(anyMessages, anyDamage, anyCuts, (messages, damage, cuts) => {
      const bytes = damage(encode("binary", messages));
      const verdict = judgeBinary(bytes);
      expect(readCut("binary", bytes, cuts, { maxMessageBytes: Infinity })).toEqual(verdict);
      for (const { error } of verdict) seen.add(error ?? "good");
    }),
    runs(3000),
  );
  expect(seen).toEqual(new Set(["good", "bad-frame"]));
});

test("the signature parser agrees with the grammar", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(..."iflsx[[*013", "6553", "5", "6"), maxLength: 6 }), (signature) => {
      const texts = (items) => items?.map(({ text }) => text);
      expect(texts(parseSignature(signature))).toEqual(texts(judgeSignature(signature)));
    }),
    runs(3000),
  );
});

test("a size limit refuses exactly the messages past it, at any chunking, and loses no other", () => {
  const anyFormat = fc.constantFrom("text", "binary", "json");
  fc.assert(
    fc.property(anyFormat, anyMessages, fc.nat(), fc.nat(2), anyCuts, (format, messages, pick, slack, cuts) => {
      const sizes = messages.map((message) => encode(format, [message], { preamble: false }).length);
      const maxMessageBytes = sizes[pick % sizes.length] - 1 + slack;
      const bytes = encode(format, messages);
      const whole = readCut(format, bytes, [], { maxMessageBytes });
      expect(whole.map((found) => found.error ?? found)).toEqual(
        messages.map((message, index) => (sizes[index] > maxMessageBytes ? "too-large" : message)),
      );
      expect(readCut(format, bytes, cuts, { maxMessageBytes })).toEqual(whole);
      expect(readCut(format, bytes, everyByte(bytes), { maxMessageBytes })).toEqual(whole);
    }),
    runs(500),
  );
});

test("bytes taken from a writer stay intact while it writes on", () => {
  const filler = fc
    .nat(40_000)
    .map((size) => ({ address: 0, port: 0, name: "t", signature: "s", values: ["é".repeat(size)] }));
  const batches = fc.array(fc.array(fc.oneof(anyMessage, filler), { maxLength: 4 }), { maxLength: 12 });
  fc.assert(
    fc.property(fc.constantFrom("text", "binary"), batches, (format, batches) => {
      const writer = createWriter(format, { preamble: false });
      const taken = batches.map((batch) => {
        for (const message of batch) writer.write(message);
        return writer.take();
      });
      expect(taken.map((bytes) => decode(format, bytes, { source: "packets" }))).toEqual(batches);
    }),
    runs(100),
  );
});
