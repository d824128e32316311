// Spells bytes as text that is safe in a terminal, with the escapes that `zstar emit` reads back.

/** Matches one valid UTF-8 character of several bytes (RFC 3629), or else one byte that needs an escape. */
const SPECIAL =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}|[^ -[\]-~]/g;
const INVISIBLE = /[\p{C}\p{Z}]/u;
const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\" };

/** Returns a string with one character for each byte, so that a regular expression can search bytes. */
export function latin1(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
}

export function hexOf(byte: number): string {
  return byte.toString(16).padStart(2, "0");
}

/** Keeps the visible characters. Line ends, other invisible characters and bytes that are not UTF-8 become escapes. */
export function escapeBytes(bytes: Uint8Array): string {
  return latin1(bytes).replace(SPECIAL, (found) => {
    const sequence = Buffer.from(found, "latin1");
    if (found.length > 1 && !INVISIBLE.test(sequence.toString())) return sequence.toString();
    return SHORT_ESCAPES[found] ?? Array.from(sequence, (byte) => `\\x${hexOf(byte)}`).join("");
  });
}
