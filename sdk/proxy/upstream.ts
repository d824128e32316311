import { lookup } from "node:dns/promises";
import type { Encoding } from "../../protocol/codec.ts";
import { invalidArgument } from "../../protocol/errors.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { createEndpoint, type Endpoint } from "../connection/endpoint.ts";
import { PAIR_BYTES } from "../connection/pair.ts";
import { CLIENT_LIMITS } from "../core/limits.ts";
import type { TlsTrust } from "../core/url.ts";
import { isLoopback, parseUrl, siteOf, type Target } from "../core/url.ts";
import { dial } from "../transport/dial.ts";
import { dialWithTimeout } from "../transport/dial-with-timeout.ts";
import { isAssetPath } from "../transport/http/media-types.ts";
import type { Listener, ListenOptions } from "../transport/listener.ts";
import type { ListenerContext } from "../transport/listener-context.ts";

/** How a proxy connects to its server. */
export interface UpstreamOptions {
  /** For a `ws` or `wss` URL; the others name theirs. Text by default. */
  encoding?: Encoding;
  /** Whom to trust over TLS, as for `connect`. */
  tls?: TlsTrust;
}

/** The server behind a proxy. */
export class Upstream {
  readonly target: Target;
  readonly endpoint: Endpoint;
  private readonly tls: UpstreamOptions["tls"];

  /** Throws a `TypeError` for a bad URL. */
  constructor(
    url: string | URL,
    options: UpstreamOptions,
    { vocabulary, limits, clock, scheduler, memory }: ListenerContext,
    isGathered = false,
  ) {
    // Shorter than a player's own patience, so that it hears why.
    const greetingMs = Math.min(limits.greetingMs, CLIENT_LIMITS.greetingMs / 2);
    const messageBytes = limits.messageBytes + (isGathered ? PAIR_BYTES : 0);
    this.target = parseUrl(url, options.encoding);
    const endpoint = createEndpoint("client", vocabulary, { ...limits, greetingMs, messageBytes }, clock, {
      forProgram: isGathered,
    });
    // A player pays for its own connection to the server too. A gathered link is nobody's own.
    this.endpoint = isGathered ? endpoint : { ...endpoint, scheduler, memory };
    this.tls = options.tls;
  }

  /** The relative URLs in the server's scene lead to the proxy's port, which passes them on. */
  relayedAsset(url: URL): URL | undefined {
    const site = siteOf(this.target);
    return site && isAssetPath(url.pathname)
      ? Object.assign(site, { pathname: url.pathname, search: url.search })
      : undefined;
  }

  dial(signal: AbortSignal, onOpen: (carrier: Carrier) => void): Promise<void> {
    const { limits, clock } = this.endpoint;
    return dialWithTimeout(dial, this.target, { tls: this.tls, limits, signal, clock }, onOpen);
  }
}

/** A proxy and its server have the same default port. If the server is down, the proxy would connect to itself for ever. */
export async function refuseLoop(url: string | URL, { udp }: ListenOptions, listener: Listener): Promise<void> {
  const { carrier, host, port, label } = parseUrl(url);
  if (port !== listener.port || carrier === "unix" || (carrier === "udp" && udp === false)) return;
  const own = parseUrl(listener.url).host;
  const addresses = await lookup(host, { all: true }).catch(() => []);
  if (!addresses.some(({ address }) => address === own || (/^(0\.0\.0\.0|::)$/.test(own) && isLoopback(address))))
    return;
  await listener.close();
  throw invalidArgument(`${label} is this proxy itself; start the server, and give the proxy another port`);
}
