import type { Encoding } from "../codec.ts";
import { DatagramConnection, type DatagramEvents } from "./connection.ts";
import { type Packet, toHex } from "./packet.ts";
import { encodingOf, readPacket, writePacket } from "./packet-codec.ts";

/** Where a datagram comes from or goes to. */
export interface SocketAddress {
  /** An IP address. */
  readonly address: string;
  /** A UDP port. */
  readonly port: number;
}

/** What a {@link DatagramListener} asks of the code around it. */
export interface DatagramListenerEvents {
  /** Send this datagram. */
  transmit(datagram: Uint8Array, to: SocketAddress): void;
  /** At least 8 bytes of a hash of the text, such as HMAC-SHA-256, under a key that only this server knows. */
  sign(text: string): Uint8Array;
  /** A client has proved its address. Return what takes its connection's events, or nothing to turn it away. */
  accept(
    connection: DatagramConnection,
    from: SocketAddress,
    encoding: Encoding,
  ): Omit<DatagramEvents, "transmit"> | undefined;
}

/** A cookie is good in the period of its making and in the next. */
const PERIOD_MS = 10_000;
/** So many closed connections end a period early, which bounds what is remembered. */
const MAX_CLOSED = 65_536;

interface Route {
  readonly connection: DatagramConnection;
  readonly encoding: Encoding;
  peer: SocketAddress;
  /** How many addresses the client has proved. A cookie holds it, and so moves a connection only once. */
  proofs: number;
}

/** A server's UDP port, with no I/O and no clock: it makes clients prove their addresses, and sorts their packets. */
export class DatagramListener {
  private readonly events: DatagramListenerEvents;
  private readonly routes = new Map<string, Route>();
  private period = 0;
  private periodEnd = Number.NEGATIVE_INFINITY;
  /** The ids that closed in this period and in the last, whose cookies are still good (UDP-8). */
  private closed: [Set<string>, Set<string>] = [new Set(), new Set()];

  constructor(events: DatagramListenerEvents) {
    this.events = events;
  }

  /** How many connections are open. */
  get size(): number {
    return this.routes.size;
  }

  /** Takes a datagram. Returns the connection that it was for, which then needs a `flush`. */
  receive(datagram: Uint8Array, from: SocketAddress, now: number): DatagramConnection | undefined {
    const packet = readPacket(datagram);
    if (packet === undefined || packet.kind === "test") return undefined;
    const encoding = encodingOf(datagram);
    const route = this.routes.get(packet.id);
    if (route !== undefined && route.encoding !== encoding) return undefined;
    if (route?.peer.address === from.address && route.peer.port === from.port) {
      route.connection.handle(packet, now);
      return route.connection;
    }

    this.turnPeriod(now);
    const { id } = packet;
    const cookieFor = (period: number): string =>
      toHex(this.events.sign(`${period} ${id} ${route?.proofs ?? 0} ${from.port} ${from.address}`).subarray(0, 8));
    // The grammar makes each reply no larger than the packet that it answers (UDP-5).
    const reply = (answer: Packet): undefined => void this.events.transmit(writePacket(encoding, answer), from);
    const test = (): undefined => reply({ kind: "test", id, cookie: cookieFor(this.period) });

    if (packet.kind === "data") {
      // UDP-33: one that acknowledges nothing can have overtaken its `open`, and a late `stop` would end what follows.
      if (route === undefined) return packet.ack > 0 ? reply({ kind: "stop", id }) : undefined;
      return route.connection.isNews(packet) ? test() : undefined;
    }
    if (packet.kind === "move" && route === undefined) return reply({ kind: "stop", id });
    if (packet.kind === "stop" || this.closed.some((ids) => ids.has(id))) return undefined;
    const isProof = [this.period, this.period - 1].some((period) => isSame(packet.cookie, cookieFor(period)));
    if (!isProof) return route === undefined ? test() : undefined;
    if (route === undefined) return this.open(id, encoding, from, now);
    route.peer = from;
    route.proofs++;
    route.connection.moved();
    return route.connection;
  }

  private open(id: string, encoding: Encoding, peer: SocketAddress, now: number): DatagramConnection | undefined {
    let user: ReturnType<DatagramListenerEvents["accept"]>;
    const events: DatagramEvents = {
      transmit: (datagram) => this.events.transmit(datagram, route.peer),
      stream: (bytes) => user?.stream(bytes),
      unreliable: (bytes) => user?.unreliable(bytes),
      ended: () => user?.ended(),
      closed: (cause) => {
        this.routes.delete(id);
        this.closed[0].add(id);
        user?.closed(cause);
      },
    };
    const connection = new DatagramConnection({ role: "server", encoding, id }, events, now);
    const route: Route = { connection, encoding, peer, proofs: 1 };
    user = this.events.accept(connection, peer, encoding);
    if (user === undefined || connection.state === "closed") return undefined;
    this.routes.set(id, route);
    return connection;
  }

  private turnPeriod(now: number): void {
    if (now < this.periodEnd && this.closed[0].size < MAX_CLOSED) return;
    // After a long silence the last period's cookies are too old as well.
    this.period += now < this.periodEnd + PERIOD_MS ? 1 : 2;
    this.periodEnd = now + PERIOD_MS;
    this.closed = [new Set(), this.closed[0]];
  }
}

/** Takes the same time wherever two cookies differ. */
function isSame(one: string, other: string): boolean {
  let difference = 0;
  for (let at = 0; at < one.length; at++) difference |= one.charCodeAt(at) ^ other.charCodeAt(at);
  return difference === 0;
}
