import { printable } from "../sdk/printable.ts";
import type { Outcome } from "./attempt.ts";
import type { Case } from "./case.ts";
import type { KnownFailures } from "./known-failures.ts";
import type { Finding, Report, Result, Verdict } from "./report.ts";
import type { Selection } from "./selection.ts";
import { requirement } from "./standard/requirements.ts";
import { NotApplicable } from "./talk/outcomes.ts";
import type { Sighting } from "./talk/trial.ts";
import type { Variant, VariantName } from "./variant.ts";

/** What a run tells as it goes. */
export type Progress =
  | { readonly kind: "variant"; readonly variant: VariantName | null; readonly cases: number }
  | { readonly kind: "case"; readonly id: string }
  | { readonly kind: "result"; readonly result: Result };

export interface LedgerOptions {
  readonly hasVariants: boolean;
  readonly strict: boolean;
  readonly known: KnownFailures;
  readonly selection: Selection;
  readonly rerun: (id: string, variant: VariantName | null) => string;
  readonly onProgress: ((progress: Progress) => void) | undefined;
}

type Named = Pick<Case<never>, "id" | "title" | "requirements">;

/** No script: it gathers what was seen in the other cases, so that one bad habit is one failure and not fifty. */
export const OUTPUT_CASE: Named = {
  id: "output/everything",
  title: "All that it sent in the other cases is canonical, and follows the catalogue",
  requirements: ["CONN-41", "MSG-2", "MSG-9"],
};

const KEPT_CHARACTERS = 1 << 16;

/** Turns outcomes into results, and adds them up. */
export class Ledger {
  private readonly options: LedgerOptions;
  private readonly results: Result[] = [];
  private readonly problems: string[] = [];
  private readonly variants: Report["variants"][number][] = [];
  private readonly incidental = new Map<string, Finding>();
  private readonly leftOut = { notRun: 0, slow: 0 };
  private readonly standardError = { all: "", ofCase: "" };
  private caseStart = 0;

  constructor(options: LedgerOptions) {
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
    this.options.onProgress?.({ kind: "variant", variant: this.nameOf(variant), cases });
  }

  addAbsence({ name }: Variant, absence: string): void {
    this.variants.push({ name, absence: printable(absence) });
  }

  begin(one?: Named): void {
    this.caseStart = performance.now();
    this.standardError.ofCase = "";
    if (one !== undefined) this.options.onProgress?.({ kind: "case", id: one.id });
  }

  add(one: Named, variant: Variant, { own, incidental, end }: Outcome): void {
    const toFinding = ({ violation, exchange, row }: Sighting): Finding => ({
      requirement: requirement(violation.requirement),
      ...(row !== undefined && { input: row }),
      expected: printable(violation.expected),
      actual: printable(violation.actual),
      exchange,
      rerun: this.options.rerun(one.id, this.nameOf(variant)),
    });
    for (const sighting of incidental) {
      const { requirement: id } = sighting.violation;
      if (!this.incidental.has(id)) this.incidental.set(id, toFinding(sighting));
    }
    this.record(one, variant, own.map(toFinding), end instanceof NotApplicable ? printable(end.message) : undefined);
  }

  endVariant(variant: Variant): void {
    const { selection, hasVariants } = this.options;
    const findings = [...this.incidental.values()];
    this.incidental.clear();
    const isShown =
      findings.length > 0 ? !selection.skips(OUTPUT_CASE) : selection.wants(OUTPUT_CASE) && !this.hasProblems;
    this.begin();
    if (isShown && hasVariants) this.record(OUTPUT_CASE, variant, findings, undefined);
  }

  giveUp(problem: string, notRun: number): void {
    this.problems.push(printable(problem));
    this.leftOut.notRun += notRun;
  }

  total(): Pick<Report, "ok" | "problems" | "variants" | "counts" | "results" | "standardError"> {
    const { results, problems, variants } = this;
    const counts = { pass: 0, fail: 0, warning: 0, "not-applicable": 0, ...this.leftOut };
    for (const { verdict } of results) counts[verdict]++;
    const real = results.filter(({ id }) => id !== OUTPUT_CASE.id);
    if (problems.length === 0 && real.every(({ verdict }) => verdict === "not-applicable")) {
      const hint = counts.slow > 0 ? "the selected cases are slow; add --slow" : "no selected case is for this variant";
      problems.push(`nothing was tested: ${real.length > 0 ? "no selected case is applicable" : hint}`);
    }
    const ok = problems.length === 0 && !results.some(({ isUnexpected }) => isUnexpected);
    return { ok, problems, variants, counts, results, standardError: this.standardError.all };
  }

  private record(
    { id, title, requirements }: Named,
    on: Variant,
    findings: Finding[],
    reason: string | undefined,
  ): void {
    const variant = this.nameOf(on);
    const verdict = verdictOf(findings, reason);
    const isKnown = this.options.known.has(id, variant);
    const isBad = verdict === "fail" || (verdict === "warning" && this.options.strict);
    const result: Result = {
      id,
      title,
      variant,
      requirements,
      verdict,
      findings,
      ...(verdict === "not-applicable" && { reason }),
      isKnown,
      isUnexpected: isKnown ? verdict === "pass" : isBad,
      milliseconds: Math.round(performance.now() - this.caseStart),
      standardError: this.standardError.ofCase,
    };
    this.results.push(result);
    this.options.onProgress?.({ kind: "result", result });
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
