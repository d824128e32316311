import { NO_BYTES } from "../bytes.ts";
import type { Encoding } from "../codec.ts";
import { invalidArgument } from "../errors.ts";
import type { Role } from "../session.ts";
import { AckTracker } from "./ack-tracker.ts";
import { IDLE_MS, idleCause } from "./idle-timeout.ts";
import { type Chunk, type DataPacket, MAX_COUNTER, NO_COOKIE, type Packet } from "./packet.ts";
import { MAX_UNRELIABLE_BYTES, PacketBuilder } from "./packet-builder.ts";
import { encodingOf, readPacket, writePacket } from "./packet-codec.ts";
import { ReceiveStream } from "./receive-stream.ts";
import { Recovery } from "./recovery.ts";
import { SendStream } from "./send-stream.ts";

/**
 * The stage of a connection over UDP. A client is first `asking` the server for a cookie. It is then `proving` its
 * address by sending the cookie back, until the server's first data packet makes it `open`.
 */
export type DatagramState = "asking" | "proving" | "open" | "closed";

/** The callbacks through which a {@link DatagramConnection} acts. The code that owns the socket implements them. */
export interface DatagramEvents {
  /** Send this datagram to the peer. */
  transmit(datagram: Uint8Array): void;
  /** The next bytes of the peer's reliable stream have arrived, in order. */
  stream(bytes: Uint8Array): void;
  /** One or more whole unreliable messages have arrived. */
  unreliable(bytes: Uint8Array): void;
  /** The peer's stream has ended. */
  ended(): void;
  /**
   * The connection has closed, and no event follows. `cause` is undefined after an orderly close or a call of `stop`.
   */
  closed(cause?: string): void;
}

/** Options of a {@link DatagramConnection}. */
export interface DatagramOptions {
  /**
   * Which end this is. Only a client creates a connection directly. A server gets its connections from a
   * {@link DatagramListener}.
   */
  readonly role: Role;
  /** The encoding of the packets and of the messages in them. */
  readonly encoding: Encoding;
  /** The connection's id, as 16 hexadecimal digits in lower case. Take it from a cryptographic random source. */
  readonly id: string;
  /** A lower maximum for the packet counters, so that a test can reach it. @internal */
  readonly lastCounter?: number;
}

/** How often a client repeats its `open` while it has no cookie. */
const OPEN_AGAIN_MS = 400;
/** The shortest time between a client's answers to `test` packets. */
const ANSWER_MS = 100;
/**
 * How long each side hears nothing before it polls. The client polls sooner, because after a change of its address the
 * server cannot reach it until it has sent something.
 */
const KEEPALIVE_MS: Record<Role, number> = { client: 2000, server: 10_000 };
/** The shortest time between two polls. A poll is an empty packet that only asks for an answer. */
const POLL_MS = 1000;

/**
 * One end of a connection over UDP (spec/datagrams.md). It carries a reliable byte stream in each direction, and
 * unreliable messages beside it.
 *
 * It does no I/O and reads no clock. Times are milliseconds on the caller's clock. Call `flush` after any other method,
 * and again at `deadline`.
 */
export class DatagramConnection {
  private current: DatagramState;
  private readonly options: DatagramOptions;
  private readonly events: DatagramEvents;
  private readonly outgoing = new SendStream();
  private readonly incoming = new ReceiveStream();
  private readonly acks = new AckTracker();
  private readonly recovery = new Recovery((ranges) => this.outgoing.resend(ranges));
  private readonly packetBuilder: PacketBuilder;
  private cookie = NO_COOKIE;
  private lastNumber = 0;
  /** The number of the newest packet whose unreliable messages were delivered. */
  private lastUnreliable = 0;
  private readonly startedAt: number;
  private heardAt: number;
  private polledAt = Number.NEGATIVE_INFINITY;
  private answeredAt = Number.NEGATIVE_INFINITY;
  private askedAt = Number.NEGATIVE_INFINITY;

  /** @throws A `TypeError` with the code `invalid-argument` for a bad `id`. */
  constructor(options: DatagramOptions, events: DatagramEvents, now: number) {
    if (!/^[0-9a-f]{16}$/.test(options.id)) throw invalidArgument("the id must be 16 hexadecimal digits in lower case");
    this.options = options;
    this.events = events;
    this.packetBuilder = new PacketBuilder(this.outgoing, options.encoding);
    this.current = options.role === "client" ? "asking" : "open";
    this.startedAt = now;
    this.heardAt = now;
    this.acks.ackNow();
  }

  /** The id that the connection's packets carry. @internal */
  get id(): string {
    return this.options.id;
  }

  /** The stage that the connection has reached. */
  get state(): DatagramState {
    return this.current;
  }

  /** How many bytes of the stream have never been sent. Stop writing while this is large, to bound memory. */
  get unsent(): number {
    return Math.max(0, this.outgoing.length - this.outgoing.next);
  }

