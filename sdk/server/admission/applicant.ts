import type { Refusal } from "../../core/refusal.ts";
import type { ConnectionInfo } from "../../transport/connection-info.ts";
import type { ServerContext } from "../context.ts";
import type { ListWatch } from "../lobby/list-watchers.ts";
import type { LivePlayer } from "../players/live-player.ts";
import type { RoomRegistry } from "../rooms/room-registry.ts";
import type { Drain } from "./drain.ts";
import type { PlayerStream } from "./player-stream.ts";
import type { ResumableSessions } from "./resumable-sessions.ts";

/**
 * A client that has greeted and waits for the answer. `PlayerConnection` implements this interface, and the steps of
 * admission use nothing else of that class.
 */
export interface Applicant {
  readonly stream: PlayerStream;
  /** What the listener knows about the client. For a player on a gathered link, that is only its address. */
  readonly info: Partial<ConnectionInfo>;
  readonly isClosed: boolean;
  /** Sends `error refused` and closes. A `Refusal` adds its code. It does nothing if the client has closed already. */
  refuse(reason: string | Refusal): void;
  /** Gives the client's further messages to a player, and logs the arrival. `arrival` is the wording for the log. */
  attach(player: LivePlayer, arrival: "joined from" | "is back, from" | "is taken over, from"): void;
  /** Makes this a connection that watches the list of rooms, and has no player. */
  attachWatch(watch: ListWatch): void;
}

/** The parts of a `GameHost` that admission uses. */
export interface AdmissionHost {
  readonly context: ServerContext;
  readonly roomRegistry: RoomRegistry;
  readonly sessions: ResumableSessions;
  readonly drain: Drain;
  nextPlayerId(): number;
}
