import type { Chunk } from "./packet.ts";

/** How far beyond what it has passed on a receiver takes the stream. */
const WINDOW = 256 * 1024;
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
  private allowed = WINDOW;
  private finalLength: number | undefined;
  /** Behind a gap, in order, with no overlap. */
  private readonly pieces: Piece[] = [];

  get isDone(): boolean {
    return this.delivered === this.finalLength;
  }

  /** The field `received`. */
  get received(): number {
    return this.delivered + Number(this.isDone);
  }

  /** The field `limit`. */
  nextLimit(): number {
    if (!this.isPaused) this.allowed = this.delivered + WINDOW;
    return this.allowed;
  }

  /** Whether all of a packet's chunks can be taken (UDP-14). */
  takes(chunks: readonly Chunk[]): boolean {
    let { highest, finalLength } = this;
    for (const { kind, offset, bytes } of chunks) {
      if (kind === "unreliable") continue;
      const end = offset + bytes.length;
      if (kind === "final" && end !== (finalLength ?? end)) return false;
      if (kind === "final") finalLength = end;
      if (offset > this.delivered && bytes.length > 0 && this.pieces.length >= MAX_PIECES) return false;
      highest = Math.max(highest, end);
    }
    return highest <= (finalLength ?? highest) && highest <= this.allowed;
  }

  /** Returns the bytes that are now in order. They are copies, so that a small one keeps no whole packet alive. */
  add({ kind, offset, bytes }: Chunk): Uint8Array[] {
    const { pieces } = this;
    const end = offset + bytes.length;
    this.highest = Math.max(this.highest, end);
    if (kind === "final") this.finalLength = end;

    let index = pieces.findLastIndex((piece) => piece.offset <= offset);
    let at = Math.max(offset, this.delivered, index < 0 ? 0 : endOf(pieces[index] as Piece));
    while (at < end) {
      const later = pieces[++index];
      const gapEnd = Math.min(end, later?.offset ?? end);
      if (at < gapEnd) {
        pieces.splice(index++, 0, { offset: at, bytes: new Uint8Array(bytes.subarray(at - offset, gapEnd - offset)) });
      }
      at = later === undefined ? end : Math.max(at, endOf(later));
    }

    let ready = 0;
    while (pieces[ready]?.offset === this.delivered) this.delivered = endOf(pieces[ready++] as Piece);
    return pieces.splice(0, ready).map((piece) => piece.bytes);
  }
}

function endOf({ offset, bytes }: Piece): number {
  return offset + bytes.length;
}
