// Estimates whether a server's resume tokens and invitation codes are random enough (RESUME-1, LOBBY-9).
import { count, quote } from "../wire/describe.ts";

/** A random number can be a few digits shorter by chance, so tokens may have room for this many bits too few. */
const SPARE_BITS = 8;
const UUID_BITS = 122;
const RANDOM_UUID = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/i;
const ALPHABETS: [pattern: RegExp, size: number][] = [
  [/^\d*$/, 10],
  [/^[\da-f]*$/, 16],
  [/^[\dA-F]*$/, 16],
  [/^[ -~]*$/, 95],
];

/**
 * Explains why these tokens cannot have `wantedBits` random bits each, or returns undefined. It cannot tell whether the
 * generator is cryptographically secure.
 */
export function findWeakness(tokens: readonly string[], wantedBits = 128): string | undefined {
  if (new Set(tokens).size < tokens.length) return "the same token twice";
  const shown = tokens.map(quote).join(", ");
  if (wantedBits > UUID_BITS && tokens.every((token) => RANDOM_UUID.test(token))) {
    return `UUIDs, which have only ${UUID_BITS} random bits: ${shown}`;
  }
  const placeBits = Math.log2(ALPHABETS.find(([pattern]) => pattern.test(tokens.join("")))?.[1] ?? 256);
  const spelled = tokens.map((token) => Buffer.from(token));
  const longest = spelled.reduce((one, other) => (other.length > one.length ? other : one));
  const bits = Math.floor(longest.length * placeBits);
  if (bits < wantedBits - SPARE_BITS) return `tokens with room for ${count(bits, "bit")}: ${shown}`;
  const varying = longest.filter((byte, at) => spelled.some((other) => other[at] !== byte)).length;
  // Tokens can have the same character in some positions by chance, but not in half of them.
  return varying * placeBits < wantedBits / 2
    ? `tokens that differ in ${count(varying, "position")}: ${shown}`
    : undefined;
}

/** Returns an unknown token that has the same form as a real one, so that the server really looks it up. */
export function alter(token: string): string {
  const changed = (character: string): string => (character === "0" ? "1" : "0");
  return token.replace(/./gs, (character, at) => (at % 4 === 1 ? changed(character) : character));
}
