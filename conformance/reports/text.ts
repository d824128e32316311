// The report for a terminal. The HTML and JUnit reports and the command line reuse its parts.
import { printable } from "../../sdk/core/printable.ts";
import type { ExchangeStep } from "../harness/transcript.ts";
import type { Finding, Report, Result } from "../report.ts";
import { count } from "../wire/describe.ts";
import { causeLines, profileLines } from "./summary.ts";

/** Applies a style to text, such as a terminal colour. */
export type Paint = (look: "good" | "bad" | "warn" | "dim" | "bold", text: string) => string;

const plain: Paint = (_look, text) => text;
const VERBS = { sent: "sent", received: "got ", note: "    " };
const LAST_ERROR_LINES = 20;

/** A result's verdict in a word or two. */
export function labelOf({ verdict, isKnown, isUnexpected }: Result): string {
  if (verdict === "pass") return isKnown ? "PASSES" : "pass";
  if (verdict === "not-applicable") return "n/a";
  if (isKnown) return "known";
  if (verdict === "fail") return "FAIL";
  return isUnexpected ? "WARN" : "warn";
}

export function lookOf({ verdict, isUnexpected }: Result): "good" | "bad" | "warn" | "dim" {
  if (isUnexpected) return "bad";
  return ({ pass: "good", fail: "warn", warning: "warn", "not-applicable": "dim" } as const)[verdict];
}

export function resultLine(result: Result, paint: Paint, columns = Number.POSITIVE_INFINITY): string {
  const id = result.id.padEnd(28);
  const rules = [...new Set(result.findings.map(({ requirement }) => requirement.id))].join(", ");
  const comment = (result.reason ?? (rules === "" ? result.title : `${rules}: ${result.title}`)).slice(
    0,
    Math.max(0, columns - id.length - 11),
  );
  return `  ${paint(lookOf(result), labelOf(result).padEnd(6))} ${id} ${paint("dim", comment)}`;
}

export function stepLine({ atMs, connection, kind, shown }: ExchangeStep): string {
  const said = kind === "note" ? `(${shown})` : shown;
  return `${String(atMs).padStart(5)} ms ${VERBS[kind]} ${connection === "" ? "" : `${connection}: `}${said}`;
}

export const UNEXPECTED_PASS =
  "It is a known failure, but passes. Remove it from the list, or start its line with the variant on which it fails.";

function findingLines(
  { requirement, seenAs, input, expected, actual, exchange, rerun }: Finding,
  paint: Paint,
  next: Finding | undefined,
): string[] {
  const field = (name: string, text: string): string => `  ${paint("dim", name.padEnd(9))} ${text}`;
  return [
    `  ${paint("bold", requirement.id.padEnd(9))} ${requirement.text} ${paint("dim", `(${requirement.chapter})`)}`,
    ...(seenAs === undefined ? [] : [field("seen as", `${seenAs}, but the cause is the rule above`)]),
    ...(input === undefined ? [] : [field("input", input)]),
    field("expected", expected),
    field("actual", paint(requirement.level === "MUST" ? "bad" : "warn", actual)),
    ...exchange.map((step, index) => field(index === 0 ? "exchange" : "", stepLine(step))),
    ...(rerun === next?.rerun ? [] : [field("rerun", printable(rerun))]),
  ];
}

/** The last lines of a subject's standard error, safe to print. */
export function lastLines(text: string): string[] {
  return text.trim() === "" ? [] : text.trimEnd().split(/\r?\n/).slice(-LAST_ERROR_LINES).map(printable);
}

function standardErrorLines(text: string, paint: Paint): string[] {
  return lastLines(text).map((line, index) => `  ${paint("dim", (index === 0 ? "stderr" : "").padEnd(9))} ${line}`);
}

export function details(result: Result, paint = plain): string {
  if (result.findings.length === 0) return result.isUnexpected ? `  ${UNEXPECTED_PASS}` : "";
  const findings = result.findings
    .map((finding, at, all) => findingLines(finding, paint, all[at + 1]).join("\n"))
    .join("\n\n");
  return [findings, ...standardErrorLines(result.standardError, paint)].join("\n");
}

