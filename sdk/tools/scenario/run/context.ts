import type { OpenOptions } from "../../../client/connect.ts";
import type { Dial } from "../../../transport/dial-with-timeout.ts";
import type { Secrets } from "../secrets.ts";
import type { PlayerStep } from "../steps.ts";
import type { Display } from "./display.ts";
import type { Doubt } from "./name-check.ts";
import type { Players } from "./players.ts";
import type { Recheck } from "./program-end.ts";
import type { Variables } from "./variables.ts";

/**
 * How long a run waits for a message that the server may still send after its `pong`, as a hosted program or a game's
 * next tick does.
 */
export const QUIET_MS = 250;

/** A program behind a host that the run has started. The host answers pings, so they say nothing about the program. */
export interface ProgramHandle {
  /** Closes the program's input. Resolves once it has exited, and the host has passed on all of its output. */
  endInput(): Promise<void>;
}

/** Where and how a scenario's players connect. */
export interface RunSettings extends Pick<OpenOptions, "encoding" | "tls" | "signal"> {
  readonly dial: Dial;
  readonly url: string;
  /** How long a line waits, unless the file says otherwise. */
  readonly timeoutMs: number;
  /** The token of each player that has none of its own. `{player}` in it stands for the player's name. */
  readonly token?: string | undefined;
  /** Options for every greeting. */
  readonly options?: Readonly<Record<string, string>> | undefined;
  readonly program?: ProgramHandle | undefined;
}

/** What the steps of one run share. */
export interface Context {
  readonly settings: RunSettings;
  readonly players: Players;
  readonly variables: Variables;
  readonly display: Display;
  readonly secrets: Secrets;
  /** The options with which each player last joined, for `reconnects`. */
  readonly joinOptions: Map<string, ReadonlyMap<string, string>>;
  /** The warnings that steps have given. */
  readonly doubts: Doubt[];
  /** The negative lines that have passed so far, which are judged again when a hosted program has exited. */
  readonly rechecks: Recheck[];
}

/** How long a step waits for what it expects. */
export function timeFor(step: PlayerStep, { settings }: Context): number {
  return step.withinMs ?? step.timeoutMs ?? settings.timeoutMs;
}

/** How long a step waits for the `pong`s that keep the players in order. A short `within` does not shorten that. */
export function pongTimeFor(step: PlayerStep, { settings }: Context): number {
  return Math.max(step.withinMs ?? 0, step.timeoutMs ?? 0, settings.timeoutMs);
}
