// Makes a server one node of a cluster.
//
// The nodes share their data through `RedisStore`, which also decides which node owns a room. A player may connect to
// any node. If the room is on another one, the first node opens a `Tunnel` to the owner (tunnel-tls.ts), sends an
// `Introduction`, and relays the player's bytes through a `HandoffCarrier`. The owner accepts the tunnel like any other
// connection. Each relayed player has its own tunnel.
import { once } from "node:events";
import { type AddressInfo, isIPv6, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Encoding } from "../../../protocol/codec.ts";
import { invalidArgument, withCode } from "../../../protocol/errors.ts";
import type { Carrier } from "../../connection/carriers/carrier.ts";
import type { Log } from "../../core/log.ts";
import type { NodeAddress } from "../../core/node-address.ts";
import { messageOf } from "../../core/printable.ts";
import { wrapStoreError } from "../../store/errors.ts";
import { RedisConnection } from "../../store/redis/redis-connection.ts";
import { type LeaseTimes, type NodeEndpoint, RedisStore } from "../../store/redis/redis-store.ts";
import { parseRedisUrl } from "../../store/redis/redis-url.ts";
import type { Admission } from "../../transport/admission.ts";
import type { ConnectionInfo } from "../../transport/connection-info.ts";
import { FULL } from "../../transport/connection-registry.ts";
import { ignore } from "../../transport/socket-carrier.ts";
import type { CompiledGame } from "../compile-game.ts";
import type { GameHost } from "../game-host.ts";
import { decodePlayerData, encodePlayerData, isStorable } from "../persistence/player-data.ts";
import { HandoffCarrier } from "./handoff-carrier.ts";
import type { ClusterOptions } from "./options.ts";
import { Tunnel } from "./tunnel.ts";
import { createTunnelServer, dialTunnel } from "./tunnel-tls.ts";

/** The first frame of a tunnel, as JSON. It describes the player's connection, and the result of its login if any. */
interface Introduction {
  readonly encoding: Encoding;
  readonly packets: boolean;
  readonly isDatagram: boolean;
  readonly address: string | undefined;
  readonly room: string | undefined;
  readonly headers: ConnectionInfo["headers"];
  readonly paths: ConnectionInfo["paths"];
  readonly admission: (Omit<Admission, "data"> & { readonly data: string }) | undefined;
  readonly hasLoggedIn: boolean;
  readonly search: unknown;
}

/** What a node needs to know of its server. */
export interface NodeOptions extends ClusterOptions {
  /** The address that the server listens on. Without one, the node listens where its connection to Redis starts. */
  readonly host: string | undefined;
  readonly maxBlockedMs: number;
}

const DEFAULT_LEASE_MS = 2000;
/** How long opening a tunnel to another node may take. */
const DIAL_MS = 1000;
/** How long an incoming TLS handshake may take. It is also the TCP keep-alive delay of an incoming tunnel. */
const HANDSHAKE_MS = 10_000;
const MAX_HANDSHAKES = 1024;
/** How long a failed handoff waits before admission tries again. */
const REDIAL_MS = 100;

/** A server's membership in a cluster. It owns the store, and both ends of the tunnels to other nodes. */
export class ClusterNode {
  readonly store: RedisStore;
  private readonly endpoint: NodeEndpoint = { host: "", port: 0 };
  private readonly server = createTunnelServer(
    () => this.store.secret,
    (socket) => this.acceptTunnel(socket),
  );
  private readonly incoming = new Set<Socket>();
  /** The incoming sockets that have not finished the TLS handshake, with their timers, by remote address and port. */
  private readonly handshakes = new Map<string, { readonly socket: Socket; readonly timer: NodeJS.Timeout }>();
  /** The tunnels that this node has opened, each with its target node and the number of heartbeats since it opened. */
  private readonly outgoing = new Map<Tunnel, { readonly node: string; heartbeats: number }>();
  private host: GameHost | undefined;

  private constructor(redis: RedisConnection, game: CompiledGame, times: LeaseTimes, log: Log) {
    this.store = new RedisStore(redis, game, this.endpoint, times, log);
    this.server.prependListener("connection", (socket: Socket) => this.limitHandshake(socket));
    // Close the tunnels to nodes that have left the cluster, because a frozen node keeps its sockets open. A tunnel's
    // first heartbeat is skipped: it may have been sent before the target node joined.
    this.store.onHeartbeat = () => {
      for (const [tunnel, target] of this.outgoing) {
        if (target.heartbeats > 0 && !this.store.nodes.has(target.node)) tunnel.destroy();
        target.heartbeats++;
      }
    };
  }

  /**
   * Connects to Redis, listens for tunnels and joins the cluster. Rejects with `invalid-argument`, `listen-failed` or
   * one of the `store-` codes.
   */
  static async join(url: string, game: CompiledGame, options: NodeOptions, log: Log): Promise<ClusterNode> {
    const { host, advertise, port = 0, leaseMs = DEFAULT_LEASE_MS, maxBlockedMs } = options;
    if (!(leaseMs >= 100 && leaseMs <= 3_600_000))
      throw invalidArgument(`a lease must last from 100 to 3600000 ms, not ${leaseMs}`);
    const redis = new RedisConnection(parseRedisUrl(url), options.acceptDataLoss === true, log);
    await redis.open();
    const node = new ClusterNode(redis, game, { leaseMs, maxBlockedMs }, log);
    try {
      await once(node.server.listen({ host: host ?? redis.localAddress ?? "127.0.0.1", port }), "listening").catch(
        (error) => {
          throw withCode(
            "listen-failed",
            new Error(`cannot listen for other nodes: ${messageOf(error)}`, { cause: error }),
          );
        },
      );
      const bound = node.server.address() as AddressInfo;
      const isAny = bound.address === "::" || bound.address === "0.0.0.0";
      node.endpoint.port = bound.port;
      node.endpoint.host = advertise ?? (isAny ? (redis.localAddress as string) : bound.address);
      await node.store.join().catch((error) => {
        throw wrapStoreError(`cannot use the data in Redis: ${messageOf(error)}`, error);
      });
    } catch (error) {
      node.server.close();
      await node.store.close();
      throw error;
    }
    return node;
  }

