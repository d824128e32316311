import type { Endpoint } from "../connection/endpoint.ts";
import type { ListenerLimits } from "../core/limits.ts";
import type { Log } from "../core/log.ts";

/** What all the parts of one server or proxy share: the `Endpoint` of its connections, and its log. */
export interface ListenerContext<Limits extends ListenerLimits = ListenerLimits> extends Endpoint<Limits> {
  readonly log: Log;
}
