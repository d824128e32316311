import type { Report, Result } from "../report.ts";
import { escapeMarkup } from "./markup.ts";
import { details, lastLines, UNEXPECTED_PASS } from "./text.ts";

export function element(name: string, attributes: Record<string, string | number>, content = ""): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${escapeMarkup(String(value))}"`);
  return `<${name}${written.join("")}${content === "" ? "/>" : `>${content}</${name}>`}\n`;
}

const isSkipped = ({ verdict, isKnown, isUnexpected }: Result): boolean =>
  !isUnexpected && (isKnown || verdict === "not-applicable");

function testCase(result: Result): string {
  const { id, variant, findings, durationMs, reason } = result;
  const [first] = findings;
  const message =
    first === undefined
      ? UNEXPECTED_PASS
      : `${first.requirement.id}: expected ${first.expected}, but got ${first.actual}`;
  const body = escapeMarkup(details(result));
  const content = result.isUnexpected
    ? element("failure", { message, type: first?.requirement.id ?? "unexpected-pass" }, body)
    : (isSkipped(result) ? element("skipped", { message: reason ?? `known failure: ${message}` }) : "") +
      (body === "" ? "" : element("system-out", {}, body));
  return element("testcase", { classname: variant ?? "codec", name: id, time: durationMs / 1000 }, content);
}

function testSuite(name: string, results: readonly Result[]): string {
  const attributes = {
    name,
    tests: results.length,
    failures: results.filter(({ isUnexpected }) => isUnexpected).length,
    errors: 0,
    skipped: results.filter(isSkipped).length,
    time: results.reduce((sum, { durationMs }) => sum + durationMs, 0) / 1000,
  };
  return element("testsuite", attributes, `\n${results.map(testCase).join("")}`);
}

/**
 * Formats a report as JUnit XML, with one suite for each variant. A warning passes, with its details as output. Each of
 * the report's `problems` is an error.
 */
export function junitReport({ results, problems, subject, standardError, durationMs }: Report): string {
  const variants = [...new Set(results.map(({ variant }) => variant))];
  const suites = variants.map((variant) =>
    testSuite(
      variant ?? "codec",
      results.filter((result) => result.variant === variant),
    ),
  );
  const errors = problems.map((message, index) => {
    const error = element("error", { message }, escapeMarkup(lastLines(standardError).join("\n")));
    return element("testcase", { classname: "run", name: `problem ${index + 1}` }, error);
  });
  if (errors.length > 0) {
    suites.push(
      element(
        "testsuite",
        { name: "run", tests: errors.length, failures: 0, errors: errors.length, skipped: 0 },
        errors.join(""),
      ),
    );
  }
  const totals = {
    name: `zstar conform ${subject}`,
    tests: results.length + errors.length,
    failures: results.filter(({ isUnexpected }) => isUnexpected).length,
    errors: errors.length,
    time: durationMs / 1000,
  };
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element("testsuites", totals, `\n${suites.join("")}`)}`;
}
