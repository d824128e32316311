import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createMessage, encode, writePacket } from "../../../protocol/index.ts";
import { ProxyTaps } from "../../proxy/proxy-taps.ts";
import { readAll } from "../chunks.ts";
import { readHex } from "../hex.ts";
import { unescapeBytes } from "../words.ts";
import { ServerWatch } from "./server-watch.ts";
import { Tracer } from "./tracer.ts";

const hex = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");
const greeting = (...options) => createMessage("hello", "s[*s", "ada", options);
const RUNS = { seed: 1, numRuns: 60 };

function traced(carrier, encoding, showSecrets = false) {
  const lines = [];
  const time = { ms: 0 };
  const write = (text) => lines.push(...text.slice(0, -1).split("\n"));
  const tap = new Tracer({ write, showSecrets, clock: { now: () => time.ms } }).clientTap({ carrier, encoding });
  const rowsOf = (mark) => lines.filter((line) => line[8] === mark).map((line) => line.slice(10));
  return { tap, lines, rowsOf, time };
}

function traceOf(encoding, pieces, showSecrets) {
  const { tap, rowsOf, lines } = traced("tcp", encoding, showSecrets);
  for (const piece of pieces) tap.bytes("received", Buffer.from(piece));
  return { rows: rowsOf("<"), faults: rowsOf("!"), lines };
}

const data = (number, ...chunks) => ({
  kind: "data",
  id: "8badf00d5eed1e55",
  number,
  ack: 3,
  mask: 2,
  received: 61,
  limit: 262205,
  chunks,
});

