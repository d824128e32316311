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

/** The callbacks through which a {@link DatagramListener} acts. The code that owns the socket implements them. */
export interface DatagramListenerEvents {
  /** Send this datagram. */
  transmit(datagram: Uint8Array, to: SocketAddress): void;
  /**
   * Return at least 8 bytes of a keyed hash of the text, such as HMAC-SHA-256, with a key that only this server knows.
   */
  sign(text: string): Uint8Array;
  /** A client has proved its address. Return the handlers for its connection's events, or undefined to turn it away. */
  accept(
    connection: DatagramConnection,
    from: SocketAddress,
    encoding: Encoding,
  ): Omit<DatagramEvents, "transmit"> | undefined;
}

/**
 * Time is divided into periods of this length. A cookie is valid in the period in which it was made, and in the next.
 */
const PERIOD_MS = 10_000;
/** A period ends early when this many connections have closed in it, which bounds the memory for their ids. */
const MAX_CLOSED = 65_536;

/** An open connection, and the address to which its packets go. */
interface Route {
  readonly connection: DatagramConnection;
  readonly encoding: Encoding;
  peer: SocketAddress;
  /**
   * How many addresses the client has proved. A cookie depends on this count, so each cookie can move the connection to
   * a new address only once.
   */
  proofs: number;
}

/**
 * The server's side of a UDP port. It passes each packet to the {@link DatagramConnection} that has its id. Before it
 * stores anything for a new address, it makes the client prove that address by sending back a cookie. It does no I/O
 * and reads no clock.
 */
export class DatagramListener {
  private readonly events: DatagramListenerEvents;
  private readonly routes = new Map<string, Route>();
  private period = 0;
  private periodEnd = Number.NEGATIVE_INFINITY;
  /**
   * The ids of the connections that closed in this period and in the last. Their cookies are still valid, so a delayed
   * copy of an `open` could otherwise open them again (UDP-8).
   */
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

    this.advancePeriod(now);
    const { id } = packet;
    const cookieFor = (period: number): string =>
      toHex(this.events.sign(`${period} ${id} ${route?.proofs ?? 0} ${from.port} ${from.address}`).subarray(0, 8));
    // No reply is larger than the packet that it answers, so a forged sender address cannot amplify traffic (UDP-5).
    const reply = (answer: Packet): undefined => {
      this.events.transmit(writePacket(encoding, answer), from);
    };
    const test = (): undefined => reply({ kind: "test", id, cookie: cookieFor(this.period) });

    if (packet.kind === "data") {
      // A data packet for an unknown connection gets `stop`, unless its `ack` is 0. A packet with `ack` 0 may have
      // overtaken its `open`, and a late `stop` would end the connection that is about to open (UDP-33).
      if (route === undefined) return packet.ack > 0 ? reply({ kind: "stop", id }) : undefined;
      return route.connection.isNewPacket(packet) ? test() : undefined;
    }
    if (packet.kind === "move" && route === undefined) return reply({ kind: "stop", id });
    if (packet.kind === "stop" || this.closed.some((ids) => ids.has(id))) return undefined;
    const isProof = [this.period, this.period - 1].some((period) => isSameCookie(packet.cookie, cookieFor(period)));
    if (!isProof) return route === undefined ? test() : undefined;
    if (route === undefined) return this.open(id, encoding, from, now);
    route.peer = from;
    route.proofs++;
    route.connection.moved();
    return route.connection;
  }

  private open(id: string, encoding: Encoding, peer: SocketAddress, now: number): DatagramConnection | undefined {
    let handlers: ReturnType<DatagramListenerEvents["accept"]>;
    const events: DatagramEvents = {
      transmit: (datagram) => this.events.transmit(datagram, route.peer),
      stream: (bytes) => handlers?.stream(bytes),
      unreliable: (bytes) => handlers?.unreliable(bytes),
      ended: () => handlers?.ended(),
      closed: (cause) => {
        this.routes.delete(id);
        this.closed[0].add(id);
        handlers?.closed(cause);
      },
    };
    const connection = new DatagramConnection({ role: "server", encoding, id }, events, now);
    const route: Route = { connection, encoding, peer, proofs: 1 };
    handlers = this.events.accept(connection, peer, encoding);
    if (handlers === undefined || connection.state === "closed") return undefined;
    this.routes.set(id, route);
    return connection;
  }

  private advancePeriod(now: number): void {
    if (now < this.periodEnd && this.closed[0].size < MAX_CLOSED) return;
    // After a long silence, skip a period, so that the cookies of the last one expire too.
    this.period += now < this.periodEnd + PERIOD_MS ? 1 : 2;
    this.periodEnd = now + PERIOD_MS;
    this.closed = [new Set(), this.closed[0]];
  }
}

/** Compares in constant time, so that the timing does not reveal how much of a guessed cookie is right. */
function isSameCookie(one: string, other: string): boolean {
  let difference = 0;
  for (let at = 0; at < one.length; at++) difference |= one.charCodeAt(at) ^ other.charCodeAt(at);
  return difference === 0;
}
