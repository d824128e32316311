import type { Layout } from "./layout.ts";
import type { Message } from "./message.ts";
import { COUNTED, FLOAT32, FLOAT64, INT32, INT64, type Item, SINGLE, STRING } from "./signature.ts";
import { isBytes, isFloat32, isFloat64, isInt32, isInt64, isString } from "./validate.ts";
import { INVALID, SlabWriter } from "./writer.ts";

/** The five bytes that open a binary stream (BIN-1). */
export const PREAMBLE: Uint8Array = Uint8Array.of(0xfa, 0x7a, 0x2a, 0x31, 0x0a);

/** The largest encoded size of a number, which is that of a 64-bit varint. */
const NUMBER_BYTES = 10;

/**
 * Writes the binary encoding (spec/binary.md).
 *
 * Each `put...` method writes at an offset and returns the offset after what it wrote. A method that checks values
 * returns `INVALID` if one does not fit its type.
 */
export class BinaryWriter extends SlabWriter {
  constructor(preamble: boolean) {
    super();
    if (preamble) this.writeBytes(PREAMBLE);
  }

  /**
   * Writes the most common frames without further calls: those with no address whose values are a few integers and a
   * short array of floats (see `Layout.ints`). Other frames go to `putAny`.
   */
  protected put(message: Message, layout: Layout, start: number): number {
    const { ints, floats, code } = layout;
    if (ints < 0 || message.address !== 0 || message.port !== 0) return this.putAny(message, layout, start);
    this.reserve(start, 0x80);
    const { bytes, view } = this;
    const { values } = message;
    let at = start + 2;
    if (code > 0 && code < 0x40) bytes[start + 1] = code << 1;
    else at = this.putRarerTag(layout, start + 1);
    for (let index = 0; index < ints; index++) {
      const value = values[index];
      if (!isInt32(value)) return INVALID;
      // Zigzag encoding gives small negative numbers a short varint too.
      let rest = ((value << 1) ^ (value >> 31)) >>> 0;
      for (; rest >= 0x80; rest >>>= 7) bytes[at++] = rest | 0x80;
      bytes[at++] = rest;
    }
    if (floats > 0) {
      const array = values[ints];
      if (!Array.isArray(array) || array.length !== floats) return INVALID;
      for (let index = 0; index < floats; index++, at += 4) {
        const value: unknown = array[index];
        if (!isFloat32(value)) return INVALID;
        view.setFloat32(at, value);
      }
    }
    bytes[start] = at - start - 1;
    return at;
  }

  /** Writes a tag that takes more than one byte, or the tag of the literal form with its name and signature. */
  private putRarerTag(layout: Layout, start: number): number {
    const at = this.putVarint(layout.code * 2, start);
    return layout.code === 0 ? this.putLabel(layout, at) : at;
  }

  /** The caller must have reserved the room. */
  private putLabel({ binaryLabel, binaryWords }: Layout, at: number): number {
    const { bytes, view } = this;
    for (let word = 0; word < binaryWords.length; word++) view.setInt32(at + 4 * word, binaryWords[word] as number);
    for (let index = 4 * binaryWords.length; index < binaryLabel.length; index++)
      bytes[at + index] = binaryLabel[index] as number;
    return at + binaryLabel.length;
  }

  private putAny({ address, port, values }: Message, layout: Layout, start: number): number {
    this.reserve(start, 16 + layout.binaryLabel.length);
    const routed = address !== 0 || port !== 0;
    let at = this.putVarint(layout.code * 2 + (routed ? 1 : 0), start + 1);
    if (routed) {
      this.view.setUint32(at, address);
      this.view.setUint16(at + 4, port);
      at += 6;
    }
    if (layout.code === 0) at = this.putLabel(layout, at);

    const { items } = layout;
    for (let index = 0; index < items.length; index++) {
      const item = items[index] as Item;
      const value = values[index];
      at = item.length === SINGLE ? this.putScalar(item.scalar, value, at) : this.putArray(item, value, at);
      if (at === INVALID) return INVALID;
    }
    return this.putLengthBefore(start, at);
  }

