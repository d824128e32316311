import type { Connection } from "../../connection/connection.ts";

/** What a game needs of a player's connection, which can be its own or a share of a gathered link. */
export type PlayerStream = Pick<
  Connection,
  | "session"
  | "enqueue"
  | "accept"
  | "hold"
  | "heldBy"
  | "release"
  | "destroy"
  | "encoding"
  | "isBehind"
  | "isDatagram"
  | "source"
  | "releaseAfter"
  | "evict"
  | "ownBytes"
  | "sharedBytes"
  | "evictForMemory"
> &
  Partial<Pick<Connection, "backlogBytes" | "stuckSince">>;
