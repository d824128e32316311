// TLS for the links between nodes. Both ends prove that they have the cluster's secret, so no certificate is needed.
import { createHash } from "node:crypto";
import { connect, createServer, type Server, type TLSSocket } from "node:tls";

/**
 * The only suite, so that neither end can be talked into a handshake that does not use the secret. TLS 1.3 has no such
 * suite: there a peer with any certificate can decline the key.
 */
const SUITE = { ciphers: "ECDHE-PSK-CHACHA20-POLY1305", minVersion: "TLSv1.2", maxVersion: "TLSv1.2" } as const;

const keyOf = (secret: string): Buffer => createHash("sha256").update(secret).digest();

/** `secret` is asked for each handshake, since a Redis that has been flushed gets a new one. */
export function createTunnelServer(secret: () => string, onSecure: (socket: TLSSocket) => void): Server {
  const server = createServer({ ...SUITE, pskCallback: () => (secret() === "" ? null : keyOf(secret())) }, onSecure);
  return server.on("tlsClientError", (_error, socket) => socket.destroy());
}

export function dialTunnel({ host, port }: { host: string; port: number }, secret: string): TLSSocket {
  return connect({
    ...SUITE,
    host,
    port,
    pskCallback: () => ({ psk: keyOf(secret), identity: "zstar" }),
    checkServerIdentity: () => undefined,
  });
}
