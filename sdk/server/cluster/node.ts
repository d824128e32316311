import { once } from "node:events";
import { type AddressInfo, isIPv6, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Encoding } from "../../../protocol/codec.ts";
import { invalidArgument } from "../../../protocol/errors.ts";
import type { Carrier } from "../../connection/carriers/carrier.ts";
import type { Log } from "../../core/log.ts";
import type { NodeAddress } from "../../core/node-address.ts";
import { messageOf } from "../../core/printable.ts";
import { RedisConnection } from "../../store/redis/redis-connection.ts";
import { type LeaseTimes, type NodeEndpoint, RedisStore } from "../../store/redis/redis-store.ts";
import { parseRedisUrl } from "../../store/redis/redis-url.ts";
import { type Admission, type ConnectionInfo, FULL } from "../../transport/connection-registry.ts";
import { ignore } from "../../transport/socket-carrier.ts";
import type { CompiledGame } from "../compile-game.ts";
import type { GameHost } from "../game-host.ts";
import { decodePlayerData, encodePlayerData, isStorable } from "../persistence/player-data.ts";
import { HandoffCarrier } from "./handoff-carrier.ts";
import type { ClusterOptions } from "./options.ts";
import { Tunnel } from "./tunnel.ts";
import { createTunnelServer, dialTunnel } from "./tunnel-tls.ts";

/** The first frame of a tunnel, in JSON. */
interface Introduction {
  readonly encoding: Encoding;
  readonly packets: boolean;
  readonly isDatagram: boolean;
  readonly address: string | undefined;
  readonly room: string | undefined;
  readonly admission: (Omit<Admission, "data"> & { readonly data: string }) | undefined;
}

/** What a node needs to know of its server. */
export interface NodeOptions extends ClusterOptions {
  /** The address that the server listens on. */
  readonly host: string;
  readonly maxBlockedMs: number;
}

const DEFAULT_LEASE_MS = 2000;
const DIAL_MS = 1000;
const HANDSHAKE_MS = 10_000;
const MAX_HANDSHAKES = 1024;
const REDIAL_MS = 100;

/** A server's part in a cluster: its store, and the links by which players reach rooms on other nodes. */
export class ClusterNode {
  readonly store: RedisStore;
  private readonly whereabouts: NodeEndpoint = { host: "", port: 0 };
  private readonly server = createTunnelServer(
    () => this.store.secret,
    (socket) => this.take(socket),
  );
  private readonly incoming = new Set<Socket>();
  /** For each of them that has not shown the secret yet, by its far end: its socket, and its deadline. */
  private readonly handshakes = new Map<string, { readonly socket: Socket; readonly timer: NodeJS.Timeout }>();
  /** Each with the node that it leads to. */
  private readonly outgoing = new Map<Tunnel, { readonly node: string; beats: number }>();
  private host: GameHost | undefined;

  private constructor(link: RedisConnection, game: CompiledGame, times: LeaseTimes, log: Log) {
    this.store = new RedisStore(link, game, this.whereabouts, times, log);
    this.server.prependListener("connection", (socket: Socket) => this.limitHandshake(socket));
    // One that has only frozen keeps its sockets open. A heartbeat that was on its way may not know a new one.
    this.store.onBeat = () => {
      for (const [tunnel, to] of this.outgoing) if (to.beats++ > 0 && !this.store.nodes.has(to.node)) tunnel.destroy();
    };
  }

  static async join(url: string, game: CompiledGame, options: NodeOptions, log: Log): Promise<ClusterNode> {
    const { host, advertise, port = 0, leaseMs = DEFAULT_LEASE_MS, maxBlockedMs } = options;
    if (!(leaseMs >= 100 && leaseMs <= 3_600_000))
      throw invalidArgument(`a lease lasts from 100 to 3600000 ms, not ${leaseMs}`);
    const link = new RedisConnection(parseRedisUrl(url), options.acceptDataLoss === true, log);
    await link.open();
    const node = new ClusterNode(link, game, { leaseMs, maxBlockedMs }, log);
    try {
      await once(node.server.listen({ host, port }), "listening").catch((error) => {
        throw new Error(`cannot listen for other nodes: ${messageOf(error)}`);
      });
      const bound = node.server.address() as AddressInfo;
      const isAny = bound.address === "::" || bound.address === "0.0.0.0";
      Object.assign(node.whereabouts, {
        port: bound.port,
        host: advertise ?? (isAny ? link.localAddress : bound.address),
      });
      await node.store.join().catch((error) => {
        throw new Error(`cannot use the data in Redis: ${messageOf(error)}`);
      });
    } catch (error) {
      node.server.close();
      await node.store.close();
      throw error;
    }
    return node;
  }

