import { describe, expect, test } from "vitest";
import { everyByte, plain, readCut } from "./codec.fixture.ts";
import { createMessage, createReader, createWriter, decode, encode, WireError } from "./index.ts";

const FORMATS = ["text", "binary", "json"];
const bytes = (text) => Buffer.from(text);
const faultOf = (format, input) => {
  const reader = createReader(format);
  return [...reader.push(input), ...reader.end()].find((found) => found instanceof WireError).message;
};

describe.each(FORMATS)("%s", (format) => {
  test("characters of every length survive one byte at a time", () => {
    const message = createMessage("chatMSG", "si", "é你🙂", 0);
    const stream = encode(format, [message]);
    expect(readCut(format, stream, everyByte(stream))).toEqual([message]);
  });

  test("empty strings and blank lines inside a string make no third message", () => {
    const messages = [createMessage("t", "sss", "", "a\n\nb", ""), createMessage("second", "")];
    expect(decode(format, encode(format, messages))).toEqual(messages);
  });

  test("the extremes of l and d survive", () => {
    const message = createMessage(
      "t",
      "[3l[3df",
      [2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n)],
      [5e-324, 1e21, -0],
      -0,
    );
    expect(decode(format, encode(format, [message]))).toEqual([message]);
  });

  test.each([
    ["l", [2n ** 63n], "item 1 (l) of t needs a bigint"],
    ["l", [1], "needs a bigint"],
    ["i", [1e21], "needs a whole number from -2147483648 to 2147483647, but got 1e+21"],
    ["i", [1.5], "but got 1.5"],
    ["i", ["1"], 'but got "1"'],
    ["f", [Number.NaN], "but got NaN"],
    ["f", [1e39], "within the range of float32"],
    ["d", [Number.POSITIVE_INFINITY], "but got Infinity"],
    ["s", ["\ud800"], "no lone surrogate"],
    ["s", [undefined], "but got undefined"],
    ["b", [[1]], "needs a Uint8Array"],
    ["i[3f", [1, [1, 2]], "item 2 ([3f) of t needs an array of 3, but got an array of 2"],
    ["[2f", [[1, Number.NaN]], "but got NaN"],
    ["[*s", ["abc"], "needs an array"],
    ["[*i", [new Array(2)], "but got undefined"],
    ["ii", [1], "needs 2 values, but got 1"],
    ["x", [], "a signature is"],
  ])("refuses to write %s as %o, and keeps what was written before", (signature, values, cause) => {
    const good = createMessage("ping", "");
    const writer = createWriter(format);
    writer.write(good);
    const write = () => writer.write({ address: 0, port: 0, name: "t", signature, values });
    expect(write).toThrow(TypeError);
    expect(write).toThrow(cause);
    writer.write(good);
    expect(decode(format, writer.take())).toEqual([good, good]);
  });

  test.each([{ name: "a b" }, { name: "x\n\n0 0 bye" }, { address: -1 }, { port: 65536 }, { port: undefined }])(
    "refuses to write a header with %o",
    (part) => {
      expect(() => encode(format, [{ ...createMessage("t", ""), ...part }])).toThrow(TypeError);
    },
  );

  test("more signatures than the cache holds still read back", () => {
    const messages = Array.from({ length: 3000 }, (_, index) => createMessage(`m${index % 1500}`, "[*i", [index]));
    expect(decode(format, encode(format, messages))).toEqual(messages);
  });
});

test.each([
  ["text", bytes(`0 0 t s\n${"x".repeat(100)}`), { error: "too-large", line: 2 }],
  ["json", bytes("x".repeat(110)), { error: "too-large", line: 1 }],
  ["binary", Buffer.from("fa7a2a310affffffff0f", "hex"), { error: "too-large", offset: 5 }],
])("a %s message past the limit is refused before it ends, and once", (format, start, fault) => {
  const reader = createReader(format, { maxMessageBytes: 100 });
  expect(reader.push(start).map(plain)).toEqual([fault]);
  expect([...reader.push(bytes("x".repeat(1000))), ...reader.end()]).toEqual([]);
});

