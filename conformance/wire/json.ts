// The runner's own writer of the JSON format, for the codec cases.
import { spellFloat } from "./floats.ts";
import { itemsOf } from "./grammar.ts";
import type { Message, Value } from "./message.ts";

/** Like `JSON.stringify`, but writes -0 as `-0.0`, so that every parser keeps its sign. */
export function toJson(value: unknown): string {
  const mark = "\0-0";
  const json = JSON.stringify(value, (_key, one) => (Object.is(one, -0) ? mark : one)) ?? "nothing";
  return json.replaceAll(JSON.stringify(mark), "-0.0");
}

/** Writes a message as one line of canonical JSON (JSON-1). */
export function writeJson({ address, port, name, signature, values }: Message): string {
  const spelled = itemsOf(signature).map(({ scalar }, index) => spell(values[index] as Value, scalar));
  return `${JSON.stringify({ address, port, name, signature }).slice(0, -1)},"values":[${spelled.join()}]}\n`;
}

function spell(value: Value, scalar: string): string {
  if (Array.isArray(value)) return `[${value.map((one) => spell(one, scalar)).join()}]`;
  if (typeof value === "number") return scalar === "i" ? String(value) : spellFloat(value, scalar);
  return JSON.stringify(value instanceof Uint8Array ? Buffer.from(value).toString("base64") : String(value));
}
