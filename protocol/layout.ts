import { fromUtf8Lossy } from "./bytes.ts";
import { catalogue } from "./catalogue-data.ts";
import { invalidArgument } from "./errors.ts";
import { isName, NAME_RULE } from "./message.ts";
import { type Item, parseSignature, SIGNATURE_RULE } from "./signature.ts";
import { excerpt } from "./wire-error.ts";

/** All that the codecs can work out once for a name and a signature. */
export interface Layout {
  readonly name: string;
  readonly signature: string;
  readonly items: readonly Item[];
  /** The binary code, or 0 for the literal form. */
  readonly code: number;
  /**
   * Most of a game's traffic is a few `i`, perhaps followed by one short array of `f`. Then these are their counts, and the
   * frame's length takes one byte. Otherwise `ints` is -1.
   */
  readonly ints: number;
  readonly floats: number;
  /** The text header after its address and port, with the line feed. */
  readonly textLabel: Uint8Array;
  /** The name and signature of the literal form, each after its length. */
  readonly binaryLabel: Uint8Array;
}

/** Whether the cache of layouts has ever been full, which means that a peer makes names up. */
let hasOverflowed = false;

/**
 * A property's name is the engine's one copy of its text, so comparing it with a program's literals reads no characters.
 * Such copies are slow to make and to collect, so they stop once names come in floods.
 */
const interned = (text: string): string =>
  hasOverflowed ? text : (Object.keys({ __proto__: null, [text]: 0 })[0] as string);

/** For a name or a signature, whose characters are bytes. An encoder would take most of the time that a new layout costs. */
function bytesOf(label: string): Uint8Array {
  const bytes = new Uint8Array(label.length);
  for (let at = 0; at < label.length; at++) bytes[at] = label.charCodeAt(at);
  return bytes;
}

function compile(name: string, signature: string, code: number): Layout | undefined {
  const items = parseSignature(signature);
  if (items === undefined || !isName(name)) return undefined;
  const signatureLength = String.fromCharCode(signature.length) + (signature.length < 0x80 ? "" : "\x01");
  const [match, ints = "", floats = 0] = /^(i{0,6})(?:\[([1-4])f)?$/.exec(signature) ?? [];
  const isPlain = match !== undefined;
  return {
    name: interned(name),
    signature: interned(signature),
    items,
    code,
    ints: isPlain ? ints.length : -1,
    floats: Number(floats),
    textLabel: bytesOf(signature === "" ? `${name}\n` : `${name} ${signature}\n`),
    binaryLabel: bytesOf(String.fromCharCode(name.length) + name + signatureLength + signature),
  };
}

const codedByName = new Map<string, Layout>();
export const layoutsByCode: (Layout | undefined)[] = [];
for (const { name, signature, code } of catalogue) {
  if (signature === null || code === null) continue;
  const layout = compile(name, signature, code) as Layout;
  codedByName.set(name, layout);
  layoutsByCode[code] = layout;
}

// Peers choose names and signatures, so both caches have a fixed size.
const CACHE_SIZE = 512;
let literalByName = new Map<string, Map<string, Layout>>();
let literalCount = 0;
const byHash = new Array<Layout | undefined>(CACHE_SIZE).fill(undefined);

/** Undefined when the name or the signature is bad. */
export function findLayout(name: string, signature: string): Layout | undefined {
  const coded = codedByName.get(name);
  if (coded !== undefined && coded.signature === signature) return coded;
  return literalByName.get(name)?.get(signature) ?? compileLiteral(name, signature);
}

function compileLiteral(name: string, signature: string): Layout | undefined {
  const layout = compile(name, signature, 0);
  if (layout === undefined) return undefined;
  if (++literalCount > CACHE_SIZE) {
    // V8 links a cleared table to its successor, so with `clear` one old table would keep each later layout alive for long.
    literalByName = new Map();
    literalCount = 1;
    hasOverflowed = true;
  }
  literalByName.set(name, (literalByName.get(name) ?? new Map<string, Layout>()).set(signature, layout));
  return layout;
}

/** For a caller's own name and signature, where a bad one is misuse. */
export function requireLayout(name: string, signature: string): Layout {
  const layout = findLayout(name, signature);
  if (layout === undefined) throw invalidArgument(explainLabel(name, signature));
  return layout;
}

/** Says why there is no layout. */
export function explainLabel(name: unknown, signature: unknown): string {
  return isName(name)
    ? `${name} has the signature ${excerpt(String(signature))}, but ${SIGNATURE_RULE}`
    : `${excerpt(String(name))} is no message name: ${NAME_RULE}`;
}

/** Finds a layout by the bytes of its name and signature, making no strings when it was seen lately. */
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
    spells(bytes, nameStart, nameEnd, cached.name) &&
    spells(bytes, signatureStart, signatureEnd, cached.signature)
  ) {
    return cached;
  }
  byHash[slot] = findLayout(
    fromUtf8Lossy(bytes, nameStart, nameEnd),
    fromUtf8Lossy(bytes, signatureStart, signatureEnd),
  );
  return byHash[slot];
}

function spells(bytes: Uint8Array, start: number, end: number, text: string): boolean {
  if (end - start !== text.length) return false;
  for (let at = start; at < end; at++) if (bytes[at] !== text.charCodeAt(at - start)) return false;
  return true;
}

/** Names an item in an explanation. */
export function describeItem(layout: Layout, index: number): string {
  return `item ${index + 1} (${layout.items[index]?.text}) of ${layout.name}`;
}
