import type { HostLimits } from "../core/limits.ts";
import { messageOf } from "../core/printable.ts";
import type { ConnectionRegistry, Service } from "../transport/connection-registry.ts";
import type { ListenerContext } from "../transport/listener-context.ts";
import { Multiplexer } from "./multiplexer.ts";
import { Uplink } from "./uplink.ts";
import type { Upstream } from "./upstream.ts";

/**
 * The service behind `proxy(url, { gather })`, which puts all players on one connection to the server. It joins a
 * `Multiplexer`, which has the players, to an `Uplink`, which is that connection. If the uplink is lost, the next
 * player to arrive makes the proxy connect again.
 */
export class Gatherer implements Service {
  readonly registry: ConnectionRegistry;
  private readonly context: ListenerContext<HostLimits>;
  private readonly upstream: Upstream;
  private readonly token: string | undefined;
  private readonly multiplexer: Multiplexer;
  private readonly stopping = new AbortController();
  private uplink: Uplink | undefined;
  private isConnecting = false;

  constructor(context: ListenerContext<HostLimits>, upstream: Upstream, { token }: { token?: string }) {
    this.context = context;
    this.upstream = upstream;
    this.token = token;
    this.multiplexer = new Multiplexer(context, {
      name: "a proxy",
      farEnd: "the server",
      encoder: upstream.endpoint.encoder,
      encoding: upstream.target.encoding,
      defaultRoom: upstream.target.room,
      onLinkNeeded: () => void this.reconnect(),
    });
    this.registry = this.multiplexer.registry;
  }

  /**
   * Makes the first link without waiting for a player, so that a wrong URL or token is noticed when the proxy starts.
   */
  async start(): Promise<this> {
    await this.connect().catch(async (error) => {
      await this.close();
      throw error;
    });
    return this;
  }

  relayedAsset(asked: URL): URL | undefined {
    return this.upstream.relayedAsset(asked);
  }

  async close(reason = "the proxy is stopping"): Promise<void> {
    this.stopping.abort();
    await this.registry.close(reason);
    await this.uplink?.close(reason);
  }

  private async reconnect(): Promise<void> {
    if (this.isConnecting) return;
    this.isConnecting = true;
    try {
      await this.connect();
    } catch (error) {
      if (!this.stopping.signal.aborted) this.context.log({ level: "warn", message: messageOf(error) });
      this.multiplexer.dismiss("the proxy cannot reach its server");
    } finally {
      this.isConnecting = false;
    }
  }

  private async connect(): Promise<void> {
    await this.upstream.dial(undefined, this.stopping.signal, (carrier) => {
      this.uplink = new Uplink(this.multiplexer, this.upstream, carrier, this.token);
    });
    await this.uplink?.ready;
  }
}
