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

/** For a message that a `numbered` reader found. */
export function lineOf(message: Message): number | undefined {
  return (message as { line?: number }).line;
}

/** A fault in a well-formed message. */
export function faultIn(message: Message, code: ErrorCode, cause: string): WireError {
  return new WireError(code, cause, { line: lineOf(message), messageName: message.name });
}

export function explainTooMany(limit: number): string {
  return `the message has more than ${Math.floor(limit)} strings, byte arrays and 64-bit integers`;
}

export function explainTooLarge(limit: number): string {
  return `the message is larger than the limit of ${limit} bytes`;
}
