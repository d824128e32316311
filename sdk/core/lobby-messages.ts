// The messages of a connection that lists rooms (spec/lobby.md). They are not in the catalogue, because no player's
// connection carries them.

import { direct, type Message } from "../../protocol/message.ts";
import type { Listing, RoomInfo } from "./api/lobby.ts";

export const LOBBY_MESSAGES = { roomInfo: "siiis", roomGone: "s", roomsEnd: "" } as const;

export function writeRoomInfo({ name, players, maxPlayers, locked, listing }: RoomInfo): Message {
  const limit = Number.isFinite(maxPlayers) ? maxPlayers : 0;
  return direct("roomInfo", LOBBY_MESSAGES.roomInfo, [name, players, limit, locked ? 1 : 0, JSON.stringify(listing)]);
}

/** Throws a `SyntaxError` if the listing is not JSON. */
export function readRoomInfo({ values }: Message): RoomInfo {
  const [name, players, limit, locked, json] = values as [string, number, number, number, string];
  const info = { name, players, maxPlayers: limit || Number.POSITIVE_INFINITY, listing: JSON.parse(json) as Listing };
  return locked === 0 ? info : { ...info, locked: true };
}
