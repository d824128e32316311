// Annotates a binary stream (spec/binary.md) field by field. It is separate from the reader, because it must show
// each byte as soon as it has come, also of a frame that is faulty or never ends.

import { PREAMBLE } from "../../../protocol/binary-writer.ts";
import { shortestFloat32, spellFloat } from "../../../protocol/float32.ts";
import { findLayout, type Layout, layoutsByCode } from "../../../protocol/layout.ts";
import { BYTES, COUNTED, FLOAT32, FLOAT64, INT32, type Item, SINGLE, STRING } from "../../../protocol/signature.ts";
import { latin1 } from "./escape.ts";
import { hexCells, hexRows, quote, ROW_BYTES, type RowMaker } from "./rows.ts";
import type { Masked, SecretMask } from "./secrets.ts";

/** Of a longer field, only this much is kept between pieces. That is enough for any name or signature. */
const KEPT_BYTES = 256;
const MAX_VARINT_BYTES = 10;

interface Field {
  readonly label: string;
  readonly size: number | "varint";
  /** Returns the field's value for the comment. */
  readonly explain?: (bytes: Buffer) => string;
  /** Set for a field that is quoted piece by piece. `unknown` bytes can be anything, such as lines of text. */
  readonly quoted?: "string" | "unknown";
  /** A string shares the row of its length, and an array's number shares the last row if it fits there. */
  readonly joins?: "length" | "array";
}

interface Row {
  cells: string[];
  comment: string;
}

/** Asks for fields one by one, and is given the bytes of each. */
type Parser<Result> = Generator<Field, Result, Buffer>;

/** Makes rows of hex with comments from one direction of a binary stream. */
export class FrameRows implements RowMaker {
  private readonly mask: SecretMask;
  private readonly parser: Parser<never>;
  private field: Field;
  /** The start of the current field. */
  private kept: number[] = [];
  /** How many bytes of the current field have come. */
  private seen = 0;
  /** How many bytes of the current frame are still to come. It is infinite between frames. */
  private left = Number.POSITIVE_INFINITY;
  private isChat = false;

  constructor(mask: SecretMask, hasPreamble: boolean) {
    this.mask = mask;
    this.parser = this.stream(hasPreamble);
    this.field = this.parser.next().value;
  }

  push(bytes: Uint8Array): string[] {
    const rows: Row[] = [];
    for (let at = 0; at < bytes.length; ) at += this.readField(bytes.subarray(at), rows);
    if (Number.isFinite(this.left)) rows.push({ cells: [], comment: `the frame has ${countBytes(this.left)} to come` });
    return rows.flatMap(({ cells, comment }) => hexRows(cells, comment));
  }

  /** Adds a row for as much of the current field as `bytes` has. Returns how many bytes that is. */
  private readField(bytes: Uint8Array, rows: Row[]): number {
    const { field, seen } = this;
    const size = field.size === "varint" ? varintSize(bytes, seen) : field.size;
    const piece = bytes.subarray(0, Math.min(size - seen, this.left));
    this.kept.push(...piece.subarray(0, KEPT_BYTES - this.kept.length));
    this.seen += piece.length;
    this.left -= piece.length;
    const isWhole = this.seen === size;
    const whole = Buffer.from(this.kept);

    const masked = this.maskPiece(piece);
    const value = field.quoted ? quote(masked.bytes) : isWhole && field.explain?.(whole);
    let comment = value ? `${field.label}: ${value}` : field.label;
    if (seen > 0) comment += " (continued)";
    if (!isWhole && this.left === 0) comment += " (cut off by the frame's end)";

    const cells = hexCells(masked);
    const last = rows.at(-1);
    if (last !== undefined && field.joins === "length") {
      last.cells = last.cells.concat(cells);
      last.comment = comment;
    } else if (last !== undefined && field.joins === "array" && value && last.cells.length + size <= ROW_BYTES) {
      last.cells.push(...cells);
      last.comment += ` ${value}`;
    } else {
      rows.push({ cells, comment });
    }

    if (isWhole || this.left === 0) {
      this.kept = [];
      this.seen = 0;
      this.mask.reset();
      this.field = this.parser.next(isWhole ? whole : Buffer.alloc(0)).value;
    }
    return piece.length;
  }

  private maskPiece(piece: Uint8Array): Masked {
    return this.field.quoted === "unknown" ? this.mask.lines(piece) : this.mask.string(piece, this.isChat);
  }

  private *stream(hasPreamble: boolean): Parser<never> {
    const isPreamble = (bytes: Buffer): boolean => bytes.equals(PREAMBLE);
    const explain = (bytes: Buffer): string => (isPreamble(bytes) ? "version 1" : `wrong, ${quote(bytes)}`);
    let isReadable = !hasPreamble || isPreamble(yield { label: "preamble", size: PREAMBLE.length, explain });
    while (isReadable) {
      const length = yield* this.varint("length");
      isReadable = length !== undefined;
      this.left = length ?? 0;
      yield* this.frame();
      this.isChat = false;
      if (this.left > 0) yield { label: "not understood", size: this.left, quoted: "unknown" };
      this.left = Number.POSITIVE_INFINITY;
    }
    for (;;) yield { label: "not understood", size: Number.POSITIVE_INFINITY, quoted: "unknown" };
  }

