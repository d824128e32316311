// Estimates whether a server's resume tokens are random enough (RESUME-1).
import { count, quote } from "../wire/describe.ts";

/** The limit is below 128 bits, because a random number can be a few digits shorter by chance. */
const MIN_BITS = 120;
/** Tokens can have the same character in some positions by chance, but not in half of them. */
const MIN_VARYING_BITS = 64;
const RANDOM_UUID = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/i;
const ALPHABETS: [pattern: RegExp, size: number][] = [
  [/^\d*$/, 10],
  [/^[\da-f]*$/, 16],
  [/^[\dA-F]*$/, 16],
  [/^[ -~]*$/, 95],
];

/**
 * Explains why these tokens cannot have 128 random bits each, or returns undefined. It cannot tell whether the
 * generator is cryptographically secure.
 */
export function findWeakness(tokens: readonly string[]): string | undefined {
  if (new Set(tokens).size < tokens.length) return "the same token twice";
  const shown = tokens.map(quote).join(", ");
  if (tokens.every((token) => RANDOM_UUID.test(token))) return `UUIDs, which have only 122 random bits: ${shown}`;
  const placeBits = Math.log2(ALPHABETS.find(([pattern]) => pattern.test(tokens.join("")))?.[1] ?? 256);
  const spelled = tokens.map((token) => Buffer.from(token));
  const longest = spelled.reduce((one, other) => (other.length > one.length ? other : one));
  const bits = Math.floor(longest.length * placeBits);
  if (bits < MIN_BITS) return `tokens with room for ${count(bits, "bit")}: ${shown}`;
  const varying = longest.filter((byte, at) => spelled.some((other) => other[at] !== byte)).length;
  return varying * placeBits < MIN_VARYING_BITS
    ? `tokens that differ in ${count(varying, "position")}: ${shown}`
    : undefined;
}
