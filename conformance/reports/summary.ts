// The summary with which a report begins: one short entry for each cause, however many cases it has spoiled.
import { printable } from "../../sdk/core/printable.ts";
import type { Cause, ProfileResult, Report } from "../report.ts";
import { count } from "../wire/describe.ts";
import type { Paint } from "./text.ts";

/** Causes past this many get one line each. The first ones are enough to work on, and often hide the others. */
const FULL_ENTRIES = 8;
const NAMED_CASES = 3;
const SHOWN_CHARACTERS = 200;
const LABEL_COLUMNS = 12;
const BRIEF_COLUMNS = 140;
/** Text is not squeezed into less room than this. */
const MIN_COLUMNS = 24;

const isFailure = ({ requirement }: Cause): boolean => requirement.level === "MUST";
const shorten = (text: string, length = SHOWN_CHARACTERS): string =>
  text.length > length ? `${text.slice(0, length - 3).toWellFormed()}...` : text;

/** For example, "14 cases failed because of 2 broken rules. 1 recommendation is not followed.". */
export function describeCauses({ causes }: Report): string {
  const failures = causes.filter(isFailure);
  const failed = new Set(failures.flatMap(({ cases }) => cases.map(({ id, variant }) => `${variant} ${id}`)));
  const warnings = causes.length - failures.length;
  return [
    ...(failures.length > 0
      ? [`${count(failed.size, "case")} failed because of ${count(failures.length, "broken rule")}.`]
      : []),
    ...(warnings > 0 ? [`${count(warnings, "recommendation")} ${warnings === 1 ? "is" : "are"} not followed.`] : []),
  ].join(" ");
}

/** For example, "5 cases: text/floats, text/counts, text/bytes and others". */
export function describeCases({ cases }: Cause): string {
  const ids = [...new Set(cases.map(({ id }) => id))];
  const rest = ids.length > NAMED_CASES ? " and others" : "";
  return `${count(cases.length, "case")}: ${ids.slice(0, NAMED_CASES).join(", ")}${rest}`;
}

/** Returns the line of the subject's standard error that most likely explains the cause's example. */
export function likelyError({ cases: [first] }: Cause, { results }: Report): string | undefined {
  const result = results.find(({ id, variant }) => id === first?.id && variant === first.variant);
  const line = result?.standardError
    .split(/\r?\n/)
    .findLast((one) => /error\b|exception\b|panic|segmentation/i.test(one));
  return line === undefined ? undefined : shorten(printable(line.trim()));
}

/** Formats the causes for a terminal. While there are failures, each warning gets only one line. */
export function causeLines(report: Report, paint: Paint, columns: number): string[] {
  const { causes } = report;
  if (causes.length === 0) return [];
  const failures = causes.filter(isFailure);
  const inFull = (failures.length > 0 ? failures : causes).slice(0, FULL_ENTRIES);
  const inBrief = causes.slice(inFull.length);
  return [
    paint("bold", describeCauses(report)),
    "",
    ...inFull.flatMap((cause) => [...entryLines(cause, report, paint, columns), ""]),
    ...inBrief.map((cause) => briefLine(cause, paint, columns)),
    ...(inBrief.length > 0 ? [""] : []),
  ];
}

function heading(cause: Cause, paint: Paint): string {
  const label = isFailure(cause) ? paint("bad", "FAIL") : paint("warn", "warn");
  return `${label} ${paint("bold", cause.requirement.id)} in ${describeCases(cause)}`;
}

/** A requirement's sentence with MUST or SHOULD is the rule. The sentences after it refine the rule. */
const ruleOf = ({ requirement }: Cause): string =>
  requirement.text.replace(/(?<=\b(?:MUST|SHOULD)\b.*?\.) [A-Z`].*/, "");

function briefLine(cause: Cause, paint: Paint, columns: number): string {
  const room = Math.min(columns, BRIEF_COLUMNS) - heading(cause, (_look, text) => text).length - 3;
  return `${heading(cause, paint)}${room < MIN_COLUMNS ? "" : `  ${paint("dim", shorten(ruleOf(cause), room))}`}`;
}

function entryLines(cause: Cause, report: Report, paint: Paint, columns: number): string[] {
  const { requirement, input, expected, actual, rerun } = cause.example;
  const label = (name: string): string => `  ${paint("dim", name.padEnd(LABEL_COLUMNS - 3))} `;
  const field = (name: string, text: string | undefined, look?: "bad" | "warn"): string[] =>
    wrap(text ?? "", Math.max(columns - LABEL_COLUMNS, MIN_COLUMNS)).map(
      (line, at) => label(at === 0 ? name : "") + (look === undefined ? line : paint(look, line)),
    );
  return [
    heading(cause, paint),
    ...field("rule", `${ruleOf(cause)} (${requirement.chapter})`),
    ...field("input", input),
    ...field("expected", shorten(expected)),
    ...field("actual", shorten(actual), isFailure(cause) ? "bad" : "warn"),
    ...field("stderr", likelyError(cause, report)),
    // The command stays on one line, so that it can be copied.
    label("rerun") + printable(rerun),
  ];
}

/** Breaks text at spaces into lines of at most this width. A longer word gets a line of its own. */
function wrap(text: string, width: number): string[] {
  if (text.length <= width) return text === "" ? [] : [text];
  return text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, "g")) ?? [];
}

/** Says which profiles the subject has met. A run that shows nothing about any profile gets no line. */
export function profileLines({ profiles }: Report): string[] {
  if (profiles.every(({ isClaimed, status }) => !isClaimed && status === "untested")) return [];
  const part = (label: string, fits: (profile: ProfileResult) => boolean): string[] => {
    const names = profiles.filter(fits).map(({ name }) => name);
    return names.length === 0 ? [] : [`${label}: ${names.join(", ")}`];
  };
  const parts = [
    part("met", ({ status }) => status === "met")[0] ?? "met: none",
    ...part("failed", ({ status }) => status === "failed"),
    ...part("lacking", ({ status }) => status === "lacking"),
    ...part("claimed but not fully tested", ({ status, isClaimed }) => status === "untested" && isClaimed),
  ];
  return [`profiles ${parts.join("; ")}`];
}
