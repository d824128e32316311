import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { networkInterfaces } from "node:os";

/**
 * The multicast group, in the range that RFC 2365 leaves to each site. Datagrams are sent with a time to live of 1, so
 * no router passes them on.
 */
const GROUP = { address: "239.255.77.77", port: 7775 };

/**
 * Sends and receives announcements by IP multicast, for the `discover` option of `openPeers`. The network interfaces
 * are listed again for each announcement, so a network that comes up later is used too.
 */
export class Multicast {
  private readonly receiver: Socket;
  private readonly sender: Socket;
  private readonly host: string;
  private readonly joined = new Set<string>();
  private sending: Promise<void> | undefined;

  private constructor(receiver: Socket, sender: Socket, host: string) {
    this.receiver = receiver;
    this.sender = sender;
    this.host = host;
  }

  /**
   * Joins the multicast group. `sender` is the peer's own socket, so that an answer to an announcement reaches the
   * peer.
   */
  static async open(
    sender: Socket,
    host: string,
    onDatagram: (datagram: Buffer, from: { address: string; port: number }) => void,
  ): Promise<Multicast> {
    const receiver = createSocket({ type: "udp4", reuseAddr: true }, onDatagram);
    await once(receiver.bind(GROUP.port), "listening");
    receiver.on("error", () => {});
    const multicast = new Multicast(receiver, sender, host);
    multicast.join();
    return multicast;
  }

  /**
   * Sends a datagram to the group, or drops it if the previous one is still being sent. UDP may lose any datagram, so
   * callers already cope with a loss.
   */
  announce(datagram: Uint8Array): void {
    this.sending ??= this.sendOnEach(datagram).finally(() => {
      this.sending = undefined;
    });
  }

  async close(): Promise<void> {
    await this.sending;
    await once(this.receiver.close(), "close");
  }

  /** Sends on one interface after another, because the outgoing interface is a setting of the shared socket. */
  private async sendOnEach(datagram: Uint8Array): Promise<void> {
    for (const address of this.join()) {
      await new Promise((sent) => {
        this.sender.setMulticastInterface(address);
        this.sender.send(datagram, GROUP.port, GROUP.address, sent);
      }).catch(() => {});
    }
  }

  /**
   * Joins the group on each new interface, and returns the addresses of all usable interfaces. A failure to join is
   * ignored, because an interface may be going down or may not support multicast.
   */
  private join(): string[] {
    const addresses = Object.values(networkInterfaces())
      .flatMap((all) => all ?? [])
      .filter(({ family, address }) => family === "IPv4" && (this.host === "0.0.0.0" || this.host === address))
      .map(({ address }) => address);
    for (const address of this.joined) if (!addresses.includes(address)) this.joined.delete(address);
    for (const address of addresses.filter((one) => !this.joined.has(one))) {
      try {
        this.receiver.addMembership(GROUP.address, address);
        this.joined.add(address);
      } catch {}
    }
    return addresses;
  }
}
