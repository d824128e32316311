// The types of a report. They are public, and `zstar conform --json` writes them as they are.
import type { ExchangeStep } from "./harness/transcript.ts";
import type { ProfileName } from "./standard/profiles.ts";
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
  /**
   * The id of the requirement under which the case noticed the fault, if the runner has traced the fault to another. For
   * example, a case about framing (TEXT-4) notices floats that are written with too few digits (TEXT-13).
   */
  readonly seenAs?: string;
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
  /** The profile that the case has found missing. The case fails if that profile is claimed, and else is not applicable. */
  readonly lacks?: ProfileName;
  /** True if the case is not applicable because its load did not fit in the time. A longer timeout may help. */
  readonly isOutOfTime?: boolean;
  /** Whether the case is listed in the known failures. */
  readonly isKnown: boolean;
  /** Whether this result fails the run: the case failed and is not a known failure, or is one and passed. */
  readonly isUnexpected: boolean;
  /** How long the case took. */
  readonly durationMs: number;
  /** What the subject wrote to its standard error during the case, if the runner started it. It is not escaped. */
  readonly standardError: string;
}

/** One mistake of the subject, with all the cases that it has spoiled. */
export interface Cause {
  /** The requirement that was broken. */
  readonly requirement: Requirement;
  /** The cases that failed or warned because of it. The first is the one that `example` is from. */
  readonly cases: readonly { readonly id: string; readonly variant: VariantName | null }[];
  /** The finding that shows the mistake most clearly. */
  readonly example: Finding;
}

/** How the subject stands with one profile of the standard. */
export interface ProfileResult {
  /** The profile. */
  readonly name: ProfileName;
  /** Whether the option `profiles` names it, or names one that needs it. */
  readonly isClaimed: boolean;
  /**
   * `met`: all its cases ran, and none failed. `failed`: a case failed, or it is claimed and missing. `lacking`: it is
   * missing and not claimed. `untested`: the run was not enough to tell.
   */
  readonly status: "met" | "failed" | "lacking" | "untested";
  /** Why it is not met. */
  readonly reason?: string;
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
  /** What is wrong, with one entry for each mistake. Failures come before warnings. Known failures are left out. */
  readonly causes: readonly Cause[];
  /** Every profile that a subject of this role can have. Only servers and clients have any. */
  readonly profiles: readonly ProfileResult[];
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
