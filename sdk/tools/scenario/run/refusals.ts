// Keeps `-> refused` from passing when the server has failed, or the line has a slip, and no rule of the game has applied.

import type { RefusalPattern } from "../steps.ts";

/** The codes with which the standard itself refuses a call (spec/calls.md). */
export const CALL_FAULT_CODES: readonly unknown[] = [
  "unknown-call",
  "invalid-input",
  "busy",
  "internal",
  "interrupted",
];

/** Whether a line gives its code with no wildcard. */
export function namesCode({ code }: RefusalPattern): boolean {
  return code?.parts.every((part) => typeof part === "string" || part.kind === "variable") ?? false;
}

export function explainFaultCode(code: string): string {
  return `${code} reports a fault, and not a rule of the game. If that is right, name it: -> refused ${code}`;
}
