// What a game's `login` is given, and what it answers.

import type { NamedTransaction } from "../../core/api/named.ts";

/** What a client asks for when it connects. Its name, room, token, options and headers come from the client, which can lie. */
export interface LoginRequest {
  /** The name that the client gave, cleaned as for {@link Player.name}. It is empty if the client gave none. */
  readonly name: string;
  /**
   * The room that the client asks for. If the client leaves the choice to the server, this is the game's default room.
   * A `login` that has read it is then called once more, with the room that the server has chosen.
   */
  readonly room: string;
  /** The `token` option of the client's greeting. */
  readonly token: string | undefined;
  /** All the options of the client's greeting. */
  readonly options: ReadonlyMap<string, string>;
  /** The client's IP address. It is undefined on a local socket. */
  readonly address: string | undefined;
  /**
   * The headers of the HTTP request that opened a WebSocket, by their names in lower case. On any other carrier there
   * are none.
   */
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** In an inner game, the account that the outer game's `login` has named. Otherwise it is undefined. */
  readonly account: string | undefined;
  /** In an inner game, the data that the outer game's `login` has returned. Otherwise it is undefined. */
  readonly data: unknown;
  /**
   * Runs a transaction on the game's named objects, as `server.transaction` does. Its result is a copy, so it can be
   * returned as `data`.
   */
  readonly transaction: <T>(task: (transaction: NamedTransaction) => T) => Promise<T>;
}

/**
 * `true` admits and `false` refuses. An object admits with changes, or refuses with a reason that the client sees.
 *
 * `account` says who the client is, in 1 to 4,096 characters. It is never sent to a client. An account that comes to a
 * room again takes over the player that it has there.
 */
export type LoginResult<Data = unknown> =
  | boolean
  | { readonly name?: string; readonly account?: string; readonly room?: string; readonly data?: Partial<Data> }
  | { readonly refuse: string };

/** A client that has logged in, and is about to enter a room. */
export interface Candidate<Data = unknown> {
  /** The name that the player will have. */
  readonly name: string;
  /** The account that `login` has named, if any. */
  readonly account: string | undefined;
  /** What will be the player's `data`. */
  readonly data: Data;
}
