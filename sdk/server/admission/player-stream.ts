import type { Connection } from "../../connection/connection.ts";

/**
 * What a game server needs of the stream that carries one player's session. The stream is a `Connection` of the
 * player's own, or a `MuxedStream`, which is the player's share of a gathered link.
 */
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
  Partial<Pick<Connection, "backlogBytes" | "stuckSince" | "keepAlive">>;
