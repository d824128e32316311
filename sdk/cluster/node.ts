import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, isIPv6, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Encoding } from "../../protocol/codec.ts";
import type { Carrier } from "../link/carrier.ts";
import { ignore } from "../node/socket-carrier.ts";
import { messageOf } from "../printable.ts";
import type { CompiledGame } from "../server/compile-game.ts";
import type { GameHost } from "../server/game-host.ts";
import type { Log } from "../server/log.ts";
import { type Admission, type Arrival, FULL } from "../server/reception.ts";
import { decodePlayerData, encodePlayerData } from "../store/graph.ts";
import type { Elsewhere } from "../store/store.ts";
import { Junction } from "./junction.ts";
import type { ClusterOptions } from "./options.ts";
import { RedisLink } from "./redis-link.ts";
import { RedisStore, type Whereabouts } from "./redis-store.ts";
import { Tunnel } from "./tunnel.ts";

/** The first frame of a tunnel, in JSON. */
interface Introduction {
  readonly secret: string;
  readonly encoding: Encoding;
  readonly packets: boolean;
  readonly isDatagram: boolean;
  readonly address: string | undefined;
  readonly room: string | undefined;
  readonly admission: (Omit<Admission, "data"> & { readonly data: string }) | undefined;
}

const DEFAULT_LEASE_MS = 2000;
const DIAL_MS = 1000;
const MOST_STRANGERS = 1024;
const REDIAL_MS = 100;

/** A server's part in a cluster: its store, and the links by which players reach rooms on other nodes. */
export class ClusterNode {
  readonly store: RedisStore;
  private readonly link: RedisLink;
  private readonly whereabouts: Whereabouts = { host: "", port: 0 };
  private readonly server = createServer((socket) => this.take(socket));
  private readonly incoming = new Set<Socket>();
  /** Those of them that have not shown the secret yet. */
  private readonly strangers = new Set<Socket>();
  /** Each with the node that it leads to. */
  private readonly outgoing = new Map<Tunnel, { readonly node: string; beats: number }>();
  private host: GameHost | undefined;

  private constructor(url: string, game: CompiledGame, leaseMs: number, log: Log) {
    this.link = new RedisLink(url);
    this.store = new RedisStore(this.link, game, this.whereabouts, leaseMs, log);
    // One that has only frozen keeps its sockets open. A heartbeat that was on its way may not know a new one.
    this.store.onBeat = () => {
      for (const [tunnel, to] of this.outgoing) if (to.beats++ > 0 && !this.store.nodes.has(to.node)) tunnel.destroy();
    };
  }

  static async join(
    url: string,
    game: CompiledGame,
    host: string,
    options: ClusterOptions,
    log: Log,
  ): Promise<ClusterNode> {
    const { advertise, port = 0, leaseMs = DEFAULT_LEASE_MS } = options;
    if (!(leaseMs >= 100 && leaseMs <= 3_600_000))
      throw new TypeError(`a lease lasts from 100 to 3600000 ms, not ${leaseMs}`);
    const node = new ClusterNode(url, game, leaseMs, log);
    try {
      await node.link.open(log);
      await once(node.server.listen({ host, port }), "listening").catch((error) => {
        throw new Error(`cannot listen for other nodes: ${messageOf(error)}`);
      });
      const bound = node.server.address() as AddressInfo;
      const isAny = bound.address === "::" || bound.address === "0.0.0.0";
      Object.assign(node.whereabouts, {
        port: bound.port,
        host: advertise ?? (isAny ? node.link.commands.stream.localAddress : bound.address),
      });
      await node.store.join().catch((error) => {
        throw new Error(`cannot use the data in Redis: ${messageOf(error)}`);
      });
    } catch (error) {
      node.server.close();
      node.link.close();
      throw error;
    }
    return node;
  }

  attach(host: GameHost): void {
    this.host = host;
    host.wrappers.push((carrier, arrival) => this.wrap(host, carrier, arrival));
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

  private wrap({ reception }: GameHost, carrier: Carrier, arrival: Arrival): [Carrier, Arrival] {
    const junction = new Junction(carrier);
    const passOn = async (to: Elsewhere, admission: Admission | undefined): Promise<boolean> => {
      const socket = connect(to).on("error", ignore);
      const isOpen = await once(socket, "connect", { signal: AbortSignal.timeout(DIAL_MS) }).catch(ignore);
      if (!isOpen || !junction.canDivert) {
        socket.destroy();
        return sleep(REDIAL_MS, false);
      }
      const { encoding, address, room } = arrival;
      const kind = { packets: carrier.packets, isDatagram: carrier.writeUnreliable !== undefined };
      const tunnel = new Tunnel(socket).resemble(kind);
      const admitted = admission && { ...admission, data: encodePlayerData(admission.data) };
      const introduction: Introduction = {
        ...kind,
        secret: this.store.secret,
        encoding,
        address,
        room,
        admission: admitted,
      };
      tunnel.write(Buffer.from(JSON.stringify(introduction)));
      this.outgoing.set(tunnel, { node: to.node, beats: 0 });
      socket.on("close", () => this.outgoing.delete(tunnel));
      const caller = junction.divert(tunnel, () => reception.release(caller));
      reception.add(caller, undefined);
      return true;
    };
    return [junction, { ...arrival, passOn }];
  }

  private take(socket: Socket): void {
    const tunnel = new Tunnel(socket);
    this.incoming.add(socket.on("close", () => this.incoming.delete(socket)));
    // A deadline and not an idle timeout, which a trickle would put off for ever.
    const deadline = setTimeout(() => socket.destroy(), 10 * DIAL_MS).unref();
    const forget = (): void => {
      clearTimeout(deadline);
      this.strangers.delete(socket);
    };
    this.strangers.add(socket.on("close", forget));
    const [oldest = socket] = this.strangers;
    if (this.strangers.size > MOST_STRANGERS && this.strangers.delete(oldest)) oldest.destroy();
    tunnel.onFirst((bytes) => {
      const introduction = this.read(bytes);
      if (introduction === undefined || this.host === undefined) return tunnel.destroy();
      const { encoding, address, room, admission } = introduction;
      const { reception, context } = this.host;
      forget();
      socket.setKeepAlive(true, 10 * DIAL_MS);
      reception.accept(tunnel.resemble(introduction), {
        ...{ encoding, address, room, deadline: context.clock.now() + context.limits.greetingMs },
        admission: admission && { ...admission, data: decodePlayerData(admission.data) },
        refusal: reception.isFull ? FULL : undefined,
      });
    });
  }

  /** Undefined unless it has the secret. */
  private read(bytes: Uint8Array): Introduction | undefined {
    const digestOf = (secret: string): Buffer => createHash("sha256").update(secret).digest();
    try {
      const introduction = JSON.parse(new TextDecoder().decode(bytes)) as Introduction;
      return timingSafeEqual(digestOf(introduction.secret), digestOf(this.store.secret)) ? introduction : undefined;
    } catch {
      return undefined;
    }
  }
}
