// The messages between a `Script` in the viewer and its `Sandbox` in a worker.

/** Tells the worker to load a script, or to give it a batch of events as JSON. Each command gets one reply. */
export type WorkerCommand =
  | { readonly name: string; readonly source: string; readonly parameters: Record<string, string> }
  | { readonly events: string };

/** The script's requests as JSON, or a failure. A new worker sends a reply with no requests to say that it is ready. */
export type WorkerReply = { readonly requests: string } | { readonly failure: string; readonly requests?: string };

/** Finds the script's own line in a QuickJS stack trace, and returns a suffix such as " (line 3)" for an error. */
export function lineSuffixOf(stack: unknown): string {
  const place = String(stack)
    .slice(0, 10_000)
    .split("\n")
    .find((frame) => /:\d+:\d+/.test(frame) && !frame.includes("zstar/script"));
  return place === undefined ? "" : ` (line ${/:(\d+):\d+\)?\s*$/.exec(place)?.[1]})`;
}

/** The viewer's handle on the worker that holds a sandbox. */
export interface ScriptWorker {
  post(command: WorkerCommand): void;
  terminate(): void;
}
