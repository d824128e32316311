import { concat } from "../bytes.ts";
import type { Encoding } from "../codec.ts";
import { type Chunk, MAX_PACKET_BYTES } from "./packet.ts";
import { OVERHEADS } from "./packet-codec.ts";
import type { Range, SendStream } from "./send-stream.ts";

/** Fits one packet in either encoding, whatever the counters are (UDP-25). */
export const MAX_UNRELIABLE_BYTES = 1024;
/** Unreliable messages wait for the congestion window up to these limits. Past them, the oldest are dropped. */
const QUEUE_BYTES = 64 * 1024;
const QUEUE_MS = 100;
/**
 * How many bytes a packet may repeat: of the packet before it, and of the two before it together. One repeat makes a
 * lone loss cost a tick, and a second does so for two in a row, but is worth fewer bytes.
 */
const REPEAT_BYTES = [256, 64];

interface Waiting {
  readonly offset: number;
  readonly bytes: Uint8Array;
  readonly expires: number;
}

/** What a packet is to carry, in order. */
type Part = Range | { readonly offset: number; readonly messages: Uint8Array[] };

/** Decides what goes into each packet. */
export class Composer {
  private readonly stream: SendStream;
  private readonly overheads: (typeof OVERHEADS)[Encoding];
  /** Oldest first. A set, because the oldest is taken again and again from a long queue. */
  private readonly unreliable = new Set<Waiting>();
  private unreliableBytes = 0;
  /** The ranges of the last packets, newest first. */
  private recent: (readonly Range[])[] = [];
  private overtookLast = false;
  private parts: Part[] = [];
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
    for (const waiting of this.unreliable) {
      if (this.unreliableBytes <= (QUEUE_BYTES * 3) / 4) break;
      this.remove(waiting);
    }
  }

  /** The next packet's chunks, if anything waits, and the ranges that are lost with it. */
  compose(windowRoom: number, now: number): { chunks: Chunk[]; ranges: Range[] } {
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
   * Messages leave in the order of their writing while the window takes them all. When it does not, unreliable ones
   * overtake in every other packet, so that neither class starves the other (UDP-26).
   */
  private fill(windowRoom: number, now: number): void {
    const { stream } = this;
    const mayOvertake = !this.overtookLast;
    this.overtookLast = false;
    for (const waiting of this.unreliable) {
      if (waiting.expires >= now) {
        const overtakes = mayOvertake && stream.waitingBefore(waiting.offset) > windowRoom;
        if (overtakes) this.overtookLast = true;
        else this.takeStream(waiting.offset);
        if (!this.takeUnreliable(waiting)) return;
      }
      this.remove(waiting);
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
    // Or a message of a few bytes could slip in ahead of the rest of the stream.
    this.room = 0;
  }

  private takeUnreliable({ offset, bytes }: Waiting): boolean {
    const last = this.parts.at(-1);
    const joins = last !== undefined && "offset" in last && last.offset === offset;
    const size = bytes.length + (joins ? 0 : this.overheads.chunk("unreliable", offset, MAX_PACKET_BYTES));
    if (size > this.room) return false;
    this.room -= size;
    if (joins) last.messages.push(bytes);
    else this.parts.push({ offset, messages: [bytes] });
    return true;
  }

  /** UDP-21 */
  private repeats(): Range[] {
    const overhead = this.overheads.chunk("stream", this.stream.length, MAX_PACKET_BYTES);
    let repeats: Range[] = [];
    for (const [age, ranges] of this.recent.entries()) {
      const more = [...ranges.flatMap((range) => this.stream.unacknowledged(range)), ...repeats].filter(
        ({ start }, index, all) => ![...this.parts, ...all.slice(index + 1)].some((part) => holds(part, start)),
      );
      const size = more.reduce((sum, { start, end }) => sum + end - start, 0);
      if (size > (REPEAT_BYTES[age] as number) || size + more.length * overhead > this.room) break;
      repeats = more;
    }
    return repeats;
  }

  private remove(waiting: Waiting): void {
    this.unreliable.delete(waiting);
    this.unreliableBytes -= waiting.bytes.length;
  }
}

function holds(part: Part, position: number): boolean {
  return "start" in part && part.start <= position && position < part.end;
}
