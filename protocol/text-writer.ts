import { toBase64 } from "./bytes.ts";
import { ARITHMETIC_MAX, ARITHMETIC_MIN, digitsAt, firstPlaces, shortestFloat32, spellFloat } from "./float32.ts";
import type { Layout } from "./layout.ts";
import type { Message } from "./message.ts";
import { COUNTED, FLOAT32, FLOAT64, INT32, INT64, type Item, SINGLE, STRING } from "./signature.ts";
import { isBytes, isFloat32, isFloat64, isInt32, isInt64, isString } from "./validate.ts";
import { escapeUnits } from "./wire-error.ts";
import { INVALID, SlabWriter } from "./writer.ts";

const LF = 0x0a;
const SPACE = 0x20;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;

/** No number takes more bytes than this, including its line feed. */
const NUMBER_BYTES = 32;

// A string is quoted if it is empty, begins with a quote, begins or ends with a space, or has a character below U+0020
// (TEXT-15).
const NEEDS_QUOTES = /^$|^[" ]| $|[^ -\uffff]/;

// A host escapes these characters for its program, which could otherwise take them for line ends (ROUTE-10).
const PROGRAM_HAZARDS = /[\\\p{Cc}\u2028\u2029]/gu;

/**
 * Writes the text encoding in its canonical form (spec/text.md).
 *
 * Each `put...` method writes at an offset and returns the offset after what it wrote. A method that checks values
 * returns `INVALID` if one does not fit its type.
 */
export class TextWriter extends SlabWriter {
  private readonly alsoEscape: RegExp | undefined;
  private readonly forProgram: boolean;

  /** `alsoEscape` is a global pattern for characters to escape beyond the canonical ones. */
  constructor(alsoEscape: RegExp | undefined, forProgram: boolean) {
    super();
    this.alsoEscape = alsoEscape;
    this.forProgram = forProgram;
  }

  protected put({ address, port, values }: Message, layout: Layout, start: number): number {
    this.reserve(start, NUMBER_BYTES + layout.textLabel.length);
    let at = this.putUnsigned(address, start);
    this.bytes[at] = SPACE;
    at = this.putUnsigned(port, at + 1);
    this.bytes[at] = SPACE;
    at = this.putLabel(layout.textLabel, at + 1);

    const { items } = layout;
    for (let index = 0; index < items.length; index++) {
      const item = items[index] as Item;
      const value = values[index];
      at = item.length === SINGLE ? this.putLine(item.scalar, value, at) : this.putArray(item, value, at);
      if (at === INVALID) return INVALID;
    }
    this.reserve(at, 1);
    this.bytes[at] = LF;
    return at + 1;
  }

  /** Copies a few bytes, for which a loop is faster than `set`. The caller must have reserved the room. */
  private putLabel(label: Uint8Array, at: number): number {
    const { bytes } = this;
    for (let index = 0; index < label.length; index++) bytes[at + index] = label[index] as number;
    return at + label.length;
  }

  private putArray({ scalar, length }: Item, array: unknown, start: number): number {
    if (!Array.isArray(array) || (length !== COUNTED && array.length !== length)) return INVALID;
    let at = length === COUNTED ? this.putLine(INT32, array.length, start) : start;
    for (let index = 0; index < array.length && at !== INVALID; index++) at = this.putLine(scalar, array[index], at);
    return at;
  }

  private putLine(scalar: number, value: unknown, start: number): number {
    this.reserve(start, NUMBER_BYTES);
    let end = INVALID;
    if (scalar === INT32) {
      if (isInt32(value)) end = this.putUnsigned(Math.abs(value), this.putSign(value, start));
    } else if (scalar === FLOAT32) {
      if (isFloat32(value)) end = this.putFloat32(Math.fround(value), start);
    } else {
      const text = this.spell(scalar, value);
      if (text !== undefined) end = this.putText(text, start);
    }
    if (end === INVALID) return INVALID;
    this.bytes[end] = LF;
    return end + 1;
  }

  private spell(scalar: number, value: unknown): string | undefined {
    switch (scalar) {
      case STRING:
        return isString(value) ? this.spellString(value) : undefined;
      case FLOAT64:
        return isFloat64(value) ? spellFloat(value) : undefined;
      case INT64:
        return isInt64(value) ? String(value) : undefined;
      default:
        return isBytes(value) ? toBase64(value) || '""' : undefined;
    }
  }

  private spellString(value: string): string {
    if (this.forProgram && value.search(PROGRAM_HAZARDS) >= 0) {
      return `"${value.replace(PROGRAM_HAZARDS, escapeUnits).replaceAll('"', '\\"')}"`;
    }
    if (this.alsoEscape !== undefined && value.search(this.alsoEscape) >= 0) {
      return JSON.stringify(value).replace(this.alsoEscape, escapeUnits);
    }
    return NEEDS_QUOTES.test(value) ? JSON.stringify(value) : value;
  }

  /**
   * Writes the shortest decimal of a float32. In the usual range it writes the digits directly, and makes no string.
   */
  private putFloat32(value: number, start: number): number {
    const size = Math.abs(value);
    if (size >= ARITHMETIC_MAX || (size < ARITHMETIC_MIN && !Object.is(value, 0))) {
      return this.putText(spellFloat(shortestFloat32(value)), start);
    }
    const at = this.putSign(value, start);
    const whole = Math.floor(size);
    if (whole === size) return this.putUnsigned(whole, at);

    let places = firstPlaces(size);
    let digits = digitsAt(size, places);
    while (digits === 0) digits = digitsAt(size, ++places);

    // Rounding cannot carry into the whole part: the next whole number is itself a float32, so it would not read back
    // as this value.
    const point = this.putUnsigned(whole, at);
    const { bytes } = this;
    bytes[point] = POINT;
    let end = point + places;
    for (let place = end, rest = digits | 0; place > point; place--) {
      const higher = (rest / 10) | 0;
      bytes[place] = ZERO + rest - higher * 10;
      rest = higher;
    }
    while (bytes[end] === ZERO) end--;
    return end + 1;
  }

  /**
   * Writes a minus sign, and returns the offset for the first digit. If the value is not negative, that offset is `at`,
   * so the digit overwrites the sign.
   */
  private putSign(value: number, at: number): number {
    this.bytes[at] = MINUS;
    return value < 0 ? at + 1 : at;
  }

  private putUnsigned(value: number, start: number): number {
    let end = start + 1;
    for (let limit = 10; limit <= value; limit *= 10) end++;
    const { bytes } = this;
    for (let at = end - 1, rest = value >>> 0; at >= start; at--) {
      const higher = (rest / 10) >>> 0;
      bytes[at] = ZERO + rest - higher * 10;
      rest = higher;
    }
    return end;
  }
}
