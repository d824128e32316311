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

/**
 * The base class of the text and JSON readers. It cuts the stream into lines and enforces the size limit of a message,
 * and the subclass interprets each line.
 */
export abstract class LineReader implements Reader {
  protected readonly source: Source;
  /** The number of the current line, counting from 1. */
  protected line = 1;
  /** The messages and faults that the current call of `push` or `end` will return. */
  protected found: Decoded[] = [];
  /** True after a fatal fault. All further input is ignored. */
  protected stopped = false;
  protected readonly limit: number;
  private readonly partial = new PartialBytes();
  /** The size in bytes of the current message, without the current line. */
  private size = 0;
  /** True while the rest of a message that is too large is being skipped. */
  private tooLarge = false;

  constructor(source: Source, limit: number) {
    this.source = source;
    this.limit = limit;
  }

  /** Reads one line, which is given without its line end. Returns false if a message is unfinished after it. */
  protected abstract readLine(bytes: Uint8Array, start: number, end: number): boolean;
  /** Says whether a line ends the message that is being skipped for its size. */
  protected abstract isLastLine(isEmpty: boolean): boolean;
  /** Forgets the unfinished message, and returns its name if that is known. */
  protected abstract discardMessage(): string | undefined;

  /**
   * Lets a subclass read whole messages faster than line by line. Returns the offset of the first byte that it has not
   * read.
   */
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
        this.handleLine(chunk, start, at, 1);
      } else {
        this.keepPartialLine(chunk, start, at);
        this.handlePartialLine(1);
      }
      this.line++;
      start = at + 1;
    }
    if (start < chunk.length && !this.stopped) this.keepPartialLine(chunk, start, chunk.length);
    return this.found;
  }

  end(): Decoded[] {
    this.found = [];
    if (this.source !== "file") {
      this.dropUnfinishedMessage(this.source === "packets" ? "packet" : "connection");
    } else {
      // A file ends as if its last line had a line feed and an empty line followed (TEXT-20).
      if (this.partial.length > 0) this.handlePartialLine(0);
      this.handlePartialLine(0);
    }
    return this.found;
  }

  private handleLine(bytes: Uint8Array, lineStart: number, lineEnd: number, lineFeeds: number): void {
    const start = this.line === 1 ? skipByteOrderMark(bytes, lineStart, lineEnd) : lineStart;
    const end = lineEnd > start && bytes[lineEnd - 1] === CR ? lineEnd - 1 : lineEnd;
    this.size += lineEnd - start + lineFeeds;
    if (this.size > this.limit) this.reportTooLarge();
    if (this.tooLarge ? this.isLastLine(start === end) : this.readLine(bytes, start, end)) {
      this.size = 0;
      this.tooLarge = false;
    }
  }

  private handlePartialLine(lineFeeds: number): void {
    const { bytes, length } = this.partial;
    this.partial.clear();
    this.handleLine(bytes, 0, length, lineFeeds);
  }

  private keepPartialLine(chunk: Uint8Array, start: number, end: number): void {
    const byteOrderMark = this.line === 1 ? 3 : 0;
    if (this.size + this.partial.length + end - start > this.limit + byteOrderMark) this.reportTooLarge();
    // Only the first few bytes of a skipped line are kept, which is enough to tell whether the line is empty.
    const room = this.tooLarge ? Math.max(0, 8 - this.partial.length) : end - start;
    this.partial.append(chunk, start, Math.min(end, start + room));
  }

  private reportTooLarge(): void {
    if (this.tooLarge) return;
    this.tooLarge = true;
    const details = { line: this.line, messageName: this.discardMessage() };
    this.found.push(new WireError("too-large", explainTooLarge(this.limit), details));
  }

  /**
   * Reports and drops a message that the end of a connection (TEXT-21) or of a WebSocket packet (CAR-11) cuts short.
   */
  private dropUnfinishedMessage(carrier: string): void {
    const { bytes, length } = this.partial;
    const rest = skipBlanks(bytes, this.line === 1 ? skipByteOrderMark(bytes, 0, length) : 0, length);
    const isGap = rest === length || (rest === length - 1 && bytes[rest] === CR);
    if ((this.size > 0 || !isGap) && !this.tooLarge && !this.stopped) {
      const cause = `the ${carrier} ended inside a message; end each message with an empty line`;
      this.found.push(new WireError("bad-count", cause, { line: this.line, messageName: this.discardMessage() }));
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

/** Explains an unreadable line if the whole input seems to be in another format. Otherwise returns undefined. */
export function explainWrongFormat(bytes: Uint8Array, start: number, end: number): string | undefined {
  const line = bytes.subarray(start, end);
  if (line[0] === 0xfa) return "this is binary z*";
  if (line[0] === 0xff || line[0] === 0xfe || line[0] === 0 || line[1] === 0) {
    return "this looks like UTF-16; save it as UTF-8";
  }
  if (line.includes(CR)) return "the line holds a carriage return; end lines with LF or CRLF";
  return undefined;
}
