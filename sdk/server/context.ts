import type { Budget } from "../flow/budget.ts";
import type { ListenerLimits, ServerLimits } from "../limits.ts";
import type { Endpoint } from "../link/endpoint.ts";
import type { CompiledGame } from "./compile-game.ts";
import type { Log } from "./log.ts";

/** What all parts of a server or a proxy share. */
export interface ListenerContext<Limits extends ListenerLimits = ListenerLimits> extends Endpoint<Limits> {
  readonly log: Log;
}

/** What all parts of a game's server share. */
export interface ServerContext extends ListenerContext<ServerLimits> {
  readonly game: CompiledGame;
  readonly budget: Budget;
}
