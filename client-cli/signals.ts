import { constants } from "node:os";

/** Aborts on the first SIGINT or SIGTERM, so that a command can say `bye`. A second one ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  const onSignal = (signal: NodeJS.Signals): void => {
    // By `exit`, not by the signal itself, so that a hosted program is ended too.
    if (controller.signal.aborted) process.exit(128 + constants.signals[signal]);
    controller.abort(new Error("interrupted"));
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return controller.signal;
}
