import { invalidArgument, withCode } from "../../protocol/errors.ts";
import { describeValue } from "../../protocol/validate.ts";
import type { Clock } from "../core/clock.ts";

/**
 * Calls the function that a program has given as its `token`. Rejects with the function's error, with the signal's
 * reason, or with the code `timeout` if the function takes longer than a greeting may.
 */
export async function askForToken(
  getToken: () => unknown,
  { clock, timeoutMs, signal }: { clock: Clock; timeoutMs: number; signal: AbortSignal | undefined },
): Promise<string | undefined> {
  signal?.throwIfAborted();
  let stopWaiting = (): void => {};
  const interruption = new Promise<never>((_resolve, reject) => {
    const onAbort = (): void => reject(signal?.reason);
    const cancelTimer = clock.after(timeoutMs, () =>
      reject(withCode("timeout", new Error(`the token function has not answered in ${timeoutMs} ms`))),
    );
    signal?.addEventListener("abort", onAbort);
    stopWaiting = () => {
      cancelTimer();
      signal?.removeEventListener("abort", onAbort);
    };
  });
  try {
    const token = await Promise.race([getToken(), interruption]);
    if (token === undefined || typeof token === "string") return token;
    throw invalidArgument(`the token function must return a string or undefined, but returned ${describeValue(token)}`);
  } finally {
    stopWaiting();
  }
}
