// The result of a login. It is declared here because a cluster's nodes pass it on together with a connection.

/** The result of a login: the room that the client enters, and who it is there. */
export interface Admission {
  readonly name: string;
  readonly account?: string | undefined;
  readonly room: string;
  readonly data?: unknown;
  /** The ticket for a seat in a match, if the client has one. */
  readonly ticket?: string | undefined;
  /** Whether a `login` has read the room's name, so that its verdict holds only for that room. */
  readonly dependsOnRoom?: boolean | undefined;
  /** Whether a `login` has chosen the room, so that the lobby may not choose another. */
  readonly isRoomFixed?: boolean | undefined;
  /** How far the lobby has come in finding the client a room, as JSON. */
  readonly search?: unknown;
}
