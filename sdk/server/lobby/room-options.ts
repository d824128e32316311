import { validate } from "../../core/standard-schema.ts";
import type { CompiledGame } from "../compile-game.ts";
import { frozenJsonCopy } from "./frozen-json.ts";

/**
 * Applies a game's `roomOptions` schema to the options for a new room. Returns what the room is to have, or the reason
 * for refusing them. Rejects if the schema fails, or makes something that is not JSON.
 */
export async function checkRoomOptions(
  { roomOptions: schema }: CompiledGame,
  given: unknown,
): Promise<{ options: unknown } | { refusal: string }> {
  if (given === undefined) return { options: undefined };
  if (schema === undefined) return { refusal: "this game has no roomOptions" };
  const checked = await validate(schema, given);
  if (checked.problem !== undefined) return { refusal: `the room's options are not valid: ${checked.problem}` };
  return { options: frozenJsonCopy(checked.value, "room.options") };
}
