import type { Endpoint } from "../connection/endpoint.ts";
import type { ListenerLimits } from "../core/limits.ts";
import type { Log } from "../core/log.ts";

/** What all parts of a server or a proxy share. */
export interface ListenerContext<Limits extends ListenerLimits = ListenerLimits> extends Endpoint<Limits> {
  readonly log: Log;
}