  /**
   * The approximate memory for the written bytes that the peer has not confirmed, sent or not, and for the received
   * bytes that wait behind a gap. @internal
   */
  get heldBytes(): number {
    return Math.max(0, this.outgoing.length - this.outgoing.acknowledged) + this.incoming.heldBytes;
  }

  /** How many bytes of the outgoing stream the peer has confirmed. @internal */
  get arrived(): number {
    return this.outgoing.acknowledged;
  }

  /** When the peer was last heard. @internal */
  get lastHeard(): number {
    return this.heardAt;
  }

  /** When to call `flush` next. */
  get deadline(): number {
    if (this.current === "closed") return Number.POSITIVE_INFINITY;
    const next =
      this.current === "asking"
        ? this.askedAt + OPEN_AGAIN_MS
        : Math.min(this.acks.due, this.recovery.deadline, this.pollTime);
    return Math.min(next, this.heardAt + IDLE_MS);
  }

  /** Adds bytes to the stream. */
  write(bytes: Uint8Array): void {
    if (this.current !== "closed" && !this.outgoing.isEnded) this.outgoing.write(bytes);
  }

  /**
   * Adds one whole encoded message that may be lost. Call it only between two messages of the stream, because a message
   * that is too large for one packet goes into the stream instead.
   */
  writeUnreliable(message: Uint8Array, now: number): void {
    // Send before the queue overflows, so that a message is dropped only if the congestion window has no room for it.
    if (this.packetBuilder.isNearlyFull) this.flush(now);
    if (message.length > MAX_UNRELIABLE_BYTES) this.write(message);
    else if (this.current !== "closed" && !this.outgoing.isEnded) this.packetBuilder.addUnreliable(message, now);
  }

  /** Ends the stream. The connection closes when both streams have ended and arrived. */
  end(): void {
    this.outgoing.isEnded = true;
  }

  /** Stops raising the peer's flow-control limit, so that the peer can send only what it has already been allowed. */
  pause(): void {
    this.incoming.isPaused = true;
  }

  /** Undoes `pause`. */
  resume(): void {
    if (this.incoming.isPaused) this.acks.ackNow();
    this.incoming.isPaused = false;
  }

  /** Closes at once, and tells the peer so. */
  stop(): void {
    this.abort(undefined);
  }

  /** Takes a datagram from the peer. It is ignored unless it is a valid packet of this connection. */
  receive(datagram: Uint8Array, now: number): void {
    const packet = readPacket(datagram);
    if (packet?.id === this.options.id && encodingOf(datagram) === this.options.encoding) this.handle(packet, now);
  }

  /** Sends every packet that is due, or closes the connection if the peer has been silent for too long. */
  flush(now: number): void {
    if (this.current === "closed") return;
    if (now >= this.heardAt + IDLE_MS) {
      this.abort(idleCause(this.peer));
    } else if (this.current !== "asking") {
      this.sendDue(now);
    } else if (now >= this.askedAt + OPEN_AGAIN_MS) {
      this.askedAt = now;
      this.sendCookie();
    }
  }

  /** Handles a packet that is known to have this connection's id and encoding. @internal */
  handle(packet: Packet, now: number): void {
    if (this.current === "closed") return;
    if (packet.kind === "data") this.handleData(packet, now);
    else if (packet.kind === "test") this.handleTest(packet.cookie, now);
    else if (packet.kind === "open" && this.options.role === "server") this.acks.ackNow();
    else if (packet.kind === "stop" && this.current !== "asking") {
      this.close(this.incoming.isDone ? undefined : `the ${this.peer} has dropped the connection`);
    }
  }

  /** Whether a packet is valid and newer than all earlier packets. This is false for a replayed packet. @internal */
  isNewPacket(packet: DataPacket): boolean {
    return packet.number > this.acks.highest && this.isValid(packet);
  }

  /**
   * Tells the connection that the peer has proved a new address. The network path is new, so congestion control starts
   * again. @internal
   */
  moved(): void {
    this.recovery.restart();
    this.acks.ackNow();
  }

  /** Handles the server's `test`, which gives a client the cookie that it must send back. */
  private handleTest(cookie: string, now: number): void {
    if (this.options.role === "server") return;
    this.cookie = cookie;
    if (this.current !== "asking") {
      // The answers are limited, so that a server that never accepts our cookie cannot cause a loop at the speed of the
      // network (UDP-6).
      if (now < this.answeredAt + ANSWER_MS) return;
      this.answeredAt = now;
      this.sendCookie();
      return;
    }
    this.current = "proving";
    // The round trip is measured only if one `open` was sent. After a second, the `test` could answer either of them.
    if (now - this.startedAt < OPEN_AGAIN_MS) this.recovery.measure(now - this.askedAt);
    this.heardAt = now;
  }

