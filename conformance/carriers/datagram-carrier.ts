import type { Attempt } from "../harness/attempt.ts";
import { type Chunk, type DataPacket, endOf, FIRST_LIMIT, type Packet } from "../wire/packet.ts";
import { type Carrier, type CarrierEvents, CLOSED } from "./carrier.ts";
import { PacketMonitor } from "./packet-monitor.ts";
import type { UdpPort } from "./udp-port.ts";

const CHUNK_BYTES = 1024;
const WINDOW_BYTES = 16 * CHUNK_BYTES;
const RECEIVE_WINDOW_BYTES = 1 << 16;
const RESEND_MS = 150;
/** An empty stream chunk, which asks the other side for an acknowledgement. */
export const POLL: Chunk = { kind: "stream", offset: 0, bytes: new Uint8Array() };

/**
 * The runner's end of a UDP connection, after the handshake. By default it is a simple, correct implementation. A case
 * can also control it: hold bytes back, send them in custom packets, lose packets, and fix what is acknowledged.
 */
export class DatagramCarrier implements Carrier {
  readonly hasPreamble = true;
  readonly id: string;
  /** The local port that packets are sent from. */
  port: UdpPort;
  /** The number of the last packet that was built. */
  number = 0;
  /** While true, written bytes wait until a case takes them with `held`, and nothing is retransmitted. */
  isManual = false;
  /** While false, incoming packets are not acknowledged. */
  isAnswering = true;
  /** Fields that replace the real values in every outgoing packet. */
  pinned: Partial<DataPacket> = {};
  losesIncoming: (packet: DataPacket) => boolean = () => false;
  losesOutgoing: () => boolean = () => false;
  /** How many bytes of the other side's stream have arrived with no gap. The end of the stream counts as one more. */
  received = 0;
  /** The same count for the runner's stream, as the other side has reported it. */
  arrived = 0;
  hasWholeStream = false;
  otherLimit = FIRST_LIMIT;
  private readonly monitor: PacketMonitor;
  private readonly numbers = new Set<number>();
  private readonly resender = setInterval(() => this.resend(), RESEND_MS);
  private events: CarrierEvents | undefined;
  private waiting: Chunk[] = [];
  private ack = 0;
  /** The unacknowledged chunks of the runner's stream. The first `inFlight` of them have been sent. */
  private outgoing: Chunk[] = [];
  private inFlight = 0;
  private length = 0;
  private hasEnded = false;
  private isStopped = false;
  private sentLimit = 0;
  private arrivedAtLastCheck = -1;

  constructor(attempt: Attempt, port: UdpPort, id: string) {
    this.id = id;
    this.port = port;
    this.monitor = new PacketMonitor(port.encoding);
    attempt.onEnd(() => clearInterval(this.resender));
  }

  get backlog(): number {
    return this.length - this.arrived;
  }

  listen(events: CarrierEvents): void {
    this.events = events;
    for (const packet of this.port.arrivals) this.receive(packet);
    this.moveTo(this.port);
  }

  /** Sends future packets from this port. Packets that arrive at earlier ports are still received. */
  moveTo(port: UdpPort): void {
    this.port = port;
    port.onPacket = (packet) => this.receive(packet);
  }

