import { PREAMBLE } from "./binary-writer.ts";
import { NO_BYTES, PartialBytes } from "./bytes.ts";
import { FrameParser } from "./frame-parser.ts";
import {
  type Decoded,
  type Decoding,
  decodeNowOrLater,
  explainTooLarge,
  type Protection,
  type Reader,
  type Source,
} from "./reader.ts";
import { WireError } from "./wire-error.ts";

const parsers = new WeakMap<Protection, FrameParser>();

/**
 * Returns the one parser that all readers with this `protection` object share. A reader needs its parser only during a
 * call of `push`, so a server does not have to keep a parser for each connection.
 */
function sharedParser(protection: Protection): FrameParser {
  const parser = parsers.get(protection) ?? new FrameParser(protection.maxArrayWeight);
  parsers.set(protection, parser);
  return parser;
}

/**
 * Reads the binary encoding (spec/binary.md). It cuts the stream into frames and enforces the size limit, and a
 * {@link FrameParser} turns the body of each frame into a message.
 */
export class BinaryReader implements Reader {
  private readonly source: Source;
  private readonly limit: number;
  private readonly protection: Protection;
  private readonly parser: FrameParser;
  /** The start of a frame's body, while the rest has not arrived. */
  private readonly partial = new PartialBytes();
  /** The messages and faults that the current call of `push` or `end` will return. */
  private found: Decoded[] = [];
  /** True after a fault that makes it impossible to find the next frame. */
  private stopped = false;
  /** How many bytes of the preamble have arrived. */
  private preambleSeen: number;
  /** The offset of the current frame in the stream, which a fault reports. */
  private offset = 0;
  /** The length of the current frame's body, as far as its varint has been read. */
  private length = 0;
  /** How many bytes of that varint have arrived. */
  private lengthBytes = 0;
  /** How many bytes of the frame's body are still to come, or -1 while its length is being read. */
  private missing = -1;

  constructor(source: Source, limit: number, protection: Protection) {
    this.protection = protection;
    this.parser = sharedParser(protection);
    this.source = source;
    this.limit = limit;
    this.preambleSeen = source === "packets" ? PREAMBLE.length : 0;
  }

  push(chunk: Uint8Array): Decoded[] {
    this.found = [];
    this.parser.use(chunk);
    let at = this.preambleSeen < PREAMBLE.length ? this.readPreamble(chunk) : 0;
    while (at < chunk.length && !this.stopped) {
      const first = chunk[at] as number;
      const end = at + 1 + first;
      if (this.lengthBytes === 0 && first < 0x80 && end <= chunk.length && first < this.limit) {
        // Nearly every frame is short and arrives whole.
        this.readFrame(at + 1, end);
        this.offset += end - at;
        at = end;
      } else {
        at = this.missing < 0 ? this.readLength(first, at) : this.readBody(chunk, at);
        if (this.missing === 0) this.nextFrame();
      }
    }
    this.parser.use(NO_BYTES);
    return this.found;
  }

  end(): Decoded[] {
    this.found = [];
    if (this.preambleSeen > 0 && this.preambleSeen < PREAMBLE.length) this.stop("the input ended inside the preamble");
    this.dropUnfinishedFrame(this.source === "packets" ? "packet" : "input");
    return this.found;
  }

  private readPreamble(chunk: Uint8Array): number {
    let at = 0;
    for (; at < chunk.length && this.preambleSeen < PREAMBLE.length; at++, this.preambleSeen++) {
      const byte = chunk[at] as number;
      if (byte === PREAMBLE[this.preambleSeen]) continue;
      const looksLikeText = this.preambleSeen === 0 && (byte < 0x80 || byte === 0xef);
      this.stop(`expected the binary preamble FA 7A 2A 31 0A${looksLikeText ? ", but this looks like text" : ""}`);
      return at;
    }
    if (this.preambleSeen === PREAMBLE.length) this.offset = PREAMBLE.length;
    return at;
  }

  private readLength(byte: number, at: number): number {
    if (this.lengthBytes === 4 && byte > 0x0f) {
      this.stop("the frame's length is not a 32-bit varint, so the next frame cannot be found");
      return at;
    }
    this.length += (byte & 0x7f) * 2 ** (7 * this.lengthBytes++);
    if (byte < 0x80) {
      this.missing = this.length;
      if (this.tooLarge)
        this.found.push(new WireError("too-large", explainTooLarge(this.limit), { offset: this.offset }));
      else if (this.length === 0) this.readFrame(at, at);
    }
    return at + 1;
  }

  private readBody(chunk: Uint8Array, start: number): number {
    const end = Math.min(chunk.length, start + this.missing);
    this.missing -= end - start;
    if (this.tooLarge) return end;
    if (end - start === this.length) {
      this.readFrame(start, end);
      return end;
    }
    this.partial.append(chunk, start, end);
    if (this.missing === 0 && this.protection.inSteps) {
      const decoding = decodeFrame(this.partial.bytes.subarray(0, this.length), this.offset, this.protection);
      this.found.push(decodeNowOrLater(decoding, this.length, true));
    } else if (this.missing === 0) {
      this.parser.use(this.partial.bytes);
      this.readFrame(0, this.length);
      this.parser.use(chunk);
    }
    return end;
  }

  private readFrame(start: number, end: number): void {
    const { parser, offset } = this;
    this.found.push(parser.parse(start, end) ?? faultOf(parser, offset));
  }

  private get tooLarge(): boolean {
    return this.missing >= 0 && this.lengthBytes + this.length > this.limit;
  }

  private nextFrame(): void {
    this.offset += this.lengthBytes + (this.missing < 0 ? 0 : this.length - this.missing);
    this.length = 0;
    this.lengthBytes = 0;
    this.missing = -1;
    this.partial.clear();
  }

  /** Reports and drops a frame that the end of the input (BIN-12) or of a WebSocket packet (CAR-11) cuts short. */
  private dropUnfinishedFrame(carrier: string): void {
    if (this.lengthBytes === 0 || this.stopped) return;
    if (!this.tooLarge) {
      const { parser, offset } = this;
      // The name decides whether the fault closes the connection, or gets no answer (CONN-3, CONN-18).
      parser.use(this.partial.bytes);
      const messageName = parser.nameOfUnfinished(this.partial.length);
      parser.use(NO_BYTES);
      this.found.push(new WireError("bad-frame", `the ${carrier} ended inside a frame`, { offset, messageName }));
    }
    this.nextFrame();
  }

  private stop(cause: string): void {
    if (!this.stopped) this.found.push(new WireError("bad-frame", cause, { offset: this.offset, fatal: true }));
    this.stopped = true;
  }
}

function faultOf({ code, cause, name }: FrameParser, offset: number): WireError {
  return new WireError(code, cause, { offset, messageName: name });
}

/**
 * Decodes a large frame in steps. It makes its own parser, because the reader's parser goes on to the next frames
 * between the steps.
 */
function* decodeFrame(body: Uint8Array, offset: number, { maxArrayWeight }: Protection): Decoding {
  const parser = new FrameParser(maxArrayWeight);
  parser.use(body);
  return (yield* parser.parseInSteps(0, body.length)) ?? faultOf(parser, offset);
}
