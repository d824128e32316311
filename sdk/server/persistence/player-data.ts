// Encodes `player.data` for a store or for another node. The data can hold anything, so what is neither plain data
// nor an instance of a known class is left out.

import { isContainer } from "../../state/path.ts";
import { prototypeOf } from "../../state/prototypes.ts";
import { hasOwnAccessors } from "../../state/tracking/field-accessors.ts";
import { type ClassNames, ClassResolver, NO_CLASSES } from "./class-table.ts";
import { decodeWhole, encodeWhole, isBuiltInValue, kindOf, type ResolveClass, storedEntries } from "./graph.ts";

/** An object with a getter is not stored, because a getter is the game's code, which must not run during a commit. */
const hasGetter = (container: object): boolean =>
  !hasOwnAccessors(container) &&
  Object.values(Object.getOwnPropertyDescriptors(container)).some((field) => !("value" in field));

/** Whether `encodePlayerData` can encode a value without leaving out any part of it. */
export function isStorable(value: unknown, classes = NO_CLASSES): boolean {
  const found = new Set([value]);
  // The Set grows while it is read, so the loop reaches every depth and visits a shared container once.
  for (const item of found) {
    if (typeof item === "function" || typeof item === "symbol") return false;
    if (!isContainer(item) || isBuiltInValue(item)) continue;
    if (kindOf(item, classes) === undefined || hasGetter(item)) return false;
    for (const [key, child] of storedEntries(item)) found.add(key).add(child);
  }
  return true;
}

/**
 * The names of the fields that `playerData` made and the game later deleted, or "all" if the game discarded the whole
 * value. Loading must not bring those fields back.
 */
export type Removed = readonly string[] | "all";

/** Encodes all of the data if it can be stored, and otherwise only those of its top-level fields that can. */
export function encodePlayerData(data: unknown, classes = NO_CLASSES, removed?: Removed): string {
  const part = storablePart(data, classes);
  return encodeWhole(removed === undefined ? [part] : [part, removed], classes);
}

function storablePart(data: unknown, classes: ClassNames): unknown {
  if (isStorable(data, classes)) return data;
  if (!isContainer(data) || kindOf(data, classes) !== "o") return undefined;
  const fields = Object.entries(Object.getOwnPropertyDescriptors(data))
    .filter(([, field]) => field.enumerable && "value" in field && isStorable(field.value, classes))
    .map(([key, { value }]) => [key, value]);
  return Object.setPrototypeOf(Object.fromEntries(fields), prototypeOf(data));
}

export function decodeStoredData(
  text: string,
  resolveClass: ResolveClass,
): { data: unknown; removed: Removed | undefined } {
  const [data, removed] = decodeWhole(text, resolveClass) as [unknown, Removed?];
  return { data, removed };
}

/** Like `decodeStoredData`, for a caller that wants only the data. Throws if the data has an unknown class. */
export function decodePlayerData(text: string, classes = NO_CLASSES): unknown {
  const resolver = new ClassResolver(classes);
  const { data } = decodeStoredData(text, resolver.resolve);
  resolver.requireNoneMissing(data, "player.data");
  return data;
}
