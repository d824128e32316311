import { randomBytes, timingSafeEqual } from "node:crypto";
import { basename } from "node:path";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { HOST_LIMITS, resolveLimits } from "../core/limits.ts";
import { messageOf } from "../core/printable.ts";
import type { ConnectionInfo } from "../transport/connection-info.ts";
import { ConnectionRegistry } from "../transport/connection-registry.ts";
import { listen } from "../transport/listen.ts";
import type { Listener, ListenOptions } from "../transport/listener.ts";
import { relayContext } from "./context.ts";
import { ProxiedPlayer } from "./proxied-player.ts";
import { Relay } from "./relay.ts";
import { Upstream, type UpstreamOptions } from "./upstream.ts";

export interface Bridge extends Listener {
  /** A page must know this secret to use the bridge. Otherwise any web page could reach any socket through it. */
  readonly secret: string;
}

/**
 * Starts the local listener behind `zstar view`. It serves the browser viewer, and relays to servers and assets that a
 * browser cannot reach by itself.
 *
 * - To reach a server, the page opens a WebSocket whose room is the secret followed by the server's URL.
 * - To fetch an asset, the page asks for `/.zstar/asset?secret=...&url=...`.
 * - The file `script`, if there is one, is served from a folder whose name is the secret.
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
      const given = info.room?.slice(0, secret.length) ?? "";
      const url = info.room?.slice(secret.length) ?? "";
      try {
        if (!isSecret(given)) throw new Error("open the address that zstar view has printed");
        return new Relay(registry, new Upstream(url, upstream, context), carrier, {
          ...info,
          room: undefined,
          paths: undefined,
        });
      } catch (error) {
        return new RefusedPlayer(registry, carrier, info, messageOf(error));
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

/** A client with a wrong secret or a bad URL. It is refused with the reason as soon as it has greeted. */
class RefusedPlayer extends ProxiedPlayer {
  private readonly reason: string;

  constructor(registry: ConnectionRegistry, carrier: Carrier, info: ConnectionInfo, reason: string) {
    super(registry, carrier, info);
    this.reason = reason;
  }

  protected admit(): void {
    this.refuse(this.reason);
  }

  deliver(): void {}

  settle(): void {}

  protected onLeft(): void {}
}
