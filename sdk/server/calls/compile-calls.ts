// Checks a game's `calls`, and decides whether the game answers calls at all.

import { callMessages } from "../../../protocol/catalogue-data.ts";
import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import { type Vocabulary, withCalls } from "../../../protocol/vocabulary.ts";
import type { Player, Room } from "../../core/api/room.ts";
import { isSchema, type StandardSchema } from "../../core/standard-schema.ts";
import type { Game } from "../game.ts";
import { isAsync } from "../transactions/transactions.ts";

/** One of a game's calls, or the handler of a one-way message that has a schema. */
export interface CompiledCall {
  readonly description?: string | undefined;
  readonly input: StandardSchema | undefined;
  /** Whether `run` is declared with `async`, and so is not a transaction. */
  readonly isAsync: boolean;
  readonly run: (room: Room, player: Player, input: unknown) => unknown;
}

/** A name as for a message, with a dot in it (CALL-5). */
const CALL_NAME = /^(?=.*\.)[A-Za-z][\w.-]{0,63}$/;

/**
 * Returns a game's calls by name, or undefined if it answers none. A game with no `calls` still answers `describe`,
 * unless it may be using the names of the three messages for itself, as poker does with `call` (CALL-1).
 */
export function compileCalls(game: Game): Map<string, CompiledCall> | undefined {
  const taken = callMessages.find(({ name }) => Object.hasOwn(game.messages ?? {}, name));
  if (game.calls === undefined) return taken === undefined && game.onUnknown === undefined ? new Map() : undefined;
  if (taken !== undefined) {
    throw invalidArgument(
      `a game with calls cannot have its own message ${taken.name}: put a dot in that name, as in game.${taken.name}`,
    );
  }
  if (![Object.prototype, null].includes(Object.getPrototypeOf(game.calls)))
    throw invalidArgument("the game's calls must be a plain object");
  return new Map(Object.entries(game.calls).map(([name, call]) => [name, compileCall(name, call)]));
}

/** Adds the messages of calls to the vocabulary of a game that answers calls. */
export function vocabularyWithCalls(game: Game, own: Vocabulary): Vocabulary {
  const vocabulary = withCalls(own);
  if (game.calls !== undefined) return vocabulary;
  // The game has not asked for calls, so it stays free to give `sendMessage` any of their names.
  for (const entry of callMessages) vocabulary.set(entry.name, { ...entry, direction: "both" });
  return vocabulary;
}

function compileCall(name: string, given: unknown): CompiledCall {
  const refuse = (cause: string): TypeError => invalidArgument(`the call ${name} ${cause}`);
  if (!CALL_NAME.test(name))
    throw refuse(
      "needs a name with a dot, such as cards.play, of up to 64 letters, digits, dots, dashes and underscores",
    );
  if (typeof given !== "object" || given === null)
    throw refuse(`must be an object such as { input, run }, but is ${describeValue(given)}`);
  const { description, input, run, ...rest } = given as Record<string, unknown>;
  // Unknown members are refused, because a misspelt `input` would otherwise let any value in.
  const [unknownMember] = Object.keys(rest);
  if (unknownMember !== undefined)
    throw refuse(`has no member ${unknownMember}; it can have input, run and description`);
  if (typeof run !== "function") throw refuse("needs a function run");
  if (input !== undefined && !isSchema(input)) throw refuse("needs a Standard Schema as its input, such as Zod makes");
  if (description !== undefined && typeof description !== "string") throw refuse("needs a string as its description");
  return { description, input, isAsync: isAsync(run), run: run.bind(given) };
}
