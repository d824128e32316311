import type { SocketAddress } from "../../protocol/datagram/listener.ts";
import { encodingOf, readPacket } from "../../protocol/datagram/packet-codec.ts";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { DatagramCarrier } from "../connection/carriers/datagram-carrier.ts";
import { formatHost } from "../core/url.ts";
import type { ConnectionInfo } from "../transport/connection-info.ts";
import type { Dial } from "../transport/dial-with-timeout.ts";
import type { ForwardDatagram, Interceptor } from "../transport/interceptor.ts";
import { type Direction, type Tap, type TapInfo, TappedCarrier, tappedDial } from "../transport/tap.ts";

/** Makes the tap for one side of a player's connection. Connections count from 1, and a gathered link has no number. */
export type CreateProxyTap = (connection: number | "link", side: "player" | "server", info: TapInfo) => Tap;

/** Anyone can send datagrams with new ids, so only this many of the latest are remembered. */
const MAX_UDP_CONNECTIONS = 1024;

/**
 * Taps all of a proxy's sockets, and gives a player's connection and the one to the server the same number. The taps are
 * next to the sockets, so they see the traffic after the delays and losses of a simulated network on the way out, and
 * before them on the way in.
 */
export class ProxyTaps implements Interceptor {
  private readonly createTap: CreateProxyTap;
  private readonly network: Interceptor | undefined;
  private readonly streamNumbers = new WeakMap<Carrier, number>();
  /** By the connection's id, with the one that was active last at the end. */
  private readonly udpConnections = new Map<string, { readonly number: number; readonly tap: Tap }>();
  private count = 0;

  constructor(createTap: CreateProxyTap, network: Interceptor | undefined) {
    this.createTap = createTap;
    this.network = network;
  }

  stream(carrier: Carrier, info: Pick<ConnectionInfo, "encoding" | "address">): Carrier {
    const { encoding, address } = info;
    const number = ++this.count;
    const tap = this.createTap(number, "player", { carrier: carrier.packets ? "websocket" : "tcp", encoding });
    tap.note(`${encoding} over ${carrier.packets ? "WebSocket" : "a stream"}, from ${address ?? "a local socket"}`);
    const tapped = new TappedCarrier(carrier, tap);
    const outermost = this.network?.stream(tapped, info) ?? tapped;
    this.streamNumbers.set(outermost, number);
    return outermost;
  }

  datagrams(forward: ForwardDatagram, direction: Direction): ForwardDatagram {
    const tapped =
      (next: ForwardDatagram): ForwardDatagram =>
      (datagram, peer) => {
        this.udpTapFor(datagram, peer).datagram(direction, datagram);
        next(datagram, peer);
      };
    const simulated = (next: ForwardDatagram): ForwardDatagram => this.network?.datagrams(next, direction) ?? next;
    return direction === "sent" ? simulated(tapped(forward)) : tapped(simulated(forward));
  }

  close(): void {
    this.network?.close();
  }

  /** Wraps the dial for the player on this carrier, or with no carrier for a gathered link. */
  dialFor(dial: Dial, player: Carrier | undefined): Dial {
    const connection = player === undefined ? "link" : this.numberOf(player);
    return tappedDial(dial, (target) => [this.createTap(connection, "server", target)]);
  }

  private numberOf(player: Carrier): number {
    const number =
      player instanceof DatagramCarrier ? this.udpConnections.get(player.id)?.number : this.streamNumbers.get(player);
    return number ?? ++this.count;
  }

  private udpTapFor(datagram: Uint8Array, { address, port }: SocketAddress): Tap {
    const { udpConnections } = this;
    const from = formatHost(address, port);
    // A datagram that is no packet has no id, so those of one address count as one connection.
    const key = readPacket(datagram)?.id ?? from;
    let connection = udpConnections.get(key);
    if (connection === undefined) {
      const encoding = encodingOf(datagram);
      const number = ++this.count;
      connection = { number, tap: this.createTap(number, "player", { carrier: "udp", encoding }) };
      connection.tap.note(`${encoding} over UDP, from ${from}`);
    }
    udpConnections.delete(key);
    udpConnections.set(key, connection);
    if (udpConnections.size > MAX_UDP_CONNECTIONS) udpConnections.delete(udpConnections.keys().next().value as string);
    return connection.tap;
  }
}
