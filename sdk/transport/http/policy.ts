import type { ListenOptions } from "../listener.ts";
import { parseMountPath } from "./base-path.ts";
import { createOriginCheck, type OriginCheck } from "./origin.ts";
import { createProxyCheck, type ProxyCheck } from "./trusted-proxies.ts";

/** A listener's options `path`, `trustProxy` and `origins`, in the form in which each HTTP request needs them. */
export interface HttpPolicy {
  /** The path under which the listener is offered, with no slash at its end. It is empty for the root. */
  readonly mount: string;
  readonly isProxy: ProxyCheck;
  readonly accessOf: OriginCheck;
}

/** Throws a `TypeError` with the code `invalid-argument` for a bad option. */
export function createHttpPolicy(options: ListenOptions, listensOnLoopback: () => boolean): HttpPolicy {
  return {
    mount: parseMountPath(options.path),
    isProxy: createProxyCheck(options.trustProxy),
    accessOf: createOriginCheck(options.origins ?? [], listensOnLoopback),
  };
}
