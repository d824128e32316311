import type { Socket } from "node:net";
import { createServer, type Server } from "node:tls";

/**
 * Does the TLS handshake for the sockets on which the `ProtocolSniffer` has detected TLS. It uses a TLS server that
 * does not listen. A bare `TLSSocket` would be simpler. But once its handshake is done, it reports no errors, and it
 * buffers all the bytes that follow a corrupt record.
 */
export class TlsAcceptor {
  private readonly server: Server;
  /**
   * The callbacks of the handshakes in progress. The key is the socket's addresses, because a TLS socket shows nothing
   * else of the socket under it.
   */
  private readonly waiting = new Map<string, (secure: Socket) => void>();

  /** Throws if the key does not belong to the certificate. */
  constructor({ cert, key }: { cert: string | Uint8Array; key: string | Uint8Array }) {
    this.server = createServer({ cert: Buffer.from(cert), key: Buffer.from(key) }, (secure) => {
      const onSecure = this.waiting.get(endsOf(secure));
      this.waiting.delete(endsOf(secure));
      secure.on("error", () => secure.destroy());
      if (onSecure === undefined) secure.destroy();
      else onSecure(secure);
    });
    this.server.on("tlsClientError", (_error, secure) => secure.destroy());
  }

  /** Starts the handshake on a TCP socket. A local socket would not work, because it has no addresses. */
  accept(socket: Socket, onSecure: (secure: Socket) => void): void {
    const ends = endsOf(socket);
    this.waiting.set(ends, onSecure);
    socket.once("close", () => {
      if (this.waiting.get(ends) === onSecure) this.waiting.delete(ends);
    });
    this.server.emit("connection", socket);
  }
}

function endsOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}
