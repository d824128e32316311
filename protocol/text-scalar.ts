// Reads the value on one line of the text encoding, and explains what is wrong with a bad one. The rules named here are
// those of spec/grammar/text.peggy.

import { fromBase64, fromUtf8, fromUtf8Lossy } from "./bytes.ts";
import { isBlank, skipBlanks } from "./line-reader.ts";
import type { Scalar } from "./message.ts";
import { BYTES, FLOAT32, FLOAT64, INT32, INT64, STRING } from "./signature.ts";
import { isInt64 } from "./validate.ts";
import { excerpt } from "./wire-error.ts";

const QUOTE = 0x22;
const PLUS = 0x2b;
const MINUS = 0x2d;
const ZERO = 0x30;

/** Reads a line, which must not be empty, as a value of the given type. Returns undefined if it is not one. */
export function readScalar(scalar: number, bytes: Uint8Array, start: number, end: number): Scalar | undefined {
  switch (scalar) {
    case INT32: {
      const value = readInteger(bytes, start, end);
      return (value | 0) === value ? value | 0 : undefined;
    }
    case FLOAT32:
    case FLOAT64: {
      const exact = readDecimal(bytes, start, end);
      const value = scalar === FLOAT32 ? Math.fround(exact) : exact;
      return Number.isFinite(value) ? value : undefined;
    }
    case STRING:
      return readString(bytes, start, end);
    case INT64: {
      // The size is checked on an approximate value first, because BigInt would take long over a megabyte of digits.
      if (!(Math.abs(readInteger(bytes, start, end)) < 1e19)) return undefined;
      const value = BigInt(fromUtf8Lossy(bytes, start, end));
      return isInt64(value) ? value : undefined;
    }
    default: {
      const text = fromUtf8Lossy(bytes, start, end);
      return fromBase64(text === '""' ? "" : text);
    }
  }
}

/** Reads the rule Integer, with any blanks around it. Returns NaN for other text. The result is inexact past 2^53. */
export function readInteger(bytes: Uint8Array, start: number, end: number): number {
  let at = skipBlanks(bytes, start, end);
  const sign = bytes[at];
  if (sign === MINUS || sign === PLUS) at++;
  const first = at;
  let value = 0;
  for (; at < end; at++) {
    const digit = (bytes[at] as number) - ZERO;
    if (digit < 0 || digit > 9) break;
    value = value * 10 + digit;
  }
  if (at === first || skipBlanks(bytes, at, end) < end) return Number.NaN;
  return sign === MINUS ? 0 - value : value;
}

const DECIMAL = /^[ \t]*[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?[ \t]*$/;

/** Reads the rule Decimal, with any blanks around it. Returns NaN for other text. */
function readDecimal(bytes: Uint8Array, start: number, end: number): number {
  const text = fromUtf8Lossy(bytes, start, end);
  return DECIMAL.test(text) ? Number(text) : Number.NaN;
}

/** Reads the rule PlainString or QuotedString. Returns undefined for other text. */
function readString(bytes: Uint8Array, start: number, end: number): string | undefined {
  const text = fromUtf8(bytes, start, end);
  if (text === undefined || bytes[start] !== QUOTE) return text;
  const value = bytes[end - 1] === QUOTE ? parseQuoted(text) : undefined;
  return value?.isWellFormed() ? value : undefined;
}

function parseQuoted(text: string): string | undefined {
  try {
    return JSON.parse(text) as string;
  } catch {
    return undefined;
  }
}

/** Says why `readScalar` refused a line. */
export function explainScalar(scalar: number, bytes: Uint8Array, start: number, end: number): string {
  const text = fromUtf8(bytes, start, end);
  if (text === undefined) return `${excerpt(fromUtf8Lossy(bytes, start, end))} is not UTF-8`;
  if (scalar === STRING) return `${excerpt(text)} ${explainString(text, isBlank(bytes[end - 1]))}`;
  if (scalar === BYTES) return `${excerpt(text)} is not padded base64, or "" for no bytes`;
  const isInteger = !Number.isNaN(readInteger(bytes, start, end));
  return `${excerpt(text)} ${explainNumber(scalar, text, isInteger)}`;
}

function explainString(text: string, endsInBlank: boolean): string {
  if (parseQuoted(text) === undefined) return "begins with a quote but is not a JSON string";
  return endsInBlank ? "has blanks after its closing quote" : "holds a lone surrogate";
}

function explainNumber(scalar: number, text: string, isInteger: boolean): string {
  const wantsInteger = scalar === INT32 || scalar === INT64;
  if (text.trim() === "") return "is only blanks, and only an empty line ends a message";
  if (wantsInteger && isInteger) return `is outside the range of ${scalar === INT32 ? "int32" : "int64"}`;
  if (/,.*,|, /s.test(text)) return "has commas; give each value by itself";
  if (/\d,\d/.test(text)) return `has a comma; write ${wantsInteger ? "digits only" : "a decimal point, as in 1.5"}`;
  if (wantsInteger) return "is not a whole number in decimal digits";
  if (DECIMAL.test(text)) return `is too large for a ${scalar === FLOAT32 ? "float32" : "float64"}`;
  return /^\s*[+-]?(nan|inf)/i.test(text) ? "is not finite" : "is not a decimal number";
}
