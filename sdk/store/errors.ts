// Makes the errors of the stores. Their messages often say "it", because the code that opens a store puts the store's
// name in front of the message.
import { type FailureCode, withCode } from "../../protocol/errors.ts";

/** Makes the error for a store that cannot be reached, read or written. */
export function unavailable(message: string, options?: ErrorOptions): Error {
  return withCode("store-unavailable", new Error(message, options));
}

/** Makes the error for data that belongs to another game, or to a version that this one cannot read. */
export function incompatible(message: string): Error {
  return withCode("store-incompatible", new Error(message));
}

/** Wraps a failure in an error with a fuller message. The code is the cause's `store-` code, or `store-unavailable`. */
export function wrapStoreError(message: string, cause: unknown): Error {
  const code = (cause as { code?: unknown } | undefined)?.code;
  const hasStoreCode = typeof code === "string" && code.startsWith("store-");
  return withCode(hasStoreCode ? (code as FailureCode) : "store-unavailable", new Error(message, { cause }));
}
