// Rows for the edges of each range in the grammars: the last value inside the range, and the first one outside it. A
// reader that is off by one, or that lets a number wrap around, agrees with a correct reader everywhere else.
import { catalogue } from "../standard/catalogue.ts";
import { delimited, varint } from "../wire/binary.ts";
import { quote } from "../wire/describe.ts";
import { ping, pongOf } from "../wire/message.ts";
import { literalFrame } from "./faulty.ts";
import type { Row } from "./table.ts";

/** The strings in this file hold one byte in each character, so that they can be invalid UTF-8. */
const bytesOf = (bytes: string): Buffer => Buffer.from(bytes, "latin1");

const GOOD_NAMES = ["z", "A.zstar", "Z.zstar", "a.zstar", "z.AZaz09_-"];
const BAD_NAMES = [...[..."@[`{_.-09"].map((first) => `${first}a`), ...[..."@[^`{,/:\0"].map((last) => `a${last}`)];
const BAD_SIGNATURES = ["[/i", "[:i", "[1/i", "[1:i", "[4294967297i", "[*", "i\0"];

const BAD_UTF8 = Object.entries({
  "the lowest continuation byte alone": "\x80",
  "the highest continuation byte alone": "a\xbf",
  "U+007F in two bytes": "\xc1\xbf",
  "U+07FF in three bytes": "\xe0\x9f\xbf",
  "U+FFFF in four bytes": "\xf0\x8f\xbf\xbf",
  "the last surrogate in UTF-8": "\xed\xbf\xbf",
  "the first byte of a character alone": "\xc2",
  "a character that lacks its last byte": "\xf0\x9f\x99",
  "7F as the second byte of a character": "\xc2\x7f",
  "C0 as the second byte of a character": "\xc2\xc0",
  "ASCII as the last byte of a character": "\xe4\xbda",
  "F8 as the first byte of a character": "\xf8\x90\x80\x80",
  "the byte C0 alone": "\xc0",
});

function badLine(signature: string, line: string, name = `${quote(line)} for ${signature}`): Row {
  return [name, [bytesOf(`0 0 ping ${signature}\n${line}\n\n`)], ["bad-value"]];
}

const badLines = (signature: string, lines: string[]): Row[] => lines.map((line) => badLine(signature, line));
const badHeader = (header: string, code: string): Row => [`the header ${quote(header)}`, [`${header}\n\n`], [code]];

/** JSON itself says what a valid literal means. */
function goodLiteral(literal: string): Row {
  return [`the literal ${literal}`, [`0 0 ping s\n${literal}\n\n`], [pongOf(ping("s", JSON.parse(literal)))]];
}

/** More rows for the text cases, by the requirement that they check. */
export const TEXT_EDGES: Readonly<Record<string, readonly Row[]>> = {
  "TEXT-6": badLines("[*i", ["x", "18446744073709551616"]),
  "TEXT-7": [
    ...badLines("i", ["/", ":", "1/", "1:", "+-1", "-+1", "\b1", "1\b", "\x1f1", "1\x1f", "!1", "1!", "4294967297"]),
    ...badLines("l", ["18446744073709551617", "-18446744073709551617", "92233720368547758080"]),
  ],
  "TEXT-8": badLines("d", ["e5", ".e5", "1e+", "1e+-1", "1e1.5", "1.2.3", "+-1", "1.5f", "0x1p3", "1/", "1:"]),
  "TEXT-9": [
    goodLiteral('"\\u09af\\u09AF\\u1234\\uabcd\\uEF56"'),
    goodLiteral('"\\u007f\\u0080\\u07ff\\u0800\\ud7ff\\ue000\\uffff"'),
    goodLiteral('"\\ud800\\udc00\\udbff\\udfff"'),
    ...badLines("s", ['"', '"\\', '"\\"', '"\\u12', '"\\u123"', '"\\U0041"', '"\\0041"', '"\\\0"', '"\0"', '"\x1f"']),
    ...[..."/:@G`g\0"].map((digit) => badLine("s", `"\\u004${digit}"`)),
    ...badLines("s", ['"\\u+041"', '"\\udbff"', '"\\udfff"', '"\\udc00\\udc00"']),
    ...["\\udbff", "\\ue000", "udc00", "\\n", "\\udc0g"].map((rest) => badLine("s", `"\\ud800${rest}"`)),
    ...BAD_UTF8.map(([name, bytes]) => badLine("s", bytes, name)),
    badLine("s", '"\xc2a"', "invalid UTF-8 in quotes"),
  ],
  "TEXT-10": [
    ...badLines("b", ["Q", "QUI", "QQ=", "QUJDQ", "Q===", "====", "QQ=Q", '"', '"" ']),
    ...[..."*,:@[`{<>\0"].map((digit) => badLine("b", `QUJ${digit}`)),
  ],
  "TEXT-18": [
    ...GOOD_NAMES.map((name): Row => [`the name ${name}`, [`0 0 ${name}\n\n`], []]),
    ...["0", "0 -1 ping", "0 x ping"].map((header) => badHeader(header, "bad-header")),
    ...BAD_NAMES.map((name) => badHeader(`0 0 ${name}`, "bad-header")),
  ],
};

