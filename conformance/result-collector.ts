import { printable } from "../sdk/core/printable.ts";
import type { Case } from "./case.ts";
import { groupByCause } from "./causes.ts";
import type { Observation } from "./harness/attempt.ts";
import { NotApplicable, OutOfTime } from "./harness/outcomes.ts";
import type { Secrets } from "./harness/secrets.ts";
import type { KnownFailures } from "./known-failures.ts";
import type { Claims } from "./profiles/claims.ts";
import type { Finding, Report, Result, Verdict } from "./report.ts";
import type { Outcome } from "./run-case.ts";
import type { Selection } from "./selection.ts";
import type { ProfileName } from "./standard/profiles.ts";
import { requirement } from "./standard/requirements.ts";
import type { Variant, VariantName } from "./variant.ts";

/** An event that a run reports to `onProgress`. */
export type Progress =
  | { readonly kind: "variant"; readonly variant: VariantName | null; readonly cases: number }
  | { readonly kind: "case"; readonly id: string }
  | { readonly kind: "result"; readonly result: Result };

export interface CollectorOptions {
  readonly hasVariants: boolean;
  readonly strict: boolean;
  readonly known: KnownFailures;
  readonly claims: Claims;
  readonly selection: Selection;
  readonly secrets: Secrets;
  readonly rerun: (id: string, variant: VariantName | null, profile?: ProfileName) => string;
  readonly onProgress: ((progress: Progress) => void) | undefined;
}

type CaseSummary = Pick<Case<never>, "id" | "title" | "requirements">;

/**
 * A case with no script. It collects violations that were seen during other cases, so that a mistake which appears in
 * every message, such as a wrong line ending, is one failure and not fifty.
 */
export const OUTPUT_CASE: CaseSummary = {
  id: "output/everything",
  title: "Everything that it sent in the other cases is canonical, and follows the catalogue",
  requirements: ["CONN-41", "MSG-2", "MSG-9"],
};

const KEPT_CHARACTERS = 1 << 16;

/**
 * Turns the outcomes that `TestRun` gives it into results with verdicts, and adds them up for the report. It also masks
 * tokens and escapes the subject's text, so that a report is safe to publish.
 */
export class ResultCollector {
  private readonly options: CollectorOptions;
  private readonly results: Result[] = [];
  private readonly problems: string[] = [];
  private readonly variants: Report["variants"][number][] = [];
  private readonly incidental = new Map<string, Finding>();
  private readonly leftOut = { notRun: 0, slow: 0 };
  private readonly standardError = { all: "", ofCase: "" };
  private caseStart = 0;
  /** The number of cases of the current variant that have not run yet. */
  private remaining = 0;

  constructor(options: CollectorOptions) {
    this.options = options;
  }

  get hasProblems(): boolean {
    return this.problems.length > 0;
  }

  addStandardError(text: string): void {
    for (const part of ["all", "ofCase"] as const) {
      this.standardError[part] = (this.standardError[part] + text).slice(-KEPT_CHARACTERS);
    }
  }

  beginVariant(variant: Variant, cases: number, slow: number): void {
    if (this.options.hasVariants) this.variants.push({ name: variant.name });
    this.leftOut.slow += slow;
    this.remaining = cases;
    this.options.onProgress?.({ kind: "variant", variant: this.nameOf(variant), cases });
  }

  /** Records that the subject does not offer a variant, and how the runner found that out. */
  addAbsence({ name }: Variant, absence: string): void {
    this.variants.push({ name, absence: this.safe(absence) });
  }

  begin(one?: Pick<CaseSummary, "id">): void {
    this.caseStart = performance.now();
    this.standardError.ofCase = "";
    if (one !== undefined) this.options.onProgress?.({ kind: "case", id: one.id });
  }

  add(one: CaseSummary, variant: Variant, outcome: Outcome): Result {
    const { own, incidental, end } = outcome;
    const { claims } = this.options;
    const lacks = end instanceof NotApplicable ? end.lacks : undefined;
    const unmetClaim = claims.has(lacks) ? lacks : undefined;
    const toFinding = ({ violation, exchange, row, seenAs }: Observation): Finding => ({
      requirement: requirement(violation.requirement),
      ...(seenAs !== undefined && { seenAs }),
      ...(row !== undefined && { input: row }),
      expected: this.safe(violation.expected),
      actual: this.safe(violation.actual),
      exchange,
      rerun: this.options.rerun(one.id, this.nameOf(variant), unmetClaim),
    });
    for (const observation of incidental) {
      const { requirement: id } = observation.violation;
      if (!this.incidental.has(id)) this.incidental.set(id, toFinding(observation));
    }
    if (this.options.selection.wants(one)) this.remaining--;
    const findings = own.map(toFinding);
    if (!(end instanceof NotApplicable)) return this.record(one, variant, findings);
    if (unmetClaim !== undefined) {
      const violation = claims.violation(unmetClaim, one, end.message);
      findings.push(toFinding({ violation, exchange: outcome.exchange, row: undefined }));
    }
    return this.record(one, variant, findings, this.safe(end.message), {
      ...(lacks !== undefined && { lacks }),
      ...(end instanceof OutOfTime && { isOutOfTime: true }),
    });
  }

