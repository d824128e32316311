// The messages that the probe sends. It has no expected replies and shares no code with the runner. Most inputs are
// made by changing single bytes of valid messages, so that they do not depend on anybody's idea of a likely bug.
import { readFileSync } from "node:fs";
import { ROOT } from "./servers.mjs";

/** @type {typeof import("../../sdk/core/random.ts")} */
const { seededRandom } = await import(new URL("../../dist/sdk/core/random.js", import.meta.url).href);

/** @typedef {"text" | "binary"} Encoding */
/** @typedef {number | bigint | string} Scalar */

/** @type {{ messages: { name: string, signature: string | null }[] }} */
const catalogue = JSON.parse(readFileSync(`${ROOT}spec/catalogue.json`, "utf8"));

const range = (/** @type {number} */ length) => [...Array(length).keys()];
const BYTES = range(256).map((byte) => String.fromCharCode(byte));
const fromHex = (/** @type {string} */ hex) => Buffer.from(hex, "hex").toString("latin1");
export const utf8 = (/** @type {string} */ text) => Buffer.from(text).toString("latin1");

/**
 * @param {number | bigint} value
 * @returns {string}
 */
export function varint(value) {
  const rest = BigInt(value) >> 7n;
  const low = Number(BigInt(value) & 0x7fn);
  return rest === 0n ? String.fromCharCode(low) : String.fromCharCode(low | 0x80) + varint(rest);
}

const delimited = (/** @type {string} */ bytes) => varint(bytes.length) + bytes;

/**
 * Writes a message. Its values lie flat, as on the wire. An `i` or an `l` is a bigint, a count is a number, and an `s` is
 * a string that needs no quotes.
 *
 * @param {Encoding} encoding
 * @param {string} name
 * @param {Scalar[]} values
 */
export function write(encoding, name, signature = "", ...values) {
  if (encoding === "text") return `${[`0 0 ${name} ${signature}`, ...values].join("\n")}\n\n`;
  const parts = values.map((value) => {
    if (typeof value === "bigint") return varint(value < 0n ? -2n * value - 1n : 2n * value);
    return typeof value === "string" ? delimited(value) : varint(value);
  });
  return literal(name, signature, parts.join(""));
}

const literal = (/** @type {string} */ name, /** @type {string} */ signature, values = "") =>
  delimited(`\0${delimited(name)}${delimited(signature)}${values}`);

/**
 * Returns each beginning of a sample, and the sample with each byte replaced by each of the given ones.
 *
 * @param {string} sample
 */
function damaged(sample, replacements = BYTES) {
  return range(sample.length).flatMap((at) => [
    sample.slice(0, at),
    ...replacements.map((byte) => sample.slice(0, at) + byte + sample.slice(at + 1)),
  ]);
}

const NAMES = [...damaged("ab"), ...[63, 64, 65].map((length) => "n".repeat(length))];
const SIGNATURES = [
  ...damaged("[12i"),
  ...["[1i", "[9i", "[65534i", "[65535i", "[65536i", "[4294967297i", "[*i", "[*"],
  ...[254, 255, 256].map((length) => "i".repeat(length)),
];
const INTEGERS = range(66).flatMap((bits) =>
  [-2n, -1n, 0n, 1n, 2n].flatMap((step) => [2n ** BigInt(bits) + step, -(2n ** BigInt(bits)) + step]),
);
const EDGES_OF_UTF8 = "7f c280 dfbf e0a080 ed9fbf ee8080 efbfbf f0908080 f48fbfbf".split(" ").map(fromHex);
const EDGE_BYTES = [...fromHex("007f808f909fa0bfc0c1c2dfe0edefeff0f4f5f7f8ff")];
const STRINGS = [...damaged("abc"), ...EDGES_OF_UTF8.flatMap((sample) => damaged(sample, EDGE_BYTES))];
const CODE_UNITS = "0000 001f 007f 0080 07ff 0800 d7ff d800 dbff dc00 dfff e000 ffff".split(" ");

function floats() {
  const random = seededRandom(1);
  return [
    ...range(70).flatMap((power) => ["1", "-1.5", "9.87654321"].map((digits) => Number(`${digits}e${power - 35}`))),
    ...range(280).map((power) => 2 ** (power - 150)),
    ...range(300).map(() => random() * 10 ** Math.floor(random() * 60 - 30)),
    ...[0, -0, 5e-324, Number.MAX_VALUE, Number.POSITIVE_INFINITY, Number.NaN],
  ];
}

/**
 * Each message of the catalogue, with each beginning of its signature, and with one more item.
 *
 * @param {Encoding} encoding
 */
