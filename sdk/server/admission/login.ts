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
import type { LoginRequest, LoginResult } from "./login-types.ts";

/** The room and the identity that the client is admitted with, or a string with the reason for refusing it. */
type LoginOutcome = Admission | string;

const LOGIN_FAILED = "the login failed";
const MAX_ACCOUNT_LENGTH = 4096;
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

/**
 * Calls one game's `login`. A game that has none admits everyone. `earlier` is what the client has asked for, or the
 * result of the outer game's `login`.
 */
function askGame(
  context: ServerContext,
  client: Applicant,
  { options }: Greeting,
  earlier: Admission,
): LoginOutcome | Promise<LoginOutcome> {
  const { game, outside } = context;
  const { name, room, account, data } = earlier;
  const { address, headers = {} } = client.info;
  let { dependsOnRoom } = earlier;
  const request: LoginRequest = {
    name,
    get room() {
      dependsOnRoom = true;
      return room;
    },
    token: options.get("token"),
    options,
    address,
    headers,
    account,
    data,
    transaction: (task) => outside.transaction(context, task),
  };
  const pending = game.hooks.login === undefined ? true : game.hooks.login(request);
  return andThen<LoginResult>(pending, (result) => {
    if (!result || client.isClosed) return LOGIN_FAILED;
    if (result === true) return { ...earlier, dependsOnRoom };
    checkResult(result);
    if ("refuse" in result) return String(result.refuse ?? LOGIN_FAILED);
    // A game that takes the token as the account leaves both to the client, so these are no faults of the game.
    if (result.account === "" || (result.account?.length ?? 0) > MAX_ACCOUNT_LENGTH) return LOGIN_FAILED;
    return {
      name: cleanName(result.name ?? name),
      room: wellFormed(result.room) || room,
      account: result.account ?? account,
      data: mergeLoginData(data, result.data),
      dependsOnRoom,
      // A `login` that only repeats the room it was asked about leaves the choice open, and is asked again.
      isRoomFixed: earlier.isRoomFixed || (Boolean(result.room) && !(dependsOnRoom && result.room === room)),
    };
  });
}

/** An inner game's `login` adds its fields to the outer one's data, or replaces data that has no fields. */
function mergeLoginData(outer: unknown, inner: unknown): unknown {
  return isPlainObject(outer) && isPlainObject(inner) ? { ...outer, ...inner } : (inner ?? outer);
}

function isPlainObject(value: unknown): value is object {
  return typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/**
 * Throws for a result such as `{ error: "no" }` or an `Error`. Its author means a refusal, so it must not admit anyone.
 */
function checkResult(result: object): void {
  const isPlain = isPlainObject(result);
  const { account } = result as { account?: unknown };
  if (account !== undefined && typeof account !== "string")
    throw invalidArgument(`the account that login returns must be a string, but is ${describeValue(account)}`);
  const unknownKey = Object.keys(result).find((key) => !RESULT_KEYS.includes(key));
  if (isPlain && unknownKey === undefined) return;
  const found = isPlain ? `an object with ${unknownKey}` : describeValue(result);
  throw invalidArgument(
    `login returns true, false, { refuse } or { name, account, room, data }, but returned ${found}`,
  );
}

/** Works like `then`, but calls `next` at once for a value that is not a promise. */
function andThen<T>(
  value: T | PromiseLike<T>,
  next: (value: T) => LoginOutcome | Promise<LoginOutcome>,
): LoginOutcome | Promise<LoginOutcome> {
  return isThenable(value) ? Promise.resolve(value as PromiseLike<T>).then(next) : next(value);
}
