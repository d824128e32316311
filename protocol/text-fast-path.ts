import { POWERS_OF_TEN } from "./float32.ts";
import { findLayoutAt, type Layout } from "./layout.ts";
import type { Message, Scalar, Value } from "./message.ts";
import { COUNTED, FLOAT32, INT32, type Item, SINGLE } from "./signature.ts";
import { readScalar } from "./text-scalar.ts";

// The writer has its own copies of these constants. V8 inlines a module's own constants, and importing them would cost
// a tenth of the speed.
const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;

/**
 * Reads a text message in one pass over its bytes. The message must be complete, valid, and spelled as the standard's
 * writers spell it, except that lines can end in CRLF. That covers nearly every message. For any other, `read` returns
 * undefined and TextReader reads it line by line, so this class never has to report a fault.
 */
export class TextFastPath {
  /** The offset of the next byte. After `read` has returned a message, it is the offset just after that message. */
  at = 0;
  /** The number of lines of the message that `read` has returned. */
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
    if (!this.skipLineEnd(bytes, this.at)) return undefined;
    return { address: this.address, port: this.port, name, signature, values };
  }

  private header(bytes: Uint8Array, start: number): Layout | undefined {
    const nameStart = this.route(bytes, start);
    if (nameStart < 0) return undefined;

    // The next message is often of the same kind as the last, so that header is tried first.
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

  /** Reads the address and the port. Returns the offset of the name, or -1. */
  private route(bytes: Uint8Array, start: number): number {
    if (start + 4 >= bytes.length) return -1;
    if (
      bytes[start] === ZERO &&
      bytes[start + 1] === SPACE &&
      bytes[start + 2] === ZERO &&
      bytes[start + 3] === SPACE
    ) {
      this.address = 0;
      this.port = 0;
      return start + 4;
    }
    this.at = start;
    this.address = this.routeField(bytes, 9);
    this.port = this.routeField(bytes, 5);
    return this.address >= 0 && this.port >= 0 && this.port <= 0xffff ? this.at : -1;
  }

  /**
   * Reads digits and one space, or returns -1. An address is limited to nine digits here, so that it stays one of V8's
   * small integers. A longer address is left to the line-by-line reader.
   */
  private routeField(bytes: Uint8Array, maxDigits: number): number {
    const first = this.at;
    let value = 0;
    for (let at = first; at <= first + maxDigits && at < bytes.length; at++) {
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
    // Each value takes at least two bytes, so a false count is caught before anything is allocated for it (MSG-8).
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

  /** Reads an array of float32. In a loop of their own, V8 does not allocate an object for each number. */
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

  /**
   * Reads a line that holds a plain number of up to 15 digits, and returns NaN for any other line. Such digits and
   * their power of ten are both exact in a float64, so one division gives the correctly rounded value.
   */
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
      } else if (at > first && this.skipLineEnd(bytes, at)) {
        if (point >= 0) value /= POWERS_OF_TEN[at - point - 1] as number;
        return negative ? -value : value;
      } else {
        break;
      }
    }
    return Number.NaN;
  }

  /** Moves past the LF or CRLF at `start`. Returns false if there is something else. */
  private skipLineEnd(bytes: Uint8Array, start: number): boolean {
    const at = start < bytes.length && bytes[start] === CR ? start + 1 : start;
    this.at = at + 1;
    return at < bytes.length && bytes[at] === LF;
  }
}
