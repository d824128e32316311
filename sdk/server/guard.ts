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
