import { TERMINAL_HAZARDS } from "../protocol/codec.ts";
import { escapeUnits } from "../protocol/wire-error.ts";

/**
 * Makes text safe for a terminal or a log: it cannot move the cursor, and its later lines are marked, so that they
 * cannot pass for lines of their own.
 */
export function printable(text: string): string {
  return text
    .replace(/[^\t\n -\uffff]/g, escapeUnits)
    .replace(TERMINAL_HAZARDS, escapeUnits)
    .replaceAll("\n", "\n  | ");
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
