// What the supervisor of `zstar serve --watch` and a game's process tell each other over Node's IPC channel.
import type { StampedFile } from "./file-stamps.ts";

/** This environment variable is set in a game's process, which otherwise has the same command line as its supervisor. */
export const GAME_PROCESS_VARIABLE = "ZSTAR_WATCHED";

/** The options of `serve` that must be the same for every version of the game. */
export interface SharedOptions {
  readonly port: number;
  readonly data: string | undefined;
}

export type Request =
  { readonly kind: "load" } | { readonly kind: "start"; readonly options: SharedOptions } | { readonly kind: "stop" };

/** The result of each kind of request. */
export interface Results {
  load: { readonly hasControls: boolean };
  start: { readonly url: string; readonly port: number };
  stop: undefined;
}

/** The members of an error that are needed to explain it. */
export interface ErrorFields {
  readonly message: string;
  readonly code?: string;
  readonly syscall?: string;
  readonly address?: string;
}

/** A game's process answers each request once, and reports each file that the game imports. */
export type Report =
  | { readonly zstar: "result"; readonly result: Results[keyof Results] }
  | { readonly zstar: "error"; readonly error: ErrorFields }
  | { readonly zstar: "file"; readonly file: StampedFile };
