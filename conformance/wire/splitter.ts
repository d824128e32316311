import { readVarint } from "./binary.ts";
import { type Fault, parseMessages } from "./grammar.ts";
import type { Encoding, Message } from "./message.ts";

/** One message's bytes, including any blank lines before it, and the result of parsing them. */
export interface ParsedMessage {
  readonly bytes: Buffer;
  readonly result: Message | Fault;
}

const NOT_BLANK = /[^ \t\r\n]/g;
const EMPTY_LINE = /\n\r?\n/g;

/**
 * Splits a stream into messages, because the generated parsers need complete input. The caller removes any preamble.
 */
export class Splitter {
  /** The bytes of an incomplete last message. */
  rest: Buffer = Buffer.alloc(0);
  readonly encoding: Encoding;

  constructor(encoding: Encoding) {
    this.encoding = encoding;
  }

  push(bytes: Uint8Array): ParsedMessage[] {
    const input = Buffer.concat([this.rest, bytes]);
    const pieces: ParsedMessage[] = [];
    let start = 0;
    for (const end of this.encoding === "text" ? textEnds(input.toString("latin1")) : frameEnds(input)) {
      const piece = input.subarray(start, end);
      const [result] = parseMessages(this.encoding, piece);
      pieces.push({ bytes: piece, result: result ?? { error: "bad-header" } });
      start = end;
    }
    this.rest = input.subarray(start);
    return pieces;
  }
}

function textEnds(input: string): number[] {
  const ends: number[] = [];
  for (;;) {
    NOT_BLANK.lastIndex = ends.at(-1) ?? 0;
    if (!NOT_BLANK.test(input)) return ends;
    EMPTY_LINE.lastIndex = NOT_BLANK.lastIndex;
    if (!EMPTY_LINE.test(input)) return ends;
    ends.push(EMPTY_LINE.lastIndex);
  }
}

function frameEnds(input: Buffer): number[] {
  const ends: number[] = [];
  for (;;) {
    const length = readVarint(input, ends.at(-1));
    if (length === undefined || length.end + length.value > input.length) return ends;
    // After an invalid length, the next frame cannot be found, so the rest of the input is one fault.
    ends.push(Number.isNaN(length.value) ? input.length : length.end + length.value);
  }
}
