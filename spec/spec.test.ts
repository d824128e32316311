import { describe, expect, test } from "vitest";
import {
  catalogue,
  chapters,
  examples,
  expected,
  fromHex,
  fromText,
  inputOf,
  judgeBinary,
  judgeDatagram,
  judgeSignature,
  judgeText,
  PREAMBLE_HEX,
  packetCase,
  requirements,
  vectors,
} from "./spec.fixture.ts";

const LEVEL = /\b(MUST|SHOULD|MAY)\b/g;
const ids = requirements.map(({ id }) => id);

describe("requirements", () => {
  test("ids are unique and leave no gap", () => {
    for (const group of new Set(ids.map((id) => id.split("-")[0]))) {
      const numbers = ids.filter((id) => id.startsWith(`${group}-`)).map((id) => Number(id.split("-")[1]));
      expect(numbers.toSorted((a, b) => a - b)).toEqual(numbers.map((_, index) => index + 1));
    }
    expect(ids.length).toBeGreaterThan(100);
  });

  test.each(requirements)("$id has one level", ({ body }) => {
    expect(new Set(body.match(LEVEL)).size).toBe(1);
  });

  test("no level stands outside a requirement", () => {
    const count = (texts) => texts.join("\n").match(LEVEL).length;
    expect(count(chapters.map(({ text }) => text))).toBe(count(requirements.map(({ body }) => body)));
  });

  test("every vector cites requirements that exist", () => {
    for (const vector of [
      "messages",
      "signatures",
      "text",
      "binary",
      "json",
      "packets",
      "receiving",
      "state",
      "resume",
      "calls",
      "urls",
    ].flatMap(vectors)) {
      expect(vector.requirements.length).toBeGreaterThan(0);
      expect(ids).toEqual(expect.arrayContaining(vector.requirements));
    }
  });
});

describe("the catalogue", () => {
  test("codes run from 1 with no gap, and names are unique and have no dot", () => {
    const codes = catalogue.messages.map(({ code }) => code).filter((code) => code !== null);
    expect(codes).toEqual(codes.map((_, index) => index + 1));
    const names = [...catalogue.messages, ...catalogue.calls].map(({ name }) => name);
    expect(new Set(names).size).toBe(names.length);
    expect(names.filter((name) => !/^[A-Za-z]\w*$/.test(name))).toEqual([]);
  });

  test("the first fifteen codes are the fixed ones", () => {
    const fixed = catalogue.messages.filter(({ code }) => code !== null && code <= 15);
    expect(fixed.map(({ name, signature }) => `${name} ${signature}`).join(", ")).toBe(
      "hello s[*s, olleh s[*s, bye s, error ss, chatMSG si, controlDef ssiiii, control ii, object ii[3f, " +
        "objectDef si, meshVRML si, meshAC3D si, textureSet si, primary s, contact s, loadScript s",
    );
  });

  test.each([...catalogue.messages, ...catalogue.calls])(
    "$name agrees with its fields",
    ({ signature, required, fields, key }) => {
      const items = judgeSignature(signature ?? "");
      expect(fields.map(({ type }) => type)).toEqual(items.map(({ text }) => text));
      expect(fields.map((field) => "default" in field)).toEqual(fields.map((_, index) => index >= required));
      for (const [index, { scalar, shape, length }] of [...items.entries()].slice(required)) {
        const value = fields[index].default;
        expect(Array.isArray(value)).toBe(shape !== "single");
        if (shape === "fixed") expect(value).toHaveLength(length);
        for (const element of [value].flat()) expect(typeof element).toBe(scalar === "s" ? "string" : "number");
      }
      if (typeof key?.id === "string") expect(fields.find(({ name }) => name === key.id).type).toBe("i");
    },
  );
});

describe("the grammars give the vectors' results", () => {
  test.each(vectors("messages"))("$name", ({ message, text, frame }) => {
    expect(judgeText(fromText(text), "connection")).toEqual([expected(message)]);
    expect(judgeBinary(fromHex(PREAMBLE_HEX + frame))).toEqual([expected(message)]);
  });

  test.each(vectors("signatures"))("signature: $name", ({ signature, items }) => {
    expect(judgeSignature(signature)?.map(({ text }) => text) ?? null).toEqual(items);
  });

  test.each(vectors("text"))("text: $name", (vector) => {
    expect(judgeText(inputOf(vector), vector.source)).toEqual(vector.results.map(expected));
  });

  test.each(vectors("packets"))("datagram: $name", (vector) => {
    const { datagrams, result } = packetCase(vector);
    expect(datagrams.length).toBeGreaterThan(0);
    for (const [, bytes] of datagrams) expect(judgeDatagram(bytes)).toEqual(result);
  });

  test.each(vectors("binary"))("binary: $name", (vector) => {
    expect(judgeBinary(inputOf(vector))).toEqual(vector.results.map(expected));
  });
});

describe("examples", () => {
  const readers = {
    "zstar-text": (body) => judgeText(fromText(body), "connection"),
    "zstar-hex": (body) => judgeBinary(fromHex(body)),
    "zstar-json": (body) => body.trim().split("\n").map(JSON.parse).map(expected),
  };

  test("every block is of a kind that a test checks", () => {
    // sdk/spec-examples.test.ts plays the conversations and builds the scenes. `text` is the outline of a frame.
    const known = [
      ...Object.keys(readers),
      "zstar-faults",
      "zstar-results",
      "zstar-conversation",
      "zstar-scene",
      "zstar-packet",
      "zstar-packet-hex",
      "text",
    ];
    const forms = examples.flatMap((example) => Object.keys(example.forms));
    expect(new Set(forms)).toEqual(new Set(known));
    expect(forms.length * 2).toBe(chapters.flatMap(({ text }) => text.match(/^```/gm) ?? []).length);
  });

  test.each(examples.filter(({ forms }) => forms["zstar-text"]))("$name is valid and its forms agree", ({ forms }) => {
    const messages = readers["zstar-text"](forms["zstar-text"]);
    expect(messages.length).toBeGreaterThan(0);
    expect(messages.filter((message) => message.error)).toEqual([]);
    for (const form of Object.keys(forms).filter((form) => form in readers)) {
      expect(readers[form](forms[form])).toEqual(messages);
    }
  });

  test.each(examples.filter(({ forms }) => forms["zstar-packet"]))("$name is one packet in both forms", ({ forms }) => {
    const read = (bytes, readChunk) => {
      const packet = judgeDatagram(bytes);
      return { ...packet, chunks: packet.chunks.map((chunk) => ({ ...chunk, bytes: readChunk(chunk.bytes) })) };
    };
    const text = read(fromText(forms["zstar-packet"]), judgeText);
    expect(text.chunks[0].bytes).toMatchObject([{ name: "ping" }]);
    expect(read(fromHex(forms["zstar-packet-hex"]), (bytes) => judgeBinary(bytes, "Frames"))).toEqual(text);
  });

  test.each(examples.filter(({ forms }) => forms["zstar-faults"]))("$name has the faults it says", ({ forms }) => {
    const results = judgeText(fromText(forms["zstar-faults"]));
    const lines = results.map(({ error, line, name }) => (error ? `${error} at line ${line}\n` : `${name}\n`));
    expect(lines.join("")).toBe(forms["zstar-results"]);
  });
});
