// The public types of `runScenarios` and `scenarioFromCapture`.
import type { TlsTrust } from "../../sdk/core/url.ts";
import type { Command } from "../subjects/child-program.ts";
import type { Starter } from "../subjects/launch.ts";
import type { VariantName } from "../variant.ts";

/**
 * What scenarios run against: the URL of a running server, a command or function that starts a server, or a program to
 * host. A server or program is started anew for each file.
 */
export type ScenarioSubject = string | URL | { readonly server: Starter<void> } | { readonly program: Command };

/** The path of a scenario, the path of a folder with `.scenario` files, or a scenario's text with a name for reports. */
export type ScenarioSource = string | { readonly name: string; readonly text: string };

/** Options of {@link runScenarios} and {@link scenarioFromCapture}. */
export interface ScenarioOptions {
  /** The variant on which the players connect. The default is that of the server's URL. */
  readonly variant?: VariantName | undefined;
  /** How long a line waits, unless its file says otherwise. The default is 5,000. A server may take 30 seconds to start. */
  readonly timeoutMs?: number | undefined;
  /** The token of each player that has none of its own. `{player}` in it stands for the player's name. Reports mask it. */
  readonly token?: string | undefined;
  /** More options for every greeting. */
  readonly options?: Readonly<Record<string, string>> | undefined;
  /** The certificates to trust over TLS. */
  readonly tls?: TlsTrust | undefined;
  /** The folder in which a command starts. */
  readonly cwd?: string | undefined;
  /** Changes to the environment, for a command and for `$env`. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
  /** Called when a run of a file has ended. */
  readonly onResult?: ((result: ScenarioResult) => void) | undefined;
  /** Ends the run early. `runScenarios` then reports the remaining files as failed. */
  readonly signal?: AbortSignal | undefined;
}

/** Why a scenario has failed. Tokens are masked in all of its texts, and control characters are escaped. */
export interface ScenarioFailure {
  /** The line's number, counting from 1. It is undefined if no line is to blame, as when the server did not start. */
  readonly line: number | undefined;
  /** The line's text. */
  readonly source: string | undefined;
  /** What should have happened. */
  readonly expected: string;
  /** What happened, or the message that came nearest. */
  readonly actual: string;
  /** Further lines: how it differs, other near misses, and hints. */
  readonly details: readonly string[];
}

/** The outcome of one file. */
export interface ScenarioResult {
  /** The file's path, or the name that was given with its text. */
  readonly file: string;
  /** It is undefined if the scenario has passed. */
  readonly failure: ScenarioFailure | undefined;
  /** Names that look misspelt, each with its line. */
  readonly warnings: readonly string[];
  /** The end of what a started server or program has written to its standard error. */
  readonly standardError: string;
  /** How long the file took, with the start of its server. */
  readonly durationMs: number;
}

/** The result of {@link runScenarios}. */
export interface ScenarioReport {
  /** True if every file has passed. */
  readonly ok: boolean;
  /** One result for each file, in order. */
  readonly results: readonly ScenarioResult[];
}
