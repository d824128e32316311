import { NO_BYTES } from "../bytes.ts";
import type { Encoding } from "../codec.ts";
import { invalidArgument } from "../errors.ts";
import type { Role } from "../session.ts";
import { Acknowledger } from "./acknowledger.ts";
import { Composer, MAX_UNRELIABLE_BYTES } from "./composer.ts";
import { IDLE_MS, idleCause } from "./idle-timeout.ts";
import { type Chunk, type DataPacket, MAX_COUNTER, NO_COOKIE, type Packet } from "./packet.ts";
import { encodingOf, readPacket, writePacket } from "./packet-codec.ts";
import { ReceiveStream } from "./receive-stream.ts";
import { Recovery } from "./recovery.ts";
import { SendStream } from "./send-stream.ts";

/** A client is `asking` for a cookie, and then `proving` its address until the server's first data packet. */
export type DatagramState = "asking" | "proving" | "open" | "closed";

/** What a {@link DatagramConnection} asks of the code around it. */
export interface DatagramEvents {
  /** Send this datagram to the peer. */
  transmit(datagram: Uint8Array): void;
  /** The next bytes of the peer's stream. */
  stream(bytes: Uint8Array): void;
  /** Whole messages that came outside the stream. */
  unreliable(bytes: Uint8Array): void;
  /** The peer's stream has ended. */
  ended(): void;
  /** No event follows. There is no cause when the close was orderly, or was asked for by `stop`. */
  closed(cause?: string): void;
}

/** Options of a {@link DatagramConnection}. */
export interface DatagramOptions {
  /** A server's connections come from a {@link DatagramListener}. */
  readonly role: Role;
  /** Of the packets and of the messages in them. */
  readonly encoding: Encoding;
  /** 16 hexadecimal digits in lower case. A client takes them from a cryptographic random source. */
  readonly id: string;
  /** @internal Lets a test reach the end of the counters. */
  readonly lastCounter?: number;
}

const OPEN_AGAIN_MS = 400;
const ANSWER_MS = 100;
/** The client's is the shorter, since only its packets can show a change of its address. */
const KEEPALIVE_MS: Record<Role, number> = { client: 2000, server: 10_000 };
const POLL_MS = 1000;

/**
 * One end of a connection over UDP (spec/datagrams.md), with no I/O and no clock. Call `flush` after any other
 * method, and again at `deadline`. Times are milliseconds on the caller's clock.
 */
export class DatagramConnection {
  private current: DatagramState;
  private readonly options: DatagramOptions;
  private readonly events: DatagramEvents;
  private readonly outgoing = new SendStream();
  private readonly incoming = new ReceiveStream();
  private readonly acknowledger = new Acknowledger();
  private readonly recovery = new Recovery((ranges) => this.outgoing.resend(ranges));
  private readonly composer: Composer;
  private cookie = NO_COOKIE;
  private lastNumber = 0;
  /** The newest packet whose unreliable messages were passed on. */
  private lastUnreliable = 0;
  private readonly startedAt: number;
  private heardAt: number;
  private polledAt = Number.NEGATIVE_INFINITY;
  private answeredAt = Number.NEGATIVE_INFINITY;
  private askedAt = Number.NEGATIVE_INFINITY;

  constructor(options: DatagramOptions, events: DatagramEvents, now: number) {
    if (!/^[0-9a-f]{16}$/.test(options.id)) throw invalidArgument("an id is 16 hexadecimal digits in lower case");
    this.options = options;
    this.events = events;
    this.composer = new Composer(this.outgoing, options.encoding);
    this.current = options.role === "client" ? "asking" : "open";
    this.startedAt = this.heardAt = now;
    this.acknowledger.hurry();
  }

  /** Where the connection stands. */
  get state(): DatagramState {
    return this.current;
  }

  /** How many bytes of the stream have not been sent once yet. Stop writing while it is large, to bound memory. */
  get unsent(): number {
    return Math.max(0, this.outgoing.length - this.outgoing.next);
  }

  /** Roughly the memory of the bytes that wait for an acknowledgement, or behind a gap. @internal */
  get heldBytes(): number {
    return Math.max(0, this.outgoing.length - this.outgoing.acknowledged) + this.incoming.heldBytes;
  }

