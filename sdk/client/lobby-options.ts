// The public types of the functions that find a room. join.ts and room-list.ts implement them.

import type { Declarations } from "../../protocol/vocabulary.ts";
import type { AnyTypes, PartOf } from "../core/api/game-types.ts";
import type { Listing, RoomFilter, RoomInfo } from "../core/api/lobby.ts";
import type { Cancel } from "../core/clock.ts";
import type { NoMessages } from "../core/messages.ts";
import type { Client, ClientOf, ConnectOptions, MessagesOf, TypesOf } from "./client.ts";
import type { ClientEnding } from "./ending.ts";

/** What each function that finds a room takes besides the options of `connect`, given the game's types. */
export interface LobbyOptions<Types = AnyTypes> {
  /** The options of `joinRoom`. */
  joinRoom: {
    /** The code of a private room, as a person has typed it. The URL then need not name the room. */
    invitation?: string;
  };
  /** The options of `createRoom`. */
  createRoom: {
    /** The new room's options, which the game's `roomOptions` schema checks. */
    roomOptions?: PartOf<Types, "roomOptionsInput", unknown>;
    /** Keeps the room out of the list, and admits only players who have `client.player.invitation`. */
    private?: boolean;
  };
  /** The options of `joinOrCreate`. */
  joinOrCreate: {
    /** The options for a new room. Without a `filter`, an existing room must have been created with the same. */
    roomOptions?: PartOf<Types, "roomOptionsInput", unknown>;
    /** Selects the existing rooms that will do, by their listings. */
    filter?: RoomFilter;
  };
}

/** A function that is typed like `connect`, and has the further options `LobbyOptions[Name]`. */
export interface JoinFunction<Name extends keyof LobbyOptions> {
  /** Gives the client the types of the `messages` that it declares. */
  <const Messages extends Declarations = NoMessages>(
    url: string | URL,
    options?: ConnectOptions<Messages> & LobbyOptions[Name],
  ): Promise<Client<unknown, Messages>>;
  /** With `<typeof game>`, gives the client all the types of that game. */
  <TheGame extends { readonly name: string }>(
    url: string | URL,
    ...options: keyof MessagesOf<TheGame> extends never
      ? [options?: ConnectOptions & LobbyOptions<TypesOf<TheGame>>[Name]]
      : [
          options: ConnectOptions<MessagesOf<TheGame>> & {
            messages: MessagesOf<TheGame>;
          } & LobbyOptions<TypesOf<TheGame>>[Name],
        ]
  ): Promise<ClientOf<TheGame>>;
}

/** Options of `listRooms` and `watchRooms`. The game's `login` gets the name, the token and the options. */
export interface ListRoomsOptions<TheListing = Listing>
  extends Omit<ConnectOptions, "messages" | "resume" | "keepSession"> {
  /** Selects rooms by their listings. */
  filter?: { readonly [Key in keyof TheListing]?: RoomFilter[string] };
}

/** A list of rooms that stays up to date, which `watchRooms` makes. It connects again by itself after a break. */
export interface RoomList<TheListing = Listing> {
  /** The rooms. Each change makes a new array, in which a room that has not changed is the same object as before. */
  readonly rooms: readonly RoomInfo<TheListing>[];
  /** True from the moment the connection breaks until a new one has brought the list. `rooms` can be stale meanwhile. */
  readonly away: boolean;
  /** Listens for changes of `rooms` and of `away`. Returns a function that stops listening. */
  onChange(listener: (rooms: readonly RoomInfo<TheListing>[]) => void): Cancel;
  /**
   * Resolves when the list is no longer kept up to date: after `close`, after a refusal, or when no new connection could be
   * made within `limits.reconnectMs`. It never rejects.
   */
  readonly closed: Promise<ClientEnding>;
  /** Stops watching. */
  close(): Promise<void>;
}
