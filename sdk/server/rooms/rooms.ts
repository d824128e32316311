import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import type { Declarations } from "../../../protocol/vocabulary.ts";
import type { AnyTypes, GameTypes } from "../../core/api/game-types.ts";
import type { Player, Room } from "../../core/api/room.ts";
import type { NoMessages } from "../../core/messages.ts";
import { wellFormed } from "../../core/well-formed.ts";
import type { GameHost } from "../game-host.ts";
import { type NamedAccess, namedAccessOf } from "../outside/server-named.ts";
import { DEFAULT_ROOM } from "./room-registry.ts";

/** A server's rooms and named objects, for code outside the game. */
export interface Rooms<
  State = unknown,
  Messages extends Declarations = NoMessages,
  Data = unknown,
  Types extends GameTypes = AnyTypes,
> extends NamedAccess {
  /** The rooms that are in this process's memory, by name. Matchmaking queues are not among them. */
  readonly rooms: ReadonlyMap<string, Room<State, Messages, Data, Types>>;
  /**
   * Returns an account's players in those rooms, each with its room.
   *
   * @example
   * ```ts
   * for (const { player } of server.playersOf("ada")) player.chat("Your gems have arrived.");
   * ```
   */
  playersOf(account: string): { room: Room<State, Messages, Data, Types>; player: Player<Messages, Data, Types> }[];
  /**
   * Returns the room with this name, `main` by default, which then stays in memory. A server without a store creates
   * the room if need be. On a server with a store the room must be loaded already, which {@link Rooms.open} does.
   *
   * @throws An error with the code `invalid-argument` for a name that no room can have, `room-not-loaded` if the server
   * has a store and the room is not in memory, `limit-reached` if there is no place for another room, or `closed` if
   * the server has closed. It also throws what the game's `state` or `onCreate` throws.
   * @example
   * ```ts
   * server.room("lobby").chat("The server restarts in five minutes.");
   * ```
   */
  room(name?: string): Room<State, Messages, Data, Types>;
  /**
   * Like {@link Rooms.room}, but loads the room from the store if need be, and waits for its `onCreate`. Resolves to
   * undefined if another node of the cluster has the room.
   *
   * @throws Rejects with the code `invalid-argument`, `limit-reached` or `closed` as {@link Rooms.room} throws them,
   * with `room-gone` for a match that does not exist, or with what the game's `state`, `migrate` or `onCreate` throws.
   * @example
   * ```ts
   * const room = await server.open("lobby");
   * await room?.transaction(() => room.chat("Welcome back."));
   * ```
   */
  open(name?: string): Promise<Room<State, Messages, Data, Types> | undefined>;
}

/**
 * Makes the `Rooms` of a server. `host` is a function because the test server replaces its host when it restarts.
 *
 * @internal
 */
export function roomsOf<State, Messages extends Declarations, Data, Types extends GameTypes = AnyTypes>(
  host: () => GameHost,
): Rooms<State, Messages, Data, Types> {
  const rooms: Rooms = {
    ...namedAccessOf(host),
    get rooms() {
      return host().roomRegistry.gameRooms;
    },
    playersOf(account) {
      // Undefined would match every guest.
      if (typeof account !== "string") throw invalidArgument(`an account is a string, not ${describeValue(account)}`);
      return [...host().roomRegistry.gameRooms.values()].flatMap((room) =>
        [...room.players]
          .filter((player) => player.account === account && !player.hasLeft)
          .map((player) => ({ room, player })),
      );
    },
    room: (name = DEFAULT_ROOM) => host().roomRegistry.pin(wellFormed(name)),
    open: (name = DEFAULT_ROOM) => host().roomRegistry.loadAndPin(wellFormed(name)),
  };
  // `LiveRoom` does not know the game's types. The cast is safe because the game's own functions made the state and the
  // data.
  return rooms as unknown as Rooms<State, Messages, Data, Types>;
}
