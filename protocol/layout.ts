// Compiles a message's name and signature into a Layout, and caches the result. Every reader and writer starts each
// message by finding its layout here.

import { fromUtf8Lossy } from "./bytes.ts";
import { catalogue } from "./catalogue-data.ts";
import { invalidArgument } from "./errors.ts";
import { isName, NAME_RULE } from "./message.ts";
import { type Item, parseSignature, SIGNATURE_RULE } from "./signature.ts";
import { excerpt } from "./wire-error.ts";

/** Everything that the codecs can compute once for a name and a signature. The two together are called a label. */
export interface Layout {
  readonly name: string;
  readonly signature: string;
  readonly items: readonly Item[];
  /** The binary code, or 0 for the literal form. */
  readonly code: number;
  /**
   * Most of a game's messages have only a few `i` items, perhaps followed by one short array of `f`. The binary writer
   * has a fast path for those, whose length always fits in one byte. For such a signature this is the number of `i`
   * items, and for any other it is -1.
   */
  readonly ints: number;
  /** The length of that array of `f`, or 0 if there is no array. */
  readonly floats: number;
  /** The part of a text header that follows the address and port, including the line feed. */
  readonly textLabel: Uint8Array;
  /** The name and signature as a binary frame in the literal form has them, each after its length. */
  readonly binaryLabel: Uint8Array;
  /** The same bytes in whole groups of four, big-endian, which are faster to copy and to compare. */
  readonly binaryWords: readonly number[];
}

/** Whether the cache of layouts has ever overflowed, which suggests that a peer is inventing message names. */
let hasOverflowed = false;

/**
 * Returns the JavaScript engine's single shared copy of a string, by using it as a property name. Comparing such a copy
 * with a string literal compares only pointers. The copies are slow to make and to collect, so none are made once a
 * peer has flooded the cache with names.
 */
const interned = (text: string): string =>
  hasOverflowed ? text : (Object.keys({ __proto__: null, [text]: 0 })[0] as string);

/**
 * Converts a string whose characters each stand for one byte. A TextEncoder would take most of the time that a new
 * layout costs.
 */
function bytesOf(label: string): Uint8Array {
  const bytes = new Uint8Array(label.length);
  for (let at = 0; at < label.length; at++) bytes[at] = label.charCodeAt(at);
  return bytes;
}

function wordsOf(bytes: Uint8Array): number[] {
  const words: number[] = [];
  let word = 0;
  for (let at = 0; at < bytes.length; at++) {
    word = (word << 8) | (bytes[at] as number);
    if (at % 4 === 3) words.push(word);
  }
  return words;
}

function compile(name: string, signature: string, code: number): Layout | undefined {
  const items = parseSignature(signature);
  if (items === undefined || !isName(name)) return undefined;
  // This is the length as a varint. A signature has at most 255 characters, so a second byte is always 1.
  const signatureLength = String.fromCharCode(signature.length) + (signature.length < 0x80 ? "" : "\x01");
  const [match, ints = "", floats = 0] = /^(i{0,6})(?:\[([1-4])f)?$/.exec(signature) ?? [];
  const hasFastPath = match !== undefined;
  const binaryLabel = bytesOf(String.fromCharCode(name.length) + name + signatureLength + signature);
  return {
    name: interned(name),
    signature: interned(signature),
    items,
    code,
    ints: hasFastPath ? ints.length : -1,
    floats: Number(floats),
    textLabel: bytesOf(signature === "" ? `${name}\n` : `${name} ${signature}\n`),
    binaryLabel,
    binaryWords: wordsOf(binaryLabel),
  };
}

// The layouts of the core messages that have a binary code are made once and kept.
const codedByName = new Map<string, Layout>();
export const layoutsByCode: (Layout | undefined)[] = [];
for (const { name, signature, code } of catalogue) {
  if (signature === null || code === null) continue;
  const layout = compile(name, signature, code) as Layout;
  codedByName.set(name, layout);
  layoutsByCode[code] = layout;
}

// Other layouts are cached by name and by a hash of their bytes. Peers choose names and signatures, so both caches have
// a fixed size.
const CACHE_SIZE = 512;
let literalByName = new Map<string, Map<string, Layout>>();
let literalCount = 0;
const byHash = new Array<Layout | undefined>(CACHE_SIZE).fill(undefined);

/** Returns the layout for a name and a signature, or undefined if either is invalid. */
export function findLayout(name: string, signature: string): Layout | undefined {
  const coded = codedByName.get(name);
  if (coded !== undefined && coded.signature === signature) return coded;
  return literalByName.get(name)?.get(signature) ?? compileLiteral(name, signature);
}

function compileLiteral(name: string, signature: string): Layout | undefined {
  const layout = compile(name, signature, 0);
  if (layout === undefined) return undefined;
  if (++literalCount > CACHE_SIZE) {
    // A new Map replaces the old one, because `clear` would keep memory alive: V8 links a cleared table to its
    // successor, so one old table would hold on to every later layout for a long time.
    literalByName = new Map();
    literalCount = 1;
    hasOverflowed = true;
  }
  literalByName.set(name, (literalByName.get(name) ?? new Map<string, Layout>()).set(signature, layout));
  return layout;
}

/** Like `findLayout`, for a name and a signature that come from the calling program. Throws if either is invalid. */
export function requireLayout(name: string, signature: string): Layout {
  const layout = findLayout(name, signature);
  if (layout === undefined) throw invalidArgument(explainLabel(name, signature));
  return layout;
}

/** Explains why a name and a signature have no layout. */
export function explainLabel(name: unknown, signature: unknown): string {
  return isName(name)
    ? `${name} has the signature ${excerpt(String(signature))}, but ${SIGNATURE_RULE}`
    : `${excerpt(String(name))} is not a message name: ${NAME_RULE}`;
}

/** Finds a layout by the bytes of its name and signature. It makes no strings if the layout is in the cache. */
export function findLayoutAt(
  bytes: Uint8Array,
  nameStart: number,
  nameEnd: number,
  signatureStart: number,
  signatureEnd: number,
): Layout | undefined {
  let hash = 0;
  for (let at = nameStart; at < signatureEnd; at++) hash = (Math.imul(hash, 31) + (bytes[at] as number)) | 0;
  const slot = (hash ^ (hash >>> 12)) & (CACHE_SIZE - 1);
  const cached = byHash[slot];
  if (
    cached !== undefined &&
    equalsText(bytes, nameStart, nameEnd, cached.name) &&
    equalsText(bytes, signatureStart, signatureEnd, cached.signature)
  ) {
    return cached;
  }
  byHash[slot] = findLayout(
    fromUtf8Lossy(bytes, nameStart, nameEnd),
    fromUtf8Lossy(bytes, signatureStart, signatureEnd),
  );
  return byHash[slot];
}

function equalsText(bytes: Uint8Array, start: number, end: number, text: string): boolean {
  if (end - start !== text.length) return false;
  for (let at = start; at < end; at++) if (bytes[at] !== text.charCodeAt(at - start)) return false;
  return true;
}

/** Names an item for an error message, as in "item 3 ([3f) of object". */
export function describeItem(layout: Layout, index: number): string {
  return `item ${index + 1} (${layout.items[index]?.text}) of ${layout.name}`;
}
