// Finds the precise rule that a message in text breaks, from the line at which it goes wrong.
import { isUtf8 } from "node:buffer";
import { type MalformedMessage, Violation } from "../harness/outcomes.ts";
import { count, describeBytes, quote } from "../wire/describe.ts";
import { itemsOf } from "../wire/grammar.ts";
import type { Message } from "../wire/message.ts";
import { linesOf } from "../wire/text.ts";

const INTEGER = /^[ \t]*[+-]?\d+[ \t]*$/;
const DECIMAL = /^[ \t]*[+-]?(?=\.?\d)\d*(?:\.(\d*))?(?:e([+-]?\d+))?[ \t]*$/i;
const BASE64 = /^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{2}==)?$/;

/** For each type, the rule for writing it and what that rule asks for. */
const WRITING: Readonly<Record<string, readonly [rule: string, expected: string]>> = {
  i: ["TEXT-12", "an integer in decimal digits"],
  l: ["TEXT-12", "an integer in decimal digits"],
  f: ["TEXT-13", "a finite number such as 1.5"],
  d: ["TEXT-13", "a finite number such as 1.5"],
  s: ["TEXT-15", 'a JSON literal for a string that is empty or begins with "'],
  b: ["TEXT-16", 'padded base64, or "" for no bytes'],
};

const splitLines = (bytes: Buffer): string[] => bytes.toString().trimStart().split(/\r?\n/);

/**
 * Compares the bytes of a pong with the pong that was due. Returns undefined if they differ in their signature, or in
 * something other than a value.
 */
export function blameEcho(due: Message, bytes: Buffer): Violation | undefined {
  const [header = "", ...lines] = splitLines(bytes);
  if ((header.trim().split(/[ \t]+/)[3] ?? "") !== due.signature) return undefined;
  if (!isUtf8(bytes)) return new Violation("MSG-1", "strings in UTF-8", describeBytes(bytes, "text"));
  const counts = countLines(due);
  for (const [at, { scalar, text }] of linesOf(due).entries()) {
    const line = lines[at] ?? "";
    const rule = ruleForLine(scalar, text, line);
    if (rule === undefined) continue;
    const place = `line ${at + 2} of ${quote(header)}`;
    if (counts.has(at)) return new Violation("MSG-1", `the array's count ${text} in ${place}`, quote(line));
    return new Violation(rule, `${quote(text)} in ${place}`, quote(line));
  }
  return undefined;
}

/** Returns the rule that a line breaks, or undefined if it has the same value as the canonical line `due`. */
function ruleForLine(scalar: string, due: string, line: string): string | undefined {
  const miswritten = WRITING[scalar]?.[0];
  if (line === due) return undefined;
  if (scalar === "s") {
    const value = unquote(line);
    if (value === unquote(due) && line !== "") return undefined;
    // A string that is written with no quotes is cut at its first line feed.
    const isBare = line === unquote(due)?.split(/\r?\n|\r$/)[0];
    return value === undefined || isBare ? miswritten : "MSG-4";
  }
  if (scalar === "b") {
    if (line === "" || (line !== '""' && !BASE64.test(line))) return miswritten;
    return Buffer.from(line, "base64").equals(Buffer.from(due, "base64")) ? undefined : "MSG-4";
  }
  if (scalar === "i" || scalar === "l") {
    if (!INTEGER.test(line)) return miswritten;
    return BigInt(line) === BigInt(due) ? undefined : "MSG-4";
  }
  const round = scalar === "f" ? Math.fround : Number;
  const [isDecimal, fraction = "", exponent = "0"] = DECIMAL.exec(line) ?? [];
  const value = round(Number(line));
  const wanted = round(Number(due));
  if (isDecimal === undefined || !Number.isFinite(value)) return miswritten;
  if (Object.is(value, wanted)) return undefined;
  // A writer that uses too few digits is off by at most half of its last digit. Reading the line back adds a rounding.
  const lastDigit = 10 ** (Number(exponent) - fraction.length);
  const slack = Math.abs(wanted) * Number.EPSILON;
  return wanted !== 0 && Math.abs(Number(line) - wanted) <= lastDigit / 2 + slack ? miswritten : "MSG-4";
}

function unquote(line: string): string | undefined {
  try {
    return line.startsWith('"') ? JSON.parse(line) : line;
  } catch {
    return undefined;
  }
}

/** Returns the indexes of the value lines that hold an array's count. */
function countLines({ signature, values }: Message): Set<number> {
  const counts = new Set<number>();
  let at = 0;
  for (const [index, { shape }] of itemsOf(signature).entries()) {
    if (shape === "counted") counts.add(at++);
    at += shape === "single" ? 1 : (values[index] as unknown[]).length;
  }
  return counts;
}

/** Blames a malformed message whose values the runner does not know. Returns undefined if no rule is more precise. */
export function blameMalformed({ sent: { bytes, result }, actual }: MalformedMessage): Violation | undefined {
  if (!("error" in result) || !["bad-value", "bad-count"].includes(result.error) || !isUtf8(bytes)) return undefined;
  const [header = "", ...lines] = splitLines(bytes);
  const skipped = /^\s*/.exec(bytes.toString())?.[0].split("\n").length ?? 1;
  const faultAt = (result.line ?? 0) - skipped - 1;
  const line = lines[faultAt] ?? "";
  if (/^\d+ \d+ [A-Za-z]/.test(line)) return undefined;

  let at = 0;
  for (const { text, scalar, shape, length = 1 } of itemsOf(header.trim().split(/[ \t]+/)[3] ?? "")) {
    if (shape === "counted" && at++ === faultAt) return new Violation("MSG-1", `a count for the item ${text}`, actual);
    const size = shape === "counted" ? Number(lines[at - 1]) : length;
    at += size;
    if (at <= faultAt) continue;
    if (line === "" && (shape !== "single" || !"sb".includes(scalar))) {
      const found = `${size - (at - faultAt)}, in ${describeBytes(bytes, "text")}`;
      return new Violation("MSG-1", `${count(size, "value")} for the item ${text}`, found);
    }
    if ("il".includes(scalar) && INTEGER.test(line)) {
      return new Violation("MSG-1", `an integer in the range of an ${scalar}`, actual);
    }
    const [rule = "MSG-1", expected = ""] = WRITING[scalar] ?? [];
    return new Violation(rule, expected, actual);
  }
  return undefined;
}
