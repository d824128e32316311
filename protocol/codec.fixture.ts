import fc from "fast-check";
import { catalogue, createReader, WireError } from "./index.ts";

/** Reads bytes cut at the given offsets, and gives faults the shape that the vectors and grammars use. */
export function readCut(format, bytes, cuts = [], options = {}) {
  const reader = createReader(format, options);
  const edges = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).toSorted((a, b) => a - b), bytes.length];
  const found = edges.slice(1).flatMap((end, index) => {
    // A reader that kept a reference to its chunk would read these overwritten bytes.
    const chunk = Buffer.from(bytes.subarray(edges[index], end));
    const decoded = reader.push(chunk);
    chunk.fill(0x58);
    return decoded;
  });
  return [...found, ...reader.end()].map(plain);
}

export function plain(decoded) {
  if (!(decoded instanceof WireError)) return decoded;
  return { error: decoded.code, ...(decoded.line === undefined ? { offset: decoded.offset } : { line: decoded.line }) };
}

export const everyByte = (bytes) => Array.from(bytes, (_, index) => index);

const finite = { noNaN: true, noDefaultInfinity: true };
const awkward = fc.constantFrom('"', " ", "\n", "\r", "\t", "\\", "\0", "\ufeff", "é", "🙂", "a", "0");
const scalars = {
  i: fc.integer(),
  l: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
  f: fc.oneof(
    fc.float(finite),
    fc.integer({ min: -1e7, max: 1e7 }).map((n) => Math.fround(n / 997)),
  ),
  d: fc.double(finite),
  s: fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ unit: awkward }),
    fc.string({ minLength: 120, maxLength: 135 }),
  ),
  b: fc.uint8Array(),
};

const item = fc
  .tuple(fc.constantFrom("", "", "[*", "[1", "[3"), fc.constantFrom(..."ilfdsb"))
  .map((parts) => parts.join(""));

function anyValueOf(text) {
  const scalar = scalars[text.at(-1)];
  if (text.length === 1) return scalar;
  const length = Number(text.slice(1, -1));
  return fc.array(scalar, length ? { minLength: length, maxLength: length } : { maxLength: 5 });
}

const label = fc.oneof(
  fc.tuple(
    fc.stringMatching(/^[A-Za-z][A-Za-z0-9_.-]{0,12}$/),
    fc.array(item, { maxLength: 5 }).map((items) => items.join("")),
  ),
  fc.constantFrom(...catalogue.map(({ name, signature }) => [name, signature ?? ""])),
);
const route = fc.oneof(fc.constant([0, 0]), fc.tuple(fc.integer({ min: 0, max: 2 ** 32 - 1 }), fc.nat(65535)));

export const anyMessage = fc
  .tuple(label, route)
  .chain(([[name, signature], [address, port]]) =>
    fc
      .tuple(...(signature.match(/(\[[*\d]+)?[a-z]/g) ?? []).map(anyValueOf))
      .map((values) => ({ address, port, name, signature, values })),
  );

export const anyCuts = fc.array(fc.nat(), { maxLength: 12 });

const fragment = fc.oneof(
  fc.uint8Array({ maxLength: 2 }),
  fc
    .constantFrom(...'\n\n\n\r \t"\\+-.e=019[*if\0', "\r\n", " \n", "\ufeff", "\\u", "\\ud83d", "1e99", "4294967296")
    .map((text) => new TextEncoder().encode(text)),
  fc.constantFrom([0x80], [0xff], [0x7f, 0x80], [0xff, 0xff, 0xff, 0xff], [0xed, 0xa0, 0x80]),
);

/** A function that overwrites, inserts and deletes bytes, and may cut the end off. */
export const anyDamage = fc
  .tuple(fc.array(fc.tuple(fc.nat(), fc.nat(2), fragment), { minLength: 1, maxLength: 4 }), fc.nat(40))
  .map(([edits, cut]) => (bytes) => {
    const damaged = [...bytes];
    for (const [at, remove, insert] of edits) damaged.splice(at % (damaged.length + 1), remove, ...insert);
    return Uint8Array.from(cut > 10 ? damaged : damaged.slice(0, -cut - 1));
  });
