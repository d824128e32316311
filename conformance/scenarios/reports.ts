// Formats the results of scenarios, for people and as JUnit XML.
import { printable } from "../../sdk/core/printable.ts";
import { element } from "../reports/junit.ts";
import { escapeMarkup } from "../reports/markup.ts";
import { lastLines, type Paint } from "../reports/text.ts";
import type { ScenarioReport, ScenarioResult } from "./types.ts";

const MAX_SOURCE_LENGTH = 300;

const plain: Paint = (_look, text) => text;

/** Formats one file's result, with all that is known of its failure. */
export function resultText(result: ScenarioResult, paint = plain): string {
  const { file, failure, warnings, standardError, durationMs } = result;
  const labelled = (label: string, lines: readonly string[]): string[] =>
    lines.map((line, index) => `  ${paint("dim", (index === 0 ? label : "").padEnd(9))} ${line}`);
  if (failure === undefined) {
    const time = paint("dim", `(${(durationMs / 1000).toFixed(1)} s)`);
    return [`${paint("good", "pass")} ${printable(file)} ${time}`, ...labelled("warning", warnings)].join("\n");
  }
  const { source = "" } = failure;
  const shown = source.length > MAX_SOURCE_LENGTH ? `${source.slice(0, MAX_SOURCE_LENGTH).toWellFormed()}...` : source;
  return [
    `${paint("bad", "FAIL")} ${placeOf(result)}`,
    ...labelled("line", shown === "" ? [] : [shown]),
    ...labelled("expected", [failure.expected]),
    ...labelled("got", [failure.actual, ...failure.details]),
    ...labelled("warning", warnings),
    ...labelled("stderr", lastLines(standardError)),
  ].join("\n");
}

export function totalsText({ ok, results }: ScenarioReport, paint = plain): string {
  const failed = results.filter(({ failure }) => failure !== undefined).length;
  return paint(ok ? "good" : "bad", `${results.length - failed} passed, ${failed} failed`);
}

/**
 * Formats a report of scenarios as `zstar test` prints it.
 *
 * @example
 * ```ts
 * expect(report.ok, scenarioTextReport(report)).toBe(true);
 * ```
 */
export function scenarioTextReport(report: ScenarioReport): string {
  return `${[...report.results.map((result) => resultText(result)), totalsText(report)].join("\n")}\n`;
}

/**
 * Formats a report of scenarios as JUnit XML, with one test case for each file.
 *
 * @example
 * ```ts
 * await writeFile("scenarios.xml", scenarioJunitReport(report));
 * ```
 */
export function scenarioJunitReport({ results }: ScenarioReport): string {
  const totals = {
    name: "zstar test",
    tests: results.length,
    failures: results.filter(({ failure }) => failure !== undefined).length,
    errors: 0,
    time: results.reduce((sum, { durationMs }) => sum + durationMs, 0) / 1000,
  };
  const suite = element("testsuite", { ...totals, skipped: 0 }, `\n${results.map(testCase).join("")}`);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element("testsuites", totals, `\n${suite}`)}`;
}

function testCase(result: ScenarioResult): string {
  const { file, failure, warnings, durationMs } = result;
  const attributes = {
    classname: "scenario",
    name: file,
    file,
    ...(failure?.line && { line: failure.line }),
    time: durationMs / 1000,
  };
  const body = escapeMarkup(resultText(result));
  if (failure === undefined)
    return element("testcase", attributes, warnings.length > 0 ? element("system-out", {}, body) : "");
  const message = `${placeOf(result)}: expected ${failure.expected}, but got ${failure.actual}`;
  return element("testcase", attributes, element("failure", { message, type: "scenario" }, body));
}

function placeOf({ file, failure }: ScenarioResult): string {
  return printable(failure?.line === undefined ? file : `${file}:${failure.line}`);
}
