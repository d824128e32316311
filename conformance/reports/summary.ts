// The summary with which a report begins: one short entry for each cause, however many cases it has spoiled.
import { printable } from "../../sdk/core/printable.ts";
import type { Cause, ProfileResult, Report } from "../report.ts";
import { count } from "../wire/describe.ts";
import type { Paint } from "./text.ts";

/** Causes past this many get one line each. The first ones are enough to work on, and often hide the others. */
const FULL_ENTRIES = 8;
const NAMED_CASES = 3;
const SHOWN_CHARACTERS = 200;

const isFailure = ({ requirement }: Cause): boolean => requirement.level === "MUST";
const shorten = (text: string, length = SHOWN_CHARACTERS): string =>
  text.length > length ? `${text.slice(0, length - 3).toWellFormed()}...` : text;

/** For example, "14 cases failed from 2 causes, and there is 1 cause of warnings". */
export function describeCauses({ causes }: Report): string {
  const failures = causes.filter(isFailure);
  const failed = new Set(failures.flatMap(({ cases }) => cases.map(({ id, variant }) => `${variant} ${id}`)));
  const warnings = causes.length - failures.length;
  return [
    ...(failures.length > 0 ? [`${count(failures.length, "broken rule")} failed ${count(failed.size, "case")}`] : []),
    ...(warnings > 0 ? [`${count(warnings, "rule")} gave a warning`] : []),
  ].join(", and ");
}

/** For example, "5 cases: text/floats, text/counts, text/bytes and 2 more". */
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
export function causeLines(report: Report, paint: Paint): string[] {
  const { causes } = report;
  if (causes.length === 0) return [];
  const failures = causes.filter(isFailure);
  const inFull = (failures.length > 0 ? failures : causes).slice(0, FULL_ENTRIES);
  const inBrief = causes.slice(inFull.length);
  return [
    paint("bold", `${describeCauses(report)}.`),
    "",
    ...inFull.flatMap((cause) => [...entryLines(cause, report, paint), ""]),
    ...inBrief.map((cause) => `${heading(cause, paint)}: ${shorten(`expected ${cause.example.expected}`, 70)}`),
    ...(inBrief.length > 0 ? [""] : []),
  ];
}

function heading(cause: Cause, paint: Paint): string {
  const label = isFailure(cause) ? paint("bad", "FAIL") : paint("warn", "warn");
  return `${label} ${paint("bold", cause.requirement.id)} in ${describeCases(cause)}`;
}

function entryLines(cause: Cause, report: Report, paint: Paint): string[] {
  const { requirement, input, expected, actual, rerun } = cause.example;
  const field = (name: string, text: string | undefined): string[] =>
    text === undefined ? [] : [`  ${paint("dim", name.padEnd(9))} ${text}`];
  // A requirement's first sentence is the rule. The others refine it.
  const rule = requirement.text.replace(/(?<=\b(?:MUST|SHOULD)\b.*?\.) [A-Z`].*/, "");
  return [
    heading(cause, paint),
    ...field("rule", `${rule} ${paint("dim", `(${requirement.chapter})`)}`),
    ...field("input", input),
    ...field("expected", shorten(expected)),
    ...field("actual", paint(isFailure(cause) ? "bad" : "warn", shorten(actual))),
    ...field("stderr", likelyError(cause, report)),
    ...field("rerun", printable(rerun)),
  ];
}

/** Says which profiles the subject has met. A run of a few cases shows nothing about profiles, and gets no line. */
export function profileLines({ profiles }: Report): string[] {
  if (!profiles.some(({ isClaimed, status }) => isClaimed || status === "met")) return [];
  const part = (label: string, fits: (profile: ProfileResult) => boolean): string[] => {
    const names = profiles.filter(fits).map(({ name }) => name);
    return names.length === 0 ? [] : [`${label}: ${names.join(", ")}`];
  };
  const parts = [
    ...part("met", ({ status }) => status === "met"),
    ...part("failed", ({ status }) => status === "failed"),
    ...part("lacking", ({ status }) => status === "lacking"),
    ...part("claimed but not fully tested", ({ status, isClaimed }) => status === "untested" && isClaimed),
  ];
  return [`profiles ${parts.join("; ")}`];
}
