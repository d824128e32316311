import { PartialBytes } from "./bytes.ts";
import { type Decoded, explainTooLarge, type Reader, type Source } from "./reader.ts";
import { WireError } from "./wire-error.ts";

const LF = 0x0a;
const CR = 0x0d;

export function isBlank(byte: number | undefined): boolean {
  return byte === 0x20 || byte === 0x09;
}

export function skipBlanks(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  while (at < end && isBlank(bytes[at])) at++;
  return at;
}

/** Cuts bytes into lines and lines into messages, under a size limit. The text and JSON readers read the lines. */
export abstract class LineReader implements Reader {
  protected readonly source: Source;
  /** The line being read, from 1. */
  protected line = 1;
  protected found: Decoded[] = [];
  protected stopped = false;
  protected readonly limit: number;
  private readonly partial = new PartialBytes();
  /** The bytes of the current message, up to the current line. */
  private size = 0;
  private tooLarge = false;

  constructor(source: Source, limit: number) {
    this.source = source;
    this.limit = limit;
  }

  /** Reads a line without its line end. Returns true when no message is open after it. */
  protected abstract readLine(bytes: Uint8Array, start: number, end: number): boolean;
  /** Whether this line of a message that is too large is its last. */
  protected abstract isLastLine(isEmpty: boolean): boolean;
  /** Forgets the open message, and returns its name if it has one. */
  protected abstract abandon(): string | undefined;

  /** Can read messages faster than line by line. Returns the offset of the first that it did not read. */
  protected readWholeMessages(_chunk: Uint8Array, start: number): number {
    return start;
  }

  push(chunk: Uint8Array): Decoded[] {
    this.found = [];
    let start = 0;
    while (start < chunk.length && !this.stopped) {
      if (this.size === 0 && this.partial.length === 0) start = this.readWholeMessages(chunk, start);
      const at = chunk.indexOf(LF, start);
      if (at < 0) break;
      if (this.partial.length === 0) {
        this.takeLine(chunk, start, at, 1);
      } else {
        this.keep(chunk, start, at);
        this.takePartial(1);
      }
      this.line++;
      start = at + 1;
    }
    if (start < chunk.length && !this.stopped) this.keep(chunk, start, chunk.length);
    return this.found;
  }

  end(): Decoded[] {
    this.found = [];
    if (this.source !== "file") {
      this.cut(this.source === "packets" ? "packet" : "connection");
    } else {
      if (this.partial.length > 0) this.takePartial(0);
      this.takePartial(0);
    }
    return this.found;
  }

  private takeLine(bytes: Uint8Array, lineStart: number, lineEnd: number, lineFeeds: number): void {
    const start = this.line === 1 ? skipByteOrderMark(bytes, lineStart, lineEnd) : lineStart;
    const end = lineEnd > start && bytes[lineEnd - 1] === CR ? lineEnd - 1 : lineEnd;
    this.size += lineEnd - start + lineFeeds;
    if (this.size > this.limit) this.refuse();
    if (this.tooLarge ? this.isLastLine(start === end) : this.readLine(bytes, start, end)) {
      this.size = 0;
      this.tooLarge = false;
    }
  }

  private takePartial(lineFeeds: number): void {
    const { bytes, length } = this.partial;
    this.partial.clear();
    this.takeLine(bytes, 0, length, lineFeeds);
  }

  private keep(chunk: Uint8Array, start: number, end: number): void {
    const byteOrderMark = this.line === 1 ? 3 : 0;
    if (this.size + this.partial.length + end - start > this.limit + byteOrderMark) this.refuse();
    // Of a skipped line, a few bytes are enough to tell whether it is empty.
    const room = this.tooLarge ? Math.max(0, 8 - this.partial.length) : end - start;
    this.partial.append(chunk, start, Math.min(end, start + room));
  }

  private refuse(): void {
    if (this.tooLarge) return;
    this.tooLarge = true;
    const details = { line: this.line, messageName: this.abandon() };
    this.found.push(new WireError("too-large", explainTooLarge(this.limit), details));
  }

  /** TEXT-21, CAR-11 */
  private cut(carrier: string): void {
    const { bytes, length } = this.partial;
    const rest = skipBlanks(bytes, this.line === 1 ? skipByteOrderMark(bytes, 0, length) : 0, length);
    const isGap = rest === length || (rest === length - 1 && bytes[rest] === CR);
    if ((this.size > 0 || !isGap) && !this.tooLarge && !this.stopped) {
      const cause = `the ${carrier} ended inside a message; end each message with an empty line`;
      this.found.push(new WireError("bad-count", cause, { line: this.line, messageName: this.abandon() }));
    }
    this.partial.clear();
    this.size = 0;
    this.tooLarge = false;
  }
}

function skipByteOrderMark(bytes: Uint8Array, start: number, end: number): number {
  const isMark = end - start >= 3 && bytes[start] === 0xef && bytes[start + 1] === 0xbb && bytes[start + 2] === 0xbf;
  return isMark ? start + 3 : start;
}

/** Names the cause when a line is unreadable because the whole input is of another kind. */
export function explainForeign(bytes: Uint8Array, start: number, end: number): string | undefined {
  const line = bytes.subarray(start, end);
  if (line[0] === 0xfa) return "this is binary z*";
  if (line[0] === 0xff || line[0] === 0xfe || line[0] === 0 || line[1] === 0) {
    return "this looks like UTF-16; save it as UTF-8";
  }
  if (line.includes(CR)) return "the line holds a carriage return; end lines with LF or CRLF";
  return undefined;
}
