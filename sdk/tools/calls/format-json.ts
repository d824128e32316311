import { TERMINAL_HAZARDS } from "../../../protocol/codec.ts";
import { escapeUnits } from "../../../protocol/wire-error.ts";

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;
/** Deeper levels are indented no further, so that the output cannot grow with the square of the input. */
const MAX_INDENT = 32;

/**
 * Lays out valid JSON, indented or on one line, and makes it safe for a terminal. It changes no number, as parsing and
 * writing it again would.
 */
export function formatJson(json: string, isIndented: boolean): string {
  let depth = 0;
  const lineBreak = (): string => (isIndented ? `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}` : "");
  const parts = Array.from(json.matchAll(TOKEN), ([token]) => {
    if (token.startsWith('"')) return token.replace(TERMINAL_HAZARDS, escapeUnits);
    if (token === ",") return `,${lineBreak()}`;
    if (token === ":") return isIndented ? ": " : ":";
    if (token === "{" || token === "[") {
      depth++;
      return token + lineBreak();
    }
    if (token === "}" || token === "]") {
      depth--;
      return lineBreak() + token;
    }
    return token.replace(/\s+/, "");
  });
  return parts.join("");
}
