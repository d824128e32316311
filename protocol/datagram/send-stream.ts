import { NO_BYTES } from "../bytes.ts";
import type { Chunk } from "./packet.ts";
import { WINDOW_BYTES } from "./receive-stream.ts";

/** Positions of the stream, from `start` up to `end`. The stream's end takes one position, after its last byte. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** How many bytes every receiver accepts before it has announced a limit (UDP-17). */
const FIRST_LIMIT = 16_384;

/**
 * The sending half of a DatagramConnection's reliable stream. It keeps the written bytes until the peer confirms them,
 * and tracks which ranges must be sent for the first time or again.
 */
export class SendStream {
  /** How many bytes have been written. */
  length = 0;
  isEnded = false;
  /** The first position that has never been sent. */
  next = 0;
  /** The peer has confirmed every position before this one. */
  acknowledged = 0;
  /** The receiver's flow-control limit. Only bytes below this offset may be sent. */
  private limit = FIRST_LIMIT;
  private buffer = NO_BYTES;
  /** The stream offset of the buffer's first byte. */
  private base = 0;
  /** The ranges that must be sent again, lowest first. */
  private lost: Range[] = [];

  get isDone(): boolean {
    return this.acknowledged > this.length;
  }

  /** Whether bytes wait for the receiver to raise its limit. */
  get isBlocked(): boolean {
    return this.next >= this.limit && this.next < this.length;
  }

  write(bytes: Uint8Array): void {
    if (this.length + bytes.length - this.base > this.buffer.length) {
      const kept = this.buffer.subarray(this.acknowledged - this.base, this.length - this.base);
      this.buffer = new Uint8Array(Math.max(256, 2 * kept.length + bytes.length));
      this.buffer.set(kept);
      this.base = this.acknowledged;
    }
    this.buffer.set(bytes, this.length - this.base);
    this.length += bytes.length;
  }

  /** Handles the fields `received` and `limit` of a received packet. */
  acknowledge(received: number, limit: number): void {
    // The peer's limit is capped. Sent bytes are kept until `received` passes them, so a huge limit would let them pile
    // up.
    this.limit = Math.max(this.limit, Math.min(limit, received + WINDOW_BYTES));
    if (received <= this.acknowledged) return;
    this.acknowledged = received;
    if (this.lost.length > 0) this.lost = this.lost.flatMap((range) => this.unacknowledged(range));
    if (received < this.length) return;
    this.buffer = NO_BYTES;
    this.base = this.length;
  }

  /** The part of a range that may not have arrived, as a list of one range or none. */
  unacknowledged({ start, end }: Range): Range[] {
    return end > this.acknowledged ? [{ start: Math.max(start, this.acknowledged), end }] : [];
  }

  resend(ranges: readonly Range[]): void {
    if (ranges.length === 0) return;
    this.lost.push(...ranges.flatMap((range) => this.unacknowledged(range)));
    this.lost.sort((one, other) => one.start - other.start);
  }

  /** How many bytes below an offset are still to be sent. */
  waitingBefore(offset: number): number {
    return this.lost.reduce((sum, { start, end }) => sum + end - start, Math.max(0, offset - this.next));
  }

  /**
   * Returns the next range to send, of at most `size` positions. Lost ranges come first. New bytes are taken only up to
   * the offset `before`.
   */
  take(size: number, before: number): Range | undefined {
    const [lost] = this.lost;
    if (lost !== undefined) {
      const end = Math.min(lost.end, lost.start + size);
      if (end === lost.end) this.lost.shift();
      else this.lost[0] = { start: end, end: lost.end };
      return { start: lost.start, end };
    }
    const start = this.next;
    // The stream's end is not a byte, so the flow-control limit does not hold it back.
    const last = this.limit < this.length ? this.limit : this.length + Number(this.isEnded);
    this.next = Math.max(start, Math.min(last, before, start + size));
    return this.next > start ? { start, end: this.next } : undefined;
  }

  chunk({ start, end }: Range): Chunk {
    const bytes = this.buffer.subarray(start - this.base, Math.min(end, this.length) - this.base);
    return { kind: end > this.length ? "final" : "stream", offset: start, bytes };
  }
}
