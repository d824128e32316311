import { lookup } from "node:dns/promises";
import type { Encoding } from "../../protocol/codec.ts";
import { invalidArgument } from "../../protocol/errors.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { createEndpoint, type Endpoint } from "../connection/endpoint.ts";
import { PAIR_BYTES } from "../connection/pair.ts";
import { CLIENT_LIMITS } from "../core/limits.ts";
import type { TlsTrust } from "../core/url.ts";
import { assetBaseUrl, encodePath, isLoopback, parseUrl, type Target } from "../core/url.ts";
import { dial } from "../transport/dial.ts";
import { dialWithTimeout } from "../transport/dial-with-timeout.ts";
import { isAssetPath } from "../transport/http/media-types.ts";
import type { Listener, ListenOptions } from "../transport/listener.ts";
import type { ListenerContext } from "../transport/listener-context.ts";
import type { ProxyTaps } from "./proxy-taps.ts";

/** How a proxy connects to its server. */
export interface UpstreamOptions {
  /** The encoding for a `ws` or `wss` URL, which is text by default. Any other URL's scheme names its encoding. */
  encoding?: Encoding;
  /** Which certificates to trust over TLS, as for `connect`. */
  tls?: TlsTrust;
}

/** A listener's context, with the taps of a proxy that traces. */
export type UpstreamContext = ListenerContext & { readonly taps?: ProxyTaps | undefined };

/** The server behind a proxy: its address, the limits for connections to it, and the way to open one. */
export class Upstream {
  readonly target: Target;
  readonly endpoint: Endpoint;
  /** The path under which the server lives. It is known once the server has answered a greeting. */
  basePath = "/";
  private readonly tls: UpstreamOptions["tls"];
  private readonly taps: ProxyTaps | undefined;

  /** Throws a `TypeError` for a bad URL. */
  constructor(
    url: string | URL,
    options: UpstreamOptions,
    { vocabulary, limits, clock, scheduler, memory, taps, createReader }: UpstreamContext,
    isGathered = false,
  ) {
    // The proxy must give up before the player's client does, so that it can still tell the player why.
    const greetingMs = Math.min(limits.greetingMs, CLIENT_LIMITS.greetingMs / 2);
    const messageBytes = limits.messageBytes + (isGathered ? PAIR_BYTES : 0);
    this.target = parseUrl(url, options.encoding);
    const endpoint = createEndpoint("client", vocabulary, { ...limits, greetingMs, messageBytes }, clock, {
      forProgram: isGathered,
    });
    // A relay's connection to the server shares the listener's scheduler and memory budget, so that its player is
    // charged for it. A gathered link belongs to no single player.
    this.endpoint = isGathered ? endpoint : { ...endpoint, scheduler, memory, createReader, sharesTime: true };
    this.tls = options.tls;
    this.taps = taps;
  }

  /**
   * Maps the URL of an asset at the proxy to its URL at the server. Clients resolve a scene's relative URLs against the
   * proxy.
   */
  relayedAsset(url: URL): URL | undefined {
    const site = assetBaseUrl(this.target);
    if (site === undefined || !isAssetPath(url.pathname)) return undefined;
    site.pathname = encodePath(this.basePath) + url.pathname.slice(1);
    site.search = url.search;
    return site;
  }

  /** Opens a connection for the player on the carrier `player`, or without one for a gathered link. */
  dial(player: Carrier | undefined, signal: AbortSignal, onOpen: (carrier: Carrier) => void): Promise<void> {
    const { limits, clock } = this.endpoint;
    const open = this.taps?.dialFor(dial, player) ?? dial;
    return dialWithTimeout(open, this.target, { tls: this.tls, limits, signal, clock }, onOpen);
  }
}

/**
 * Closes the listener and rejects if the server's URL leads to the listener itself. That happens easily, because a
 * proxy and a server have the same default port. If the server is down, the proxy gets that port, and would connect to
 * itself for ever.
 */
export async function refuseLoop(url: string | URL, { udp }: ListenOptions, listener: Listener): Promise<void> {
  const { carrier, host, port, label } = parseUrl(url);
  if (port !== listener.port || carrier === "unix" || (carrier === "udp" && udp === false)) return;
  const own = parseUrl(listener.url).host;
  const addresses = await lookup(host, { all: true }).catch(() => []);
  const listensEverywhere = own === "0.0.0.0" || own === "::";
  if (!addresses.some(({ address }) => address === own || (listensEverywhere && isLoopback(address)))) return;
  await listener.close();
  throw invalidArgument(`${label} is this proxy itself; start the server, and give the proxy another port`);
}
