import type { ServerLimits } from "../limits.ts";
import type { Endpoint } from "../link/connection.ts";
import type { CompiledGame } from "./compile-game.ts";
import type { Log } from "./log.ts";

/** What all parts of one server share. */
export interface ServerContext extends Endpoint<ServerLimits> {
  readonly game: CompiledGame;
  readonly log: Log;
}
