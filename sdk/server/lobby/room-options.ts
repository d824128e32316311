import { isThenable } from "../../core/guard.ts";
import { type StandardSchema, type Validation, validate } from "../../core/standard-schema.ts";
import type { CompiledGame } from "../compile-game.ts";
import { frozenJsonCopy } from "./frozen-json.ts";

const NO_OPTIONS = { value: undefined };

/**
 * Applies a game's `roomOptions` schema to the options for a new room. Returns what the room is to have, or the reason
 * for refusing them, as a promise only if the schema is async. Throws if the schema fails, or makes something that is not
 * JSON.
 */
export function checkRoomOptions(
  { roomOptions: schema }: CompiledGame,
  given: unknown,
): Validation | Promise<Validation> {
  if (schema === undefined) return given === undefined ? NO_OPTIONS : { problem: "this game has no roomOptions" };
  if (given === undefined) return defaultsOf(schema, [undefined, {}]);
  const checked = validate(schema, given);
  return isThenable(checked) ? checked.then(toOptions) : toOptions(checked);
}

/** A client that gives no options gets the schema's defaults, if the schema has a default for everything. */
function defaultsOf(schema: StandardSchema, blanks: readonly unknown[]): Validation | Promise<Validation> {
  if (blanks.length === 0) return NO_OPTIONS;
  const orNext = (checked: Validation) =>
    checked.problem === undefined ? toOptions(checked) : defaultsOf(schema, blanks.slice(1));
  const checked = validate(schema, blanks[0]);
  return isThenable(checked) ? checked.then(orNext) : orNext(checked);
}

function toOptions(checked: Validation): Validation {
  if (checked.problem !== undefined) return { problem: `the room's options are not valid: ${checked.problem}` };
  return { value: frozenJsonCopy(checked.value, "room.options") };
}
