/** The error codes of the standard. */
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

/** Where a {@link WireError} was found, and what follows from it. */
export interface FaultDetails {
  /** In text or JSON: the line, counting from 1. */
  line?: number;
  /** In binary: the offset of the frame's first byte, counting from 0. */
  offset?: number;
  /** The name of the faulty message, when that much could be read. */
  messageName?: string | undefined;
  /** True when the reader cannot find the next message and has stopped. */
  fatal?: boolean;
}

/** A fault in what a peer or a file sent, or an `error` from a peer. A caller's own mistake is a `TypeError`. */
export class WireError extends Error implements FaultDetails {
  /** Tells it from other errors where `instanceof` cannot. */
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

  constructor(code: ErrorCode | (string & {}), cause: string, details: FaultDetails = {}) {
    const { line, offset } = details;
    // A peer can cause a fault with every byte, and a stack, which says nothing here, is most of an error's cost.
    const stackTraceLimit = Error.stackTraceLimit;
    Reflect.set(Error, "stackTraceLimit", 0);
    super(line !== undefined ? `line ${line}: ${cause}` : offset !== undefined ? `offset ${offset}: ${cause}` : cause);
    Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
    this.code = code;
    this.line = line;
    this.offset = offset;
    this.messageName = details.messageName;
    this.fatal = details.fatal ?? false;
  }
}

/** The start of some text, quoted for an explanation, with everything invisible spelled out. */
export function excerpt(text: string): string {
  const start = text.length > 40 ? `${text.slice(0, 40).toWellFormed()}...` : text;
  return JSON.stringify(start).replace(/[\p{C}\p{Z}]/gu, (found) => (found === " " ? found : escapeUnits(found)));
}

/** Spells text as JSON's `\uXXXX` escapes. */
export function escapeUnits(text: string): string {
  return text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