  /** Reports the variant's incidental violations as the result of `OUTPUT_CASE`. */
  endVariant(variant: Variant): void {
    const { selection, hasVariants } = this.options;
    const reported = this.results
      .filter((result) => result.variant === variant.name)
      .flatMap((result) => result.findings);
    const findings = [...this.incidental.values()].filter(
      (finding) => !reported.some((other) => other.requirement === finding.requirement),
    );
    this.incidental.clear();
    const isShown =
      findings.length > 0 ? !selection.skips(OUTPUT_CASE) : selection.wants(OUTPUT_CASE) && !this.hasProblems;
    this.begin();
    if (isShown && hasVariants) this.record(OUTPUT_CASE, variant, findings);
  }

  /** Records why the run cannot continue. The variant's remaining cases count as not run. */
  giveUp(problem: string): void {
    this.problems.push(this.safe(problem));
    this.skipRemaining();
  }

  /** Counts the variant's remaining cases as not run. */
  skipRemaining(): void {
    this.leftOut.notRun += this.remaining;
    this.remaining = 0;
  }

  total(): Pick<Report, "ok" | "problems" | "causes" | "variants" | "counts" | "results" | "standardError"> {
    const { results, problems, variants } = this;
    const counts = { pass: 0, fail: 0, warning: 0, "not-applicable": 0, ...this.leftOut };
    for (const { verdict } of results) counts[verdict]++;
    const scripts = results.filter(({ id }) => id !== OUTPUT_CASE.id);
    // The smoke test alone counts as a test only if no other case ran.
    const beyondSmokeTest = scripts.filter(({ id }) => !id.startsWith("basics/"));
    const real = beyondSmokeTest.length > 0 ? beyondSmokeTest : scripts;
    if (problems.length === 0 && real.every(({ verdict }) => verdict === "not-applicable")) {
      const hint = counts.slow > 0 ? "the selected cases are slow; add --slow" : "no selected case is for this variant";
      problems.push(`nothing was tested: ${real.length > 0 ? "no selected case is applicable" : hint}`);
    }
    const ok = problems.length === 0 && !results.some(({ isUnexpected }) => isUnexpected);
    return {
      ok,
      problems,
      causes: groupByCause(results),
      variants,
      counts,
      results,
      standardError: this.options.secrets.mask(this.standardError.all),
    };
  }

  private record(
    { id, title, requirements }: CaseSummary,
    on: Variant,
    findings: Finding[],
    reason?: string,
    details: Pick<Result, "lacks" | "isOutOfTime"> = {},
  ): Result {
    const variant = this.nameOf(on);
    const verdict = verdictOf(findings, reason);
    findings.sort((one, other) => one.requirement.level.localeCompare(other.requirement.level));
    const isKnown = this.options.known.covers(id, variant, findings);
    const isBad = verdict === "fail" || (verdict === "warning" && this.options.strict);
    const result: Result = {
      id,
      title,
      variant,
      requirements,
      verdict,
      findings,
      ...(verdict === "not-applicable" && { reason }),
      ...details,
      isKnown,
      isUnexpected: isKnown ? verdict === "pass" : isBad,
      durationMs: Math.round(performance.now() - this.caseStart),
      standardError: this.options.secrets.mask(this.standardError.ofCase),
    };
    this.results.push(result);
    this.options.onProgress?.({ kind: "result", result });
    return result;
  }

  private safe(text: string): string {
    return printable(this.options.secrets.mask(text));
  }

  private nameOf({ name }: Variant): VariantName | null {
    return this.options.hasVariants ? name : null;
  }
}

function verdictOf(findings: readonly Finding[], reason: string | undefined): Verdict {
  if (findings.some((finding) => finding.requirement.level === "MUST")) return "fail";
  if (findings.length > 0) return "warning";
  return reason === undefined ? "pass" : "not-applicable";
}