  /** Reads a frame's body until its end, or until a fault leaves the rest without meaning. */
  private *frame(): Parser<void> {
    const tag = yield* this.varint("tag", explainTag);
    if (tag === undefined) return;
    if (tag % 2 === 1 && this.left > 0) {
      yield {
        label: "address and port",
        size: 6,
        explain: (bytes) => `${bytes.readUInt32BE()} ${bytes.readUInt16BE(4)}`,
      };
    }
    const layout = tag < 2 ? yield* this.literal() : layoutsByCode[Math.floor(tag / 2)];
    this.isChat = layout?.name === "chatMSG";
    for (const item of layout?.items ?? []) {
      if (!(yield* this.item(item))) return;
    }
  }

  private *literal(): Parser<Layout | undefined> {
    const name = yield* this.string("name");
    const signature = name === undefined ? undefined : yield* this.string("signature");
    return name === undefined || signature === undefined ? undefined : findLayout(name, signature);
  }

  /** Returns false if the item is not whole. */
  private *item({ text, scalar, length }: Item): Parser<boolean> {
    const count = length === COUNTED ? yield* this.varint(`count of ${text}`) : length;
    if (count === undefined) return false;
    const letter = String.fromCharCode(scalar);
    for (let index = 0; index < (length === SINGLE ? 1 : count); index++) {
      if (this.left === 0) return false;
      if (scalar !== STRING && scalar !== BYTES) yield numberField(letter, scalar, index > 0);
      else if ((yield* this.string(letter)) === undefined) return false;
    }
    return true;
  }

  /** Returns the start of the string, or undefined if its length is faulty. */
  private *string(label: string): Parser<string | undefined> {
    const size = yield* this.varint(label, (length) => (length === 0 ? '""' : countBytes(length)));
    if (size === 0) return "";
    if (size === undefined || this.left === 0) return undefined;
    return latin1(yield { label, size, quoted: "string", joins: "length" });
  }

  /** Reads a 32-bit varint. Returns undefined if it is faulty, or if the frame has ended. */
  private *varint(label: string, explain: (value: number) => string = String): Parser<number | undefined> {
    if (this.left === 0) return undefined;
    const read = (bytes: Buffer): number | undefined => {
      const value = Number(readVarint(bytes));
      return bytes.length > 0 && bytes.length <= 5 && value < 2 ** 32 ? value : undefined;
    };
    const explainBytes = (bytes: Buffer): string => {
      const value = read(bytes);
      return value === undefined ? "past 32 bits" : explain(value);
    };
    return read(yield { label, size: "varint", explain: explainBytes });
  }
}

export function countBytes(count: number): string {
  return count === 1 ? "1 byte" : `${count} bytes`;
}

/** Returns the size of a varint of which `seen` bytes came before `bytes`, or the largest size if it goes on. */
export function varintSize(bytes: Uint8Array, seen = 0): number {
  const last = bytes.subarray(0, MAX_VARINT_BYTES - seen).findIndex((byte) => byte < 0x80);
  return last < 0 ? MAX_VARINT_BYTES : seen + last + 1;
}

function readVarint(bytes: Uint8Array): bigint {
  return bytes.reduceRight((value, byte) => value * 128n + BigInt(byte & 0x7f), 0n);
}

function explainTag(tag: number): string {
  const code = Math.floor(tag / 2);
  const layout = layoutsByCode[code];
  const coded = layout === undefined ? `unknown code ${code}` : `${layout.name} ${layout.signature}`.trimEnd();
  return `${code === 0 ? "literal form" : coded}${tag % 2 === 1 ? ", routed" : ""}`;
}

function numberField(label: string, scalar: number, isInArray: boolean): Field {
  const joins = isInArray ? "array" : undefined;
  if (scalar === FLOAT32) return { label, joins, size: 4, explain: (bytes) => spellFloat32(bytes.readFloatBE()) };
  if (scalar === FLOAT64) return { label, joins, size: 8, explain: (bytes) => spellFloat(bytes.readDoubleBE()) };
  const explain = (bytes: Buffer): string => {
    const bits = scalar === INT32 ? 32n : 64n;
    const zigzag = readVarint(bytes);
    return zigzag >> bits > 0n ? `past ${bits} bits` : String((zigzag >> 1n) ^ -(zigzag & 1n));
  };
  return { label, joins, size: "varint", explain };
}

function spellFloat32(value: number): string {
  return spellFloat(Number.isFinite(value) && value !== 0 ? shortestFloat32(value) : value);
}
