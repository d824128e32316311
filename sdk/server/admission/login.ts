// The login step of admission: it calls the game's `login` hook, and checks what that returns.

import { invalidArgument } from "../../../protocol/errors.ts";
import type { Greeting } from "../../../protocol/greeting.ts";
import { describeValue } from "../../../protocol/validate.ts";
import { isThenable } from "../../core/guard.ts";
import { cleanName } from "../../core/player-name.ts";
import { wellFormed } from "../../core/well-formed.ts";
import type { Admission } from "../../transport/admission.ts";
import type { ServerContext } from "../context.ts";
import { DEFAULT_ROOM, gameKeyOf, type RoomRegistry } from "../rooms/room-registry.ts";
import type { Applicant } from "./applicant.ts";
import type { LoginResult } from "./login-types.ts";

/** The room and the identity that the client is admitted with, or a string with the reason for refusing it. */
type LoginOutcome = Admission | string;

const LOGIN_FAILED = "the login failed";
const RESULT_KEYS = ["name", "account", "room", "data", "refuse"];

/**
 * Asks the main game's `login`. If the room then belongs to a nested game (one of its `games`), it asks that game's
 * `login` too. Returns a promise only if a hook does. Throws or rejects if a hook does, or if a hook's result is
 * malformed.
 */
export function logIn(
  roomRegistry: RoomRegistry,
  client: Applicant,
  greeting: Greeting,
  room: string,
): LoginOutcome | Promise<LoginOutcome> {
  // A client with a ticket for a match has already logged in, when it joined the queue that gave it the ticket.
  const match = roomRegistry.matchOf(room);
  if (match?.ticket !== undefined) return { name: "", room: match.room, ticket: match.ticket };

  const mainGame = roomRegistry.gameContextOf(DEFAULT_ROOM);
  return andThen(askGame(mainGame, client, greeting, { name: cleanName(greeting.name), room }), (first) => {
    if (typeof first === "string") return first;
    const roomGame = roomRegistry.gameContextOf(first.room);
    if (roomGame === mainGame) return first;
    const gameKey = gameKeyOf(first.room);
    return andThen(askGame(roomGame, client, greeting, first), (second) => {
      if (typeof second === "string" || gameKeyOf(second.room) === gameKey) return second;
      // A nested game's `login` can choose only among that game's rooms, whose names start with its key.
      return { ...second, room: `${gameKey}/${second.room}` };
    });
  });
}

/** Calls one game's `login`. A game that has none admits everyone. */
function askGame(
  { game }: ServerContext,
  client: Applicant,
  { options }: Greeting,
  { name, room }: Admission,
): LoginOutcome | Promise<LoginOutcome> {
  const { address, headers = {} } = client.info;
  const request = { name, room, token: options.get("token"), options, address, headers };
  const pending = game.hooks.login === undefined ? true : game.hooks.login(request);
  return andThen<LoginResult>(pending, (result) => {
    if (!result || client.isClosed) return LOGIN_FAILED;
    if (result === true) return { name, room };
    checkResult(result);
    if ("refuse" in result) return String(result.refuse ?? LOGIN_FAILED);
    return { ...result, name: cleanName(result.name ?? name), room: wellFormed(result.room) || room };
  });
}

/**
 * Throws for a result such as `{ error: "no" }` or an `Error`. Its author means a refusal, so it must not admit anyone.
 */
function checkResult(result: object): void {
  const isPlain = typeof result === "object" && [Object.prototype, null].includes(Object.getPrototypeOf(result));
  const unknownKey = Object.keys(result).find((key) => !RESULT_KEYS.includes(key));
  if (isPlain && unknownKey === undefined) return;
  const found = isPlain ? `an object with ${unknownKey}` : describeValue(result);
  throw invalidArgument(`login returns true, false, { refuse } or { name, room, data }, but returned ${found}`);
}

/** Works like `then`, but calls `next` at once for a value that is not a promise. */
function andThen<T>(
  value: T | PromiseLike<T>,
  next: (value: T) => LoginOutcome | Promise<LoginOutcome>,
): LoginOutcome | Promise<LoginOutcome> {
  return isThenable(value) ? Promise.resolve(value as PromiseLike<T>).then(next) : next(value);
}
