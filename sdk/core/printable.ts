// Turns untrusted text and thrown values into text for people.

import { TERMINAL_HAZARDS } from "../../protocol/codec.ts";
import { escapeUnits } from "../../protocol/wire-error.ts";

/**
 * Makes text safe for a terminal or a log. Control characters are escaped, and each line after the first gets a prefix,
 * so that it cannot be mistaken for a log entry of its own.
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

const FILE_FAILURES: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  EEXIST: "it exists; choose another name, or overwrite it (--overwrite)",
  ENOSPC: "the disk is full",
};

/** Explains an error from the file system in plain words. */
export function explainFileFailure(error: unknown): string {
  return FILE_FAILURES[(error as { code?: string }).code ?? ""] ?? messageOf(error);
}
