const encoder = new TextEncoder();
// `ignoreBOM` keeps a leading U+FEFF, which is part of the string (MSG-4).
const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const lossyDecoder = new TextDecoder("utf-8", { ignoreBOM: true });

export const NO_BYTES: Uint8Array = new Uint8Array();

export function toUtf8(text: string): Uint8Array {
  return encoder.encode(text);
}

/** It needs room for 3 bytes a code unit, and returns how many it has used. */
export function putUtf8(text: string, room: Uint8Array): number {
  return encoder.encodeInto(text, room).written;
}

/** Undefined when the bytes are not UTF-8. */
export function fromUtf8(bytes: Uint8Array, start: number, end: number): string | undefined {
  try {
    return strictDecoder.decode(bytes.subarray(start, end));
  } catch {
    return undefined;
  }
}

/** For explanations, and for text that a pattern checks afterwards. */
export function fromUtf8Lossy(bytes: Uint8Array, start: number, end: number): string {
  return lossyDecoder.decode(bytes.subarray(start, end));
}

export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (const byte of bytes) binary += String.fromCharCode(byte);
  return btoa(binary);
}

/** Undefined unless the text is padded base64. `atob` alone would take blanks and missing padding. */
export function fromBase64(text: string): Uint8Array | undefined {
  if (text.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(text)) return undefined;
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** Not `slice`, which does not copy a Node.js Buffer. For a few bytes, a loop beats making a view. */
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

/** The start of a line or frame whose rest has not arrived. It grows with the bytes, never ahead of them (MSG-8). */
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
    // For a short line, a loop beats making a view.
    if (end - start > 32) this.bytes.set(chunk.subarray(start, end), this.length);
    else for (let at = start; at < end; at++) this.bytes[this.length + at - start] = chunk[at] as number;
    this.length = length;
  }

  clear(): void {
    this.bytes = NO_BYTES;
    this.length = 0;
  }
}
