import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { WebSocketServer } from "ws";
import { SUBPROTOCOLS } from "../../sdk/core/url.ts";
import type { Attempt } from "../harness/attempt.ts";
import type { Variant } from "../variant.ts";
import type { Carrier } from "./carrier.ts";
import { DatagramCarrier } from "./datagram-carrier.ts";
import { StreamCarrier } from "./stream-carrier.ts";
import { UdpPort } from "./udp-port.ts";
import { WebSocketCarrier } from "./websocket-carrier.ts";

/** The fixed cookie that the runner gives out when it acts as a UDP server. */
export const COOKIE = "c00c1e5c00c1e5ed";

/** Listens on loopback when the runner acts as the server. `Dialer` is its counterpart for acting as a client. */
export class Acceptor {
  /** The accepted connections, oldest first. */
  readonly carriers: Carrier[] = [];
  port = 0;
  udp: UdpPort | undefined;
  private readonly attempt: Attempt;
  private readonly variant: Variant;
  private readonly address: string;

  static async open(attempt: Attempt, variant: Variant, address = "127.0.0.1", port = 0): Promise<Acceptor> {
    const acceptor = new Acceptor(attempt, variant, address);
    acceptor.port = await (variant.carrier === "datagram" ? acceptor.listenUdp(port) : acceptor.listenTcp(port));
    return acceptor;
  }

  private constructor(attempt: Attempt, variant: Variant, address: string) {
    this.attempt = attempt;
    this.variant = variant;
    this.address = address;
  }

  get scheme(): string {
    const { encoding, carrier } = this.variant;
    if (carrier === "websocket") return "ws";
    return `zstar${encoding === "binary" ? "+bin" : ""}${carrier === "datagram" ? "+udp" : ""}`;
  }

  get url(): string {
    return `${this.scheme}://${this.address}:${this.port}/`;
  }

  /**
   * Prepares for the next UDP handshake. A UDP port serves one connection at a time, so a case calls this again after
   * it has dropped a connection.
   */
  awaitOpen(): void {
    const { udp } = this;
    if (udp === undefined) return;
    udp.onPacket = (packet) => {
      if (packet.kind !== "open" || this.carriers.some((carrier) => (carrier as DatagramCarrier).id === packet.id)) {
        return;
      }
      if (packet.cookie !== COOKIE) {
        udp.send({ kind: "test", id: packet.id, cookie: COOKIE });
        return;
      }
      udp.onPacket = undefined;
      const carrier = new DatagramCarrier(this.attempt, udp, packet.id);
      carrier.transmit([]);
      udp.isLogged = false;
      this.add(carrier);
    };
  }

  private add(carrier: Carrier): void {
    this.carriers.push(carrier);
    this.attempt.wake();
  }

  private async listenTcp(port: number): Promise<number> {
    const server =
      this.variant.carrier === "websocket"
        ? this.webSocketServer()
        : createServer({ allowHalfOpen: true, noDelay: true }, (socket) => this.add(new StreamCarrier(socket, socket)));
    server.on("connection", (socket: Socket) => socket.unref());
    await once(server.listen(port, this.address), "listening");
    this.attempt.onEnd(() => void server.close());
    return (server.address() as AddressInfo).port;
  }

  private webSocketServer(): Server {
    const server = createHttpServer((_request, response) => response.writeHead(404).end());
    const handleProtocols = (asked: Set<string>): string | false =>
      [...asked].find((name) => Object.values(SUBPROTOCOLS).includes(name)) ?? false;
    new WebSocketServer({ server, handleProtocols })
      .on("error", () => {})
      .on("connection", (socket) => {
        socket.on("error", () => {}).pause();
        this.add(new WebSocketCarrier(socket, socket.protocol === SUBPROTOCOLS.binary ? "binary" : "text"));
      });
    return server;
  }

  private async listenUdp(port: number): Promise<number> {
    const udp = await UdpPort.listening(this.attempt, "", this.variant.encoding, this.address, port);
    this.udp = udp;
    this.awaitOpen();
    return udp.port;
  }
}
