// The runner's own reading of the lobby's filters. It cannot give a room a listing, so it fits filters to the listing
// that a game has chosen.
import { vectors } from "../standard/vectors.ts";
import type { Listing } from "../subjects/lobby-list.ts";

/** Whether a listing passes a valid filter, which is given as JSON. */
export function passes(filter: string, listing: Listing): boolean {
  return Object.entries(JSON.parse(filter)).every(
    ([key, condition]) => Object.hasOwn(listing, key) && meets(listing[key], condition),
  );
}

function meets(value: unknown, condition: unknown): boolean {
  if (Array.isArray(condition)) return condition.includes(value);
  if (typeof condition !== "object" || condition === null) return condition === value;
  const { min = -Infinity, max = Infinity } = condition as { min?: number; max?: number };
  return typeof value === "number" && value >= min && value <= max;
}

/** Returns filters that tell something about this listing: the vectors that name only its keys, and some of its own. */
export function filtersFor(listing: Listing): string[] {
  const fromVectors = vectors("lobby")
    .filter((vector) => vector.listing !== undefined && Object.keys(vector.listing).every((key) => key in listing))
    .map(({ filter }) => filter);
  // A server can limit the size of a filter, so long fields are left out.
  const fields = Object.entries(listing).filter((field) => JSON.stringify(field).length < 100);
  const fitted = ["number", "string", "boolean"].flatMap((type) => {
    const [key = "", value] = fields.find((field) => typeof field[1] === type) ?? [];
    return value === undefined ? [] : conditionsFor(value).map((condition) => JSON.stringify({ [key]: condition }));
  });
  return [...new Set(["{}", ...fromVectors, ...fitted])];
}

function conditionsFor(value: unknown): unknown[] {
  if (typeof value === "number") return [{ min: value, max: value }, { min: value + 1 }, String(value)];
  if (typeof value === "string") return [[`not ${value}`, value], `not ${value}`];
  return [value, !value];
}
