import type { ExchangeStep } from "./harness/transcript.ts";
import type { Requirement } from "./standard/requirements.ts";
import type { VariantName } from "./variant.ts";

/** What the runner can test. */
export type SubjectRole = "server" | "program" | "client" | "codec" | "host" | "gatherer" | "relay";

/** `fail` breaks a MUST and `warning` a SHOULD. */
export type Verdict = "pass" | "fail" | "warning" | "not-applicable";

/** One broken requirement. Its strings are safe to print. */
export interface Finding {
  /** What has been broken. */
  readonly requirement: Requirement;
  /** Which of the case's inputs it was, if the case has several. */
  readonly input?: string;
  /** What the requirement asks for here. */
  readonly expected: string;
  /** What was seen in its place. */
  readonly actual: string;
  /** The last steps before it was seen. */
  readonly exchange: readonly ExchangeStep[];
  /** A command that runs just the case in which it was seen; or a call, if the subject is a function. */
  readonly rerun: string;
}

/** One case on one variant. */
export interface Result {
  /** The case's id, such as `text/floats`. */
  readonly id: string;
  /** What the case shows, in one line. */
  readonly title: string;
  /** Null for a codec. */
  readonly variant: VariantName | null;
  /** The ids of the requirements that the case cites. */
  readonly requirements: readonly string[];
  /** How it went. */
  readonly verdict: Verdict;
  /** Each requirement that was broken. */
  readonly findings: readonly Finding[];
  /** Why it is not applicable. */
  readonly reason?: string;
  /** Whether the known failures list it. */
  readonly isKnown: boolean;
  /** Whether it makes the run fail: a failure that is not known, or a known one that passes. */
  readonly isUnexpected: boolean;
  /** How long the case took. */
  readonly durationMs: number;
  /** What a subject that the runner started wrote to its standard error meanwhile. It is not escaped. */
  readonly standardError: string;
}

/** All that a run found. `--json` writes this. */
export interface Report {
  /** Rises if a member changes its meaning. New members can come without that. */
  readonly format: 1;
  /** What the subject was tested as. */
  readonly role: SubjectRole;
  /** The URL or the command. */
  readonly subject: string;
  /** With which the run can be repeated. */
  readonly seed: number;
  /** Whether something was tested, with no unexpected result and no problem. */
  readonly ok: boolean;
  /** Why cases could not be run, such as a server that cannot be reached. */
  readonly problems: readonly string[];
  /** The variants that were tried. `absence` says why a search for all of them found one missing. */
  readonly variants: readonly { readonly name: VariantName; readonly absence?: string }[];
  /** `notRun` counts the cases that a problem cut off, and `slow` the slow ones that were left out. */
  readonly counts: Readonly<Record<Verdict | "notRun" | "slow", number>>;
  /** In the order in which they ran. */
  readonly results: readonly Result[];
  /** How long the run took, with the subject's start. */
  readonly durationMs: number;
  /** The end of all that the subject wrote to its standard error, up to its exit. It is not escaped. */
  readonly standardError: string;
}
