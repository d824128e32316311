import type { Socket } from "node:net";
import { createServer, type Server } from "node:tls";

/**
 * Takes the sockets that open with TLS. A bare `TLSSocket` would be simpler, but after its handshake that reports no
 * error, and buffers all that follows a corrupt record.
 */
export class TlsAcceptor {
  private readonly server: Server;
  /** By the socket's two ends, which is all that the secure socket shows of the one under it. */
  private readonly waiting = new Map<string, (secure: Socket) => void>();

  /** Throws if the certificate and the key are no pair. */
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

  /** For a TCP socket. */
  take(socket: Socket, onSecure: (secure: Socket) => void): void {
    const ends = endsOf(socket);
    this.waiting.set(ends, onSecure);
    socket.once("close", () => this.waiting.get(ends) === onSecure && this.waiting.delete(ends));
    this.server.emit("connection", socket);
  }
}

function endsOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}
