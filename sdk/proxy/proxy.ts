import { randomInt } from "node:crypto";
import { Impairment } from "../connection/simulation/impairment.ts";
import { HOST_LIMITS, type HostLimits, resolveLimits } from "../core/limits.ts";
import { checkOptions } from "../core/options.ts";
import { ConnectionRegistry, type Service } from "../transport/connection-registry.ts";
import { listen, serverClock } from "../transport/listen.ts";
import type { Listener, ListenOptions } from "../transport/listener.ts";
import { LISTEN_OPTIONS } from "../transport/listener.ts";
import { relayContext } from "./context.ts";
import { Gatherer } from "./gatherer.ts";
import { type CreateProxyTap, ProxyTaps } from "./proxy-taps.ts";
import { Relay, type RelayObserver } from "./relay.ts";
import { refuseLoop, Upstream, type UpstreamContext, type UpstreamOptions } from "./upstream.ts";

/** Options of {@link proxy}. */
export interface ProxyOptions extends ListenOptions {
  /** How to connect to the server. */
  upstream?: UpstreamOptions;
  /** Puts every player on one connection to the server. `token` must be the server's `gatherToken`. */
  gather?: boolean | { token?: string };
  /**
   * The names of messages to send as unreliable over UDP. A message that arrives as unreliable stays unreliable without
   * being named here, unless the standard requires that message to be reliable.
   */
  unreliable?: readonly string[];
  /** Milliseconds to add each way between the players and the proxy. */
  delayMs?: number;
  /** Adds a random delay of up to this many milliseconds to `delayMs`. */
  jitterMs?: number;
  /**
   * The share of packets to lose each way, from 0 to 1. On a stream, such as TCP, a lost packet causes a stall and no
   * data is lost.
   */
  loss?: number;
  /** Makes the losses and the jitter repeatable. */
  seed?: number;
  /** Changes to the default limits. The rates apply only with `gather`. */
  limits?: Partial<HostLimits>;
  /** Watches the bytes on all sockets, for `--trace`. @internal */
  tap?: CreateProxyTap | undefined;
}

/**
 * Starts a proxy in front of the server at a URL. Players can connect to the proxy over every carrier and in either
 * encoding, whichever ones the server speaks.
 *
 * @throws A `TypeError` with the code `invalid-argument` for a bad URL or option.
 * @throws An error with the system's code, such as `EADDRINUSE`, if the port cannot be opened.
 * @throws With `gather`, an error with the code `connect-failed` if the server cannot be reached or refuses the link.
 * @example
 * ```ts
 * // Players on port 4000 reach the server on port 3000 over a slow network.
 * const listener = await proxy("zstar://127.0.0.1:3000/", { port: 4000, delayMs: 100, loss: 0.02 });
 * console.log(listener.url);
 * ```
 */
export async function proxy(url: string | URL, options: ProxyOptions = {}): Promise<Listener> {
  checkOptions("proxy", options, {
    ...LISTEN_OPTIONS,
    limits: true,
    gather: true,
    upstream: true,
    unreliable: true,
    delayMs: true,
    jitterMs: true,
    loss: true,
    seed: true,
    tap: true,
  });
  const { gather = false, upstream = {}, unreliable, delayMs, jitterMs, loss, seed = randomInt(2 ** 32) } = options;
  const impairment = new Impairment({ delayMs, jitterMs, loss }, seed, serverClock);
  const network = delayMs || jitterMs || loss ? impairment : undefined;
  const taps = options.tap && new ProxyTaps(options.tap, network);
  const { listener } = await listen(
    options,
    (log): Service | Promise<Service> => {
      const context = { ...relayContext(resolveLimits(HOST_LIMITS, options.limits), log, unreliable), taps };
      if (gather === false) return relayService(url, upstream, context);
      return new Gatherer(context, new Upstream(url, upstream, context, true), gather === true ? {} : gather).start();
    },
    taps ?? network,
  );
  await refuseLoop(url, options, listener);
  return listener;
}

/**
 * Makes the service that gives each player a `Relay` of its own. The recorder uses it too, with an observer. @internal
 */
export function relayService(
  url: string | URL,
  options: UpstreamOptions,
  context: UpstreamContext,
  makeObserver?: () => RelayObserver | undefined,
): Service {
  const upstream = new Upstream(url, options, context);
  const registry: ConnectionRegistry = new ConnectionRegistry(
    context,
    "a proxy",
    (carrier, info) => new Relay(registry, upstream, carrier, info, makeObserver?.()),
  );
  return {
    registry,
    relayedAsset: (asked) => upstream.relayedAsset(asked),
    close: (reason = "the proxy is stopping") => registry.close(reason),
  };
}
