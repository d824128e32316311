import { describe, expect, test } from "vitest";
import { expected, fromHex, fromText, inputOf, PREAMBLE_HEX, vectors } from "../spec/spec.fixture.ts";
import { everyByte, readCut } from "./codec.fixture.ts";
import { createReader, decode, encode } from "./index.ts";
import { parseSignature } from "./signature.ts";

describe.each(vectors("messages"))("$name", ({ message, text, frame }) => {
  const value = expected(message);
  const streams = { text: fromText(text), binary: fromHex(PREAMBLE_HEX + frame) };

  test.each(["text", "binary"])("is written in %s", (format) => {
    expect(encode(format, [value])).toEqual(streams[format]);
  });

  test("is written in JSON and read back", () => {
    const json = encode("json", [value]);
    expect(JSON.parse(Buffer.from(json).toString())).toEqual({ address: 0, port: 0, ...message });
    expect(decode("json", json)).toEqual([value]);
  });

  test.each(["text", "binary"])("split at any byte of its %s, is delivered on the last", (format) => {
    const bytes = streams[format];
    for (const cut of everyByte(bytes)) {
      const reader = createReader(format, { source: "connection" });
      expect(reader.push(bytes.subarray(0, cut))).toEqual([]);
      expect(reader.push(bytes.subarray(cut))).toEqual([value]);
    }
  });
});

test.each(vectors("signatures"))("signature: $name", ({ signature, items }) => {
  expect(parseSignature(signature)?.map(({ text }) => text) ?? null).toEqual(items);
});

describe.each(["text", "binary", "json"])("%s streams", (format) => {
  test.each(vectors(format))("$name", (vector) => {
    const bytes = inputOf(vector);
    for (const cuts of [[], everyByte(bytes), ...everyByte(bytes).map((cut) => [cut])]) {
      expect(readCut(format, bytes, cuts, { source: vector.source })).toEqual(vector.results.map(expected));
    }
  });
});
