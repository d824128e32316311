/** Aborts on the first SIGINT or SIGTERM, so that a command can say `bye`. A second one ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  const abort = (): void => {
    process.off("SIGINT", abort).off("SIGTERM", abort);
    controller.abort(new Error("interrupted"));
  };
  process.on("SIGINT", abort).on("SIGTERM", abort);
  return controller.signal;
}
