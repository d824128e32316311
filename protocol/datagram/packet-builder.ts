import { concat } from "../bytes.ts";
import type { Encoding } from "../codec.ts";
import { type Chunk, MAX_PACKET_BYTES } from "./packet.ts";
import { OVERHEADS } from "./packet-codec.ts";
import type { Range, SendStream } from "./send-stream.ts";

/** A message of this size fits in one packet in either encoding, however large the counters are (UDP-25). */
export const MAX_UNRELIABLE_BYTES = 1024;
/** The most bytes of unreliable messages that wait for the congestion window. Past this, the oldest are dropped. */
const QUEUE_BYTES = 64 * 1024;
/** The longest time that an unreliable message waits for the congestion window before it is dropped. */
const QUEUE_MS = 100;
/**
 * A packet repeats the unacknowledged stream bytes of the packets before it, if they are few. The first number limits
 * the bytes from the last packet, and the second those from the last two together. With one repeat, a single lost
 * packet delays its bytes only until the next packet. The second repeat does the same for two losses in a row, which
 * are rarer and so are worth fewer bytes.
 */
const REPEAT_BYTES = [256, 64];

interface QueuedMessage {
  /** How many bytes had been written to the stream before this message. */
  readonly offset: number;
  readonly bytes: Uint8Array;
  readonly expires: number;
}

/** One future chunk of a packet: a range of the stream, or unreliable messages that share a stream offset. */
type Part = Range | { readonly offset: number; readonly messages: Uint8Array[] };

/**
 * Chooses the content of each outgoing data packet, for a DatagramConnection. It takes bytes from the reliable stream
 * and messages from its own queue of unreliable ones, and fills spare room with repeats of recent bytes.
 */
export class PacketBuilder {
  private readonly stream: SendStream;
  private readonly overheads: (typeof OVERHEADS)[Encoding];
  /** The queued unreliable messages, oldest first. It is a Set because `shift` is slow on a long array. */
  private readonly unreliable = new Set<QueuedMessage>();
  private unreliableBytes = 0;
  /** The stream ranges of the last packets, newest first. */
  private recent: (readonly Range[])[] = [];
  /** Whether an unreliable message overtook stream bytes in the last packet. */
  private overtookLast = false;
  /** The parts of the packet that is being built. */
  private parts: Part[] = [];
  /** How many bytes are still free in that packet. */
  private room = 0;

  constructor(stream: SendStream, encoding: Encoding) {
    this.stream = stream;
    this.overheads = OVERHEADS[encoding];
  }

  get isNearlyFull(): boolean {
    return this.unreliableBytes + MAX_UNRELIABLE_BYTES > QUEUE_BYTES;
  }

  addUnreliable(bytes: Uint8Array, now: number): void {
    this.unreliable.add({ offset: this.stream.length, bytes, expires: now + QUEUE_MS });
    this.unreliableBytes += bytes.length;
    if (this.unreliableBytes <= QUEUE_BYTES) return;
    for (const queued of this.unreliable) {
      if (this.unreliableBytes <= (QUEUE_BYTES * 3) / 4) break;
      this.remove(queued);
    }
  }

  /**
   * Returns the chunks of the next packet, which are empty if nothing waits. `ranges` are the parts of the stream that
   * must be sent again if this packet is lost.
   */
  build(windowRoom: number, now: number): { chunks: Chunk[]; ranges: Range[] } {
    this.parts = [];
    this.room = MAX_PACKET_BYTES - this.overheads.header;
    this.fill(windowRoom, now);
    const ranges = this.parts.filter((part) => "start" in part);
    if (this.parts.length === 0) return { chunks: [], ranges };

    const parts: Part[] = [];
    for (const part of [...this.repeats(), ...this.parts]) {
      const last = parts.at(-1);
      const continues = last !== undefined && "start" in last && "start" in part && last.end === part.start;
      if (continues) parts[parts.length - 1] = { start: last.start, end: part.end };
      else parts.push(part);
    }
    this.recent = [ranges, ...this.recent].slice(0, REPEAT_BYTES.length);
    const chunks = parts.map(
      (part): Chunk =>
        "start" in part
          ? this.stream.chunk(part)
          : { kind: "unreliable", offset: part.offset, bytes: concat(part.messages) },
    );
    return { chunks, ranges };
  }

  /**
   * Fills the packet. While the congestion window has room for everything, messages leave in the order in which they
   * were written. Otherwise unreliable messages overtake the stream in every second packet, so that neither kind
   * starves the other (UDP-26).
   */
  private fill(windowRoom: number, now: number): void {
    const { stream } = this;
    const mayOvertake = !this.overtookLast;
    this.overtookLast = false;
    for (const queued of this.unreliable) {
      if (queued.expires >= now) {
        const overtakes = mayOvertake && stream.waitingBefore(queued.offset) > windowRoom;
        if (overtakes) this.overtookLast = true;
        else this.takeStream(queued.offset);
        if (!this.takeUnreliable(queued)) return;
      }
      this.remove(queued);
    }
    this.takeStream(Number.POSITIVE_INFINITY);
  }

  private takeStream(before: number): void {
    const overhead = this.overheads.chunk("stream", this.stream.length, MAX_PACKET_BYTES);
    while (this.room > overhead) {
      const range = this.stream.take(this.room - overhead, before);
      if (range === undefined) return;
      this.parts.push(range);
      this.room -= overhead + range.end - range.start;
    }
    // The packet counts as full. Otherwise a tiny unreliable message could still fit, and overtake the rest of the
    // stream.
    this.room = 0;
  }

  private takeUnreliable({ offset, bytes }: QueuedMessage): boolean {
    const last = this.parts.at(-1);
    const joins = last !== undefined && "offset" in last && last.offset === offset;
    const size = bytes.length + (joins ? 0 : this.overheads.chunk("unreliable", offset, MAX_PACKET_BYTES));
    if (size > this.room) return false;
    this.room -= size;
    if (joins) last.messages.push(bytes);
    else this.parts.push({ offset, messages: [bytes] });
    return true;
  }

  /** Returns the recent, unacknowledged ranges that this packet has room to repeat (UDP-21). */
  private repeats(): Range[] {
    const overhead = this.overheads.chunk("stream", this.stream.length, MAX_PACKET_BYTES);
    let repeats: Range[] = [];
    for (const [age, ranges] of this.recent.entries()) {
      const more = [...ranges.flatMap((range) => this.stream.unacknowledged(range)), ...repeats].filter(
        ({ start }, index, all) => ![...this.parts, ...all.slice(index + 1)].some((part) => contains(part, start)),
      );
      const size = more.reduce((sum, { start, end }) => sum + end - start, 0);
      if (size > (REPEAT_BYTES[age] as number) || size + more.length * overhead > this.room) break;
      repeats = more;
    }
    return repeats;
  }

  private remove(queued: QueuedMessage): void {
    this.unreliable.delete(queued);
    this.unreliableBytes -= queued.bytes.length;
  }
}

function contains(part: Part, position: number): boolean {
  return "start" in part && part.start <= position && position < part.end;
}
