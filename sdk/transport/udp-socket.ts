import { once } from "node:events";
import { isIPv6 } from "node:net";
import { DgramAsPromised, type SocketAsPromised } from "dgram-as-promised";
import type { SocketAddress } from "../../protocol/datagram/listener.ts";
import { ignore } from "./socket-carrier.ts";

/** The receive buffer has room for a burst from many peers while a tick runs. The system may grant less. */
const BUFFER_BYTES = 4 * 1024 * 1024;

export type OnDatagram = (datagram: Uint8Array, from: SocketAddress) => void;

interface UdpOptions {
  readonly onError?: (error: NodeJS.ErrnoException) => void;
  /** Lets other sockets that also have this option use the same port. */
  readonly reuseAddr?: boolean;
}

/** A UDP socket whose sends never throw, and which closes only when they have finished. */
export class UdpSocket {
  private readonly socket: SocketAsPromised;
  private readonly onError: (error: NodeJS.ErrnoException) => void;
  private sending = 0;
  private onSent: (() => void) | undefined;
  private closing: Promise<void> | undefined;

  constructor(address: string, onDatagram: OnDatagram, { onError = ignore, reuseAddr = false }: UdpOptions = {}) {
    this.socket = DgramAsPromised.createSocket({ type: isIPv6(address) ? "udp6" : "udp4", reuseAddr });
    this.onError = onError;
    // The library's `recv` is not used, because it misses every datagram that arrives while no call is pending.
    this.socket.socket.on("message", onDatagram).on("error", onError);
    this.socket.socket.once("listening", () => this.enlargeBuffer());
  }

  async bind(where: SocketAddress): Promise<void> {
    await this.socket.bind(where);
  }

  /** Receives datagrams from this peer only. The system then also reports when the peer's port is closed. */
  async connect({ address, port }: SocketAddress): Promise<void> {
    this.socket.socket.connect(port, address);
    await once(this.socket.socket, "connect");
  }

  /** Sends a datagram. A connected socket needs no `to`. */
  send(datagram: Uint8Array, to?: SocketAddress): void {
    if (this.closing !== undefined) return;
    this.sending++;
    // Without an address, the library passes its third argument on, which a connected socket reads as the length.
    const sent =
      to === undefined
        ? this.socket.send(datagram, 0, datagram.length as never)
        : this.socket.send(datagram, to.port, to.address);
    void sent.catch(this.onError).then(() => {
      this.sending--;
      if (this.sending === 0) this.onSent?.();
    });
  }

  close(): Promise<void> {
    this.closing ??= new Promise<void>((resolve) => {
      this.onSent = resolve;
      if (this.sending === 0) resolve();
    }).then(() => this.socket.close());
    return this.closing;
  }

  private enlargeBuffer(): void {
    try {
      this.socket.setRecvBufferSize(BUFFER_BYTES);
    } catch {
      // If the size is over the system's limit, Linux lowers it, but other systems throw. The default size then stays.
    }
  }
}
