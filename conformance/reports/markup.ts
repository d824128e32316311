import { printable } from "../../sdk/core/printable.ts";

/** Text for HTML or XML, in an element or an attribute. XML has no way to hold control characters or U+FFFF. */
export function escapeMarkup(text: string): string {
  return text
    .toWellFormed()
    .split("\n")
    .map(printable)
    .join("\n")
    .replace(/[\ufffe\uffff]/g, "\ufffd")
    .replace(/[&<>"']/g, (found) => `&#${found.charCodeAt(0)};`);
}
