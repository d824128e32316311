import { createReader } from "../../protocol/codec.ts";
import { type Greeting, readGreeting, writeGreeting } from "../../protocol/greeting.ts";
import { direct, PORTABLE_MESSAGE_BYTES } from "../../protocol/message.ts";
import type { Decoded } from "../../protocol/reader.ts";
import { WireError } from "../../protocol/wire-error.ts";
import type { HostLimits } from "../limits.ts";
import type { Carrier } from "../link/carrier.ts";
import { PAIR_BYTES } from "../link/pair.ts";
import { Passage } from "../link/passage.ts";
import { asGreeting } from "../messages.ts";
import { messageOf } from "../printable.ts";
import type { ListenerContext } from "../server/context.ts";
import type { Reception, Service } from "../server/reception.ts";
import { Switchboard } from "./switchboard.ts";
import type { Upstream } from "./upstream.ts";

/** A program behind `inetd` or `socat` never greets, so the proxy waits only this long (ROUTE-16). */
const GREETING_MS = 2000;
const FAREWELL_MS = 1000;

/** A proxy with one connection to its server. When that is lost, the next player brings a new one. */
export class Gatherer implements Service {
  readonly reception: Reception;
  private readonly context: ListenerContext<HostLimits>;
  private readonly upstream: Upstream;
  private readonly token: string | undefined;
  private readonly board: Switchboard;
  private readonly stopping = new AbortController();
  private link: Passage | undefined;
  private linkGone: Promise<void> = Promise.resolve();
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

  async close(reason = "the proxy is stopping"): Promise<void> {
    this.stopping.abort();
    await this.reception.close(reason);
    const { link } = this;
    link?.close(direct("bye", "s", [reason.toWellFormed()]));
    const cancelTimer = this.context.clock.after(FAREWELL_MS, () => link?.destroy());
    await this.linkGone;
    cancelTimer();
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

  private open(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.upstream.dial(this.stopping.signal, (carrier) => this.attach(carrier, resolve, reject)).catch(reject);
    });
  }

  private attach(carrier: Carrier, onReady: () => void, onRefused: (error: Error) => void): void {
    const { endpoint, target } = this.upstream;
    const { clock, limits, log } = this.context;
    let isReady = false;
    let onGone = (): void => {};
    let why = "it closed the connection";
    const ready = (greeting: Greeting | undefined): void => {
      cancelTimer();
      this.adopt(greeting);
      if (!isReady) this.board.connect(link);
      isReady = true;
      onReady();
    };
    const receive = (decoded: Decoded): void => {
      const ofLink = decoded instanceof WireError || decoded.address + decoded.port > 0 ? undefined : decoded;
      if (ofLink?.name === "error" || (decoded instanceof WireError && decoded.fatal)) {
        why = decoded instanceof WireError ? `it does not speak z*: ${decoded.message}` : decoded.values.join(": ");
        if (decoded instanceof WireError || !isReady) link.close();
        else log({ level: "warn", message: `the server says of the gathered link: ${why}` });
      } else if (ofLink?.name === "olleh") {
        const olleh = asGreeting(ofLink);
        ready(olleh && readGreeting(olleh));
      } else {
        if (!isReady) ready(undefined);
        this.board.receive(decoded);
      }
    };
    const closed = (): void => {
      cancelTimer();
      onRefused(new Error(`${target.label} has not taken the gathered link: ${why}`));
      if (!isReady || this.stopping.signal.aborted) return;
      log({ level: "warn", message: `the gathered link to ${target.label} has ended: ${why}` });
      this.board.dismiss("the proxy has lost its server");
      this.board.disconnect();
    };
    const ended = (cause: string | undefined): void => {
      why = cause ?? why;
      link.close();
    };

    this.linkGone = new Promise((resolve) => {
      onGone = resolve;
    });
    const cancelTimer = clock.after(GREETING_MS, () => ready(undefined));
    const source = carrier.packets ? "packets" : "connection";
    const reader = createReader(target.encoding, { source, maxMessageBytes: limits.messageBytes + PAIR_BYTES });
    const events = { receive, closed, ended, drained: () => this.board.drained(), released: () => onGone() };
    const link = new Passage(endpoint, carrier, target.encoding, events, { reader });
    this.link = link;
    const options = new Map([["gather", "1"]]);
    if (this.token !== undefined) options.set("token", this.token);
    link.send(writeGreeting("hello", { name: "proxy", options }));
  }

  private adopt(greeting: Greeting | undefined): void {
    const { board, context } = this;
    const limit = Number(greeting?.options.get("limit")) || 0;
    board.name = greeting?.name || board.name;
    board.hasSessions = greeting?.options.get("gather") === "sessions";
    board.messageBytes = Math.min(context.limits.messageBytes, Math.max(PORTABLE_MESSAGE_BYTES, limit));
    if (greeting?.options.has("gather")) return;
    const doubt = "if it ignores addresses, it will take all players for one";
    context.log({ level: "warn", message: `the server has not confirmed the gathered link; ${doubt}` });
  }
}
