// Checks that the subject writes messages in the canonical form, by comparing its bytes with the runner's own.
import { Violation } from "../harness/outcomes.ts";
import { frameCodeOf, readVarint, writeFrame } from "./binary.ts";
import { describeBytes, quote } from "./describe.ts";
import type { Encoding, Message } from "./message.ts";
import { headerOf, linesOf } from "./text.ts";

const LINE_RULES: Record<string, string> = {
  i: "TEXT-12",
  l: "TEXT-12",
  f: "TEXT-14",
  d: "TEXT-14",
  s: "TEXT-15",
  b: "TEXT-16",
};

const foundCanonical = new WeakSet<Message>();

/** Returns the rules for writers that these bytes break. `message` is the result of parsing the bytes. */
export function checkCanonical(encoding: Encoding, bytes: Buffer, message: Message): Violation[] {
  if (foundCanonical.has(message)) return [];
  const violations = encoding === "text" ? checkText(bytes.toString(), message) : checkFrame(bytes, message);
  if (violations.length === 0) foundCanonical.add(message);
  return violations;
}

function checkText(text: string, message: Message): Violation[] {
  const violations: Violation[] = [];
  const [header = "", ...lines] = text.replace(/^\s*/, "").split(/\r?\n/);
  const spaced = header.trim().replace(/[ \t]+/g, " ");
  const framed = [spaced, ...lines].join("\n");
  if (text !== framed) violations.push(new Violation("TEXT-11", quote(framed), quote(text)));
  if (spaced !== headerOf(message)) violations.push(new Violation("TEXT-12", quote(headerOf(message)), quote(spaced)));
  for (const [index, { scalar, text: canonical }] of linesOf(message).entries()) {
    const line = lines[index] as string;
    const rule = LINE_RULES[scalar] as string;
    if (line === canonical || violations.some(({ requirement }) => requirement === rule)) continue;
    violations.push(new Violation(rule, `the line ${quote(canonical)} in ${message.name}`, `the line ${quote(line)}`));
  }
  return violations;
}

function checkFrame(bytes: Buffer, message: Message): Violation[] {
  const canonical = writeFrame(message);
  if (canonical.equals(bytes)) return [];
  const tag = readVarint(bytes, readVarint(bytes)?.end)?.value as number;
  const form = { isLiteral: tag < 2, isRouted: tag % 2 === 1 };
  const broken = {
    "BIN-6": form.isLiteral && frameCodeOf(message) !== 0,
    "BIN-7": form.isRouted && message.address === 0 && message.port === 0,
    "BIN-3": !writeFrame(message, form).equals(bytes),
  };
  const expected = `${message.name} as ${describeBytes(canonical, "binary")}`;
  return Object.entries(broken)
    .filter(([, isBroken]) => isBroken)
    .map(([rule]) => new Violation(rule, expected, describeBytes(bytes, "binary")));
}
