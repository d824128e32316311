import type { Declarations } from "../../protocol/vocabulary.ts";
import type { NoMessages } from "../messages.ts";
import { DEFAULT_ROOM } from "./directory.ts";
import type { GameHost } from "./game-host.ts";
import type { Room } from "./room.ts";

/** A server's rooms, for code outside the game. */
export interface Rooms<State = unknown, Messages extends Declarations = NoMessages, Data = unknown> {
  /** The rooms that are open, by name. */
  readonly rooms: ReadonlyMap<string, Room<State, Messages, Data>>;
  /** The room with this name, `main` by default. It is made if need be, and never closes to make way for another. */
  room(name?: string): Room<State, Messages, Data>;
}

/** @internal */
export function roomsOf<State, Messages extends Declarations, Data>({
  directory,
}: GameHost): Rooms<State, Messages, Data> {
  const rooms: Rooms = { rooms: directory.rooms, room: (name = DEFAULT_ROOM) => directory.keep(name) };
  // The live classes are untyped inside; the game's own functions made the state and the data.
  return rooms as unknown as Rooms<State, Messages, Data>;
}
