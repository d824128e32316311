// The error for faults in a peer's data, and helpers that quote such data safely in an error message.
import { truncate } from "./truncate.ts";

/** The error codes of the standard (spec/connection.md). They travel in `error` messages. */
export type ErrorCode =
  | "bad-header"
  | "bad-signature"
  | "bad-value"
  | "bad-count"
  | "bad-frame"
  | "wrong-signature"
  | "not-allowed"
  | "internal"
  | "too-large"
  | "refused"
  | "timeout"
  | "too-slow";

/** Where a {@link WireError} was found, and whether the reader can continue. */
export interface FaultDetails {
  /** In text or JSON: the line, counting from 1. */
  line?: number;
  /** In binary: the offset of the frame's first byte, counting from 0. */
  offset?: number;
  /** The name of the faulty message, when that much could be read. */
  messageName?: string | undefined;
  /** True when the reader cannot find the next message and has stopped. */
  fatal?: boolean;
  /** For a refused greeting: a word for programs that says why, such as `room-full`. */
  detail?: string | undefined;
}

/**
 * A fault in what a peer or a file sent, or an `error` message from a peer. A mistake in the calling program is a
 * `TypeError` instead, with a `FailureCode`.
 *
 * @example
 * ```ts
 * try {
 *   await connect("zstar://127.0.0.1:7777/", { token: "wrong" });
 * } catch (error) {
 *   if (error instanceof WireError && error.code === "refused") console.log(error.message);
 * }
 * ```
 */
export class WireError extends Error implements FaultDetails {
  /** Identifies the class where `instanceof` cannot, as when a program has two copies of this package. */
  override readonly name = "WireError";
  /** One of the standard's codes, unless a peer sent another. */
  readonly code: ErrorCode | (string & {});
  /** In text or JSON: the line, counting from 1. */
  readonly line?: number;
  /** In binary: the offset of the frame's first byte, counting from 0. */
  readonly offset?: number;
  /** The name of the faulty message, when that much could be read. */
  readonly messageName?: string | undefined;
  /** True when the reader cannot find the next message and has stopped. */
  readonly fatal: boolean;
  /** For a refused greeting: a word for programs that says why, such as `room-full`, if the server has given one. */
  readonly detail?: string | undefined;

  constructor(code: ErrorCode | (string & {}), cause: string, details: FaultDetails = {}) {
    const { line, offset } = details;
    // The error gets no stack trace. A peer can cause a fault with every byte, and the trace is most of an error's cost
    // and says nothing about the fault.
    const stackTraceLimit = Error.stackTraceLimit;
    Reflect.set(Error, "stackTraceLimit", 0);
    super(withPosition(cause, line, offset));
    Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
    this.code = code;
    this.line = line;
    this.offset = offset;
    this.messageName = details.messageName;
    this.fatal = details.fatal ?? false;
    this.detail = details.detail;
  }
}

function withPosition(cause: string, line: number | undefined, offset: number | undefined): string {
  if (line !== undefined) return `line ${line}: ${cause}`;
  if (offset !== undefined) return `offset ${offset}: ${cause}`;
  return cause;
}

/** Quotes the start of a text for an error message, and escapes every invisible character in it. */
export function excerpt(text: string): string {
  const start = text.length > 40 ? `${truncate(text, 40).toWellFormed()}...` : text;
  return JSON.stringify(start).replace(/[\p{C}\p{Z}]/gu, (found) => (found === " " ? found : escapeUnits(found)));
}

/** Spells text as JSON's `\uXXXX` escapes. */
export function escapeUnits(text: string): string {
  return text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
