// The part of a player's data that can be stored, or sent to another node.

import { isContainer } from "../../state/path.ts";
import { NODES, toTracked } from "../../state/tracking/node.ts";
import { decodeWhole, encodeWhole, isBuiltInValue, kindOf, storedEntries } from "./graph.ts";

/** A getter is the game's code, which must not run in a commit. */
const hasGetter = (container: object): boolean =>
  !NODES.has(container) &&
  Object.values(Object.getOwnPropertyDescriptors(container)).some((field) => !("value" in field));

/** Whether a value comes back whole from `encodePlayerData`. */
export function isStorable(value: unknown): boolean {
  const found = new Set([value]);
  for (const one of found) {
    if (typeof one === "function" || typeof one === "symbol") return false;
    if (!isContainer(one) || isBuiltInValue(one)) continue;
    if (kindOf(toTracked(one)) === undefined || hasGetter(one)) return false;
    for (const entry of storedEntries(one)) found.add(entry[0]).add(entry[1]);
  }
  return true;
}

/** What the game has taken away from the data that `playerData` made: these fields, or the whole of it. */
export type Removed = readonly string[] | "all";

/** Encodes all of the data if it can be stored, and otherwise those fields of an object that can. */
export function encodePlayerData(data: unknown, removed?: Removed): string {
  return encodeWhole(removed === undefined ? [storablePart(data)] : [storablePart(data), removed]);
}

function storablePart(data: unknown): unknown {
  if (isStorable(data)) return data;
  if (!isContainer(data) || kindOf(toTracked(data)) !== "o") return undefined;
  const fields = Object.entries(Object.getOwnPropertyDescriptors(data))
    .filter(([, field]) => field.enumerable && "value" in field && isStorable(field.value))
    .map(([key, { value }]) => [key, value]);
  return Object.fromEntries(fields);
}

export function decodeStoredData(text: string): { data: unknown; removed: Removed | undefined } {
  const [data, removed] = decodeWhole(text) as [unknown, Removed?];
  return { data, removed };
}

export const decodePlayerData = (text: string): unknown => decodeStoredData(text).data;
