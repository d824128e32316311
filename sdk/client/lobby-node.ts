// The functions that find rooms, for Node.js. The browser's versions are in ../client-browser.ts, and share these types.

import type { Listing, RoomInfo } from "../core/api/lobby.ts";
import { systemClock } from "../core/clock.ts";
import { dial } from "../transport/dial.ts";
import { openerOf } from "./connect.ts";
import { joinFunction } from "./join.ts";
import type { JoinFunction, ListRoomsOptions, RoomList } from "./lobby-options.ts";
import { listRoomsBy, watchRoomsBy } from "./room-list.ts";

const open = openerOf(dial);

/**
 * Joins a room that exists, and never creates one. Name the room in the URL, or give a private room's `invitation`.
 *
 * @throws As {@link connect} does. The code is `refused` if there is no such room or it does not take the player, and
 * `unsupported` if the server has no lobby.
 *
 * @example
 * ```ts
 * const client = await joinRoom("ws://127.0.0.1:7777/", { invitation: "K7M2P-9XQ4D" });
 * ```
 */
export const joinRoom: JoinFunction<"joinRoom"> = joinFunction(open, "joinRoom");

/**
 * Creates a room, and joins it. The server names the room, unless the URL does. Read the name from `client.player.room`.
 *
 * @throws As {@link joinRoom} does. The code is also `refused` if the options are not valid, or the name is taken.
 *
 * @example
 * ```ts
 * const client = await createRoom("ws://127.0.0.1:7777/", { roomOptions: { stakes: 10 }, private: true });
 * console.log(`Tell your friends: ${client.player.invitation}`);
 * ```
 */
export const createRoom: JoinFunction<"createRoom"> = joinFunction(open, "createRoom");

/**
 * Joins the fullest listed room that has a free seat and suits the options, or else creates one. An account that has a
 * player in such a room gets that player back.
 *
 * @throws As {@link createRoom} does.
 *
 * @example
 * ```ts
 * const client = await joinOrCreate("ws://127.0.0.1:7777/", { roomOptions: { stakes: 10 } });
 * ```
 */
export const joinOrCreate: JoinFunction<"joinOrCreate"> = joinFunction(open, "joinOrCreate");

/**
 * Resolves to the rooms that have a listing, on all nodes of the server. It joins no room. `TheListing` is the type of
 * what the game sets as `room.listing`.
 *
 * @throws As {@link connect} does, and with the code `unsupported` if the server has no lobby.
 *
 * @example
 * ```ts
 * const rooms = await listRooms<{ stakes: number }>("ws://127.0.0.1:7777/", { filter: { stakes: { max: 50 } } });
 * for (const { name, players, listing } of rooms) console.log(name, players, listing.stakes);
 * ```
 */
export function listRooms<TheListing = Listing>(
  url: string | URL,
  options?: ListRoomsOptions<NoInfer<TheListing>>,
): Promise<RoomInfo<TheListing>[]> {
  return listRoomsBy(open, systemClock, url, options as ListRoomsOptions) as Promise<RoomInfo<TheListing>[]>;
}

/**
 * Like {@link listRooms}, but keeps the list up to date until it is closed, or until `signal` aborts.
 *
 * @example
 * ```ts
 * const list = await watchRooms("ws://127.0.0.1:7777/");
 * console.log(list.rooms);
 * list.onChange((rooms) => console.log(rooms));
 * ```
 */
export function watchRooms<TheListing = Listing>(
  url: string | URL,
  options?: ListRoomsOptions<NoInfer<TheListing>>,
): Promise<RoomList<TheListing>> {
  return watchRoomsBy(open, systemClock, url, options as ListRoomsOptions) as Promise<RoomList<TheListing>>;
}