export const SIGNATURE_EDGES: readonly Row[] = [
  ...BAD_SIGNATURES.map((signature) => badHeader(`0 0 ping ${signature}`, "bad-signature")),
  // These signatures are good, so the first fault is that their values are missing.
  ...["[9i", "[65535i"].map((signature) => badHeader(`0 0 ping ${signature}`, "bad-count")),
];

const badFrame = (name: string, frame: Buffer): Row => [name, [frame], ["bad-frame"]];
const badValue = (name: string, signature: string, bytes: Buffer): Row =>
  badFrame(name, literalFrame("ping", signature, bytes));
const withTag = (tag: Buffer): Buffer => delimited(Buffer.concat([tag, bytesOf("\x04ping\0")]));

const FIRST_UNKNOWN_CODE = Math.max(...catalogue.messages.map(({ code }) => code ?? 0)) + 1;

/** More rows for BIN-10. A frame with a varint past its limits would be valid if that varint wrapped around to 0. */
export const FRAME_EDGES: readonly Row[] = [
  ...GOOD_NAMES.map((name): Row => [`the name ${name}`, [literalFrame(name, "", Buffer.of())], []]),
  ...["a/", "a\0", "a".repeat(65)].map((name) =>
    badFrame(`the name ${quote(name)}`, literalFrame(name, "", Buffer.of())),
  ),
  badValue("a signature of 256 characters", "i".repeat(256), Buffer.alloc(256)),
  badFrame("a signature longer than its frame", delimited(bytesOf("\0\x04ping\x01"))),
  badFrame("the first unknown code", delimited(varint(2 * FIRST_UNKNOWN_CODE))),
  badFrame("an unknown code before a name", withTag(varint(2 * FIRST_UNKNOWN_CODE))),
  badFrame("a tag past 32 bits", withTag(varint(2 ** 32))),
  badFrame("a tag of six bytes", withTag(varint(0, 6))),
  badFrame("a route that lacks one byte", delimited(bytesOf("\x01\0\0\0\0\0"))),
  badValue("a count past 32 bits", "[*i", varint(2 ** 32)),
  badValue("a length past 32 bits", "s", varint(2 ** 32)),
  ...["l", "[*i", "s", "b"].map((signature) =>
    badValue(`${signature} with a varint cut short`, signature, Buffer.of(0x80)),
  ),
  badValue("a d that lacks one byte", "d", Buffer.alloc(7)),
  badValue("a b that lacks one byte", "b", Buffer.of(2, 0)),
  badValue("an array that lacks one value", "[2i", Buffer.of(0)),
  badValue("a good value after a bad one", "si", Buffer.of(1, 0xff, 0)),
  badValue("a good value after a bad one in an array", "[2s", Buffer.of(1, 0xff, 0)),
  badValue("a character that only the next value completes", "si", bytesOf("\x01\xc2\x80\x01")),
  ...BAD_UTF8.map(([name, bytes]) => badValue(name, "s", delimited(bytesOf(bytes)))),
];
