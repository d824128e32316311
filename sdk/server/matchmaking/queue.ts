// The definition of a matchmaking queue, as a game's author writes it, and its check.

import { invalidArgument } from "../../../protocol/errors.ts";
import { isInt32 } from "../../../protocol/validate.ts";

/** How a matchmaking queue makes its matches. */
export interface Queue {
  /** The size of each team, such as `[2, 2]`. */
  readonly teams: readonly number[];
  /** When a player has waited this long, the match starts, with bots in its free seats. Never by default. */
  readonly botsAfterMs?: number;
  /** A match that nobody has entered after this many milliseconds is forgotten. Ten minutes by default. */
  readonly expireAfterMs?: number;
}

/** Throws a `TypeError` for a bad queue. */
export function checkQueue(key: string, queue: Queue, game: { games?: object; maxPlayers?: number }): void {
  const { games = {}, maxPlayers = Number.POSITIVE_INFINITY } = game;
  const { teams, botsAfterMs = 0, expireAfterMs = 1, ...rest } = queue ?? {};
  const refuse = (cause: string): TypeError => invalidArgument(`the queue ${key} ${cause}`);
  if (!/^[\w-]{1,16}$/.test(key) || Object.hasOwn(games, key))
    throw refuse("needs a key of up to 16 letters, digits and dashes that no further game has");
  if (!Array.isArray(teams) || teams.length === 0 || !teams.every((size) => isInt32(size) && size >= 1))
    throw refuse("needs teams, a list of sizes such as [2, 2]");
  if (teams.reduce((sum, size) => sum + size) > Math.min(1000, maxPlayers))
    throw refuse("has more seats than maxPlayers, or than 1,000");
  if (!(botsAfterMs >= 0) || !(expireAfterMs >= 1 && Number.isFinite(expireAfterMs)) || Object.keys(rest).length > 0)
    throw refuse("can have only teams, botsAfterMs from 0, and a finite expireAfterMs from 1");
}
