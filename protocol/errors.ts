// The codes of the errors that zstar throws to a program. A fault in a peer's data is a WireError instead, which has
// one of the standard's codes.

/**
 * The `code` of an error that zstar throws or rejects with. A {@link WireError} has one of the standard's codes
 * instead, and an error from Node.js keeps its own, such as `EADDRINUSE`.
 *
 * @example
 * ```ts
 * try {
 *   await connect(url);
 * } catch (error) {
 *   if ((error as { code?: FailureCode }).code === "connect-failed") console.log("Is the server running?");
 * }
 * ```
 */
export type FailureCode =
  // A mistake in the calling program. These are TypeErrors, but a bad array length in a state is a RangeError.
  | "invalid-argument"
  | "invalid-call"
  | "invalid-data"
  // A limit was exceeded (usually a RangeError), or text cannot be parsed (a SyntaxError).
  | "too-large"
  | "limit-reached"
  | "bad-syntax"
  // Connections. A client can end with the codes from "closed" to "server-silent", which `EndingCode` explains.
  | "connect-failed"
  | "closed"
  | "close-unconfirmed"
  | "bye"
  | "connection-lost"
  | "resume-failed"
  | "server-silent"
  | "not-resumed"
  | "timeout"
  | "unsupported"
  // Servers, rooms and hosted programs
  | "listen-failed"
  | "program-failed"
  | "room-not-loaded"
  | "room-gone"
  | "conflict"
  // Stores
  | "store-unavailable"
  | "store-in-use"
  | "store-damaged"
  | "store-incompatible"
  | "store-unsafe"
  // Files
  | "file-failed"
  | "bad-capture";

/** Gives an error its code, so that a program need not read the message. */
export function withCode<Failure extends Error>(code: FailureCode, error: Failure): Failure & { code: FailureCode } {
  return Object.assign(error, { code });
}

/** Makes the error for an argument, an option or a game's definition that is wrong. */
export function invalidArgument(message: string): TypeError {
  return withCode("invalid-argument", new TypeError(message));
}

/** Makes the error for a call that is not allowed at this time or in this place, whatever its arguments are. */
export function invalidCall(message: string): TypeError {
  return withCode("invalid-call", new TypeError(message));
}

/** Makes the error for a value that cannot be part of a state, or cannot be stored. */
export function invalidData(message: string): TypeError {
  return withCode("invalid-data", new TypeError(message));
}
