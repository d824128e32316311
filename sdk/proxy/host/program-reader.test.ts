import { expect, test } from "vitest";
import { createReader } from "../../../protocol/index.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import { ProgramReader } from "./program-reader.ts";

const CHAT = "0 0 chatMSG si\nhi\n0\n\n";
const HI = "0 chatMSG hi,0";

/** Reads the output of a program whose host has had the players 1 to 12. */
function read(output, pieceSize = Number.POSITIVE_INFINITY) {
  const reader = new ProgramReader(1000, (address) => address >= 1 && address <= 12);
  const bytes = Buffer.from(output, "latin1");
  const found = [];
  for (let at = 0; at < bytes.length; at += pieceSize) found.push(...reader.push(bytes.subarray(at, at + pieceSize)));
  return [...found, ...reader.end()];
}

/** Checks that the output has a fault and gives these messages, however it is cut, and that it harms no later one. */
function expectMessages(output, expected) {
  for (const pieceSize of [1, 7, undefined]) {
    const found = read(`${output}0 0 next.one\n\n`, pieceSize);
    const messages = found.filter((one) => !(one instanceof WireError));
    expect(messages.map(({ address, name, values }) => `${address} ${name} ${values}`)).toEqual([
      ...expected,
      "0 next.one ",
    ]);
    expect(found.length).toBeGreaterThan(messages.length);
  }
}

test.each([
  ["a debug print", "starting up\n"],
  ["a stack trace", 'Traceback:\r\n  File "a.py", line 1\r\n \r\n\r\nKeyError: 3\r\n'],
  ["numbers, JSON and bytes", '42\n1 2 3\n{"a":1}\n\xff\xfe\0\n'],
  ["a sentence that ends in a signature", "the value is\n"],
  ["a header with no items", "3 4 ready\n"],
  ["a header with a bad signature", "2 0 players connected\n0 0 chatMSG sx\n"],
  ["a header that the program has read", "1 0 chatMSG si\ngot 1 0 chatMSG si\n"],
  ["half a message", "0 0 object ii[3f\n1\n"],
  ["a message with no empty line", "0 0 chatMSG si\nlost\n0\n"],
  ["half a value", "0 0 chatMSG si\nhal"],
  ["a print with no line end", "loading..."],
  ["a progress bar", "\x1b[32m10%\r20%\r\x1b[0m"],
  ["a print that ends in a number that is no address", "tick 7"],
  ["a line past the limit", `${"x".repeat(3000)}\n`],
  ["many lines past the limit", "debug\n".repeat(500)],
])("the message after %s arrives", (_name, stray) => {
  expectMessages(stray + CHAT, [HI]);
});

test.each([
  ["a bye after a print", "kicking\n3 4 ready\n7 0 bye\n\n", ["7 bye "]],
  ["a counted array", "3 4 ready\n0 0 a.b [*ii\n2\n5\n6\n7\n\n", ["0 a.b 5,6,7"]],
  ["text like a header", "3 4 ready\n0 0 chatMSG si\n0 0 a.b i\n0\n\n", ["0 chatMSG 0 0 a.b i,0"]],
  ["a player's message after a print with no line end", "go 7 0 chatMSG si\nhi\n0\n\n", ["7 chatMSG hi,0"]],
  ["a message that could be for player 12 or player 2", "step 12 0 chatMSG si\nhi\n0\n\n", []],
  ["a print inside a message", "0 0 chatMSG si\ndebug\nhi\n0\n\n", []],
])("stray lines and %s", (_name, output, expected) => {
  expectMessages(output, expected);
});

test.each([
  ["in place of a number", "0 0 game.score i\n0 0 game.over\n\n"],
  ["before a faulty value", "0 0 chatMSG si\n0 0 a.b s\nNone\n\n"],
  ["before a missing value", "0 0 chatMSG si\n0 0 bye\n\n"],
  ["after a print inside its message", "0 0 chatMSG si\ndebug\n0 0 loadScript s\n0\n\n"],
  ["after a faulty pair", "None 0 chatMSG si\n0 0 objectRemove i\n0\n\n"],
  ["after a faulty signature", "0 0 chatMSG sx\n0 0 primary s\n0\n\n"],
  ["after a print with no line end", "...0 0 chatMSG si\n0 0 objectRemove i\n0\n\n"],
  ["at the end of a print", "ada said 0 0 bye s\nagain\n\n"],
  ["at the end of a print, where it would take in a private message", "said 0 0 a.b sss\n1 0 chatMSG si\nace\n0\n\n"],
  ["in a message that is too large", `0 0 a.b sss\n${"x".repeat(3000)}\n0 0 a.b s\nx\n\n`],
])("a player's text is no message %s", (_name, output) => {
  expectMessages(output, []);
});

test("stray lines are reported at once, together and with their line", () => {
  const reader = new ProgramReader(1000, () => false);
  const push = (text) => reader.push(Buffer.from(text)).map((one) => one.message ?? `line ${one.line}`);
  expect(push(`${CHAT}one\ntwo\nthree\n`)).toEqual(["line 1", 'line 5: "one" is not a header (3 lines in all)']);
  expect(push(`3 4 ready\n${CHAT}`)).toEqual(['line 8: "3 4 ready" is not a header for the lines after it', "line 9"]);
  expect(push("0 0 chatMSG sx\nhi\n\n")).toEqual([expect.stringContaining('line 13: chatMSG has the signature "sx"')]);
});

test("output with no stray line reads as it does for any reader", () => {
  const output = `\xef\xbb\xbf \t+1\t-0  a.b  s[2f \r\n \r\n1\r\n.5\r\n\r\n  \n\n0 0 a.b f\n1,5\n\n0 0 a.b s\n\xff\n\n${CHAT}0 0 bye`;
  const reader = createReader("text", { numbered: true });
  const expected = [...reader.push(Buffer.from(output, "latin1")), ...reader.end()];
  expect(expected).toHaveLength(5);
  for (const pieceSize of [1, undefined]) expect(read(output, pieceSize)).toEqual(expected);
});
