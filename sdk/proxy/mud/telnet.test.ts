import { expect, test } from "vitest";
import { readMudMessage, typedLine } from "./mud-messages.ts";
import { Telnet } from "./telnet.ts";

const latin1 = (bytes) => Buffer.from(bytes).toString("latin1");

function telnetOf(input, pieceSize) {
  const seen = { text: "", replies: "", overflows: 0 };
  const add = (name, more) => Object.assign(seen, { [name]: seen[name] + more });
  const telnet = new Telnet({
    text: (bytes) => add("text", latin1(bytes)),
    prompt: () => add("text", "|"),
    echo: (isShown) => add("text", isShown ? "<on>" : "<off>"),
    reply: (bytes) => add("replies", latin1(bytes)),
    overflow: () => add("overflows", 1),
    isOurCharset: (name) => name.startsWith("UTF-8"),
  });
  const bytes = Buffer.from(input, "latin1");
  for (let at = 0; at < bytes.length; at += pieceSize) telnet.push(bytes.subarray(at, at + pieceSize));
  return seen;
}

test.each([
  ["a doubled FF in text", "a\xff\xffb", "a\xffb", ""],
  ["GA, EOR and NOP", "a\xff\xf9b\xff\xefc\xff\xf1d", "a|b|cd", ""],
  ["options that we refuse", "a\xff\xfb\x56\xff\xfd\x01\xff\xfb\x03b", "ab", "\xff\xfe\x56\xff\xfc\x01\xff\xfe\x03"],
  ["an option whose number is FF", "\xff\xfb\xffb", "b", "\xff\xfe\xff"],
  [
    "an offer made twice, then taken back twice",
    "\xff\xfb\x19\xff\xfb\x19\xff\xfc\x19\xff\xfc\x19",
    "",
    "\xff\xfd\x19\xff\xfe\x19",
  ],
  ["the window size", "\xff\xfd\x1f", "", "\xff\xfb\x1f\xff\xfa\x1f\x00\x50\x00\x18\xff\xf0"],
  ["the terminal type", "a\xff\xfd\x18\xff\xfa\x18\x01\xff\xf0b", "ab", "\xff\xfb\x18\xff\xfa\x18\x00ZSTAR\xff\xf0"],
  ["an unknown subnegotiation with line ends and SE in it", "a\xff\xfa\xc9x\r\n\xf0\xff\xff\xf0y\xff\xf0b", "ab", ""],
  [
    "a list of charsets parted by a doubled FF",
    "\xff\xfa\x2a\x01\xff\xffBIG5\xff\xffUTF-8\xff\xf0",
    "",
    "\xff\xfa\x2a\x02UTF-8\xff\xf0",
  ],
  ["a list of charsets without ours", "\xff\xfa\x2a\x01;BIG5\xff\xf0", "", "\xff\xfa\x2a\x03\xff\xf0"],
  ["a subnegotiation that another command cuts off", "\xff\xfa\x18x\xff\xfb\x01b", "<off>b", "\xff\xfd\x01"],
  [
    "echo, turned off twice and on twice",
    "\xff\xfb\x01\xff\xfb\x01a\xff\xfc\x01\xff\xfc\x01",
    "<off>a<on>",
    "\xff\xfd\x01\xff\xfe\x01",
  ],
])("telnet: %s, whole and one byte at a time", (_name, input, text, replies) => {
  for (const size of [1, 2, 1000]) expect(telnetOf(input, size)).toEqual({ text, replies, overflows: 0 });
});

test("telnet: a subnegotiation that never ends is cut off at its limit, and none of it is text", () => {
  expect(telnetOf(`a\xff\xfa${"x".repeat(65_536)}\xff\xf0b`, 1000)).toMatchObject({ text: "ab", overflows: 0 });
  expect(telnetOf(`a\xff\xfa${"x\n".repeat(500_000)}`, 1000)).toMatchObject({ text: "a", overflows: 1 });
});

test("telnet: an endless name for our charset is not echoed", () => {
  const request = `\xff\xfa\x2a\x01;UTF-8${"\xff".repeat(130_000)}\xff\xf0`;
  expect(telnetOf(request, 1000).replies).toBe("\xff\xfa\x2a\x03\xff\xf0");
});

test.each([
  ["meshVRML si%0ahttp://example.org/car.wrl%0a0", ["http://example.org/car.wrl", 0]],
  ["my.own s%0A100%25 %2541 5% é%c3%a9%0a%0a", ["100% %41 5% éé"]],
  ["chatMSG si%0ahi%0a0%0a%0a0 0 primary s%0ax", /more than one/],
  ["chatMSG si%0ahi", /bad-count/],
  ["chatMSG s%0ahi", /needs the signature/],
  ["my.own s%0a%ff", /bad-value/],
  ["hello", /cannot send hello/],
  ["", /bad-header/],
  ["%%%%%%", /bad-header/],
])("the line %%%%%s", (rest, result) => {
  const message = readMudMessage(rest, 65_536);
  if (Array.isArray(result)) expect(message.values).toEqual(result);
  else expect(message).toMatch(result);
});

test.each([
  ["%%", "%%bye", "% %bye"],
  ["%%", "%%%bye 5%", "% % %bye 5%"],
  ["%%", "%\x00%bye %\x1b[m%", "% %bye %[m%"],
  [undefined, "say x\r\nQUIT\u2028y", "say x  QUIT y"],
  [undefined, "%%control 100%%", "%%control 100%%"],
  ["zs:s3cret:", "%%bye 100%%", "%%bye 100%%"],
  ["zs:s3cret:", " %\x00%Control go 99%%", " % %Control go 99%%"],
])("with the prefix %s, a player's %j is typed as %j", (prefix, text, typed) => {
  expect(typedLine(text, prefix)).toBe(typed);
});