test("an unfinished text message takes about its own size in memory", () => {
  const input = bytes(`0 0 t [*b\n999999\n${'""\n'.repeat(300_000)}`);
  const used = () => process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers;
  const before = used();
  const readers = Array.from({ length: 10 }, () => createReader("text"));
  expect(readers.flatMap((reader) => reader.push(input))).toEqual([]);
  // As values, the lines would take more than 500 MB.
  expect(used() - before).toBeLessThan(150e6);
});

test.each(["text", "binary"])("a %s packet that ends inside a message spoils no later packet", (format) => {
  const message = createMessage("t", "i", -30);
  const packet = encode(format, [message], { preamble: false });
  const reader = createReader(format, { source: "packets" });
  const read = (chunk) => [...reader.push(chunk), ...reader.end()].map((found) => found.code ?? found);
  expect(read(packet.subarray(0, -1))).toEqual([format === "text" ? "bad-count" : "bad-frame"]);
  expect(read(packet)).toEqual([message]);
});

test.each([
  [
    "text",
    "0 0 move if\n1\n1,5\n\n",
    'line 3: item 2 (f) of move: "1,5" has a comma; write a decimal point, as in 1.5',
  ],
  ["text", "0 0 t i\n3.0\n\n", '"3.0" is not a whole number'],
  ["text", "0 0 t l\n9223372036854775808\n\n", "is outside the range of int64"],
  ["text", "0 0 t f\nnan\n\n", "is not finite"],
  ["text", "0 0 t f\n1e39\n\n", "is too large for a float32"],
  ["text", "0 0 t i\n1\u00a0\n\n", '"1\\u00a0"'],
  ["text", "0 0 t i\n1\n \n", "found a line of blanks"],
  ["text", "0 0 t [3f\n1\n2\n\n", "line 4: the message ends after 2 of the values of item 1 ([3f) of t"],
  ["text", '0 0 t s\n"a" \n\n', "has blanks after its closing quote"],
  ["text", "0 0 t i\r1\r\r", "carriage return"],
  ["text", Buffer.from("\ufeff0 0 t\n\n", "utf16le"), "looks like UTF-16"],
  ["text", Buffer.from("0 0 t s\ncaf\xe9\n\n", "latin1"), "is not UTF-8"],
  ["text", '{"name":"t"}\n', "looks like JSON"],
  ["text", encode("binary", []), "this is binary"],
  ["text", "\x1b[2J\x9b\n\n", '"\\u001b[2J\\u009b" is not a header'],
  ["binary", "0 0 t\n\n", "offset 0: expected the binary preamble FA 7A 2A 31 0A, but this looks like text"],
  ["binary", Buffer.from("fa7a2a310a02fe01", "hex"), "offset 5: no message has the code 127"],
  ["json", '{\n"name": "t"}\n', "write one object a line"],
  ["json", '{"name":"t","signature":"l","values":[1]}', "as a string of decimal digits"],
])("a fault in %s names its cause: %j", (format, input, cause) => {
  expect(faultOf(format, bytes(input))).toContain(cause);
});

test("forTerminal escapes what canonical text leaves raw", () => {
  const message = createMessage("t", "s", "a\x9b2J\u202e");
  expect(Buffer.from(encode("text", [message], { forTerminal: true })).toString()).toBe(
    '0 0 t s\n"a\\u009b2J\\u202e"\n\n',
  );
});

test.each([
  ["encode takes a list of messages", () => encode("text", createMessage("ping", ""))],
  ["decode takes a Uint8Array", () => decode("text", "0 0 ping\n\n")],
  ["decode takes a Uint8Array", () => decode("text")],
])("a wrong argument from plain JavaScript is named: %s", (message, call) => {
  expect(call).toThrow(
    expect.objectContaining({ code: "invalid-argument", message: expect.stringContaining(message) }),
  );
});

test.for(["a", "aa"])("an error that quotes a long value after %s cuts it between characters", (lead) => {
  const input = Buffer.from(`0 0 ping i\n${lead}${"🙂".repeat(100)}\n\n`);
  expect(() => decode("text", input)).toThrow(/🙂\.\.\."/u);
});
