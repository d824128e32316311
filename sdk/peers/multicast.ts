import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { networkInterfaces } from "node:os";

/** In the range that RFC 2365 leaves to each site. Datagrams go with a time to live of 1, so no router passes them on. */
const GROUP = { address: "239.255.77.77", port: 7775 };

/** Hears and makes announcements on every network that the machine is on at the time. */
export class Multicast {
  private readonly receiver: Socket;
  private readonly sender: Socket;
  private readonly host: string;
  private readonly joined = new Set<string>();
  private sending: Promise<void> | undefined;

  private constructor(receiver: Socket, sender: Socket, host: string) {
    [this.receiver, this.sender, this.host] = [receiver, sender, host];
  }

  /** Announcements leave by `mouth`, the peer's own socket, so that those who hear one can answer it. */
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

  /** One that comes while the last is still leaving is dropped, as the network might have. */
  announce(datagram: Uint8Array): void {
    this.sending ??= this.sendOnEach(datagram).finally(() => {
      this.sending = undefined;
    });
  }

  async close(): Promise<void> {
    await this.sending;
    await once(this.receiver.close(), "close");
  }

  /** In turn, since the interface is a setting of the socket. */
  private async sendOnEach(datagram: Uint8Array): Promise<void> {
    for (const address of this.join()) {
      await new Promise((sent) => {
        this.sender.setMulticastInterface(address);
        this.sender.send(datagram, GROUP.port, GROUP.address, sent);
      }).catch(() => {});
    }
  }

  /** Gives the addresses of the interfaces. One can be going down or have no multicast, which is no reason to stop. */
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
