// The hashes of spec/state.md, "Checksums": FNV-1a with a final mixing step. The server and the client add up these
// hashes over the same nodes, and a difference shows that the client's replica is wrong.

const OFFSET_BASIS = 2_166_136_261 | 0;
const PRIME = 16_777_619;
const float = new DataView(new ArrayBuffer(8));
const utf8 = new TextEncoder();

/** Passed in place of a key for the members of a Set, which have no keys. */
export const NO_KEY = Symbol("no key");

const mix = (hash: number, byte: number): number => Math.imul(hash ^ byte, PRIME);
const mixLetter = (hash: number, letter: string): number => mix(hash, letter.charCodeAt(0));

function mixWord(hash: number, word: number): number {
  return mix(mix(mix(mix(hash, word >>> 24), (word >>> 16) & 255), (word >>> 8) & 255), word & 255);
}

/** Hashes a string as UTF-8, followed by the byte FF. ASCII text is hashed without being encoded first. */
function mixText(start: number, text: string): number {
  let hash = start;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit >= 0x80) return mix(utf8.encode(text.slice(at)).reduce(mix, hash), 0xff);
    hash = mix(hash, unit);
  }
  return mix(hash, 0xff);
}

/**
 * Hashes a value with the letter of its type. An object must have an `id`, and is hashed as a reference to that node.
 */
function mixValue(hash: number, value: unknown): number {
  if (typeof value === "number") {
    float.setFloat64(0, value);
    return mixWord(mixWord(mixLetter(hash, "d"), float.getInt32(0)), float.getInt32(4));
  }
  if (typeof value === "string") return mixText(mixLetter(hash, "s"), value);
  if (typeof value === "bigint") return mixText(mixLetter(hash, "l"), String(value));
  if (typeof value === "boolean") return mixLetter(hash, value ? "T" : "F");
  if (value === null || value === undefined) return mixLetter(hash, value === null ? "n" : "u");
  return mixWord(mixLetter(hash, "r"), (value as { id: number }).id);
}

/**
 * Mixes the bits of a finished hash. Without this step, swapping a value between two objects would leave the sum
 * unchanged one time in ten.
 */
function finalize(hash: number): number {
  const once = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/** Hashes a node's id. Every hash of that node starts from the result. */
export const seedOf = (id: number): number => mixWord(OFFSET_BASIS, id);

export function hashNode(seed: number, kind: string): number {
  return finalize(mixLetter(seed, kind));
}

export function hashEntry(seed: number, key: unknown, value: unknown): number {
  return finalize(mixValue(key === NO_KEY ? seed : mixValue(seed, key), value));
}
