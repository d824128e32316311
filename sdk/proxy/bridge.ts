import { randomBytes, timingSafeEqual } from "node:crypto";
import { basename } from "node:path";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { HOST_LIMITS, resolveLimits } from "../core/limits.ts";
import { messageOf } from "../core/printable.ts";
import { type ConnectionInfo, ConnectionRegistry } from "../transport/connection-registry.ts";
import { listen } from "../transport/listen.ts";
import type { Listener, ListenOptions } from "../transport/listener.ts";
import { relayContext } from "./context.ts";
import { ProxiedPlayer } from "./proxied-player.ts";
import { Relay } from "./relay.ts";
import { Upstream, type UpstreamOptions } from "./upstream.ts";

export interface Bridge extends Listener {
  /** Only a page that knows it can use the bridge, which would otherwise let any page reach any socket. */
  readonly secret: string;
}

/**
 * Serves the viewer, and carries it to servers and assets that a browser cannot reach by itself. A WebSocket's room is the
 * secret and a server's URL, and `/.zstar/asset` takes the secret and an asset's URL. A `script` is offered in the folder
 * that has the secret as its name.
 */
export async function bridge(
  options: ListenOptions,
  upstream: Pick<UpstreamOptions, "tls">,
  script?: string,
): Promise<Bridge> {
  const secret = randomBytes(18).toString("base64url");
  const isSecret = (given: string): boolean =>
    Buffer.byteLength(given) === secret.length && timingSafeEqual(Buffer.from(given), Buffer.from(secret));
  const { listener } = await listen({ ...options, udp: false }, (log) => {
    const context = relayContext(resolveLimits(HOST_LIMITS, undefined), log);
    const registry: ConnectionRegistry = new ConnectionRegistry(context, "zstar view", (carrier, info) => {
      const [given, url] = [info.room?.slice(0, secret.length) ?? "", info.room?.slice(secret.length) ?? ""];
      try {
        if (!isSecret(given)) throw new Error("open the address that zstar view has printed");
        return new Relay(registry, new Upstream(url, upstream, context), carrier, { ...info, room: undefined });
      } catch (error) {
        return new Unwelcome(registry, carrier, info, messageOf(error));
      }
    });
    const relayedAsset = ({ pathname, searchParams }: URL): URL | undefined => {
      const url = URL.parse(searchParams.get("url") ?? "");
      const isAllowed = pathname === "/.zstar/asset" && isSecret(searchParams.get("secret") ?? "");
      return isAllowed && url !== null && /^https?:$/.test(url.protocol) ? url : undefined;
    };
    const assets = script === undefined ? [] : [{ [`${secret}/${basename(script)}`]: script }];
    return { registry, relayedAsset, assets, close: (reason = "zstar view is stopping") => registry.close(reason) };
  });
  return { ...listener, secret };
}

class Unwelcome extends ProxiedPlayer {
  private readonly why: string;

  constructor(registry: ConnectionRegistry, carrier: Carrier, info: ConnectionInfo, why: string) {
    super(registry, carrier, info);
    this.why = why;
  }

  protected admit(): void {
    this.refuse(this.why);
  }

  deliver(): void {}

  settle(): void {}

  protected onLeft(): void {}
}
