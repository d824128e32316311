import type { Declarations } from "../../protocol/vocabulary.ts";
import type { NoMessages } from "../core/messages.ts";
import { compileGame } from "./compile-game.ts";
import type { Game } from "./game.ts";

/**
 * Checks a game's definition and returns it unchanged, so that TypeScript infers the types of its state and messages.
 *
 * @throws A `TypeError` with the code `invalid-argument`, whose message names what is wrong.
 * @example
 * ```ts
 * const game = defineGame({
 *   name: "counter",
 *   state: () => ({ visits: 0 }),
 *   onJoin(room) {
 *     room.state.visits++;
 *   },
 * });
 * ```
 */
export function defineGame<State = undefined, const Messages extends Declarations = NoMessages, Data = undefined>(
  game: Game<State, Messages, Data>,
): Game<State, Messages, Data> {
  compileGame(game);
  return game;
}
