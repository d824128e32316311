// A room's settings are frozen, because a change in place would reach neither the list of rooms nor the store.

import { invalidData } from "../../../protocol/errors.ts";
import { writeJson } from "../../core/call-json.ts";

/** Throws a `TypeError`, whose message starts with `name`, for a value that JSON would change. */
export function frozenJsonCopy<T>(value: T, name: string): T {
  if (value === undefined) return value;
  return JSON.parse(writeJson(value, name, invalidData), (_key, part) => Object.freeze(part));
}
