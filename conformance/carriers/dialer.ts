import { randomBytes } from "node:crypto";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect as connectTcp, isIP } from "node:net";
import { connect as connectTls } from "node:tls";
import { WebSocket } from "ws";
import type { TlsTrust } from "../../sdk/core/url.ts";
import { SUBPROTOCOLS, type Target } from "../../sdk/core/url.ts";
import { explainDialFailure } from "../../sdk/transport/dial-with-timeout.ts";
import type { Attempt } from "../harness/attempt.ts";
import { NotApplicable, Unreachable, Violation } from "../harness/outcomes.ts";
import { describePackets } from "../wire/describe.ts";
import { NO_COOKIE, type Packet } from "../wire/packet.ts";
import type { Carrier } from "./carrier.ts";
import { DatagramCarrier } from "./datagram-carrier.ts";
import { StreamCarrier } from "./stream-carrier.ts";
import { type Arrival, UdpPort } from "./udp-port.ts";
import { WebSocketCarrier } from "./websocket-carrier.ts";

const ASK_AGAIN_MS = 250;

export const newId = (): string => randomBytes(8).toString("hex");

/** Opens connections to one server during one attempt. The UDP cases also call the steps of the handshake directly. */
export class Dialer {
  readonly target: Target;
  readonly tls: { ca: Buffer | undefined; rejectUnauthorized: boolean };
  private readonly attempt: Attempt;

  constructor(attempt: Attempt, target: Target, { ca, rejectUnauthorized = true }: TlsTrust = {}) {
    this.attempt = attempt;
    this.target = target;
    this.tls = { ca: ca === undefined ? undefined : Buffer.from(ca), rejectUnauthorized };
  }

  async dial(label: string): Promise<Carrier> {
    if (this.target.carrier === "websocket") return this.dialWebSocket();
    if (this.target.carrier !== "udp") return this.dialStream();
    const port = await this.udpPort(label);
    const id = newId();
    await this.prove(port, id, await this.cookie(port, id));
    port.isLogged = false;
    return new DatagramCarrier(this.attempt, port, id);
  }

  async udpPort(label = ""): Promise<UdpPort> {
    const { host, port, encoding } = this.target;
    return this.withTimeout(async () => {
      const addresses = await lookup(host, { all: true });
      // With UDP there is no simple way to try both address families, and a server on `localhost` usually has IPv4.
      const { address } = addresses.reduce((best, other) => (other.family < best.family ? other : best));
      return UdpPort.connect(this.attempt, label, encoding, address, port);
    });
  }

  /** Sends a packet repeatedly until a packet with the same connection id comes back, or the timeout passes. */
  async ask(port: UdpPort, packet: Packet): Promise<Arrival | undefined> {
    const since = port.watch();
    for (let waited = 0; waited < this.attempt.timeoutMs; waited += ASK_AGAIN_MS) {
      const sentAt = performance.now();
      port.send(packet);
      const poll = (): Arrival | boolean => since().find(({ id }) => id === packet.id) ?? port.isRefused;
      const answer = await this.attempt.waitFor(poll, ASK_AGAIN_MS);
      if (answer === true) throw this.unreachable({ code: "ECONNREFUSED" });
      if (answer === undefined) continue;
      port.roundTripMs = Math.min(port.roundTripMs || Number.POSITIVE_INFINITY, answer.at - sentAt + waited);
      return answer;
    }
    return undefined;
  }

  /** The first step of the UDP handshake: sends an `open`, and returns the cookie from the server's `test`. */
  async cookie(port: UdpPort, id: string): Promise<string> {
    const answer = await this.ask(port, { kind: "open", id, cookie: NO_COOKIE });
    if (answer?.kind === "test") return answer.cookie;
    throw new Violation("UDP-4", "a test packet with the same id as the open packet", describePackets(port.arrivals));
  }

  /** The second step of the UDP handshake: sends the cookie back, and waits for the first `data` packet. */
  async prove(port: UdpPort, id: string, cookie: string): Promise<void> {
    const since = port.watch();
    const answer = await this.ask(port, { kind: "open", id, cookie });
    if (answer === undefined) throw new NotApplicable("it ignores a valid cookie, which a full server may do");
    // The first answer may be a late `test` for an earlier `open`, so keep waiting for `data`.
    if (await this.attempt.waitFor(() => since().some(({ kind }) => kind === "data"))) return;
    throw new Violation("UDP-7", "a data packet, in answer to a valid cookie", describePackets(since()));
  }

  private async dialStream(): Promise<Carrier> {
    const { carrier, secure, host, port } = this.target;
    const where = { allowHalfOpen: true, ...(carrier === "unix" ? { path: host } : { host, port }) };
    const socket = secure
      ? connectTls({ ...where, ...this.tls, servername: isIP(host) ? undefined : host })
      : connectTcp(where);
    const stream = new StreamCarrier(socket, socket);
    await this.withTimeout(
      (signal) => once(socket, secure ? "secureConnect" : "connect", { signal }),
      () => socket.destroy(),
    );
    socket.setNoDelay(true);
    return stream;
  }

  private async dialWebSocket(): Promise<Carrier> {
    const { url, encoding } = this.target;
    // A server need not name a subprotocol for text, so the runner asks for none. The CAR-7 case tests subprotocols.
    const protocols = encoding === "text" ? [] : [SUBPROTOCOLS.binary];
    const socket = new WebSocket(url, protocols, { ...this.tls, perMessageDeflate: false });
    socket.on("error", () => {}).once("open", () => socket.pause());
    await this.withTimeout(
      (signal) => once(socket, "open", { signal }),
      () => socket.terminate(),
    );
    return new WebSocketCarrier(socket, encoding);
  }

  private async withTimeout<T>(connect: (signal: AbortSignal) => Promise<T>, giveUp?: () => void): Promise<T> {
    const signal = AbortSignal.timeout(this.attempt.timeoutMs);
    try {
      return await connect(signal);
    } catch (cause) {
      giveUp?.();
      throw this.unreachable(signal.aborted ? `no answer in ${this.attempt.timeoutMs / 1000} s` : cause);
    }
  }

  private unreachable(cause: unknown): Unreachable {
    return new Unreachable(`cannot connect to ${this.target.label}: ${explainDialFailure(cause)}`);
  }
}
