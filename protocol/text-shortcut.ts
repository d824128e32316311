import { POWERS_OF_TEN } from "./float32.ts";
import { findLayoutAt, type Layout } from "./layout.ts";
import type { Message, Scalar, Value } from "./message.ts";
import { COUNTED, FLOAT32, INT32, type Item, SINGLE } from "./signature.ts";
import { readScalar } from "./text-scalar.ts";

// Not shared with the writer: V8 folds a module's own constants, and imported ones cost a tenth of the speed.
const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;

/**
 * Reads a message in one pass over its bytes, if it is whole, good and spelled as writers spell, but for
 * CRLF. That is nearly every message. For any other it gives up, and the line-by-line reader decides.
 */
export class TextShortcut {
  /** After a message: the offset behind it, and its number of lines. */
  at = 0;
  lines = 0;
  private address = 0;
  private port = 0;
  private lastLayout: Layout | undefined;

  read(bytes: Uint8Array, start: number): Message | undefined {
    const layout = this.header(bytes, start);
    if (layout === undefined) return undefined;
    const { name, signature, items } = layout;
    const values = new Array<Value>(items.length);
    this.lines = 2 + items.length;
    for (let index = 0; index < items.length; index++) {
      const item = items[index] as Item;
      const value = item.length === SINGLE ? this.scalar(item.scalar, bytes) : this.array(item, bytes);
      if (value === undefined) return undefined;
      values[index] = value;
    }
    if (!this.passLineEnd(bytes, this.at)) return undefined;
    return { address: this.address, port: this.port, name, signature, values };
  }

  private header(bytes: Uint8Array, start: number): Layout | undefined {
    const nameStart = this.route(bytes, start);
    if (nameStart < 0) return undefined;

    // Messages of one kind come in runs.
    const label = this.lastLayout?.textLabel;
    if (label !== undefined && nameStart + label.length <= bytes.length) {
      let same = 0;
      while (same < label.length && bytes[nameStart + same] === label[same]) same++;
      this.at = nameStart + same;
      if (same === label.length) return this.lastLayout;
    }

    let space = -1;
    for (let at = nameStart; at < bytes.length; at++) {
      if (bytes[at] === SPACE && space < 0) space = at;
      if (bytes[at] !== LF) continue;
      this.at = at + 1;
      const end = bytes[at - 1] === CR ? at - 1 : at;
      this.lastLayout = findLayoutAt(bytes, nameStart, space < 0 ? end : space, space < 0 ? end : space + 1, end);
      return this.lastLayout;
    }
    return undefined;
  }

  /** Returns the offset of the name, or -1. */
  private route(bytes: Uint8Array, start: number): number {
    if (start + 4 >= bytes.length) return -1;
    if (
      bytes[start] === ZERO &&
      bytes[start + 1] === SPACE &&
      bytes[start + 2] === ZERO &&
      bytes[start + 3] === SPACE
    ) {
      this.address = this.port = 0;
      return start + 4;
    }
    this.at = start;
    this.address = this.routeField(bytes, 9);
    this.port = this.routeField(bytes, 5);
    return this.address >= 0 && this.port >= 0 && this.port <= 0xffff ? this.at : -1;
  }

  /** Digits and one space, or -1. Nine digits stay a small integer, and a longer address takes the slow way. */
  private routeField(bytes: Uint8Array, mostDigits: number): number {
    const first = this.at;
    let value = 0;
    for (let at = first; at <= first + mostDigits && at < bytes.length; at++) {
      const byte = bytes[at] as number;
      this.at = at + 1;
      if (byte === SPACE && at > first) return value;
      if ((byte - ZERO) >>> 0 > 9) break;
      value = value * 10 + (byte - ZERO);
    }
    return -1;
  }

  private array({ scalar, length }: Item, bytes: Uint8Array): Scalar[] | undefined {
    const count = length === COUNTED ? this.number(bytes, false) : length;
    // Each value takes two bytes at least, so a false count allocates nothing (MSG-8).
    if (!(count >= 0 && count <= (bytes.length - this.at) / 2)) return undefined;
    this.lines += length === COUNTED ? count | 0 : count - 1;
    if (scalar === FLOAT32) return this.floats(count | 0, bytes);
    const array = new Array<Scalar>(count | 0);
    for (let index = 0; index < count; index++) {
      const value = this.scalar(scalar, bytes);
      if (value === undefined) return undefined;
      array[index] = value;
    }
    return array;
  }

  /** This loop never boxes its numbers. */
  private floats(count: number, bytes: Uint8Array): number[] | undefined {
    const array = new Array<number>(count);
    for (let index = 0; index < count; index++) {
      const value = this.number(bytes, true);
      if (Number.isNaN(value)) return undefined;
      array[index] = Math.fround(value);
    }
    return array;
  }

  private scalar(scalar: number, bytes: Uint8Array): Scalar | undefined {
    if (scalar === INT32 || scalar === FLOAT32) {
      const value = this.number(bytes, scalar === FLOAT32);
      if (scalar === INT32) return (value | 0) === value ? value | 0 : undefined;
      return Number.isNaN(value) ? undefined : Math.fround(value);
    }
    const start = this.at;
    const lineFeed = bytes.indexOf(LF, start);
    const end = lineFeed > start && bytes[lineFeed - 1] === CR ? lineFeed - 1 : lineFeed;
    this.at = lineFeed + 1;
    return end <= start ? undefined : readScalar(scalar, bytes, start, end);
  }

  /** Up to 15 digits and their power of ten are exact, so one division rounds correctly. NaN for any other line. */
  private number(bytes: Uint8Array, allowsPoint: boolean): number {
    const end = Math.min(bytes.length, this.at + 16);
    const negative = this.at < end && bytes[this.at] === MINUS;
    const first = negative ? this.at + 1 : this.at;
    let point = -1;
    let value = 0;
    for (let at = first; at < end; at++) {
      const byte = bytes[at] as number;
      if ((byte - ZERO) >>> 0 <= 9) {
        value = value * 10 + (byte - ZERO);
      } else if (byte === POINT && allowsPoint && point < 0 && at > first) {
        point = at;
      } else if (at > first && this.passLineEnd(bytes, at)) {
        if (point >= 0) value /= POWERS_OF_TEN[at - point - 1] as number;
        return negative ? -value : value;
      } else {
        break;
      }
    }
    return Number.NaN;
  }

  private passLineEnd(bytes: Uint8Array, start: number): boolean {
    const at = start < bytes.length && bytes[start] === CR ? start + 1 : start;
    this.at = at + 1;
    return at < bytes.length && bytes[at] === LF;
  }
}
