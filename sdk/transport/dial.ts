import { once } from "node:events";
import { connect as connectTcp, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import type { Carrier } from "../connection/carriers/carrier.ts";
import { SUBPROTOCOLS, type Target } from "../core/url.ts";
import type { Dial } from "./dial-with-timeout.ts";
import { ignore, SOCKET_OPTIONS, SocketCarrier, tune } from "./socket-carrier.ts";
import type { Tap } from "./tap.ts";
import { tapWebSocket } from "./tap-websocket.ts";

/**
 * Opens a client's carrier in Node.js: TCP, TLS, a local socket, a WebSocket or UDP. The modules for the last two are
 * loaded only when they are needed.
 */
export const dial: Dial = async (target, { tls = {}, limits, signal, tap }, onOpen) => {
  const { carrier, secure, host, port } = target;
  if (carrier === "udp") return (await import("./dial-udp.ts")).dialUdp(target, signal, onOpen, tap);
  const ca = tls.ca === undefined ? undefined : Buffer.from(tls.ca);
  const trust = { ca, rejectUnauthorized: tls.rejectUnauthorized ?? true };
  if (carrier === "websocket" && process.versions.bun !== undefined)
    return (await dialOfBun(trust))(target, { tls, limits, signal }, onOpen);
  if (carrier === "websocket")
    return dialWebSocket(target, { ...trust, maxPayload: limits.messageBytes }, signal, onOpen, tap);

  const where = { ...SOCKET_OPTIONS, ...(carrier === "unix" ? { path: host } : { host, port }) };
  const socket = secure
    ? connectTls({ ...where, ...trust, servername: isIP(host) ? undefined : host })
    : connectTcp(where);
  socket.on("error", ignore);
  try {
    await once(socket, secure ? "secureConnect" : "connect", { signal });
  } catch (error) {
    socket.destroy();
    throw error;
  }
  onOpen(new SocketCarrier(secure ? tune(socket) : socket));
};

/** Bun replaces the package `ws` with a wrapper that hides the socket. So its own, standard WebSocket is used. */
async function dialOfBun(tls: object): Promise<Dial> {
  const { dialBy } = await import("./browser-dial.ts");
  // Bun's constructor takes options in place of the subprotocols.
  return dialBy((url, protocol) => new WebSocket(url, { protocols: [protocol], tls } as never));
}

async function dialWebSocket(
  { url, encoding }: Target,
  options: object,
  signal: AbortSignal,
  onOpen: (carrier: Carrier) => void,
  tap: Tap | undefined,
): Promise<void> {
  const { GuardedWebSocket, WebSocketCarrier } = await import("./websocket-carrier.ts");
  const settings = { ...options, perMessageDeflate: false, finishRequest: tap && tapWebSocket(tap, encoding) };
  const webSocket = new GuardedWebSocket(url, SUBPROTOCOLS[encoding], settings);
  webSocket.on("error", ignore);
  webSocket.once("upgrade", ({ socket }: { socket: Socket }) => {
    // The carrier is made in the `open` event itself, and not after the `await` below. Otherwise it would miss a
    // message that arrived together with the upgrade.
    webSocket.once("open", () => onOpen(new WebSocketCarrier(webSocket, tune(socket), encoding)));
  });
  try {
    await once(webSocket, "open", { signal });
  } catch (error) {
    webSocket.terminate();
    throw error;
  }
}
