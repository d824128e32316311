import { isIPv4 } from "node:net";
import type { SocketAddress } from "../../protocol/datagram/listener.ts";
import { plainAddress } from "./ip-address.ts";
import { findLocalAddresses } from "./local-addresses.ts";
import { type OnDatagram, UdpSocket } from "./udp-socket.ts";

/** A port has at most this many sockets for single addresses. The system chooses how to answer for any further ones. */
const MAX_ADDRESSES = 256;
/** The machine's addresses are read again at most this often. */
const REFRESH_MS = 100;

/** A client's address, together with the address of this machine to which it has sent. */
interface Peer extends SocketAddress {
  readonly localAddress?: string;
}

/**
 * A listener's UDP port, which answers each client from the address that the client has asked (CAR-21).
 *
 * A socket on a wildcard address sends from whichever address the routing table prefers, and a client or its NAT drops
 * such an answer. Node.js cannot tell or set the local address of a single datagram (IP_PKTINFO). So on a wildcard
 * address the port also has a socket for each address of the machine. A datagram that reaches the wildcard socket shows
 * that there is a new address. Its client asks again, and by then the address has its socket.
 */
export class UdpPort {
  private readonly where: SocketAddress;
  private readonly onDatagram: OnDatagram;
  private readonly isWildcard: boolean;
  private readonly main: UdpSocket;
  private readonly byAddress = new Map<string, UdpSocket>();
  private refreshing: Promise<void> | undefined;
  private refreshTimer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(where: SocketAddress, onDatagram: OnDatagram) {
    this.where = where;
    this.onDatagram = onDatagram;
    this.isWildcard = where.address === "0.0.0.0" || where.address === "::";
    const onUnexpected: OnDatagram = (datagram, from) => {
      this.refreshSoon();
      onDatagram(datagram, { address: plainAddress(from.address), port: from.port });
    };
    this.main = new UdpSocket(where.address, this.isWildcard ? onUnexpected : onDatagram, {
      reuseAddr: this.isWildcard,
    });
  }

  async open(): Promise<void> {
    if (!this.isWildcard) return this.main.bind(this.where);
    // Sockets that share a port would also share it with another server, so an exclusive one checks that it is free.
    const probe = new UdpSocket(this.where.address, () => {});
    await probe.bind(this.where).finally(() => probe.close());
    await this.main.bind(this.where);
    await this.refresh();
  }

  /** Sends a datagram. `to` must be an object that `onDatagram` was given. */
  send(datagram: Uint8Array, to: Peer): void {
    const socket = to.localAddress === undefined ? undefined : this.byAddress.get(to.localAddress);
    if (socket !== undefined) socket.send(datagram, to);
    else if (this.where.address === "::" && isIPv4(to.address))
      this.main.send(datagram, { address: `::ffff:${to.address}`, port: to.port });
    else this.main.send(datagram, to);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.refreshTimer);
    await this.refreshing;
    await Promise.all([this.main, ...this.byAddress.values()].map((socket) => socket.close()));
  }

  private refreshSoon(): void {
    if (this.refreshTimer !== undefined || this.isClosed) return;
    this.refreshTimer = setTimeout(() => {
      this.refreshTimer = undefined;
      void this.refresh();
    }, REFRESH_MS);
  }

  private refresh(): Promise<void> {
    this.refreshing ??= this.followAddresses().finally(() => {
      this.refreshing = undefined;
    });
    return this.refreshing;
  }

  /** Opens a socket for each new address of the machine, and closes those of the addresses that it has lost. */
  private async followAddresses(): Promise<void> {
    const all = await findLocalAddresses(this.where.port);
    const wanted = new Set(all.filter((one) => this.where.address === "::" || isIPv4(one)).slice(0, MAX_ADDRESSES));
    for (const [address, socket] of this.byAddress) {
      if (wanted.has(address)) continue;
      this.byAddress.delete(address);
      await socket.close();
    }
    for (const address of wanted) if (!this.byAddress.has(address)) await this.openSocket(address);
  }

  private async openSocket(localAddress: string): Promise<void> {
    const onDatagram: OnDatagram = (datagram, { address, port }) => {
      const peer: Peer = { address, port, localAddress };
      this.onDatagram(datagram, peer);
    };
    const socket = new UdpSocket(localAddress, onDatagram, { reuseAddr: true });
    try {
      await socket.bind({ address: localAddress, port: this.where.port });
      this.byAddress.set(localAddress, socket);
    } catch {
      // A new IPv6 address cannot be used until the system has checked that it is unique. A later refresh tries again.
      await socket.close();
    }
  }
}
