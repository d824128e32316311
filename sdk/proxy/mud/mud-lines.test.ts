import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { loadCharset } from "./charset.ts";
import { MudLines } from "./mud-lines.ts";
import { Telnet } from "./telnet.ts";

const UTF8 = await loadCharset("utf-8");
const SECRET = "zs:s3cret:";
const [QUIET, PROMPT, ANSWERED] = ["quiet", "endPrompt", "answered"].map(Symbol);

/** Returns the lines of a MUD's output. A "~" marks a piece of a line, which cannot be a message. */
function linesOf(steps, { prefix = "%%", limit = 100, pieceSize = 1, charset = UTF8 } = {}) {
  const found = [];
  const lines = new MudLines(charset, prefix, limit, (text, isWhole) => found.push(isWhole ? text : `~${text}`));
  const telnet = new Telnet({ text: (bytes) => lines.push(bytes), echo() {}, reply() {} });
  for (const step of steps) {
    if (typeof step === "symbol") {
      lines[step.description]();
      continue;
    }
    const bytes = Buffer.from(step);
    for (let at = 0; at < bytes.length; at += pieceSize) telnet.push(bytes.subarray(at, at + pieceSize));
  }
  return found;
}

test.each([
  ["every kind of line end", ["a\r\nb\n\rc\r\0\n\r\nd\n"], ["a", "b", "c", "", "d"]],
  [
    "colours, titles and bells",
    ["\x1b[1;31mr\x1b[38;2;1;2;3me\x1b[38:5:9md\x1b]0;a títle\x07\x07\tx\x1b(B\x1b[m\x1bP1$r\x1b\\y\n"],
    ["red\txy"],
  ],
  ["sequences that never end", ["a\x1b]0;title\nb\x1b[3\nc\x1b[3é\n"], ["a", "b", "cé"]],
  ["a prompt at GA, whose line end makes no line", ["> ", PROMPT, "\r\nnext\n"], ["> ", "next"]],
  ["a prompt in silence, and the rest of its line", ["Name: ", QUIET, QUIET, "%%bye\n"], ["~Name: ", "~%%bye"]],
  ["a prompt in silence, and the answer to the player", ["Name: ", QUIET, ANSWERED, "%%ping\n"], ["~Name: ", "%%ping"]],
  ["a colour that silence splits", ["a\x1b[3", QUIET, "1mb\n"], ["~a", "~b"]],
  ["a title that silence splits", ["a\x1b]0;ti", QUIET, "tle\x07b\n"], ["~a", "~b"]],
  ["a message that silence splits", ["%", QUIET, "%pi", QUIET, "ng\n"], ["%%ping"]],
  ["a message on a cleared screen", ["\x1b[2J\x1b[H\x1b[0m%%ping\r\n"], ["%%ping"]],
  ["a prompt that only starts like a message", ["% ", QUIET], ["~% "]],
  ["a line past the limit", ["x".repeat(101), "%%ping\n"], [`~${"x".repeat(101)}`, "~%%ping"]],
])("%s", (_name, steps, expected) => {
  for (const pieceSize of [1, 1000]) expect(linesOf(steps, { pieceSize })).toEqual(expected);
});

test.each([
  ["Gold:\x1b[3C12\x1b[C5\x1b[0C6\x1b[2a7", "Gold:   12 5 6  7"],
  ["Name\x1b[10GLevel\x1b[15`XP", "Name     Level XP"],
  ["a\x1b[Ib", "a       b"],
  ["\x1b[3;1Hleft\x1b[3;8Hright\x1b[3;15fend", "left   right  end"],
  ["\x1b[2Cart\x1b[5C", "  art"],
  ["a\x1b[99999999999Cb\x1b[9Cc", `a${" ".repeat(79)}b c`],
  ["wo\x1b[Kr\x1b[0J\x1b[?25l\x1b7\x1b[s\x1b[2X\x1b[P\x1b[6nd", "word"],
  ["tpyo\b\b\bypo |\b/\b- 🙂\b!\b", "typo - !"],
  ["a\x85b", "a b"],
  ["six\x1b7seven\x1b8", "six seven"],
  ["r\x9b1;31med\x9b2Cx", "red  x"],
])("the movements in %j stay in one line", (output, line) => {
  for (const pieceSize of [1, 1000]) expect(linesOf([`${output}\r\n`], { pieceSize })[0].replace("~", "")).toBe(line);
});

const ROW_CHANGES = [
  ...["\r", "\r\0", "\v", "\f", "\r\x1b[K"],
  ..."D E M 8 c [A [2B [3D [E [F [G [2` [H [2;1H [9;9f [2J [1J [1K [2K [L [M [S [T [Z [3d [e [j [k [r [u"
    .split(" ")
    .map((sequence) => `\x1b${sequence}`),
];

test("any other movement or erasure starts a new line, which only a secret can make a message", () => {
  for (const change of ROW_CHANGES) {
    const name = JSON.stringify(change);
    expect(
      linesOf([`says${change}%%bye${change}\n`]).map((line) => line.replace(/ /g, "")),
      name,
    ).toEqual(["~says", "~%%bye"]);
  }
  expect(linesOf(["says\b\b\b\b%%bye\n"])).toEqual(["~%%bye"]);
  expect(linesOf([`> \r\x1b[K${SECRET}ping\n`], { prefix: SECRET })).toEqual(["~> ", `${SECRET}ping`]);
});

test("silence never parts a secret, and a megabyte of broken escapes is no burden", () => {
  const steps = ["> z", QUIET, "s:\x1b[ms3", QUIET, "cret:bye\n"];
  expect(linesOf(steps, { prefix: SECRET })).toEqual(["~> ", `~${SECRET}bye`]);
  const junk = [`\x1b[${";?".repeat(500_000)}\n`, `${"\x1b]x".repeat(300_000)}\nend\n`];
  expect(linesOf(junk, { pieceSize: 65_536 })).toEqual(["", "", "end"]);
});

const INTERRUPTIONS = [
  "\x1b[1;31m",
  "\x1b(B",
  "\x1b]0;x\x07",
  "\0",
  "\xff\xf1",
  "\xff\xfb\x01",
  "\xff\xfa\xc9x\xff\xf0",
];

test.each([
  ["utf-8", "é你🙂m"],
  ["big5", "中功許𠄌m"],
  ["gbk", "中乗丂m"],
  ["gb18030", "中🙂m"],
  ["shift_jis", "ソ表ーm"],
  ["euc-jp", "日丂ｱm"],
  ["euc-kr", "한글m"],
])("in %s, a sequence or a telnet command between any two bytes garbles nothing", async (name, text) => {
  const charset = await loadCharset(name);
  const bytes = iconv.encode(`${text}\r\n`, name);
  for (const interruption of INTERRUPTIONS) {
    for (let at = 1; at < bytes.length; at++) {
      const output = Buffer.concat([bytes.subarray(0, at), Buffer.from(interruption, "latin1"), bytes.subarray(at)]);
      for (const pieceSize of [1, 1000]) expect(linesOf([output], { charset, pieceSize })).toEqual([text]);
    }
  }
  const first = iconv.encode(text[0], name).subarray(0, 1);
  expect(linesOf([first, QUIET, bytes.subarray(1)], { charset })).toEqual([text]);
  expect(linesOf([first, "\r\n", bytes], { charset })).toEqual([expect.stringMatching(/^~?\ufffd$/), text]);
});
