// The runner's own writer of canonical text. The subject's output is compared with it.
import { spellFloat } from "./floats.ts";
import { itemsOf } from "./grammar.ts";
import type { Message, Scalar } from "./message.ts";

export interface Line {
  /** The type of the line's value. An array's count is an `i`. */
  readonly scalar: string;
  readonly text: string;
}

type Quoting = (text: string) => string;

const needsQuotes = (text: string): boolean => /^$|^[" ]| $|[^ -\uffff]/.test(text);

/** Quotes a string only where TEXT-15 requires it. */
const canonicalQuoting: Quoting = (text) => (needsQuotes(text) ? JSON.stringify(text) : text);

/** The characters that a host must escape when it writes to its program (ROUTE-10). */
export const HOST_ESCAPES = /[\\\p{Cc}\u2028\u2029]/gu;

export const hostQuoting: Quoting = (text) => {
  const escaped = text.replace(HOST_ESCAPES, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return escaped !== text || needsQuotes(text) ? `"${escaped.replaceAll('"', '\\"')}"` : text;
};

export function headerOf({ address, port, name, signature }: Message): string {
  return `${address} ${port} ${name} ${signature}`.trimEnd();
}

export function linesOf({ signature, values }: Message, quote: Quoting = canonicalQuoting): Line[] {
  return itemsOf(signature).flatMap(({ scalar, shape }, index) => {
    const scalars = (shape === "single" ? [values[index]] : values[index]) as Scalar[];
    const lines = scalars.map((value) => ({ scalar, text: spell(value, scalar, quote) }));
    return shape === "counted" ? [{ scalar: "i", text: String(lines.length) }, ...lines] : lines;
  });
}

export function writeText(message: Message, quote?: Quoting): Buffer {
  return Buffer.from([headerOf(message), ...linesOf(message, quote).map(({ text }) => text), "\n"].join("\n"));
}

function spell(value: Scalar, scalar: string, quote: Quoting): string {
  if (typeof value === "string") return quote(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64") || '""';
  return scalar === "f" || scalar === "d" ? spellFloat(value as number, scalar) : String(value);
}
