import { invalidArgument } from "../../protocol/errors.ts";

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

/**
 * Runs the game's code, and passes what it throws or rejects with to `onError`.
 * Returns a promise, which never rejects, only if the code is still running.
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

/** Returns the error for a promise where none may be. Nobody will await that promise, and its rejection would end the process. */
export function refusePromise(promise: PromiseLike<unknown>, error: TypeError): TypeError {
  promise.then(undefined, () => {});
  return error;
}

/** Passes on the result of one of the game's functions that cannot be async. Throws a `TypeError` for a promise. */
export function notAsync<T>(what: string, result: T): T {
  if (isThenable(result)) throw refusePromise(result, invalidArgument(`${what} cannot be async`));
  return result;
}