function catalogueMessages(encoding) {
  return catalogue.messages
    .filter(({ name }) => name !== "bye")
    .flatMap(({ name, signature }) => {
      const items = `${signature ?? ""}i`.match(/(\[(\*|\d+))?[a-z]/g) ?? [];
      return range(items.length + 1).map((count) => {
        const given = items.slice(0, count);
        const values = given.map((item) => zeros(encoding, item)).join("");
        return encoding === "text"
          ? `0 0 ${name} ${given.join("")}\n${values}\n`
          : literal(name, given.join(""), values);
      });
    });
}

/**
 * @param {Encoding} encoding
 * @param {string} item
 */
function zeros(encoding, item) {
  const length = Number(/\d+/.exec(item)?.[0] ?? 1);
  if (encoding === "text") return "0\n".repeat(length);
  const size = item.includes("*") ? 1 : ({ f: 4, d: 8 }[item.slice(-1)] ?? 1);
  return "\0".repeat(size * length);
}

/** @returns {Record<string, string[]>} */
function textInputs() {
  const pings = (/** @type {string} */ signature, /** @type {unknown[]} */ lines) =>
    lines.map((line) => `0 0 ping ${signature}\n${line}\n\n`);
  const escapes = CODE_UNITS.flatMap((one) => [`"\\u${one}"`, ...CODE_UNITS.map((other) => `"\\u${one}\\u${other}"`)]);
  return {
    catalogue: catalogueMessages("text"),
    headers: [
      ...damaged("1 2 ping \r").map((header) => `${header}\n\n`),
      ...INTEGERS.flatMap((number) => [`${number} 0 ping\n\n`, `0 ${number} ping\n\n`]),
      ...NAMES.map((name) => `0 0 ${name}\n\n`),
      ...SIGNATURES.map((signature) => `0 0 ping ${signature}\n\n`),
      ...damaged("0 0 error i\nx\n", [..." \n\tx"]).map((message) => `${message}\n\n`),
    ],
    integers: [...["i", "l", "[*i"].flatMap((type) => pings(type, INTEGERS)), ...pings("i", damaged("-12"))],
    floats: [...pings("f", floats()), ...pings("d", [...floats(), ...damaged("1.5e+1"), ".5", "5.", "-0"])],
    strings: pings("s", [...STRINGS, ...damaged('"\\n"'), ...damaged('"\\u00e9"'), ...escapes]),
    bytes: pings("b", [...damaged("QUJD"), ...damaged("QUJDQQ==", [..."=A "]), ...damaged('""'), "====", "Q==="]),
  };
}

/** @returns {Record<string, string[]>} */
function binaryInputs() {
  const pings = (/** @type {string} */ signature, /** @type {string[]} */ values) =>
    values.map((value) => literal("ping", signature, value));
  const unsigned = INTEGERS.filter((number) => number >= 0n).map(varint);
  const padded = range(11).flatMap((length) =>
    ["\0", "\x01", "\x0f", "\x10"].map((end) => "\x80".repeat(length) + end),
  );
  const bitsOf = (/** @type {Float32Array | Float64Array} */ one) =>
    Buffer.from(one.buffer).reverse().toString("latin1");
  const tags = range(150).filter((tag) => tag >> 1 !== 3);
  return {
    catalogue: [
      ...catalogueMessages("binary"),
      ...tags.flatMap((tag) => range(48).map((length) => delimited(varint(tag) + "\0".repeat(length)))),
    ],
    headers: [
      ...NAMES.map((name) => literal(name, "")),
      ...SIGNATURES.map((signature) => literal("ping", signature, "\0".repeat(12))),
      ...damaged("\x01abcdef\x04ping\x02is\x01\x01x", EDGE_BYTES).map(delimited),
      ...damaged("\0\x05error\x01i\x80", EDGE_BYTES).map(delimited),
      ...[...unsigned, ...padded].map((tag) => delimited(`${tag}\x04ping\0`)),
    ],
    integers: ["i", "l", "[*i", "b"].flatMap((type) => pings(type, [...unsigned, ...padded])),
    floats: floats().flatMap((number) => [
      ...pings("f", [bitsOf(Float32Array.of(number))]),
      ...pings("d", [bitsOf(Float64Array.of(number))]),
    ]),
    strings: pings("s", [...STRINGS, ...range(300).map((length) => "x".repeat(length))].map(delimited)),
  };
}

/** Groups of messages for each encoding. None of them closes the connection. */
export const INPUTS = { text: textInputs(), binary: binaryInputs() };
