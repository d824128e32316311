import type { Declarations } from "../../../protocol/vocabulary.ts";
import type { Room } from "../../core/api/room.ts";
import type { NoMessages } from "../../core/messages.ts";
import type { GameHost } from "../game-host.ts";
import { DEFAULT_ROOM } from "./room-registry.ts";

/** A server's rooms, for code outside the game. */
export interface Rooms<State = unknown, Messages extends Declarations = NoMessages, Data = unknown> {
  /** The rooms that are open, by name. */
  readonly rooms: ReadonlyMap<string, Room<State, Messages, Data>>;
  /** The room with this name, `main` by default. It then stays loaded. Without a store it is made if need be; with one, this throws unless it is here. */
  room(name?: string): Room<State, Messages, Data>;
  /** The same, but it loads the room from a store if need be. Undefined if another node has it. */
  open(name?: string): Promise<Room<State, Messages, Data> | undefined>;
}

/** @internal */
export function roomsOf<State, Messages extends Declarations, Data>(
  host: () => GameHost,
): Rooms<State, Messages, Data> {
  const rooms: Rooms = {
    get rooms() {
      return host().roomRegistry.rooms;
    },
    room: (name = DEFAULT_ROOM) => host().roomRegistry.pin(name),
    open: (name = DEFAULT_ROOM) => host().roomRegistry.loadAndPin(name),
  };
  // The live classes are untyped inside; the game's own functions made the state and the data.
  return rooms as unknown as Rooms<State, Messages, Data>;
}
