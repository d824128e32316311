// What a game's `login` is given, and what it answers.

/** What a client asks for when it connects. Everything but `address` comes from the client, which can lie. */
export interface LoginRequest {
  /** The name that the client gave, cleaned as for {@link Player.name}. It is empty if the client gave none. */
  readonly name: string;
  /** The room that the client asks for. */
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
}

/** `true` admits and `false` refuses. An object admits with changes, or refuses with a reason that the client sees. */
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
