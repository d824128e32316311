// Helpers for calling a user's code, which can throw, or return a promise where none is allowed.

import { invalidArgument } from "../../protocol/errors.ts";

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/**
 * Runs a user's code, and passes what it throws or rejects with to `onError`. If the code returns a promise, so does
 * this function, and that promise does not reject with the code's error.
 */
export function guard(task: () => unknown, onError: (error: unknown) => void): Promise<unknown> | undefined {
  try {
    const result = task();
    return isThenable(result) ? Promise.resolve(result).catch(onError) : undefined;
  } catch (error) {
    onError(error);
    return undefined;
  }
}

/**
 * For code that has returned a promise where none is allowed. Returns `error`, for the caller to throw. It also ignores
 * the promise's rejection, which nobody will await and which would otherwise end the process.
 */
export function refusePromise(promise: PromiseLike<unknown>, error: TypeError): TypeError {
  promise.then(undefined, () => {});
  return error;
}

/** Returns the result of a game's function that must not be async, and throws a `TypeError` if it is a promise. */
export function notAsync<T>(what: string, result: T): T {
  if (isThenable(result)) throw refusePromise(result, invalidArgument(`${what} cannot be async`));
  return result;
}
