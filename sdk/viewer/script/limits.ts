/** What one script may use. A turn is its loading, or one frame with the messages before it. */
export const SCRIPT_LIMITS = {
  sourceBytes: 2 ** 20,
  memoryBytes: 32 * 2 ** 20,
  stackBytes: 128 * 2 ** 10,
  loadMs: 1000,
  turnMs: 50,
  requestsPerTurn: 2000,
  charactersPerTurn: 2 ** 20,
  sceneBytes: 8 * 2 ** 20,
  /** Messages to the server and printed lines. Each 1,024 characters count as one more. */
  outwardPerSecond: 60,
  /** Of messages that wait for its next turn. */
  waitingCharacters: 4 * 2 ** 20,
} as const;

/** What a viewer tells a script's worker. Each gets one reply. */
export type WorkerCommand =
  | { readonly name: string; readonly source: string; readonly parameters: Record<string, string> }
  | { readonly events: string };

/** A worker first says that it is ready, with no requests. */
export type WorkerReply = { readonly requests: string } | { readonly failure: string; readonly requests?: string };

/** The script's own line in a stack from QuickJS, as words to put behind an error. */
export function lineSuffixOf(stack: unknown): string {
  const place = String(stack)
    .slice(0, 10_000)
    .split("\n")
    .find((frame) => /:\d+:\d+/.test(frame) && !frame.includes("zstar/script"));
  return place === undefined ? "" : ` (line ${/:(\d+):\d+\)?\s*$/.exec(place)?.[1]})`;
}

/** A thread with a sandbox in it. */
export interface ScriptWorker {
  post(command: WorkerCommand): void;
  terminate(): void;
}
