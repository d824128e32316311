import { count, quote } from "../wire/describe.ts";

/** A number can be a few digits short of its 128 bits by chance. */
const MIN_BITS = 120;
/** Places can agree by chance too, but not half of them. */
const MIN_VARYING_BITS = 64;
const RANDOM_UUID = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/i;
const ALPHABETS: [pattern: RegExp, size: number][] = [
  [/^\d*$/, 10],
  [/^[\da-f]*$/, 16],
  [/^[\dA-F]*$/, 16],
  [/^[ -~]*$/, 95],
];

/** Why these tokens cannot have 128 random bits each. Whether their source is cryptographic does not show. */
export function findWeakness(tokens: readonly string[]): string | undefined {
  if (new Set(tokens).size < tokens.length) return "the same token twice";
  const shown = tokens.map(quote).join(", ");
  if (tokens.every((token) => RANDOM_UUID.test(token))) return `UUIDs, which have 122: ${shown}`;
  const placeBits = Math.log2(ALPHABETS.find(([pattern]) => pattern.test(tokens.join("")))?.[1] ?? 256);
  const spelled = tokens.map((token) => Buffer.from(token));
  const longest = spelled.reduce((one, other) => (other.length > one.length ? other : one));
  const bits = Math.floor(longest.length * placeBits);
  if (bits < MIN_BITS) return `tokens with room for ${count(bits, "bit")}: ${shown}`;
  const varying = longest.filter((byte, at) => spelled.some((other) => other[at] !== byte)).length;
  return varying * placeBits < MIN_VARYING_BITS
    ? `tokens that differ in ${count(varying, "place")}: ${shown}`
    : undefined;
}
