import type { Encoding } from "../../protocol/codec.ts";
import type { ConnectOptions } from "../client/client.ts";
import { reach } from "../client/reach.ts";
import { CLIENT_LIMITS } from "../limits.ts";
import type { Carrier } from "../link/carrier.ts";
import { createEndpoint, type Endpoint } from "../link/endpoint.ts";
import { dial } from "../node/dial.ts";
import type { ListenerContext } from "../server/context.ts";
import { parseUrl, type Target } from "../url.ts";

/** How a proxy connects to its server. */
export interface UpstreamOptions {
  /** For a `ws` or `wss` URL; the others name theirs. Text by default. */
  encoding?: Encoding;
  /** Whom to trust over TLS, as for `connect`. */
  tls?: ConnectOptions["tls"];
}

/** The server behind a proxy. */
export class Upstream {
  readonly target: Target;
  readonly endpoint: Endpoint;
  private readonly tls: UpstreamOptions["tls"];

  /** Throws a `TypeError` for a bad URL. */
  constructor(url: string | URL, options: UpstreamOptions, { vocabulary, limits, clock }: ListenerContext) {
    // Shorter than a player's own patience, so that it hears why.
    const greetingMs = Math.min(limits.greetingMs, CLIENT_LIMITS.greetingMs / 2);
    this.target = parseUrl(url, options.encoding);
    this.endpoint = createEndpoint("client", vocabulary, { ...limits, greetingMs }, clock);
    this.tls = options.tls;
  }

  dial(signal: AbortSignal, onOpen: (carrier: Carrier) => void): Promise<void> {
    const { limits, clock } = this.endpoint;
    return reach(dial, this.target, { tls: this.tls, limits, signal, clock }, onOpen);
  }
}
