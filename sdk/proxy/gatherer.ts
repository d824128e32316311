import type { HostLimits } from "../core/limits.ts";
import { messageOf } from "../core/printable.ts";
import type { ListenerContext } from "../transport/listener-context.ts";
import type { Reception, Service } from "../transport/reception.ts";
import { Switchboard } from "./switchboard.ts";
import { Uplink } from "./uplink.ts";
import type { Upstream } from "./upstream.ts";

/** A proxy with one connection to its server. When that is lost, the next player brings a new one. */
export class Gatherer implements Service {
  readonly reception: Reception;
  private readonly context: ListenerContext<HostLimits>;
  private readonly upstream: Upstream;
  private readonly token: string | undefined;
  private readonly board: Switchboard;
  private readonly stopping = new AbortController();
  private link: Uplink | undefined;
  private isLinking = false;

  constructor(context: ListenerContext<HostLimits>, upstream: Upstream, { token }: { token?: string }) {
    this.context = context;
    this.upstream = upstream;
    this.token = token;
    this.board = new Switchboard(context, {
      name: "a proxy",
      farEnd: "the server",
      packer: upstream.endpoint.packer,
      encoding: upstream.target.encoding,
      defaultRoom: upstream.target.room,
      onWanted: () => void this.relink(),
    });
    this.reception = this.board.reception;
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
    await this.reception.close(reason);
    await this.link?.close(reason);
  }

  private async relink(): Promise<void> {
    if (this.isLinking) return;
    this.isLinking = true;
    try {
      await this.open();
    } catch (error) {
      if (!this.stopping.signal.aborted) this.context.log({ level: "warn", message: messageOf(error) });
      this.board.dismiss("the proxy cannot reach its server");
    } finally {
      this.isLinking = false;
    }
  }

  private async open(): Promise<void> {
    await this.upstream.dial(this.stopping.signal, (carrier) => {
      this.link = new Uplink(this.board, this.upstream, carrier, this.token);
    });
    await this.link?.ready;
  }
}
