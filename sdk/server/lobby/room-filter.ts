// Checks and applies the filters by which clients select rooms (spec/lobby.md).

import type { FilterValue, Listing, RoomFilter } from "../../core/api/lobby.ts";

type Condition = Exclude<RoomFilter[string], undefined>;

/** A filter is applied to every room and to every change, so its conditions and their values are limited. */
const MAX_VALUES = 64;

export const FILTER_RULE = `a filter is an object of values, arrays of values, and ranges such as { min: 1, max: 5 }, with up to ${MAX_VALUES} in all`;

/** Whether the result of `JSON.parse` is a filter. */
export function isFilter(value: unknown): value is RoomFilter {
  if (isValue(value) || Array.isArray(value)) return false;
  const conditions = Object.values(value as object);
  return conditions.length <= MAX_VALUES && conditions.flat().length <= MAX_VALUES && conditions.every(isCondition);
}

export function passes(listing: Listing, filter: RoomFilter): boolean {
  for (const key in filter)
    if (!Object.hasOwn(listing, key) || !meets(listing[key], filter[key] as Condition)) return false;
  return true;
}

function isValue(value: unknown): value is FilterValue {
  return value === null || typeof value !== "object";
}

function isCondition(condition: unknown): boolean {
  if (isValue(condition)) return true;
  if (Array.isArray(condition)) return condition.every(isValue);
  const bounds = Object.entries(condition as object);
  return bounds.length > 0 && bounds.every(([key, bound]) => /^(min|max)$/.test(key) && typeof bound === "number");
}

function meets(value: unknown, condition: Condition): boolean {
  if (isValue(condition)) return value === condition;
  if (Array.isArray(condition)) return condition.includes(value);
  const { min = Number.NEGATIVE_INFINITY, max = Number.POSITIVE_INFINITY } = condition as Record<string, number>;
  return typeof value === "number" && value >= min && value <= max;
}