  write(bytes: Buffer): void {
    if (this.hasEnded) return;
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
      this.outgoing.push({ kind: "stream", offset: this.length + at, bytes: bytes.subarray(at, at + CHUNK_BYTES) });
    }
    this.length += bytes.length;
    this.pump();
  }

  end(): void {
    if (!this.hasEnded) this.outgoing.push({ kind: "final", offset: this.length, bytes: POLL.bytes });
    this.hasEnded = true;
    this.pump();
  }

  setReading(isReading: boolean): void {
    this.pinned = isReading ? {} : { limit: Math.max(this.sentLimit, FIRST_LIMIT) };
    if (isReading) this.transmit([POLL]);
  }

  release(): void {
    this.end();
    this.drop();
  }

  drop(): void {
    if (!this.isStopped) this.port.send({ kind: "stop", id: this.id });
    this.isStopped = true;
  }

  /** Takes the chunks that were written but not sent, so that a case can send them in its own way. */
  held(): Chunk[] {
    const chunks = this.outgoing.slice(this.inFlight);
    this.inFlight = this.outgoing.length;
    return chunks;
  }

  /** Builds the next packet without sending it. */
  packet(chunks: readonly Chunk[], fields: Partial<DataPacket> = {}): DataPacket {
    let mask = 0;
    for (let bit = 0; bit < 32; bit++) if (this.numbers.has(this.ack - 1 - bit)) mask += 2 ** bit;
    const { id, ack, received } = this;
    const actual = {
      kind: "data",
      id,
      number: ++this.number,
      ack,
      mask,
      received,
      limit: received + RECEIVE_WINDOW_BYTES,
    } as const;
    const packet = { ...actual, chunks, ...this.pinned, ...fields };
    this.sentLimit = Math.max(this.sentLimit, packet.limit);
    return packet;
  }

  transmit(chunks: readonly Chunk[], fields?: Partial<DataPacket>): DataPacket {
    const packet = this.packet(chunks, fields);
    if (!this.losesOutgoing()) this.port.send(packet);
    return packet;
  }

  private receive(packet: Packet): void {
    if (packet.id !== this.id) return;
    if (packet.kind === "stop") {
      this.isStopped = true;
      this.events?.onEnd("was stopped");
    }
    if (packet.kind !== "data") return;
    const sent = { number: this.number, length: this.length + Number(this.hasEnded), limit: this.sentLimit };
    for (const violation of this.monitor.check(packet, sent)) this.port.recordViolation(violation, packet);
    if (this.losesIncoming(packet)) return;
    const isNewest = packet.number > this.ack;
    this.numbers.add(packet.number);
    this.ack = Math.max(this.ack, packet.number);
    this.otherLimit = Math.max(this.otherLimit, packet.limit);
    this.confirm(packet.received);
    const before = this.number;
    for (const chunk of packet.chunks) {
      if (chunk.kind !== "unreliable") this.assemble(chunk);
      // An unreliable chunk is dropped if it is stale (UDP-27), or arrives before the stream has begun (UDP-28).
      else if (isNewest && this.received > 0 && chunk.offset >= this.received) {
        this.events?.onWhole(Buffer.from(chunk.bytes), "unreliable");
      }
    }
    this.pump();
    if (packet.chunks.length > 0 && this.number === before && this.isAnswering && !this.isStopped) this.transmit([]);
  }

  private confirm(received: number): void {
    this.arrived = Math.max(this.arrived, received);
    const isMissing = (chunk: Chunk): boolean => endOf(chunk) + Number(chunk.kind === "final") > this.arrived;
    const firstMissing = this.outgoing.findIndex(isMissing);
    const done = this.outgoing.splice(0, firstMissing < 0 ? this.outgoing.length : firstMissing).length;
    this.inFlight = Math.max(0, this.inFlight - done);
  }

  private assemble(added: Chunk): void {
    const chunks = [...this.waiting, added].sort((one, other) => one.offset - other.offset);
    this.waiting = [];
    for (const chunk of chunks) {
      if (chunk.offset > this.received) this.waiting.push(chunk);
      else if (endOf(chunk) >= this.received) {
        const fresh = Buffer.from(chunk.bytes.subarray(this.received - chunk.offset));
        this.received = endOf(chunk) + Number(chunk.kind === "final");
        if (fresh.length > 0) this.events?.onBytes(fresh);
        this.hasWholeStream ||= chunk.kind === "final";
        if (this.hasWholeStream) this.events?.onEnd(CLOSED);
      }
    }
  }

  /** Sends waiting chunks, as far as the send window and the other side's limit allow. */
  private pump(): void {
    while (!this.isManual && !this.isStopped && this.inFlight < this.outgoing.length) {
      const chunk = this.outgoing[this.inFlight] as Chunk;
      const room = this.otherLimit - chunk.offset;
      if (endOf(chunk) > this.arrived + WINDOW_BYTES || (room <= 0 && chunk.bytes.length > 0)) return;
      if (room < chunk.bytes.length) {
        const rest = { ...chunk, offset: this.otherLimit, bytes: chunk.bytes.subarray(room) };
        this.outgoing.splice(this.inFlight, 1, { ...chunk, bytes: chunk.bytes.subarray(0, room) }, rest);
      }
      this.transmit([this.outgoing[this.inFlight++] as Chunk]);
    }
  }

  /** Runs on a timer. If nothing was acknowledged since the last run, it sends the unacknowledged chunks again. */
  private resend(): void {
    const isStuck = this.outgoing.length > 0 && this.arrived === this.arrivedAtLastCheck;
    this.arrivedAtLastCheck = this.outgoing.length > 0 ? this.arrived : -1;
    if (!isStuck || this.isManual || this.isStopped) return;
    this.inFlight = 0;
    this.pump();
    if (this.inFlight === 0) this.transmit([POLL]);
  }
}