  private putArray({ scalar, length }: Item, array: unknown, start: number): number {
    if (!Array.isArray(array) || (length !== COUNTED && array.length !== length)) return INVALID;
    this.reserve(start, NUMBER_BYTES);
    let at = length === COUNTED ? this.putVarint(array.length, start) : start;
    // Numbers are most of the traffic. With one loop for each type, V8 sees only one kind of array in each loop, and
    // does not allocate an object for each number.
    if (scalar === FLOAT32) return this.putFloats(array, at);
    if (scalar === INT32) return this.putInts(array, at);
    if (scalar === FLOAT64) return this.putDoubles(array, at);
    for (let index = 0; index < array.length && at !== INVALID; index++) at = this.putScalar(scalar, array[index], at);
    return at;
  }

  private putFloats(array: readonly unknown[], start: number): number {
    this.reserve(start, 4 * array.length);
    const { view } = this;
    for (let index = 0; index < array.length; index++) {
      const value = array[index];
      if (!isFloat32(value)) return INVALID;
      view.setFloat32(start + 4 * index, value);
    }
    return start + 4 * array.length;
  }

  private putDoubles(array: readonly unknown[], start: number): number {
    this.reserve(start, 8 * array.length);
    const { view } = this;
    for (let index = 0; index < array.length; index++) {
      const value = array[index];
      if (!isFloat64(value)) return INVALID;
      view.setFloat64(start + 8 * index, value);
    }
    return start + 8 * array.length;
  }

  private putInts(array: readonly unknown[], start: number): number {
    this.reserve(start, 5 * array.length);
    let at = start;
    for (let index = 0; index < array.length; index++) {
      const value = array[index];
      if (!isInt32(value)) return INVALID;
      at = this.putVarint(((value << 1) ^ (value >> 31)) >>> 0, at);
    }
    return at;
  }

  private putScalar(scalar: number, value: unknown, at: number): number {
    this.reserve(at, NUMBER_BYTES);
    if (scalar !== INT32) return this.putRarerScalar(scalar, value, at);
    return isInt32(value) ? this.putVarint(((value << 1) ^ (value >> 31)) >>> 0, at) : INVALID;
  }

  private putRarerScalar(scalar: number, value: unknown, at: number): number {
    switch (scalar) {
      case FLOAT32:
        if (!isFloat32(value)) return INVALID;
        this.view.setFloat32(at, value);
        return at + 4;
      case FLOAT64:
        if (!isFloat64(value)) return INVALID;
        this.view.setFloat64(at, value);
        return at + 8;
      case STRING:
        return isString(value) ? this.putLengthBefore(at, this.putText(value, at + 1)) : INVALID;
      case INT64:
        return isInt64(value) ? this.putVarint64((value << 1n) ^ (value >> 63n), at) : INVALID;
      default: {
        if (!isBytes(value)) return INVALID;
        const start = this.putVarint(value.length, at);
        this.reserve(start, value.length);
        this.bytes.set(value, start);
        return start + value.length;
      }
    }
  }

  private putVarint(value: number, start: number): number {
    const { bytes } = this;
    let at = start;
    let rest = value;
    for (; rest >= 0x80; rest >>>= 7) bytes[at++] = rest | 0x80;
    bytes[at] = rest;
    return at + 1;
  }

  private putVarint64(value: bigint, start: number): number {
    let at = start;
    let rest = value;
    for (; rest >= 0x80n; rest >>= 7n) this.bytes[at++] = Number(rest & 0x7fn) | 0x80;
    this.bytes[at] = Number(rest);
    return at + 1;
  }

  /**
   * Writes the length of the bytes from `start + 1` to `end` into the one byte that was left free at `start`. If the
   * length needs more than one byte, the content moves up. Returns the new end.
   */
  private putLengthBefore(start: number, end: number): number {
    const length = end - start - 1;
    if (length < 0x80) {
      this.bytes[start] = length;
      return end;
    }
    const extra = Math.floor((31 - Math.clz32(length)) / 7);
    this.reserve(end, extra);
    this.bytes.copyWithin(start + 1 + extra, start + 1, end);
    this.putVarint(length, start);
    return end + extra;
  }
}
