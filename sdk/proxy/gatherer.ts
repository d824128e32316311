import type { HostLimits } from "../core/limits.ts";
import { messageOf } from "../core/printable.ts";
import type { ConnectionRegistry, Service } from "../transport/connection-registry.ts";
import type { ListenerContext } from "../transport/listener-context.ts";
import { Multiplexer } from "./multiplexer.ts";
import { Uplink } from "./uplink.ts";
import type { Upstream } from "./upstream.ts";

/** A proxy with one connection to its server. When that is lost, the next player brings a new one. */
export class Gatherer implements Service {
  readonly registry: ConnectionRegistry;
  private readonly context: ListenerContext<HostLimits>;
  private readonly upstream: Upstream;
  private readonly token: string | undefined;
  private readonly multiplexer: Multiplexer;
  private readonly stopping = new AbortController();
  private link: Uplink | undefined;
  private isLinking = false;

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
      onWanted: () => void this.relink(),
    });
    this.registry = this.multiplexer.registry;
  }

  /** The first link is made at once, so that a wrong URL or token shows when the proxy starts. */
  async start(): Promise<this> {
    await this.open().catch(async (error) => {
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
    await this.link?.close(reason);
  }

  private async relink(): Promise<void> {
    if (this.isLinking) return;
    this.isLinking = true;
    try {
      await this.open();
    } catch (error) {
      if (!this.stopping.signal.aborted) this.context.log({ level: "warn", message: messageOf(error) });
      this.multiplexer.dismiss("the proxy cannot reach its server");
    } finally {
      this.isLinking = false;
    }
  }

  private async open(): Promise<void> {
    await this.upstream.dial(this.stopping.signal, (carrier) => {
      this.link = new Uplink(this.multiplexer, this.upstream, carrier, this.token);
    });
    await this.link?.ready;
  }
}