  /** How much of the stream has arrived. @internal */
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
        : Math.min(this.acknowledger.due, this.recovery.deadline, this.pollTime);
    return Math.min(next, this.heardAt + IDLE_MS);
  }

  /** Adds bytes to the stream. */
  write(bytes: Uint8Array): void {
    if (this.current !== "closed" && !this.outgoing.isEnded) this.outgoing.write(bytes);
  }

  /** Adds one whole message that can be lost. Call it between the stream's messages, where a large one then goes. */
  writeUnreliable(message: Uint8Array, now: number): void {
    // Only what the congestion window has no room for should be dropped.
    if (this.composer.isNearlyFull) this.flush(now);
    if (message.length > MAX_UNRELIABLE_BYTES) this.write(message);
    else if (this.current !== "closed" && !this.outgoing.isEnded) this.composer.addUnreliable(message, now);
  }

  /** Ends the stream. The connection closes when both streams have ended and arrived. */
  end(): void {
    this.outgoing.isEnded = true;
  }

  /** Lets the peer send no more than it has already been allowed. */
  pause(): void {
    this.incoming.isPaused = true;
  }

  /** Undoes `pause`. */
  resume(): void {
    if (this.incoming.isPaused) this.acknowledger.hurry();
    this.incoming.isPaused = false;
  }

  /** Closes at once, and tells the peer so. */
  stop(): void {
    this.abort(undefined);
  }

  /** Takes a datagram from the peer. One that is no packet of this connection is ignored. */
  receive(datagram: Uint8Array, now: number): void {
    const packet = readPacket(datagram);
    if (packet?.id === this.options.id && encodingOf(datagram) === this.options.encoding) this.handle(packet, now);
  }

  /** Sends all that is due. */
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

  /** @internal For a packet that has this connection's id and encoding. */
  handle(packet: Packet, now: number): void {
    if (this.current === "closed") return;
    if (packet.kind === "data") this.handleData(packet, now);
    else if (packet.kind === "test") this.handleTest(packet.cookie, now);
    else if (packet.kind === "open" && this.options.role === "server") this.acknowledger.hurry();
    else if (packet.kind === "stop" && this.current !== "asking") {
      this.close(this.incoming.isDone ? undefined : `the ${this.peer} has dropped the connection`);
    }
  }

  /** @internal Whether a packet is good, and newer than any before it. A replayed one is not. */
  isNews(packet: DataPacket): boolean {
    return packet.number > this.acknowledger.highest && this.isPossible(packet);
  }

  /** @internal The peer has proved a new address. */
  moved(): void {
    this.recovery.restart();
    this.acknowledger.hurry();
  }

  private handleTest(cookie: string, now: number): void {
    if (this.options.role === "server") return;
    this.cookie = cookie;
    if (this.current !== "asking") {
      // UDP-6: a server that never takes our cookie must not set off a loop at the speed of the network.
      if (now < this.answeredAt + ANSWER_MS) return;
      this.answeredAt = now;
      this.sendCookie();
      return;
    }
    this.current = "proving";
    // After a second `open`, there is no telling which one this answers.
    if (now - this.startedAt < OPEN_AGAIN_MS) this.recovery.measure(now - this.askedAt);
    this.heardAt = now;
  }

  private handleData(packet: DataPacket, now: number): void {
    if (this.current === "asking" || !this.isPossible(packet)) return;
    const { acknowledger, incoming, events } = this;
    this.current = "open";
    if (packet.number > acknowledger.highest) this.heardAt = now;
    // UDP-14: with no room, it still takes what fills the gap, or the stream could stall for ever.
    const { hasRoom } = incoming;
    if (hasRoom) acknowledger.note(packet.number, packet.chunks.length > 0, now);
    else if (packet.chunks.length > 0) acknowledger.hurry();
    this.outgoing.acknowledge(packet.received, packet.limit);
    this.recovery.acknowledge(packet.ack, packet.mask, now);

    const isNewest = packet.number > this.lastUnreliable;
    for (const chunk of packet.chunks) {
      if (!hasRoom && (chunk.kind === "unreliable" || chunk.offset > incoming.received)) continue;
      if (chunk.kind !== "unreliable") {
        const wasDone = incoming.isDone;
        for (const bytes of incoming.add(chunk)) if (this.isOpen) events.stream(bytes);
        if (!incoming.isDone || wasDone || !this.isOpen) continue;
        acknowledger.hurry();
        events.ended();
      } else if (isNewest && chunk.offset >= incoming.received && this.isOpen) {
        // UDP-27
        this.lastUnreliable = packet.number;
        events.unreliable(new Uint8Array(chunk.bytes));
      }
    }
    if (acknowledger.isUrgent) this.flush(now);
  }

  /** UDP-14 */
  private isPossible({ number, ack, received, chunks }: DataPacket): boolean {
    return number > 0 && ack <= this.lastNumber && received <= this.outgoing.next && this.incoming.allows(chunks);
  }

  private sendDue(now: number): void {
    const { recovery, outgoing } = this;
    const poll: Chunk[] = [{ kind: "stream", offset: 0, bytes: NO_BYTES }];
    recovery.advance(now);
    while ((recovery.room > 0 || recovery.mustProbe) && this.current !== "closed") {
      const { chunks, ranges } = this.composer.compose(recovery.room, now);
      if (chunks.length === 0 && !recovery.mustProbe) break;
      const size = this.sendData(chunks.length === 0 ? poll : chunks);
      recovery.sent({ number: this.lastNumber, size, time: now, ranges });
    }
    if (now >= this.pollTime) {
      this.polledAt = now;
      this.sendData(poll);
    }
    if (now >= this.acknowledger.due) this.sendData([]);
    if (!outgoing.isDone || !this.incoming.isDone) return;
    // UDP-31: a second chance for the server to learn that all has arrived, since nothing here will answer it again.
    if (this.options.role === "client") this.stop();
    else this.close(undefined);
  }

  /** When to ask for a sign of life (UDP-29), or for a limit whose packet may have been lost (UDP-22). */
  private get pollTime(): number {
    const isWaiting = this.outgoing.isBlocked || this.current === "proving";
    return Math.max(this.heardAt + (isWaiting ? POLL_MS : KEEPALIVE_MS[this.options.role]), this.polledAt + POLL_MS);
  }

  /** Returns the packet's size. */
  private sendData(chunks: readonly Chunk[]): number {
    const { id, lastCounter = MAX_COUNTER } = this.options;
    const { acknowledger, incoming } = this;
    const limit = incoming.nextLimit();
    if (Math.max(this.lastNumber + 1, this.outgoing.length + 1, limit) > lastCounter) {
      this.abort("the connection has used up its counters");
    }
    if (this.current === "closed") return 0;
    if (this.current === "proving") this.sendCookie();
    acknowledger.sent();
    const { highest: ack, mask } = acknowledger;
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

  /** A getter, because any event can close the connection. */
  private get isOpen(): boolean {
    return this.current === "open";
  }

  private get peer(): Role {
    return this.options.role === "client" ? "server" : "client";
  }
}