  attach(host: GameHost): void {
    this.host = host;
    host.wrappers.push((carrier, info) => this.wrap(host, carrier, info));
    host.closers.push(() => this.close());
  }

  /** Tells the others where players can reach this node. */
  async announce(port: number): Promise<void> {
    const { host } = this.whereabouts;
    this.whereabouts.address = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
    await this.store.beat().catch(ignore);
  }

  close(): void {
    this.server.close();
    for (const socket of this.incoming) socket.destroy();
  }

  private wrap({ registry, context }: GameHost, carrier: Carrier, info: ConnectionInfo): [Carrier, ConnectionInfo] {
    const handoff = new HandoffCarrier(carrier);
    const passOn = async (to: NodeAddress, admission: Admission | undefined): Promise<boolean> => {
      const socket = dialTunnel(to, this.store.secret).on("error", ignore);
      const isOpen = await once(socket, "secureConnect", { signal: AbortSignal.timeout(DIAL_MS) }).catch(ignore);
      if (!isOpen || !handoff.canDivert) {
        socket.destroy();
        return sleep(REDIAL_MS, false);
      }
      const { encoding, address, room } = info;
      const kind = { packets: carrier.packets, isDatagram: carrier.writeUnreliable !== undefined };
      const tunnel = new Tunnel(socket).resemble(kind);
      // Data such as an instance of a class cannot travel. The other node then runs the login itself to make it.
      const canTravel = admission !== undefined && isStorable(admission.data);
      const admitted = canTravel ? { ...admission, data: encodePlayerData(admission.data) } : undefined;
      const introduction: Introduction = {
        ...kind,
        encoding,
        address,
        room,
        admission: admitted,
      };
      tunnel.write(Buffer.from(JSON.stringify(introduction)));
      this.outgoing.set(tunnel, { node: to.node, beats: 0 });
      socket.on("close", () => this.outgoing.delete(tunnel));
      const caller = handoff.divert(tunnel, registry.sourceOf(address), context.memory, () => registry.release(caller));
      registry.add(caller, undefined);
      registry.noteGreeting(caller);
      return true;
    };
    return [handoff, { ...info, passOn }];
  }

  /** Bounds the connections that have not shown the secret, in number and in time. */
  private limitHandshake(socket: Socket): void {
    const farEnd = farEndOf(socket);
    // A deadline and not an idle timeout, which a trickle would put off for ever.
    const timer = setTimeout(() => socket.destroy(), HANDSHAKE_MS).unref();
    this.incoming.add(socket);
    this.handshakes.set(farEnd, { socket, timer });
    socket.on("close", () => {
      this.incoming.delete(socket);
      if (this.handshakes.get(farEnd)?.socket === socket) this.endHandshake(farEnd);
    });
    const [oldest] = this.handshakes.keys();
    if (this.handshakes.size > MAX_HANDSHAKES) this.endHandshake(oldest as string)?.destroy();
  }

  private endHandshake(farEnd: string): Socket | undefined {
    const handshake = this.handshakes.get(farEnd);
    clearTimeout(handshake?.timer);
    this.handshakes.delete(farEnd);
    return handshake?.socket;
  }

  /** Takes a link whose far end has shown the secret. */
  private take(socket: Socket): void {
    const tunnel = new Tunnel(socket);
    this.endHandshake(farEndOf(socket));
    socket.setKeepAlive(true, HANDSHAKE_MS);
    tunnel.onFirst((bytes) => {
      if (this.host === undefined) return tunnel.destroy();
      const introduction = JSON.parse(new TextDecoder().decode(bytes)) as Introduction;
      const { encoding, address, room, admission } = introduction;
      const { registry, context } = this.host;
      registry.accept(tunnel.resemble(introduction), {
        ...{ encoding, address, room, deadline: context.clock.now() + context.limits.greetingMs },
        admission: admission && { ...admission, data: decodePlayerData(admission.data) },
        refusal: registry.makeSpaceFor(address) ? undefined : FULL,
      });
    });
  }
}

/** A TLS socket shows only this of the TCP socket under it. */
function farEndOf({ remoteAddress, remotePort }: Socket): string {
  return `${remoteAddress} ${remotePort}`;
}
