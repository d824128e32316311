// Opens the sockets of a server or a proxy, and connects the parts of this folder:
//
//   TCP or local socket → ProtocolSniffer → SocketCarrier                      → ConnectionRegistry
//                                         → TlsAcceptor → the sniffer again
//                                         → HttpAcceptor → WebSocketAcceptor   → ConnectionRegistry
//                                                        → Site, or the user's handler
//   UdpPort → DatagramAcceptor → DatagramCarrier                               → ConnectionRegistry
//
// http/attach.ts does the same job on a web server that belongs to the user.

import { lookup } from "node:dns/promises";
import { once } from "node:events";
import {
  type AddressInfo,
  createServer,
  type Server as NetServer,
  type ListenOptions as SocketOptions,
} from "node:net";
import type { SocketAddress } from "../../protocol/datagram/listener.ts";
import { invalidArgument } from "../../protocol/errors.ts";
import { isUnsigned, MAX_PORT } from "../../protocol/message.ts";
import { describeValue } from "../../protocol/validate.ts";
import { type Clock, systemClock } from "../core/clock.ts";
import { catchLogErrors, type Log, logToStandardError } from "../core/log.ts";
import { DEFAULT_PORT, formatUrl, isLoopback } from "../core/url.ts";
import type { PlainCheck, Service } from "./connection-registry.ts";
import { DatagramAcceptor } from "./datagram-acceptor.ts";
import { openAssets } from "./http/asset-list.ts";
import { HttpAcceptor } from "./http/http-acceptor.ts";
import { createHttpPolicy } from "./http/policy.ts";
import { Site } from "./http/site.ts";
import type { Interceptor } from "./interceptor.ts";
import type { Listener, ListenOptions } from "./listener.ts";
import { ProtocolSniffer } from "./protocol-sniffer.ts";
import { SOCKET_OPTIONS } from "./socket-carrier.ts";
import { removeStaleSocket } from "./stale-socket.ts";
import { TlsAcceptor } from "./tls-acceptor.ts";
import { UdpPort } from "./udp-port.ts";

/**
 * The clock of a listener. Its `defer` is `setImmediate`, which runs after all ready sockets have been read. So each
 * player gets all the output that those reads cause in one write.
 */
export const serverClock: Clock = { ...systemClock, defer: setImmediate };

/** With port 0, the system picks a free TCP port, which can be in use for UDP. This many ports are tried. */
const PORT_TRIES = 20;
/** How long a stopping listener waits for the user's HTTP handler to answer the requests that it has. */
const LAST_REQUESTS_MS = 5000;
const NEEDS_TLS = "this server takes only TLS from other machines; connect by zstar+tls://, wss:// or https://";

/** Checks the options, creates the service and offers it on every carrier. If that fails, the service is closed. */
export async function listen<S extends Service>(
  options: ListenOptions,
  makeService: (log: Log) => S | Promise<S>,
  interceptor?: Interceptor,
): Promise<{ service: S; listener: Listener }> {
  const { host = "127.0.0.1", port = DEFAULT_PORT, udp = true, unix, tls, allowPlain = false, handler } = options;
  if (!isUnsigned(port, MAX_PORT))
    throw invalidArgument(`the port must be a number from 0 to ${MAX_PORT}, but got ${describeValue(port)}`);
  if (host === "") throw invalidArgument("the host must not be empty; use :: for every address");
  if (handler !== undefined && typeof handler !== "function")
    throw invalidArgument(`the handler must be a function, but got ${describeValue(handler)}`);
  const tlsAcceptor = tls && new TlsAcceptor(tls);
  const { address } = await lookup(host);
  const policy = createHttpPolicy(options, () => isLoopback(address));
  const assets = options.assets === undefined ? [] : [await openAssets(options.assets)];
  const service = await makeService(catchLogErrors(options.log ?? logToStandardError("warn")));
  const { registry } = service;
  const site = new Site(service, assets, policy);
  const refusalOfPlain: PlainCheck = (client) =>
    tls === undefined || allowPlain || client === undefined || isLoopback(client) ? undefined : NEEDS_TLS;
  const sniffer = new ProtocolSniffer(
    registry,
    new HttpAcceptor(registry, policy, site, handler),
    tlsAcceptor,
    interceptor,
    refusalOfPlain,
  );
  const ports = new Ports(service, sniffer, refusalOfPlain);

  let closing: Promise<void> | undefined;
  const close = (reason?: string): Promise<void> => {
    closing ??= ports.close(reason).then(() => interceptor?.close());
    return closing;
  };
  try {
    for (const own of service.assets ?? []) assets.push(await openAssets(own));
    for (let tries = 1; ; tries++) {
      const bound = ((await ports.openStreams({ host: address, port })) as AddressInfo).port;
      try {
        if (udp) await ports.openDatagrams({ address, port: bound }, interceptor);
      } catch (error) {
        if (port !== 0 || tries === PORT_TRIES) throw error;
        await ports.closeStreams();
        continue;
      }
      if (unix !== undefined) {
        await removeStaleSocket(unix);
        await ports.openStreams({ path: unix });
      }
      return { service, listener: { url: formatUrl(address, bound), port: bound, close } };
    }
  } catch (error) {
    await close();
    throw error;
  }
}

/** The sockets on which one service listens. */
class Ports {
  private readonly service: Service;
  private readonly sniffer: ProtocolSniffer;
  private readonly refusalOfPlain: PlainCheck;
  private readonly servers: NetServer[] = [];
  private datagrams: { acceptor: DatagramAcceptor; socket: UdpPort } | undefined;

  constructor(service: Service, sniffer: ProtocolSniffer, refusalOfPlain: PlainCheck) {
    this.refusalOfPlain = refusalOfPlain;
    this.service = service;
    this.sniffer = sniffer;
  }

  async openStreams(where: SocketOptions): Promise<unknown> {
    const server = createServer(SOCKET_OPTIONS, (socket) => this.sniffer.accept(socket));
    await once(server.listen(where), "listening");
    server.on("error", (error) =>
      this.service.registry.context.log({ level: "error", message: "could not accept a connection", error }),
    );
    this.servers.push(server);
    return server.address();
  }

  async openDatagrams(where: SocketAddress, interceptor: Interceptor | undefined): Promise<void> {
    const send = (datagram: Uint8Array, to: SocketAddress): void => socket.send(datagram, to);
    const receive = (datagram: Uint8Array, from: SocketAddress): void => acceptor.receive(datagram, from);
    const acceptor = new DatagramAcceptor(
      this.service.registry,
      interceptor?.datagrams(send, "sent") ?? send,
      this.refusalOfPlain,
    );
    const socket = new UdpPort(where, interceptor?.datagrams(receive, "received") ?? receive);
    await socket.open().catch(async (error) => {
      await socket.close();
      throw error;
    });
    this.datagrams = { acceptor, socket };
  }

  closeStreams(): Promise<unknown> {
    return Promise.all(this.servers.splice(0).map((server) => once(server.close(), "close")));
  }

  async close(reason: string | undefined): Promise<void> {
    const stopped = this.closeStreams();
    const answered = this.sniffer.close();
    const cancelTimer = serverClock.after(LAST_REQUESTS_MS, () => this.sniffer.destroy());
    await Promise.all([this.service.close(reason, answered), stopped]).finally(cancelTimer);
    // The UDP socket closes last, since every connection over UDP needs it to send its `bye`.
    this.datagrams?.acceptor.close();
    await this.datagrams?.socket.close();
  }
}
