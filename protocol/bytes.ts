// Helpers for bytes, UTF-8 and base64. They use no Node.js `Buffer`, so that the codecs also run in a browser.

const encoder = new TextEncoder();
// `ignoreBOM` keeps a leading U+FEFF, which is part of the string (MSG-4).
const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const lossyDecoder = new TextDecoder("utf-8", { ignoreBOM: true });

export const NO_BYTES: Uint8Array = new Uint8Array();

export function toUtf8(text: string): Uint8Array {
  return encoder.encode(text);
}

/** Encodes text into `room`, which must have 3 bytes for each UTF-16 code unit. Returns the number of bytes written. */
export function putUtf8(text: string, room: Uint8Array): number {
  return encoder.encodeInto(text, room).written;
}

/** Decodes UTF-8, or returns undefined if the bytes are not valid UTF-8. */
export function fromUtf8(bytes: Uint8Array, start: number, end: number): string | undefined {
  try {
    return strictDecoder.decode(bytes.subarray(start, end));
  } catch {
    return undefined;
  }
}

/**
 * Decodes UTF-8 and replaces invalid bytes. Use it for error messages, and for text that a pattern checks afterwards.
 */
export function fromUtf8Lossy(bytes: Uint8Array, start: number, end: number): string {
  return lossyDecoder.decode(bytes.subarray(start, end));
}

export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (const byte of bytes) binary += String.fromCharCode(byte);
  return btoa(binary);
}

/** Decodes padded base64, or returns undefined for other text. `atob` alone would accept blanks and missing padding. */
export function fromBase64(text: string): Uint8Array | undefined {
  if (text.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(text)) return undefined;
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/**
 * Copies a range of bytes. `slice` would not do, because on a Node.js Buffer it returns a view. For a few bytes, a loop
 * is faster than making a view to copy from.
 */
export function copyOf(bytes: Uint8Array, start: number, end: number): Uint8Array {
  if (end - start > 32) return new Uint8Array(bytes.subarray(start, end));
  const copy = new Uint8Array(end - start);
  for (let at = start; at < end; at++) copy[at - start] = bytes[at] as number;
  return copy;
}

export function concat(parts: readonly Uint8Array[]): Uint8Array {
  let length = 0;
  for (const part of parts) length += part.length;
  const whole = new Uint8Array(length);
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/**
 * Collects the start of a line or frame whose rest has not arrived. The buffer grows only as bytes arrive, so a peer
 * cannot make a reader allocate memory by announcing a large length (MSG-8).
 */
export class PartialBytes {
  bytes = NO_BYTES;
  length = 0;

  append(chunk: Uint8Array, start: number, end: number): void {
    const length = this.length + end - start;
    if (length > this.bytes.length) {
      const larger = new Uint8Array(Math.max(length, 2 * this.length, 64));
      larger.set(this.bytes.subarray(0, this.length));
      this.bytes = larger;
    }
    // For a few bytes, a loop is faster than making a view to copy from.
    if (end - start > 32) this.bytes.set(chunk.subarray(start, end), this.length);
    else for (let at = start; at < end; at++) this.bytes[this.length + at - start] = chunk[at] as number;
    this.length = length;
  }

  clear(): void {
    this.bytes = NO_BYTES;
    this.length = 0;
  }
}
