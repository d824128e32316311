// Turns the result of the call `describe` (spec/calls.md) into the listing of `zstar describe`.

import { printable } from "../../core/printable.ts";
import { formatKey, formatSchema } from "./format-schema.ts";
import { type Members, membersOf, textOf } from "./members.ts";

const MAX_STATE_DEPTH = 16;
const DIRECTIONS = new Map<unknown, string>([
  ["client", "from clients"],
  ["server", "from the server"],
  ["both", "both ways"],
]);

/** For each section that lists things by name, the function that gives the lines of one entry. */
const SECTIONS = { messages: messageLines, calls: callLines, controls: controlLines };

/** Returns the names that `selectEntry` finds. */
export function namesIn(description: unknown): string[] {
  return [...Object.keys(SECTIONS).flatMap((section) => namesOf(description, section)), "state"];
}

export function namesOf(description: unknown, section: string): string[] {
  return Object.keys(membersOf(membersOf(description)[section]));
}

/** Returns a description that has only the entries of this name, or only the state. It is empty if there are none. */
export function selectEntry(description: unknown, name: string): Members {
  const whole = membersOf(description);
  const sections = Object.keys(SECTIONS)
    .filter((section) => namesOf(whole, section).includes(name))
    .map((section) => [section, { [name]: membersOf(whole[section])[name] }]);
  return Object.fromEntries(name === "state" ? [...sections, ["state", whole.state ?? null]] : sections);
}

/** Returns the listing of the sections that a description has. It is safe to print. */
export function formatDescription(given: unknown): string {
  const description = membersOf(given);
  const blocks = "name" in description ? [[`game ${textOf(description.name)}`]] : [];
  for (const [section, linesOf] of Object.entries(SECTIONS)) {
    if (!(section in description)) continue;
    const entries = Object.entries(membersOf(description[section]));
    const lines = entries.flatMap(([name, entry]) => linesOf(textOf(name), membersOf(entry)));
    blocks.push(lines.length === 0 ? [`${section}: none`] : [`${section}:`, ...indent(lines)]);
  }
  if ("state" in description)
    blocks.push(description.state === null ? ["state: none"] : partLines("state", description.state, 0));
  return blocks.map((lines) => `${lines.map(printable).join("\n")}\n`).join("\n");
}

function messageLines(name: string, { signature, direction, schema }: Members): string[] {
  const head = `${`${name} ${textOf(signature)}`.trimEnd()}  (${DIRECTIONS.get(direction) ?? "both ways"})`;
  return [head, ...schemaLines("JSON", schema)];
}

function callLines(name: string, { description, input }: Members): string[] {
  return [`${name}${textOf(description) && `  // ${textOf(description)}`}`, ...schemaLines("input", input)];
}

function controlLines(name: string, { description, id, min, max, continuous }: Members): string[] {
  const facts = `id ${textOf(id)}, ${textOf(min)} to ${textOf(max)}, ${continuous ? "continuous" : "one-shot"}`;
  return [`${name}  (${facts})${textOf(description) && `  // ${textOf(description)}`}`];
}

function schemaLines(label: string, schema: unknown): string[] {
  if (schema === undefined) return [];
  const [first, ...rest] = formatSchema(schema);
  return indent([`${label}: ${first}`, ...rest]);
}

/** A collection shares its line with its entries, as in `players: map of object`, whose fields then follow. */
function partLines(label: string, given: unknown, depth: number): string[] {
  let part = membersOf(given);
  const types = [typeOf(part)];
  while (part.element !== undefined && types.length < MAX_STATE_DEPTH) {
    part = membersOf(part.element);
    types.push(typeOf(part));
  }
  const fields = depth < MAX_STATE_DEPTH ? Object.entries(membersOf(part.fields)) : [];
  const lines = fields.flatMap(([key, field]) => partLines(formatKey(key), field, depth + 1));
  return [`${label}: ${types.join(" of ")}`, ...indent(lines)];
}

function typeOf(part: Members): string {
  const facts = [
    textOf(part.wire) && `sent as ${textOf(part.wire)}`,
    textOf(part.precision) && `in steps of ${textOf(part.precision)}`,
    part.private === true && "private",
    part.filtered === true && "filtered",
  ].filter(Boolean);
  return `${textOf(part.type) || "any"}${facts.length > 0 ? ` (${facts.join(", ")})` : ""}`;
}

function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
