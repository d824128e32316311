// Formats the replicated state and its changes as text, for `!state`, `!watch` and the browser's inspector.

import { truncate } from "../../../protocol/truncate.ts";
import { entriesOf, formatPath, isContainer, parsePath, pathOf } from "../../state/path.ts";
import type { StateChange } from "../../state/replica/changes.ts";
import { Pattern } from "../../state/replica/pattern.ts";

const MAX_LINES = 100;
/** The most characters shown of one value. The user can see the rest by asking for a deeper path. */
const MAX_CHARACTERS = 200;

/** Describes the value at a path: one line for a scalar, or a line for each entry of a container. */
export function describeState(state: unknown, text: string): string[] {
  if (text.includes("*")) return describeMatches(state, text);
  const found = pathOf(state, parsePath(text));
  const { path, value } = found;
  if (!found.isWhole) throw new Error(`${formatPath(path)} has no ${JSON.stringify(parsePath(text)[path.length])}`);
  const entries = isContainer(value) ? [...entriesOf(value)] : [];
  if (entries.length === 0) return [`${formatPath(path)} = ${describeData(value)}`];
  const lines = entries
    .slice(0, MAX_LINES)
    .map(([key, one]) =>
      value instanceof Set
        ? `${formatPath(path)} has ${describeData(one)}`
        : `${formatPath([...path, key])} = ${describeData(one)}`,
    );
  return entries.length > MAX_LINES ? [...lines, `and ${entries.length - MAX_LINES} more`] : lines;
}

function describeMatches(state: unknown, pattern: string): string[] {
  const found: StateChange[] = [];
  new Pattern(pattern).select({ kind: "add", path: [], value: state }, (change) => found.push(change));
  if (found.length === 0) throw new Error(`nothing matches ${pattern}`);
  const lines = found.slice(0, MAX_LINES).map(describeChange);
  return found.length > MAX_LINES ? [...lines, `and ${found.length - MAX_LINES} more`] : lines;
}

export function describeChange(change: StateChange): string {
  const path = formatPath(change.path);
  if (change.kind === "delete") return `${path} is deleted`;
  if (change.kind !== "splice") return `${path} = ${describeData(change.value)}`;
  return `${path} at ${change.index}: ${describeData(change.removed)} becomes ${describeData(change.added)}`;
}

/** Formats a value on one line. The text is cut at `MAX_CHARACTERS`, so circular references cannot cause a loop. */
export function describeData(value: unknown): string {
  let text = "";
  for (const part of partsOf(value)) {
    text += part;
    if (text.length > MAX_CHARACTERS) return `${truncate(text, MAX_CHARACTERS).toWellFormed()}...`;
  }
  return text;
}

function* partsOf(value: unknown): Generator<string> {
  if (!isContainer(value)) {
    if (typeof value === "string") yield JSON.stringify(value);
    else yield typeof value === "bigint" ? `${value}n` : `${value}`;
    return;
  }
  const isArray = Array.isArray(value);
  let separator = "";
  if (isArray) yield "[";
  else if (value instanceof Map) yield "Map {";
  else if (value instanceof Set) yield "Set {";
  else yield "{";
  for (const [key, one] of entriesOf(value)) {
    yield separator;
    if (value instanceof Map) yield `${describeData(key)}: `;
    else if (!isArray && !(value instanceof Set)) yield `${/^\w+$/.test(key as string) ? key : JSON.stringify(key)}: `;
    yield* partsOf(one);
    separator = ", ";
  }
  yield isArray ? "]" : "}";
}
