// Reads what a client asks of the lobby in its greeting (spec/lobby.md).

import type { Greeting } from "../../../protocol/greeting.ts";
import type { RoomFilter } from "../../core/api/lobby.ts";
import { readJson } from "../../core/call-json.ts";
import { normalizeInvitation } from "../../core/invitation.ts";
import { FILTER_RULE, isFilter } from "./room-filter.ts";

/** The most characters in `roomFilter`, which is applied to every room, and in `roomOptions`, which a room keeps. */
const MAX_JSON_LENGTH = 4096;
const JOIN_KINDS = ["existing", "new", "private", "any", "takeover"] as const;

export interface RoomRequest {
  /** `list` asks for the list of rooms. The others are the values of `roomJoin`. */
  readonly kind: "list" | (typeof JOIN_KINDS)[number];
  readonly filter: RoomFilter | undefined;
  /** The parsed `roomOptions`, which the game's schema has not seen yet. */
  readonly options: unknown;
  /** An empty code leads to no private room, and is not held against a room that has been named. */
  readonly invitation: string | undefined;
}

/** Returns undefined if the greeting asks nothing of the lobby, and a string with the reason if it has to be refused. */
export function readRoomRequest({ options }: Greeting): RoomRequest | string | undefined {
  const isList = options.get("roomList") === "1";
  if (!isList && !options.has("roomJoin")) return undefined;
  const kind = isList ? "list" : JOIN_KINDS.find((known) => known === options.get("roomJoin"));
  if (kind === undefined) return `roomJoin is one of ${JOIN_KINDS.join(", ")}`;

  const parsed: { roomFilter?: unknown; roomOptions?: unknown } = {};
  for (const name of ["roomFilter", "roomOptions"] as const) {
    const json = options.get(name);
    if (json === undefined) continue;
    if (json.length > MAX_JSON_LENGTH) return `${name} has at most ${MAX_JSON_LENGTH} characters`;
    const read = readJson(json, name);
    if (read.problem !== undefined) return read.problem;
    parsed[name] = read.value;
  }
  const filter = parsed.roomFilter;
  if (filter !== undefined && !isFilter(filter)) return FILTER_RULE;
  const invitation = options.get("invitation");
  return {
    kind,
    filter,
    options: parsed.roomOptions,
    invitation: invitation && normalizeInvitation(invitation),
  };
}
