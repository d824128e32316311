import { concat } from "../bytes.ts";
import { type Chunk, MAX_PACKET_BYTES } from "./packet.ts";

/** The flow-control window: how far a sender may run ahead of the bytes that the receiver has delivered. */
export const WINDOW_BYTES = 256 * 1024;
/**
 * How many pieces may wait behind gaps. A window of full packets needs only a quarter of this. The limit is for tiny
 * pieces, each of which costs far more memory than its bytes.
 */
const MAX_PIECES = 1024;

interface Piece {
  readonly offset: number;
  readonly bytes: Uint8Array;
}

/**
 * The receiving half of a DatagramConnection's reliable stream. It puts chunks back in order, and sets the flow-control
 * limit.
 */
export class ReceiveStream {
  isPaused = false;
  /** How many bytes have been returned by `add`. */
  private delivered = 0;
  /** The end of the furthest bytes received. */
  private highest = 0;
  /** The limit that the sender has been given. */
  private allowed = WINDOW_BYTES;
  /** The length of the whole stream, once a `final` chunk has told it. */
  private finalLength: number | undefined;
  /** The bytes that wait behind a gap, in order and with no overlap. */
  private readonly pieces: Piece[] = [];

  get isDone(): boolean {
    return this.delivered === this.finalLength;
  }

  /** An upper bound on the memory of the pieces that wait behind a gap. */
  get heldBytes(): number {
    return this.pieces.length * MAX_PACKET_BYTES;
  }

  /** The value for an outgoing packet's field `received`. */
  get received(): number {
    return this.delivered + Number(this.isDone);
  }

  /** Whether the chunks of another packet can be kept behind a gap. */
  get hasRoom(): boolean {
    return this.pieces.length < MAX_PIECES;
  }

  /** Returns the value for an outgoing packet's field `limit`, which rises unless the stream is paused. */
  nextLimit(): number {
    if (!this.isPaused) this.allowed = this.delivered + WINDOW_BYTES;
    return this.allowed;
  }

  /** Whether a packet's chunks agree with the limit and with the stream's end (UDP-14). */
  allows(chunks: readonly Chunk[]): boolean {
    let { highest, finalLength } = this;
    for (const { kind, offset, bytes } of chunks) {
      if (kind === "unreliable") continue;
      const end = offset + bytes.length;
      if (kind === "final" && end !== (finalLength ?? end)) return false;
      if (kind === "final") finalLength = end;
      highest = Math.max(highest, end);
    }
    return highest <= (finalLength ?? highest) && highest <= this.allowed;
  }

  /**
   * Adds a chunk, and returns the bytes that can be delivered in order as a result. They are copies, so that a few
   * bytes do not keep a whole packet in memory.
   */
  add({ kind, offset, bytes }: Chunk): Uint8Array[] {
    const { pieces } = this;
    const end = offset + bytes.length;
    if (kind === "final") this.finalLength = end;
    if (end <= Math.max(offset, this.delivered)) return [];
    this.highest = Math.max(this.highest, end);

    let index = this.firstPast(offset);
    for (let at = Math.max(offset, this.delivered); at < end; ) {
      const next = pieces[index];
      const gapEnd = Math.min(end, next?.offset ?? end);
      if (at < gapEnd) index = this.insert(index, at, bytes.subarray(at - offset, gapEnd - offset));
      at = next === undefined ? end : endOf(next);
      index++;
    }

    let ready = 0;
    while (pieces[ready]?.offset === this.delivered) {
      this.delivered = endOf(pieces[ready] as Piece);
      ready++;
    }
    return pieces.splice(0, ready).map((piece) => piece.bytes);
  }

  /** The index of the first piece that ends past an offset. */
  private firstPast(offset: number): number {
    let low = 0;
    let high = this.pieces.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (endOf(this.pieces[middle] as Piece) > offset) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /**
   * Inserts bytes as a piece, and returns the index after it. Small neighbours are joined, because unreliable messages
   * cut a stream into many small chunks.
   */
  private insert(index: number, offset: number, bytes: Uint8Array): number {
    const before = this.pieces[index - 1];
    if (before !== undefined && endOf(before) === offset && before.bytes.length + bytes.length <= MAX_PACKET_BYTES) {
      this.pieces[index - 1] = { offset: before.offset, bytes: concat([before.bytes, bytes]) };
      return index;
    }
    this.pieces.splice(index, 0, { offset, bytes: new Uint8Array(bytes) });
    return index + 1;
  }
}

function endOf({ offset, bytes }: Piece): number {
  return offset + bytes.length;
}
