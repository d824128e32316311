// What the text, binary and JSON readers have in common: their interface, and the decoding of large messages in steps.

import type { Message } from "./message.ts";
import { type ErrorCode, WireError } from "./wire-error.ts";

/** One result of a reader: a message, or the fault for which a message was skipped. */
export type Decoded = Message | WireError;

/**
 * Where a reader's bytes come from.
 *
 * - `file`: its end also ends the last text message.
 * - `connection`: a first line that is not a header stops the reader, and a message that the end cuts short is a fault.
 * - `packets`: a connection such as WebSocket, with no binary preamble. Call `end` after each packet, and go on.
 */
export type Source = "file" | "connection" | "packets";

/** Turns bytes into messages, however they are cut into chunks. Bad input never makes it throw. */
export interface Reader {
  /**
   * Reads the next chunk, and returns the messages and faults that it completes. The chunk can be reused afterwards.
   */
  push(chunk: Uint8Array): Decoded[];
  /** Marks the end of the input, and returns the messages and faults that this completes. */
  end(): Decoded[];
}

/** How many values of a large message are decoded in one step. */
export const STEP_VALUES = 2048;
/**
 * How many values the first step decodes. It is small, so that a message that waits for its second step takes little
 * more memory than its bytes.
 */
export const FIRST_STEP_VALUES = 256;

/** A generator that decodes one message, and yields after each step. */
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

/**
 * Runs a decoding to its end and returns the result. With `inSteps`, a large message is returned as an `Undecoded`
 * instead. The return type hides that case, because only a server sets `inSteps`, and its `Inbox` checks for it.
 */
export function decodeNowOrLater(decoding: Decoding, byteCount: number, inSteps: boolean): Decoded {
  // Each value takes at least one byte, so a short message has few values and is decoded at once.
  if (inSteps && byteCount > 4 * STEP_VALUES) return new Undecoded(decoding, byteCount) as unknown as Decoded;
  for (;;) {
    const step = decoding.next();
    if (step.done) return step.value;
  }
}

/** The options by which a server keeps a single message from taking too much time or memory to decode. */
export interface Protection {
  /** A message is `too-large` if the values in its arrays count as more bytes than this. See `weightOf`. */
  readonly maxArrayWeight: number;
  /** Whether a large message is returned as an `Undecoded`. */
  readonly inSteps: boolean;
}

export const UNPROTECTED: Protection = { maxArrayWeight: Number.POSITIVE_INFINITY, inSteps: false };

/** Returns the line number of a message that came from a reader with the option `numbered`. */
export function lineOf(message: Message): number | undefined {
  return (message as { line?: number }).line;
}

/** Makes the error for a message that was decoded, but breaks a rule of a higher layer. */
export function faultIn(message: Message, code: ErrorCode, cause: string): WireError {
  return new WireError(code, cause, { line: lineOf(message), messageName: message.name });
}

export function explainTooMany(limit: number): string {
  return `${explainTooLarge(limit)}, when each value in an array counts as 4 bytes, or 16 for the types s, b and l`;
}

export function explainTooLarge(limit: number): string {
  return `the message is larger than the limit of ${limit} bytes`;
}
