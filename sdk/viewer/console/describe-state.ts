// How the console words a replica and its changes.

import { entriesOf, formatPath, isContainer, parsePath, pathOf } from "../../state/path.ts";
import type { StateChange } from "../../state/replica/changes.ts";
import { Pattern } from "../../state/replica/pattern.ts";

const MAX_LINES = 100;
/** Of one value. What lies beyond it can be shown by its own path. */
const MAX_CHARACTERS = 200;

/** A line for a scalar, and for a container a line for each entry. */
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

/** Stops at a length, which also ends any circle. */
export function describeData(value: unknown): string {
  let text = "";
  for (const part of partsOf(value)) {
    text += part;
    if (text.length > MAX_CHARACTERS) return `${text.slice(0, MAX_CHARACTERS).toWellFormed()}...`;
  }
  return text;
}

function* partsOf(value: unknown): Generator<string> {
  if (!isContainer(value)) {
    yield typeof value === "string" ? JSON.stringify(value) : `${value}${typeof value === "bigint" ? "n" : ""}`;
    return;
  }
  const isArray = Array.isArray(value);
  let separator = "";
  yield isArray ? "[" : value instanceof Map ? "Map {" : value instanceof Set ? "Set {" : "{";
  for (const [key, one] of entriesOf(value)) {
    yield separator;
    if (value instanceof Map) yield `${describeData(key)}: `;
    else if (!isArray && !(value instanceof Set)) yield `${/^\w+$/.test(key as string) ? key : JSON.stringify(key)}: `;
    yield* partsOf(one);
    separator = ", ";
  }
  yield isArray ? "]" : "}";
}