describe("a trace", () => {
  test("shows text as it came, one message to a row, with its time and direction", () => {
    const lines = [];
    let now = 1000;
    const tracer = new Tracer({ write: (text) => lines.push(text), clock: { now: () => now } });
    const tap = tracer.clientTap({ carrier: "tcp", encoding: "text" });
    now += 1234;
    tap.bytes("sent", Buffer.from("0 0 ping s\né \\\n\n"));
    tap.bytes("received", Buffer.from("0  0 a i\r\n+07\r\n\r\n0 0 b f\n1,5\n\n0 0 c"));
    expect(lines.join("").split("\n")).toEqual([
      String.raw`  1.234 > 0 0 ping s\né \\\n\n`,
      String.raw`  1.234 < 0  0 a i\r\n+07\r\n\r\n`,
      String.raw`  1.234 < 0 0 b f\n1,5\n\n`,
      "  1.234 < 0 0 c",
      expect.stringMatching(/^ {2}1.234 ! bad-value: line 5: .*comma/),
      "",
    ]);
  });

  test("annotates the fields of frames, also of faulty and unfinished ones", () => {
    const routed = "18 01 7f000001 1e61 08 74616e6b2e686974 03 5b2a69 02 01 ac02";
    const { rows, faults } = traceOf("binary", [hex(`fa7a2a310a ${routed} 03 fe01 41 8f00 10 0e 04 7fc00000 80`)]);
    expect(rows.map((row) => row.replace(/ +#/, " #"))).toEqual([
      "fa 7a 2a 31 0a # preamble: version 1",
      "18 # length: 24",
      "01 # tag: literal form, routed",
      "7f 00 00 01 1e 61 # address and port: 2130706433 7777",
      '08 74 61 6e 6b 2e 68 69 74 # name: "tank.hit"',
      '03 5b 2a 69 # signature: "[*i"',
      "02 # count of [*i: 2",
      "01 ac 02 # i: -1 150",
      "03 # length: 3",
      "fe 01 # tag: unknown code 127",
      '41 # not understood: "A"',
      "8f 00 # length: 15",
      "10 # tag: object ii[3f",
      "0e # i: 7",
      "04 # i: 2",
      "7f c0 00 00 # f: NaN",
      "80 # f",
      " # the frame has 7 bytes to come",
    ]);
    expect(faults).toEqual(["bad-frame: offset 30: no message has the code 127"]);
  });

  const pieces = fc.array(
    fc.oneof(
      fc.uint8Array({ maxLength: 20 }),
      fc.uint8Array({ max: 20, maxLength: 20 }),
      fc.string({ unit: "binary" }).map((text) => Buffer.from(text)),
      fc.constantFrom("\x1b[2J\x9b\u202e\\n", "0 0 ping s\n", "\x05\x01\x00").map((text) => Buffer.from(text)),
    ),
  );

  test("has every byte exactly once, and no control character, whatever comes", async () => {
    const property = fc.asyncProperty(pieces, async (given) => {
      const text = traceOf("text", given);
      expect(Buffer.concat(text.rows.map(unescapeBytes))).toEqual(Buffer.concat(given));
      const stream = [hex("fa7a2a310a"), ...given];
      const binary = traceOf("binary", stream);
      const shown = binary.lines.filter((line) => line[8] === "<").join("\n");
      expect(await readAll(readHex([Buffer.from(shown)]))).toEqual(Buffer.concat(stream));
      expect([...text.lines, ...binary.lines].join("")).not.toMatch(/[\p{Cc}\u2028-\u202e]/u);
    });
    await fc.assert(property, RUNS);
  });

  test("shows the headers of a packet and of its chunks", () => {
    const ping = { kind: "unreliable", offset: 30, bytes: hex("07 00 04 70696e67 00") };
    const binary = traced("udp", "binary");
    binary.tap.datagram("received", writePacket("binary", data(2, ping)));
    expect(binary.rowsOf("<").slice(0, 4)).toEqual([
      "92 8b ad f0 0d 5e ed 1e 55 02 03 00  # UDP, 30 bytes: data 2, ack 3, mask 00000002, received 61, limit 262205",
      "00 00 02 3d bd 80 10",
      expect.stringMatching(/^02 1e 08 +# unreliable, offset 30, 8 bytes$/),
      expect.stringMatching(/^07 +# length: 7$/),
    ]);

    const text = traced("udp", "text");
    text.tap.datagram("received", Buffer.from("z*1 data 8badf00d5eed1e55 02 3 00000002 61 9\nstream 00 2\n0 "));
    text.tap.datagram("received", Buffer.from("z*1 \x07"));
    expect(text.rowsOf("<").map((row) => row.replace(/ {2}#.*/, ""))).toEqual([
      String.raw`z*1 data 8badf00d5eed1e55 02 3 00000002 61 9\n`,
      String.raw`stream 00 2\n`,
      "0 ",
      String.raw`z*1 \x07`,
    ]);
    expect(text.rowsOf("!")).toEqual(["a datagram of 5 bytes is not a valid text packet, and is ignored"]);
  });
});

describe.each(["text", "binary"])("secrets in %s", (encoding) => {
  const SECRET = "QQQQQQ";
  const LEAK = /Q|\b51\b(?=.*#)|^(\w\w )*51\b/m;
  const keys = ["token=", "resume=", "resume=new", "takeover=", "invitation=", "partyCode=2-", "room=q.abcdefghijkl."];
  const bytes = encode(encoding, [greeting(...keys.map((key) => key + SECRET), "resume=new", "shown=yes")]);

  test("are masked wherever a read cuts them, and nothing else is", () => {
    for (let cut = 0; cut < bytes.length; cut++) {
      const { rows } = traceOf(encoding, [bytes.subarray(0, cut), bytes.subarray(cut)]);
      expect(rows.join("\n").replace(/\d+ bytes/g, "")).not.toMatch(LEAK);
    }
    const whole = traceOf(encoding, [bytes]).rows.join("\n");
    expect(whole).toMatch(/token=\*{6}[\\"].*resume=new[\\"].*shown=yes/s);
    expect(traceOf(encoding, [bytes], true).rows.join("\n")).toContain(`token=${SECRET}`);
  });

  test("include typed passwords, even when they come byte by byte", () => {
    const { tap, lines, time } = traced("tcp", encoding);
    const bytesOf = (...message) => encode(encoding, [createMessage(...message)], { preamble: false });
    const receive = (...message) => tap.bytes("received", bytesOf(...message));
    const say = (line) => tap.bytes("sent", bytesOf("chatMSG", "si", line, 0));
    for (const direction of ["sent", "received"]) tap.bytes(direction, encode(encoding, []));
    receive("olleh", "s[*s", "mud", ["chat=commands"]);
    say("connect ada QQQQ ");
    receive("chatMSG", "si", "Huh? QQQQ ", 0);
    receive("chatEcho", "i", 0);
    for (const byte of bytesOf("chatMSG", "si", "QQé", 0)) tap.bytes("sent", Uint8Array.of(byte));
    receive("chatEcho", "i", 1);
    receive("chatMSG", "si", "Welcome", 0);
    time.ms += 1000;
    say("look around");
    tap.bytes("sent", bytesOf("call", "iss", 1, "log.in", '{"newPassword":"QQ"}\n'));
    expect(lines.join("\n")).not.toMatch(/Q|51|c3/i);
    expect(lines.join("\n")).toMatch(/connect ada \*.*Huh\? \*.*look around/s);
  });

  test("include lines sent ahead of a MUD's reply, short passwords that it repeats, and secret keys", () => {
    const { tap, lines, time } = traced("tcp", encoding);
    const pass = (direction, ...messages) => tap.bytes(direction, encode(encoding, messages, { preamble: false }));
    const chat = (line) => createMessage("chatMSG", "si", line, 0);
    for (const direction of ["sent", "received"]) tap.bytes(direction, encode(encoding, []));
    pass("sent", greeting("apiKey=QQ"));
    pass("received", createMessage("olleh", "s[*s", "mud", ["chat=commands"]), chat("Welcome"));
    pass("sent", chat("login"), chat("QaQa"));
    pass("received", createMessage("chatEcho", "i", 0), createMessage("chatEcho", "i", 1), chat("Not QaQa"));
    time.ms += 1000;
    pass("sent", chat("connect ada Qb"), createMessage("call", "iss", 1, "a.b", '{"token":3,"api_key":"QcQcQc"}'));
    pass("received", chat("Not Qb, or QaQa"), createMessage("result", "is", 1, '{"got":"QcQcQc"}'));
    expect(lines.join("\n")).not.toMatch(/Q|51/);
    expect(lines.join("\n")).toMatch(/login.*"token":3/s);
  });

  test("are masked in datagrams that overtake and repeat each other", () => {
    const stream = encode(encoding, [greeting(`token=${"Q".repeat(60)}`, "shown=yes")]);
    const chunk = (from, to) => ({ kind: "stream", offset: from, bytes: stream.subarray(from, to) });
    const { tap, rowsOf } = traced("udp", encoding);
    for (const one of [chunk(40), chunk(0, 45), chunk(42, 60)])
      tap.datagram("sent", writePacket(encoding, data(1, one)));
    const rows = rowsOf(">").join("\n");
    expect(rows).not.toMatch(/Q|51 51/);
    expect(rows).toMatch(/after a gap at 0.*the gap is filled.*shown=yes.*of which 18 were shown before/s);
  });
});

test("a secret is masked in a faulty greeting, and in the fault that quotes it", () => {
  const { rows, faults } = traceOf("text", ["0 0 hello s[*s\r\nada\r\ntoken=QQQ\r\n\r\n"]);
  expect(rows).toEqual([String.raw`0 0 hello s[*s\r\nada\r\ntoken=***\r\n\r\n`]);
  expect(faults).toEqual([expect.stringContaining('"token=***" is not a count')]);
});

describe("the watch on a server", () => {
  function watched(carrier) {
    const faults = [];
    const events = { onFault: (text) => faults.push(text), onWarning() {} };
    return { watch: new ServerWatch({ carrier, encoding: "text" }, events), faults };
  }

  test("keeps only the end of a long stream", () => {
    const { watch } = watched("tcp");
    for (let count = 0; count < 200; count++) watch.bytes("received", Buffer.from(`0 0 a s\n${"x".repeat(990)}\n\n`));
    watch.bytes("received", Buffer.from("0 0 cut"));
    const lines = watch.describeInput();
    expect(lines[0]).toBe("the server sent 200007 bytes, which end with:");
    expect(lines.at(-1)).toBe("0 0 cut");
    expect(lines.join("").length).toBeLessThan(13_000);
  });

  test("reports a faulty unreliable message once", () => {
    const { watch, faults } = watched("udp");
    const chunk = { kind: "unreliable", offset: 0, bytes: Buffer.from("0 0 a f\nNaN\n\n") };
    for (const number of [1, 2]) watch.datagram("received", writePacket("text", data(number, chunk)));
    expect(faults).toEqual([expect.stringMatching(/^bad-value: in an unreliable chunk/)]);
  });
});

test("a proxy's trace remembers only the latest UDP ids", () => {
  const numbers = [];
  const createTap = (number) => ({ note() {}, datagram: () => numbers.push(number) });
  const receive = new ProxyTaps(createTap, undefined).datagrams(() => {}, "received");
  const stop = (id) => writePacket("text", { kind: "stop", id: String(id).padStart(16, "0") });
  for (const id of [...Array(1025).keys(), 1, 0]) receive(stop(id), { address: "127.0.0.1", port: 1 });
  expect(numbers.slice(-3)).toEqual([1025, 2, 1026]);
});

describe("hex", () => {
  const read = async (text) =>
    (await readAll(readHex([...Buffer.from(text)].map((byte) => Uint8Array.of(byte))))).toString("hex");

  test.each([
    ["plain digits", "FA7a2a\r\n310a"],
    ["an array in C", "0xfa, 0x7a,0x2a, 0x31, 0x0a"],
    ["escapes and colons", "\\xfa\\x7a 2a:31:0a"],
    ["the standard's examples", "\ufefffa 7a 2a   # 12 é\n\n# ab\n31 0a"],
    ["xxd", "00000000: fa7a 2a31  abcd\n00000004: 0a         .\n"],
    ["hexdump -C", "00000000  fa 7a 2a 31  0a    |.z*1.|\n00000005\n"],
    ["indented xxd", "    00000000: fa7a 2a31 0a   .z*1.\n"],
    ["od -tx1", "0000000 fa 7a 2a\n0000003 31 0a\n0000005\n"],
    ["od -Ax -tx1z", "000000 fa 7a 2a 31 0a     >.z*1#<\n000005\n"],
    ["od -An -tx1z", " fa 7a 2a 31 0a     >.z*1.<\n"],
    ["Wireshark's followed stream", "\t00000000  FA 7A 2A   .z*\n\t00000003  31 0A      1.\n"],
    ["tshark -x", "0000  fa 7a 2a 31   ab\n0010  0a            .\n"],
    ["a proxy's trace", " 12.345 #2 proxy<server fa 7a 2a 31 0a  # preamble"],
  ])("is read from %s", async (_form, text) => {
    expect(await read(text)).toBe("fa7a2a310a");
  });

  test("keeps a first word that only looks like an offset", async () => {
    expect(await read("0f10  0e 04")).toBe("0f100e04");
  });

  test.each([
    ["fa\nf a", 'line 2: "f" has an odd number of digits'],
    ["hello!", 'line 1: "hello!" is not hex'],
    ["00000000  00 |.|\n*\n", "line 2: * stands for lines that the dump has left out"],
    ["0000000 3002 000e\n0000003\n", "its bytes are swapped"],
    [" 7afa 312a 000a", "its bytes are swapped"],
    ["00000000: 64636261   abcd", "its bytes are swapped"],
    [`0000  ${"00 ".repeat(12)}08 00 45 00   ..............E.`, "a whole packet"],
    ["00000000  fa   .\n    00000000  fa   .", "both directions"],
    ["3d ** **", "--show-secrets"],
  ])("refuses %j", async (text, cause) => {
    await expect(read(text)).rejects.toThrow(cause);
  });
});
