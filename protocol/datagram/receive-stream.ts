import { concat } from "../bytes.ts";
import { type Chunk, MAX_PACKET_BYTES } from "./packet.ts";

/** How far beyond what has been passed on the stream can run, in each direction. */
export const WINDOW_BYTES = 256 * 1024;
/** Pieces behind a gap. A window of full packets is a quarter of this; tiny pieces would cost far more than their bytes. */
const MAX_PIECES = 1024;

interface Piece {
  readonly offset: number;
  readonly bytes: Uint8Array;
}

/** Puts a stream's chunks in order. */
export class ReceiveStream {
  isPaused = false;
  /** How many bytes have been passed on. */
  private delivered = 0;
  private highest = 0;
  private allowed = WINDOW_BYTES;
  private finalLength: number | undefined;
  /** Behind a gap, in order, with no overlap. */
  private readonly pieces: Piece[] = [];

  get isDone(): boolean {
    return this.delivered === this.finalLength;
  }

  /** At most how many bytes wait behind a gap, with what each piece costs. */
  get heldBytes(): number {
    return this.pieces.length * MAX_PACKET_BYTES;
  }

  /** The field `received`. */
  get received(): number {
    return this.delivered + Number(this.isDone);
  }

  /** Whether it can keep a packet's worth of chunks behind a gap. */
  get hasRoom(): boolean {
    return this.pieces.length < MAX_PIECES;
  }

  /** The field `limit`. */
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

  /** Returns the bytes that are now in order. They are copies, so that a small one keeps no whole packet alive. */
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
    while (pieces[ready]?.offset === this.delivered) this.delivered = endOf(pieces[ready++] as Piece);
    return pieces.splice(0, ready).map((piece) => piece.bytes);
  }

  /** The index of the first piece that ends past an offset. */
  private firstPast(offset: number): number {
    let [low, high] = [0, this.pieces.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (endOf(this.pieces[middle] as Piece) > offset) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** Small neighbours are joined, since unreliable messages cut a stream into many. Returns the index behind the bytes. */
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
