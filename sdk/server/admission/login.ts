import { invalidArgument } from "../../../protocol/errors.ts";
import type { Greeting } from "../../../protocol/greeting.ts";
import { describeValue } from "../../../protocol/validate.ts";
import { isThenable } from "../../core/guard.ts";
import { cleanName } from "../../core/player-name.ts";
import type { Admission } from "../../transport/connection-registry.ts";
import type { ServerContext } from "../context.ts";
import type { LoginResult } from "../game.ts";
import { DEFAULT_ROOM, gameKeyOf, type RoomRegistry } from "../rooms/room-registry.ts";

export interface Applicant {
  isGone(): boolean;
  refuse(reason: string): void;
  enter(admission: Admission): unknown;
}

type Next = (admitted: Admission) => unknown;

/** Asks the games' logins, and ends in `enter` or `refuse`. Throws or rejects if one of them does. */
export function logIn(
  roomRegistry: RoomRegistry,
  { name, options }: Greeting,
  { room, address }: { room: string; address: string | undefined },
  applicant: Applicant,
): unknown {
  const decide = (verdict: LoginResult, asked: Admission, next: Next): unknown => {
    if (applicant.isGone()) return undefined;
    if (verdict === true) return next({ name: asked.name, room: asked.room });
    if (!verdict) return applicant.refuse("the login failed");
    checkVerdict(verdict);
    if ("refuse" in verdict) return applicant.refuse(String(verdict.refuse ?? "the login failed"));
    return next({ ...verdict, name: cleanName(verdict.name ?? asked.name), room: verdict.room || asked.room });
  };
  const ask = ({ game }: ServerContext, asked: Admission, next: Next): unknown => {
    const request = { name: asked.name, room: asked.room, token: options.get("token"), options, address };
    const verdict = game.hooks.login === undefined ? true : game.hooks.login(request);
    return isThenable(verdict) ? verdict.then((result) => decide(result, asked, next)) : decide(verdict, asked, next);
  };
  // A ticket stands for the login that its queue has had.
  const match = roomRegistry.matchOf(room);
  if (match?.ticket !== undefined) return applicant.enter({ name: "", room: match.room, ticket: match.ticket });
  const outer = roomRegistry.gameContextOf(DEFAULT_ROOM);
  return ask(outer, { name: cleanName(name), room }, (admitted) => {
    const [inner, key] = [roomRegistry.gameContextOf(admitted.room), gameKeyOf(admitted.room)];
    if (inner === outer) return applicant.enter(admitted);
    // That game's login chooses among its own rooms.
    return ask(inner, admitted, (last) =>
      applicant.enter(gameKeyOf(last.room) === key ? last : { ...last, room: `${key}/${last.room}` }),
    );
  });
}

/** A result such as `{ error: "no" }` or an `Error` means no, and must not admit anyone. */
function checkVerdict(verdict: object): void {
  const isPlain = typeof verdict === "object" && [Object.prototype, null].includes(Object.getPrototypeOf(verdict));
  const stray = Object.keys(verdict).find((key) => !["name", "room", "data", "refuse"].includes(key));
  if (isPlain && stray === undefined) return;
  const found = isPlain ? `an object with ${stray}` : describeValue(verdict);
  throw invalidArgument(`login returns true, false, { refuse } or { name, room, data }, but returned ${found}`);
}
