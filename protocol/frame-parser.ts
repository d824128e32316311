import { copyOf, fromUtf8, fromUtf8Lossy, NO_BYTES } from "./bytes.ts";
import { describeItem, explainLabel, findLayoutAt, type Layout, layoutsByCode } from "./layout.ts";
import { isName, type Message, type Scalar, type Value } from "./message.ts";
import { explainTooMany, FIRST_STEP_VALUES, STEP_VALUES } from "./reader.ts";
import { COUNTED, FLOAT32, FLOAT64, INT32, INT64, type Item, SINGLE, STRING, weightOf } from "./signature.ts";

const NO_VIEW = new DataView(NO_BYTES.buffer);
const PAST_THE_END = "runs past the end of the frame";
const NOT_FINITE = "is NaN or an infinity";

/**
 * Parses the body of one binary frame, which is all that follows its length (FrameBody in spec/grammar/binary.peggy).
 *
 * A peer can send any number of bad frames, so a fault is not thrown. A method that fails returns undefined or -1, and
 * leaves the explanation in `cause`.
 */
export class FrameParser {
  /** The explanation of the last fault. */
  cause = "";
  /** The standard's error code for the last fault. */
  code: "bad-frame" | "too-large" = "bad-frame";
  /** The message name of the last faulty frame, if that much could be read. */
  name: string | undefined;
  private bytes = NO_BYTES;
  private view: DataView = NO_VIEW;
  private at = 0;
  private end = 0;
  private address = 0;
  private port = 0;
  private readonly maxArrayWeight: number;
  /** The weight of the current frame's arrays so far (see `weightOf`). */
  private arrayWeight = 0;
  /** The last two layouts that were looked up for the literal form. The next such frame often has one of them. */
  private lastLiteral: Layout | undefined;
  private earlierLiteral: Layout | undefined;

  constructor(maxArrayWeight = Number.POSITIVE_INFINITY) {
    this.maxArrayWeight = maxArrayWeight;
  }

