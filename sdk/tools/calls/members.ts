// A description comes from a server, so any of its members can be missing or have another type than the standard's.

export type Members = Readonly<Record<string, unknown>>;

/** Returns a JSON object as it is, and an empty one for any other value. */
export function membersOf(value: unknown): Members {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Members) : {};
}

/** Returns a scalar as text on one line, and "" for any other value. */
export function textOf(value: unknown): string {
  return typeof value === "object" || value === undefined ? "" : String(value).replace(/\s+/g, " ");
}
