import { constants } from "node:os";

/**
 * Returns a signal that aborts on the first SIGINT or SIGTERM, so that a command can say `bye` and stop cleanly. A
 * second SIGINT or SIGTERM ends the process at once. The `cause` of the abort's reason is the signal's name.
 */
export function abortOnInterrupt(): AbortSignal {
  const controller = new AbortController();
  const onSignal = (signal: NodeJS.Signals): void => {
    // process.exit runs the exit handlers, which stop a hosted program. Dying from the signal itself would skip them.
    if (controller.signal.aborted) process.exit(128 + constants.signals[signal]);
    controller.abort(new Error("interrupted", { cause: signal }));
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return controller.signal;
}