  /** Sets the bytes that hold the next frames. */
  use(bytes: Uint8Array): void {
    this.bytes = bytes;
    this.view = bytes === NO_BYTES ? NO_VIEW : new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Parses the frame body from `start` to `end`. Returns undefined if it is faulty. */
  parse(start: number, end: number): Message | undefined {
    const layout = this.head(start, end);
    if (layout === undefined) return undefined;
    const { items } = layout;
    const values = new Array<Value>(items.length);
    for (let index = 0; index < items.length; index++) {
      const item = items[index] as Item;
      const value = item.length === SINGLE ? this.scalar(item.scalar) : this.array(item);
      if (value === undefined) return this.refuseItem(layout, index);
      values[index] = value;
    }
    return this.finish(layout, values);
  }

  /** Does the same as `parse`, but yields after every few thousand values, so that the caller can do other work. */
  *parseInSteps(start: number, end: number): Generator<void, Message | undefined, void> {
    const layout = this.head(start, end);
    if (layout === undefined) return undefined;
    const values: Value[] = [];
    let decoded = 0;
    for (const [index, { scalar, length }] of layout.items.entries()) {
      const count = length === SINGLE ? 1 : this.count(scalar, length);
      if (count < 0) return this.refuseItem(layout, index);
      // The array is not allocated at its full size, so that a message takes little memory while it waits for its next
      // step.
      const array: Scalar[] = [];
      while (array.length < count) {
        const value = this.scalar(scalar);
        if (value === undefined) return this.refuseItem(layout, index);
        array.push(value);
        if (++decoded % STEP_VALUES === FIRST_STEP_VALUES) yield;
      }
      values.push(length === SINGLE ? (array[0] as Scalar) : array);
    }
    return this.finish(layout, values);
  }

  /** Returns the message name of an unfinished frame, if its first `length` bytes get that far. */
  nameOfUnfinished(length: number): string | undefined {
    return this.head(0, length)?.name ?? this.name;
  }

  /** Reads what comes before the values: the tag, the address and port, and the name and signature. */
  private head(start: number, end: number): Layout | undefined {
    this.at = start;
    this.end = end;
    this.arrayWeight = 0;
    this.address = 0;
    this.port = 0;
    const tag = this.varint();
    if (tag < 0) return this.refuse(`the tag ${this.cause}`);
    if ((tag & 1) === 1) {
      const route = this.skip(6);
      if (route < 0) return this.refuse(`the route ${PAST_THE_END}`, layoutsByCode[tag >>> 1]?.name);
      this.address = this.view.getUint32(route);
      this.port = this.view.getUint16(route + 4);
    }
    const code = tag >>> 1;
    return code === 0 ? this.literal() : (layoutsByCode[code] ?? this.refuse(`no message has the code ${code}`));
  }

  private finish({ name, signature }: Layout, values: Value[]): Message | undefined {
    const { at, end, address, port } = this;
    if (at < end) return this.refuse(`${end - at} bytes are left after the values of ${name}`, name);
    return { address, port, name, signature, values };
  }

  private refuseItem(layout: Layout, index: number): undefined {
    return this.refuse(`${describeItem(layout, index)} ${this.cause}`, layout.name);
  }

  /** Reads the name and signature of a frame in the literal form. It first tries those of the last two kinds. */
  private literal(): Layout | undefined {
    const { lastLiteral, earlierLiteral } = this;
    if (lastLiteral !== undefined && this.skipLabel(lastLiteral)) return lastLiteral;
    if (earlierLiteral !== undefined && this.skipLabel(earlierLiteral)) return earlierLiteral;
    this.earlierLiteral = lastLiteral;
    this.lastLiteral = this.anyLiteral();
    return this.lastLiteral;
  }

  /** Moves past the layout's name and signature if they come next. Returns whether they do. */
  private skipLabel({ binaryLabel, binaryWords }: Layout): boolean {
    const { bytes, view, at } = this;
    if (binaryLabel.length > this.end - at) return false;
    for (let word = 0; word < binaryWords.length; word++)
      if (view.getInt32(at + 4 * word) !== binaryWords[word]) return false;
    for (let index = 4 * binaryWords.length; index < binaryLabel.length; index++)
      if (bytes[at + index] !== binaryLabel[index]) return false;
    this.at += binaryLabel.length;
    return true;
  }

  private anyLiteral(): Layout | undefined {
    const nameStart = this.delimited();
    if (nameStart < 0) return this.refuse(`the name ${this.cause}`);
    const nameEnd = this.at;
    const signatureStart = this.delimited();
    const layout =
      signatureStart < 0 ? undefined : findLayoutAt(this.bytes, nameStart, nameEnd, signatureStart, this.at);
    if (layout !== undefined) return layout;
    const name = fromUtf8Lossy(this.bytes, nameStart, nameEnd);
    const cause =
      signatureStart < 0
        ? `the signature ${this.cause}`
        : explainLabel(name, fromUtf8Lossy(this.bytes, signatureStart, this.at));
    return this.refuse(cause, isName(name) ? name : undefined);
  }

  /** Returns the number of values in the next array, or -1 after a fault. */
  private count(scalar: number, length: number): number {
    const count = length === COUNTED ? this.varint() : length;
    if (count < 0) return -1;
    // Each value takes at least one byte, so a false count is caught before anything is allocated for it (MSG-8).
    if (count > this.end - this.at) return this.fail(PAST_THE_END) ?? -1;
    this.arrayWeight += count * weightOf(scalar);
    return this.arrayWeight > this.maxArrayWeight ? -1 : count;
  }

  private array({ scalar, length }: Item): Scalar[] | undefined {
    const count = this.count(scalar, length);
    if (count < 0) return undefined;
    if (scalar === FLOAT32) return this.floats(count);
    const array = new Array<Scalar>(count);
    for (let index = 0; index < count; index++) {
      const value = this.scalar(scalar);
      if (value === undefined) return undefined;
      array[index] = value;
    }
    return array;
  }

  /**
   * Reads an array of float32. Positions and meshes are most of the traffic, and in a loop of their own V8 does not
   * allocate an object for each number.
   */
  private floats(count: number): number[] | undefined {
    const start = this.skip(4 * count);
    if (start < 0) return undefined;
    const array = new Array<number>(count);
    for (let index = 0; index < count; index++) {
      const value = this.view.getFloat32(start + 4 * index);
      if (!Number.isFinite(value)) return this.fail(NOT_FINITE);
      array[index] = value;
    }
    return array;
  }

  private scalar(scalar: number): Scalar | undefined {
    if (scalar !== INT32) return this.rarerScalar(scalar);
    const zigzag = this.varint();
    return zigzag < 0 ? undefined : (zigzag >>> 1) ^ -(zigzag & 1);
  }

  private rarerScalar(scalar: number): Scalar | undefined {
    if (scalar === INT64) return this.int64();
    if (scalar === FLOAT32 || scalar === FLOAT64) {
      const start = this.skip(scalar === FLOAT32 ? 4 : 8);
      if (start < 0) return undefined;
      const value = scalar === FLOAT32 ? this.view.getFloat32(start) : this.view.getFloat64(start);
      return Number.isFinite(value) ? value : this.fail(NOT_FINITE);
    }
    const start = this.delimited();
    if (start < 0) return undefined;
    if (scalar === STRING) return fromUtf8(this.bytes, start, this.at) ?? this.fail("is not UTF-8");
    return copyOf(this.bytes, start, this.at);
  }

  /** Reads a 32-bit varint. Returns -1 after a fault. */
  private varint(): number {
    const { bytes, end } = this;
    let value = 0;
    for (let at = this.at, shift = 0; at < end; shift += 7) {
      const byte = bytes[at++] as number;
      if (shift === 28 && byte > 0x0f) return this.fail("has a varint past 32 bits") ?? -1;
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) {
        this.at = at;
        return value >>> 0;
      }
    }
    return this.fail(PAST_THE_END) ?? -1;
  }

  private int64(): bigint | undefined {
    let zigzag = 0n;
    for (let shift = 0n; this.at < this.end; shift += 7n) {
      const byte = this.bytes[this.at++] as number;
      if (shift === 63n && byte > 1) return this.fail("has a varint past 64 bits");
      zigzag |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return (zigzag >> 1n) ^ -(zigzag & 1n);
    }
    return this.fail(PAST_THE_END);
  }

  /** Moves past a length and that many bytes. Returns the offset of the bytes, or -1 after a fault. */
  private delimited(): number {
    const length = this.varint();
    return length < 0 ? -1 : this.skip(length);
  }

  /** Moves past `length` bytes. Returns their offset, or -1 if the frame ends before them. */
  private skip(length: number): number {
    const start = this.at;
    if (length > this.end - start) return this.fail(PAST_THE_END) ?? -1;
    this.at = start + length;
    return start;
  }

  /** Records why one field is faulty. The caller of `refuse` then puts the field's name in front. */
  private fail(cause: string): undefined {
    this.cause = cause;
  }

  /** Records the fault of the whole frame. */
  private refuse(cause: string, name?: string): undefined {
    const hasTooMany = this.arrayWeight > this.maxArrayWeight;
    this.code = hasTooMany ? "too-large" : "bad-frame";
    this.cause = hasTooMany ? explainTooMany(this.maxArrayWeight) : cause;
    this.name = name;
  }
}