const isStrictWarning = ({ verdict, isUnexpected }: Result): boolean => verdict === "warning" && isUnexpected;

export function summary({ counts, results, durationMs }: Report): string {
  const known = results.filter(({ isKnown, findings }) => isKnown && findings.length > 0).length;
  const surprises = results.filter(({ isKnown, isUnexpected }) => isKnown && isUnexpected).length;
  const parts = [
    `${counts.pass} passed`,
    `${counts.fail} failed`,
    count(counts.warning, "warning") + (results.some(isStrictWarning) ? " (which --strict fails)" : ""),
    `${counts["not-applicable"]} not applicable`,
    ...(known > 0 ? [count(known, "known failure")] : []),
    ...(surprises > 0 ? [`${surprises} passed unexpectedly`] : []),
    ...(counts.notRun > 0 ? [`${counts.notRun} not run`] : []),
  ];
  return `${parts.join(", ")} in ${(durationMs / 1000).toFixed(1)} s`;
}

/** Options of {@link textReport}. */
export interface TextReportOptions {
  /** Also shows every finding with its exchange. The default is true if the run had only one case. */
  readonly verbose?: boolean | undefined;
}

/** Whether the run had one case at most, as a rerun has. Its report is short enough to show everything. */
function isOneCase({ results }: Report): boolean {
  return new Set(results.map(({ id }) => id).filter((id) => !/^(output|basics)\//.test(id))).size <= 1;
}

/** The first part of a report: what is wrong. It is empty if nothing is. */
export function problemLines(
  report: Report,
  paint: Paint,
  verbose = isOneCase(report),
  columns = Number.POSITIVE_INFINITY,
): string[] {
  const surprises = report.results.filter(({ isKnown, isUnexpected }) => isKnown && isUnexpected);
  const detailed = verbose ? report.results.filter(({ isKnown, findings }) => !isKnown && findings.length > 0) : [];
  const blocks = [...surprises, ...detailed].map((result) => {
    const heading = [paint(lookOf(result), labelOf(result)), result.variant, paint("bold", result.id)];
    return `${heading.filter(Boolean).join(" ")}: ${result.title}\n${details(result, paint)}\n`;
  });
  // The details of one case say all that the summary would.
  return [...(verbose && isOneCase(report) ? [] : causeLines(report, paint, columns)), ...blocks];
}

/** The last part of a report: what was left out, the profiles and the totals. */
export function closingLines(report: Report, paint: Paint, verbose = isOneCase(report)): string[] {
  const { variants, counts, problems, results, causes } = report;
  const outOfTime = [...new Set(results.filter(({ isOutOfTime }) => isOutOfTime).map(({ id }) => id))];
  const hasShownErrors = verbose && results.some(({ findings, standardError }) => findings[0] && standardError !== "");
  return [
    ...(causes.length > 0 && !verbose
      ? [paint("dim", "A rerun shows the bytes of one case; --verbose shows all")]
      : []),
    ...variants
      .filter(({ absence }) => absence !== undefined)
      .map(({ name, absence }) => paint("dim", `${name} is not offered: ${absence}`)),
    ...(counts.slow > 0 ? [paint("dim", `${count(counts.slow, "slow case")} left out; --slow runs all`)] : []),
    ...(outOfTime.length > 0 ? [`not checked for lack of time: ${outOfTime.join(", ")}; try a longer --timeout`] : []),
    ...problems.map((problem) => `${paint("bad", "stopped:")} ${problem}`),
    ...(problems.length > 0 && !hasShownErrors ? standardErrorLines(report.standardError, paint) : []),
    ...(isOneCase(report) ? [] : profileLines(report)),
    paint(report.ok ? "good" : "bad", summary(report)),
  ];
}

/**
 * Formats a report as text: one entry for each cause of a failure or a warning, then the profiles and the totals.
 *
 * @example
 * ```ts
 * const report = await conform("zstar://127.0.0.1:7777/");
 * console.log(textReport(report, undefined, { verbose: true }));
 * ```
 */
export function textReport(report: Report, paint: Paint = plain, { verbose }: TextReportOptions = {}): string {
  return `${[...problemLines(report, paint, verbose), ...closingLines(report, paint, verbose)].join("\n")}\n`;
}
