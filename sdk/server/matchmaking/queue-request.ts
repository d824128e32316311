// Decides how a player who enters a queue waits there. It calls the queue's functions and checks what they return.

import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import type { Player, Room } from "../../core/api/room.ts";
import { notAsync } from "../../core/guard.ts";
import { isPartySize, PARTY_OPTION, partySizeOf } from "../../core/queue-messages.ts";
import { Refusal } from "../../core/refusal.ts";
import type { QueueRequest, QueueRules } from "./queue.ts";

/** The most characters in a group or in a party's id. A game may take either from the client. */
const MAX_KEY_LENGTH = 200;

/** What decides which matches a waiting player can have. It is stored with the queue. */
export interface Placement {
  readonly group: string | undefined;
  /** Undefined in a queue that does not use skill. */
  readonly skill: number | undefined;
  /** Undefined for a single player. */
  readonly party: Party | undefined;
}

export interface Party {
  readonly id: string;
  readonly size: number;
}

/** Throws a `Refusal` if the player cannot wait in this queue. Any other error is a fault of the game. */
export function placePlayer(
  rules: QueueRules,
  room: Room,
  { name, account, data }: Player,
  options: ReadonlyMap<string, string>,
): Placement {
  const request: QueueRequest = { name, account, data, options, named: room.named.bind(room) };
  const party = partyOf(rules, request);
  const tooLarge = party && whyTooLarge(rules, party);
  if (tooLarge !== undefined) throw new Refusal("party-too-large", tooLarge);
  return { group: groupOf(rules, request), skill: skillOf(rules, request), party };
}

/** The reason why a party cannot wait in this queue, or undefined if it can. */
export function whyTooLarge({ maxPartySize }: QueueRules, { size }: Party): string | undefined {
  if (size <= maxPartySize) return undefined;
  const limit = maxPartySize === 1 ? "no parties" : `parties of at most ${maxPartySize}`;
  return `a party of ${size} is too large: this queue takes ${limit}`;
}

function groupOf({ key, group }: QueueRules, request: QueueRequest): string | undefined {
  const result = notAsync("a queue's group", group?.(request));
  if (result === undefined) return undefined;
  if (typeof result !== "string") throw badResult(key, "group", "a string or undefined", result);
  return checkKey("a group", result);
}

function skillOf({ key, skill }: QueueRules, request: QueueRequest): number | undefined {
  if (skill === undefined) return undefined;
  const result = notAsync("a queue's skill", skill(request));
  // The bound keeps the sums and squares of skills finite.
  if (typeof result === "number" && Math.abs(result) <= Number.MAX_SAFE_INTEGER) return result;
  throw badResult(key, "skill", "a number within the safe integers' range", result);
}

function partyOf({ key, party }: QueueRules, request: QueueRequest): Party | undefined {
  const code = request.options.get(PARTY_OPTION);
  if (party === undefined) {
    if (code === undefined) return undefined;
    const size = partySizeOf(code);
    if (size === undefined) throw new Refusal("bad-party", "that is not a party's code");
    return size === 1 ? undefined : { id: code, size };
  }
  if (code !== undefined) throw new Refusal("bad-party", "this game makes its own parties, and takes no party code");
  const result = notAsync("a queue's party", party(request));
  if (result === undefined) return undefined;
  if (typeof result?.id !== "string" || !isPartySize(result.size))
    throw badResult(key, "party", "undefined, or a string as id and a whole number from 1 as size", result);
  return result.size === 1 ? undefined : { id: checkKey("a party's id", result.id), size: result.size };
}

function checkKey(what: string, key: string): string {
  if (key.length > MAX_KEY_LENGTH) throw new Refusal("too-long", `${what} has at most ${MAX_KEY_LENGTH} characters`);
  return key.toWellFormed();
}

function badResult(queue: string, name: string, expected: string, result: unknown): TypeError {
  return invalidArgument(
    `the ${name} of the queue ${queue} must return ${expected}, but returned ${describeValue(result)}`,
  );
}
