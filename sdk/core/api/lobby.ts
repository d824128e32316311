// The types of the lobby that servers and clients share (spec/lobby.md).

/** A value in a {@link Listing}: anything that JSON can hold. A field that is undefined is left out. */
export type ListingValue = string | number | boolean | null | undefined | readonly ListingValue[] | Listing;

/** What a game tells about a room in the list of rooms, such as `{ stakes: 10 }`. */
export type Listing = { readonly [key: string]: ListingValue };

/** A room in the list of rooms. */
export interface RoomInfo<TheListing = Listing> {
  /** The room's name, by which a client can join it. */
  readonly name: string;
  /** How many players the room has, including those who are away. */
  readonly players: number;
  /** How many players the room takes. It is Infinity if there is no limit. */
  readonly maxPlayers: number;
  /** What the game has set as `room.listing`. */
  readonly listing: TheListing;
  /** Present if the room takes no new players. */
  readonly locked?: true;
}

/** A value that a {@link RoomFilter} can ask for. */
export type FilterValue = string | number | boolean | null;

/**
 * Selects rooms by their listings. Each field gives the value that the listing must have, an array of the values that it
 * may have, or a range of numbers.
 *
 * @example
 * ```ts
 * const filter: RoomFilter = { map: ["desert", "harbour"], stakes: { max: 50 }, ranked: true };
 * ```
 */
export interface RoomFilter {
  /** The condition for the listing's field of this name. */
  readonly [key: string]:
    | FilterValue
    | readonly FilterValue[]
    | { readonly min?: number; readonly max?: number }
    | undefined;
}