  /** Lets the server hand its new connections to other nodes, and accept the connections that they hand to it. */
  attach(host: GameHost): void {
    this.host = host;
    host.wrappers.push((carrier, info) => this.wrap(host, carrier, info));
    host.closers.push(() => this.close());
  }

  /** Publishes the address at which players can reach this node. */
  async announce(port: number): Promise<void> {
    const { host } = this.endpoint;
    this.endpoint.address = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
    await this.store.heartbeat().catch(ignore);
  }

  close(): void {
    this.server.close();
    for (const socket of this.incoming) socket.destroy();
  }

  /** Wraps a new connection's carrier, and gives the connection the function that hands it to another node. */
  private wrap({ registry, context }: GameHost, carrier: Carrier, info: ConnectionInfo): [Carrier, ConnectionInfo] {
    const handoff = new HandoffCarrier(carrier);
    const passOn = async (to: NodeAddress, admission: Admission | undefined): Promise<boolean> => {
      const socket = dialTunnel(to, this.store.secret).on("error", ignore);
      const isOpen = await once(socket, "secureConnect", { signal: AbortSignal.timeout(DIAL_MS) }).catch(ignore);
      if (!isOpen || !handoff.canDivert) {
        socket.destroy();
        return sleep(REDIAL_MS, false);
      }
      const { encoding, address, room, headers, paths } = info;
      const kind = { packets: carrier.packets, isDatagram: carrier.writeUnreliable !== undefined };
      const tunnel = new Tunnel(socket).imitate(kind);
      // Login data such as a class instance cannot be serialized. The other node then runs the login again to make it.
      const isSerializable = admission !== undefined && isStorable(admission.data);
      const admitted = isSerializable ? { ...admission, data: encodePlayerData(admission.data) } : undefined;
      const introduction: Introduction = {
        ...kind,
        encoding,
        address,
        room,
        headers,
        paths,
        admission: admitted,
        hasLoggedIn: admission !== undefined,
        search: admission?.search,
      };
      tunnel.write(Buffer.from(JSON.stringify(introduction)));
      this.outgoing.set(tunnel, { node: to.node, heartbeats: 0 });
      socket.on("close", () => this.outgoing.delete(tunnel));
      const relay = handoff.divert(tunnel, registry.sourceOf(address), context.memory, () => registry.release(relay));
      registry.add(relay, undefined);
      registry.noteGreeting(relay);
      return true;
    };
    return [handoff, { ...info, passOn }];
  }

  /**
   * Limits how many incoming sockets may be in the TLS handshake, and for how long. Past the limit the oldest is
   * closed.
   */
  private limitHandshake(socket: Socket): void {
    const peer = peerOf(socket);
    // This is a fixed deadline, because a peer could put off an idle timeout for ever by sending a byte now and then.
    const timer = setTimeout(() => socket.destroy(), HANDSHAKE_MS).unref();
    this.incoming.add(socket);
    this.handshakes.set(peer, { socket, timer });
    socket.on("close", () => {
      this.incoming.delete(socket);
      if (this.handshakes.get(peer)?.socket === socket) this.endHandshake(peer);
    });
    const [oldest] = this.handshakes.keys();
    if (this.handshakes.size > MAX_HANDSHAKES) this.endHandshake(oldest as string)?.destroy();
  }

  private endHandshake(peer: string): Socket | undefined {
    const handshake = this.handshakes.get(peer);
    clearTimeout(handshake?.timer);
    this.handshakes.delete(peer);
    return handshake?.socket;
  }

  /**
   * Accepts a tunnel whose peer has proved that it has the secret. Its first frame turns it into a player's connection.
   */
  private acceptTunnel(socket: Socket): void {
    const tunnel = new Tunnel(socket);
    this.endHandshake(peerOf(socket));
    socket.setKeepAlive(true, HANDSHAKE_MS);
    tunnel.onFirstFrame((bytes) => {
      if (this.host === undefined) {
        tunnel.destroy();
        return;
      }
      const introduction = JSON.parse(new TextDecoder().decode(bytes)) as Introduction;
      const { encoding, address, room, headers, paths, admission } = introduction;
      const { registry, context } = this.host;
      registry.accept(tunnel.imitate(introduction), {
        encoding,
        address,
        room,
        headers,
        paths,
        deadline: context.clock.now() + context.limits.greetingMs,
        hasLoggedIn: introduction.hasLoggedIn,
        search: introduction.search,
        admission: admission && { ...admission, data: decodePlayerData(admission.data) },
        refusal: registry.makeSpaceFor(address) ? undefined : FULL,
      });
    });
  }
}

/** Identifies a socket by its peer. A TLS socket exposes nothing else that leads to the TCP socket under it. */
function peerOf({ remoteAddress, remotePort }: Socket): string {
  return `${remoteAddress} ${remotePort}`;
}
