import type { Message } from "./message.ts";
import { type ErrorCode, WireError } from "./wire-error.ts";

/** What a reader finds: a message, or the one fault of a message that it skipped. */
export type Decoded = Message | WireError;

/**
 * Where a reader's bytes come from.
 *
 * - `file`: its end also ends the last text message.
 * - `connection`: a first line that is no header stops the reader, and a message that the end cuts short is a fault.
 * - `packets`: a connection such as WebSocket, with no binary preamble. Call `end` after each packet, and go on.
 */
export type Source = "file" | "connection" | "packets";

/** Turns bytes into messages, however they are cut into chunks. Bad input never makes it throw. */
export interface Reader {
  /** Takes the next bytes and returns what they complete. It keeps no reference to the chunk. */
  push(chunk: Uint8Array): Decoded[];
  /** Takes the end of the input and returns what that completes. */
  end(): Decoded[];
}

/** How many values a large message decodes in one step. */
export const STEP_VALUES = 2048;
/** The first step is short, so that a message that has to wait for its second takes little more memory than its bytes. */
export const FIRST_STEP_VALUES = 256;

/** The decoding of a message, which can stop after each step. */
export type Decoding = Generator<void, Decoded, void>;

/**
 * A large message that has arrived whole and is not decoded yet. A reader with the option `inSteps` returns this in the
 * message's place, so that its caller can do other work between the steps.
 */
export class Undecoded {
  readonly decoding: Decoding;
  readonly byteCount: number;

  constructor(decoding: Decoding, byteCount: number) {
    this.decoding = decoding;
    this.byteCount = byteCount;
  }
}

/** Stands for a message in what a reader has found. Only a caller that has asked for `inSteps` gets an `Undecoded`. */
export function decodeNowOrLater(decoding: Decoding, byteCount: number, inSteps: boolean): Decoded {
  // A value takes a byte at least, so a short message has few.
  if (inSteps && byteCount > 4 * STEP_VALUES) return new Undecoded(decoding, byteCount) as unknown as Decoded;
  for (;;) {
    const step = decoding.next();
    if (step.done) return step.value;
  }
}

/** What a listener asks of a reader, so that no one message can hold it up. */
export interface Protection {
  /** A message is `too-large` if the values in its arrays weigh more than this, by `weightOf`. */
  readonly maxArrayWeight: number;
  readonly inSteps: boolean;
}

export const UNPROTECTED: Protection = { maxArrayWeight: Number.POSITIVE_INFINITY, inSteps: false };

/** For a message that a `numbered` reader found. */
export function lineOf(message: Message): number | undefined {
  return (message as { line?: number }).line;
}

/** A fault in a well-formed message. */
export function faultIn(message: Message, code: ErrorCode, cause: string): WireError {
  return new WireError(code, cause, { line: lineOf(message), messageName: message.name });
}

export function explainTooMany(limit: number): string {
  return `${explainTooLarge(limit)}, when each value in an array counts as 4 bytes, or 16 for the types s, b and l`;
}

export function explainTooLarge(limit: number): string {
  return `the message is larger than the limit of ${limit} bytes`;
}
