// TLS for the tunnels between nodes. The cluster's secret is a pre-shared key that both ends must have, so no
// certificate is needed.
import { createHash } from "node:crypto";
import { connect, createServer, type Server, type TLSSocket } from "node:tls";

/**
 * Only this cipher suite is allowed, so that a peer cannot negotiate a handshake that does not use the secret. TLS 1.3
 * cannot enforce that: there, a peer with any certificate can decline the pre-shared key.
 */
const SUITE = { ciphers: "ECDHE-PSK-CHACHA20-POLY1305", minVersion: "TLSv1.2", maxVersion: "TLSv1.2" } as const;

const keyOf = (secret: string): Buffer => createHash("sha256").update(secret).digest();

/**
 * Makes the server for incoming tunnels. `secret` is called for each handshake, because the cluster gets a new secret
 * if Redis has been emptied.
 */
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