  private handleData(packet: DataPacket, now: number): void {
    if (this.current === "asking" || !this.isValid(packet)) return;
    const { acks, incoming, events } = this;
    this.current = "open";
    if (packet.number > acks.highest) this.heardAt = now;
    // When too many pieces wait behind gaps, the packet is not acknowledged. The bytes that come next in the stream are
    // still accepted, or the stream could stall for ever (UDP-14).
    const { hasRoom } = incoming;
    if (hasRoom) acks.onPacketReceived(packet.number, packet.chunks.length > 0, now);
    else if (packet.chunks.length > 0) acks.ackNow();
    this.outgoing.acknowledge(packet.received, packet.limit);
    this.recovery.acknowledge(packet.ack, packet.mask, now);

    const isNewest = packet.number > this.lastUnreliable;
    for (const chunk of packet.chunks) {
      if (!hasRoom && (chunk.kind === "unreliable" || chunk.offset > incoming.received)) continue;
      if (chunk.kind !== "unreliable") {
        const wasDone = incoming.isDone;
        for (const bytes of incoming.add(chunk)) if (this.isOpen) events.stream(bytes);
        if (!incoming.isDone || wasDone || !this.isOpen) continue;
        acks.ackNow();
        events.ended();
      } else if (isNewest && chunk.offset >= incoming.received && this.isOpen) {
        // An unreliable message is delivered only if nothing that was sent after it has been delivered (UDP-27).
        this.lastUnreliable = packet.number;
        events.unreliable(new Uint8Array(chunk.bytes));
      }
    }
    if (acks.isUrgent) this.flush(now);
  }

  /** Whether a data packet agrees with what this side has sent and allowed. Other packets are ignored (UDP-14). */
  private isValid({ number, ack, received, chunks }: DataPacket): boolean {
    return number > 0 && ack <= this.lastNumber && received <= this.outgoing.next && this.incoming.allows(chunks);
  }

  private sendDue(now: number): void {
    const { recovery, outgoing } = this;
    const poll: Chunk[] = [{ kind: "stream", offset: 0, bytes: NO_BYTES }];
    recovery.advance(now);
    while ((recovery.room > 0 || recovery.mustProbe) && this.current !== "closed") {
      const { chunks, ranges } = this.packetBuilder.build(recovery.room, now);
      if (chunks.length === 0 && !recovery.mustProbe) break;
      const size = this.sendData(chunks.length === 0 ? poll : chunks);
      recovery.sent({ number: this.lastNumber, size, time: now, ranges });
    }
    if (now >= this.pollTime) {
      this.polledAt = now;
      this.sendData(poll);
    }
    if (now >= this.acks.due) this.sendData([]);
    if (!outgoing.isDone || !this.incoming.isDone) return;
    // Both streams are complete. A client also sends `stop`, because it closes now and could not repeat its last
    // acknowledgement if that were lost (UDP-31).
    if (this.options.role === "client") this.stop();
    else this.close(undefined);
  }

  /**
   * The time of the next poll. A poll checks that the peer is alive (UDP-29). It also makes the peer repeat its
   * flow-control limit, in case the packet that raised the limit was lost (UDP-22).
   */
  private get pollTime(): number {
    const isWaiting = this.outgoing.isBlocked || this.current === "proving";
    return Math.max(this.heardAt + (isWaiting ? POLL_MS : KEEPALIVE_MS[this.options.role]), this.polledAt + POLL_MS);
  }

  /** Sends a data packet with these chunks and the current acknowledgements. Returns its size in bytes. */
  private sendData(chunks: readonly Chunk[]): number {
    const { id, lastCounter = MAX_COUNTER } = this.options;
    const { acks, incoming } = this;
    const limit = incoming.nextLimit();
    if (Math.max(this.lastNumber + 1, this.outgoing.length + 1, limit) > lastCounter) {
      this.abort("the connection has used up its counters");
    }
    if (this.current === "closed") return 0;
    if (this.current === "proving") this.sendCookie();
    acks.onAckSent();
    const { highest: ack, mask } = acks;
    return this.send({
      kind: "data",
      id,
      number: ++this.lastNumber,
      ack,
      mask,
      received: incoming.received,
      limit,
      chunks,
    });
  }

  private sendCookie(): void {
    this.send({ kind: this.isOpen ? "move" : "open", id: this.options.id, cookie: this.cookie });
  }

  private send(packet: Packet): number {
    const datagram = writePacket(this.options.encoding, packet);
    this.events.transmit(datagram);
    return datagram.length;
  }

  private abort(cause: string | undefined): void {
    if (this.current === "open" || this.current === "proving") this.send({ kind: "stop", id: this.options.id });
    this.close(cause);
  }

  private close(cause: string | undefined): void {
    if (this.current === "closed") return;
    this.current = "closed";
    this.events.closed(cause);
  }

  /**
   * Whether the state is `open`. Any event handler can close the connection. Reading the state through a getter keeps
   * the compiler from assuming that the state is unchanged.
   */
  private get isOpen(): boolean {
    return this.current === "open";
  }

  private get peer(): Role {
    return this.options.role === "client" ? "server" : "client";
  }
}
