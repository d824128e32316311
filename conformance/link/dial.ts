import { randomBytes } from "node:crypto";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect as connectTcp, isIP } from "node:net";
import { connect as connectTls } from "node:tls";
import { WebSocket } from "ws";
import type { TlsTrust } from "../../sdk/core/url.ts";
import { SUBPROTOCOLS, type Target } from "../../sdk/core/url.ts";
import { explainDialFailure } from "../../sdk/transport/dial-with-timeout.ts";
import { NotApplicable, Unreachable, Violation } from "../talk/outcomes.ts";
import type { Trial } from "../talk/trial.ts";
import { describePackets } from "../wire/describe.ts";
import { NO_COOKIE, type Packet } from "../wire/packet.ts";
import { DatagramLink } from "./datagram-link.ts";
import type { Link } from "./link.ts";
import { StreamLink } from "./stream-link.ts";
import { type Arrival, UdpPort } from "./udp-port.ts";
import { WebSocketLink } from "./websocket-link.ts";

const ASK_AGAIN_MS = 250;

export const newId = (): string => randomBytes(8).toString("hex");

/** Opens connections to one server, for one trial. */
export class Dialer {
  readonly target: Target;
  readonly tls: { ca: Buffer | undefined; rejectUnauthorized: boolean };
  private readonly trial: Trial;

  constructor(trial: Trial, target: Target, { ca, rejectUnauthorized = true }: TlsTrust = {}) {
    this.trial = trial;
    this.target = target;
    this.tls = { ca: ca === undefined ? undefined : Buffer.from(ca), rejectUnauthorized };
  }

  async dial(label: string): Promise<Link> {
    if (this.target.carrier === "websocket") return this.dialWebSocket();
    if (this.target.carrier !== "udp") return this.dialStream();
    const port = await this.udpPort(label);
    const id = newId();
    await this.prove(port, id, await this.cookie(port, id));
    port.isLogged = false;
    return new DatagramLink(this.trial, port, id);
  }

  async udpPort(label = ""): Promise<UdpPort> {
    const { host, port, encoding } = this.target;
    return this.reach(async () => {
      const addresses = await lookup(host, { all: true });
      // UDP cannot try both families, and a server on `localhost` usually has IPv4.
      const { address } = addresses.reduce((best, other) => (other.family < best.family ? other : best));
      return UdpPort.aimedAt(this.trial, label, encoding, address, port);
    });
  }

  /** Sends a packet until one for its connection comes back. */
  async ask(port: UdpPort, packet: Packet): Promise<Arrival | undefined> {
    const since = port.watch();
    for (let waited = 0; waited < this.trial.timeoutMs; waited += ASK_AGAIN_MS) {
      const sentAt = performance.now();
      port.send(packet);
      const look = (): Arrival | boolean => since().find(({ id }) => id === packet.id) ?? port.isRefused;
      const answer = await this.trial.waitFor(look, ASK_AGAIN_MS);
      if (answer === true) throw this.unreachable({ code: "ECONNREFUSED" });
      if (answer === undefined) continue;
      port.roundTripMs = Math.min(port.roundTripMs || Number.POSITIVE_INFINITY, answer.at - sentAt + waited);
      return answer;
    }
    return undefined;
  }

  async cookie(port: UdpPort, id: string): Promise<string> {
    const answer = await this.ask(port, { kind: "open", id, cookie: NO_COOKIE });
    if (answer?.kind === "test") return answer.cookie;
    throw new Violation("UDP-4", "a test with the id of the open", describePackets(port.arrivals));
  }

  async prove(port: UdpPort, id: string, cookie: string): Promise<void> {
    const since = port.watch();
    const answer = await this.ask(port, { kind: "open", id, cookie });
    if (answer === undefined) throw new NotApplicable("it ignores a good cookie, as a server with no place left does");
    // An earlier `open` can still bring a `test`.
    if (await this.trial.waitFor(() => since().some(({ kind }) => kind === "data"))) return;
    throw new Violation("UDP-7", "a data packet, in answer to a good cookie", describePackets(since()));
  }

  private async dialStream(): Promise<Link> {
    const { carrier, secure, host, port } = this.target;
    const where = { allowHalfOpen: true, ...(carrier === "unix" ? { path: host } : { host, port }) };
    const socket = secure
      ? connectTls({ ...where, ...this.tls, servername: isIP(host) ? undefined : host })
      : connectTcp(where);
    const link = new StreamLink(socket, socket);
    await this.reach(
      (signal) => once(socket, secure ? "secureConnect" : "connect", { signal }),
      () => socket.destroy(),
    );
    socket.setNoDelay(true);
    return link;
  }

  private async dialWebSocket(): Promise<Link> {
    const { url, encoding } = this.target;
    // A server need not name a subprotocol for text, so none is asked for. The cases on CAR-7 do that.
    const protocols = encoding === "text" ? [] : [SUBPROTOCOLS.binary];
    const socket = new WebSocket(url, protocols, { ...this.tls, perMessageDeflate: false });
    socket.on("error", () => {}).once("open", () => socket.pause());
    await this.reach(
      (signal) => once(socket, "open", { signal }),
      () => socket.terminate(),
    );
    return new WebSocketLink(socket, encoding);
  }

  private async reach<T>(connect: (signal: AbortSignal) => Promise<T>, giveUp?: () => void): Promise<T> {
    const signal = AbortSignal.timeout(this.trial.timeoutMs);
    try {
      return await connect(signal);
    } catch (cause) {
      giveUp?.();
      throw this.unreachable(signal.aborted ? `no answer in ${this.trial.timeoutMs / 1000} s` : cause);
    }
  }

  private unreachable(cause: unknown): Unreachable {
    return new Unreachable(`cannot connect to ${this.target.label}: ${explainDialFailure(cause)}`);
  }
}
