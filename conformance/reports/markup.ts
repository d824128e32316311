import { printable } from "../../sdk/core/printable.ts";

/**
 * Escapes text for an element or attribute of HTML or XML. XML cannot hold control characters or U+FFFF, so they are
 * replaced.
 */
export function escapeMarkup(text: string): string {
  return text
    .toWellFormed()
    .split("\n")
    .map(printable)
    .join("\n")
    .replace(/[\ufffe\uffff]/g, "\ufffd")
    .replace(/[&<>"']/g, (found) => `&#${found.charCodeAt(0)};`);
}
