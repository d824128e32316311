// The types of a report. They are public, and `zstar conform --json` writes them as they are.
import type { ExchangeStep } from "./harness/transcript.ts";
import type { Requirement } from "./standard/requirements.ts";
import type { VariantName } from "./variant.ts";

/** What the runner can test. */
export type SubjectRole = "server" | "program" | "client" | "codec" | "host" | "gatherer" | "relay";

/** The result of a case. `fail` means that a MUST was broken, and `warning` that a SHOULD was. */
export type Verdict = "pass" | "fail" | "warning" | "not-applicable";

/** One broken requirement. Its strings are safe to print. */
export interface Finding {
  /** The requirement that was broken. */
  readonly requirement: Requirement;
  /** The name of the input that failed, if the case has several inputs. */
  readonly input?: string;
  /** What the requirement asks for here. */
  readonly expected: string;
  /** What the subject did instead. */
  readonly actual: string;
  /** The last steps of the exchange before the violation. */
  readonly exchange: readonly ExchangeStep[];
  /** A command that reruns only the case that saw the violation. If the subject is a function, this is a call. */
  readonly rerun: string;
}

/** One case on one variant. */
export interface Result {
  /** The case's id, such as `text/floats`. */
  readonly id: string;
  /** What the case checks, in one line. */
  readonly title: string;
  /** The variant that the case ran on. It is null for a codec. */
  readonly variant: VariantName | null;
  /** The ids of the requirements that the case cites. */
  readonly requirements: readonly string[];
  /** Whether the case passed. */
  readonly verdict: Verdict;
  /** Each requirement that was broken. */
  readonly findings: readonly Finding[];
  /** Why the case is not applicable. */
  readonly reason?: string;
  /** Whether the case is listed in the known failures. */
  readonly isKnown: boolean;
  /** Whether this result fails the run: the case failed and is not a known failure, or is one and passed. */
  readonly isUnexpected: boolean;
  /** How long the case took. */
  readonly durationMs: number;
  /** What the subject wrote to its standard error during the case, if the runner started it. It is not escaped. */
  readonly standardError: string;
}

/** All that a run found. `--json` writes this. */
export interface Report {
  /** The version of this format. It rises if a member changes its meaning, but not when a member is added. */
  readonly format: 1;
  /** The role in which the subject was tested. */
  readonly role: SubjectRole;
  /** The subject's URL or command. */
  readonly subject: string;
  /** The random seed. Pass it as the option `seed` to repeat the run. */
  readonly seed: number;
  /** Whether something was tested, with no unexpected result and no problem. */
  readonly ok: boolean;
  /** Why cases could not be run, such as a server that cannot be reached. */
  readonly problems: readonly string[];
  /** The variants that were tried. With `variants: "all"`, `absence` says why a variant counts as not offered. */
  readonly variants: readonly { readonly name: VariantName; readonly absence?: string }[];
  /**
   * The number of cases with each verdict. `notRun` counts cases that a problem prevented, and `slow` counts slow cases
   * that were left out.
   */
  readonly counts: Readonly<Record<Verdict | "notRun" | "slow", number>>;
  /** The results, in the order in which the cases ran. */
  readonly results: readonly Result[];
  /** How long the run took, including the time to start the subject. */
  readonly durationMs: number;
  /** The last part of the subject's standard error, up to its exit. It is not escaped. */
  readonly standardError: string;
}
