import { PREAMBLE } from "../../protocol/binary-writer.ts";
import { NO_BYTES } from "../../protocol/bytes.ts";
import type { Encoding } from "../../protocol/codec.ts";
import { MAX_UNRELIABLE_BYTES } from "../../protocol/datagram/packet-builder.ts";
import { type Message, PORTABLE_MESSAGE_BYTES } from "../../protocol/message.ts";
import type { Span } from "../../protocol/writer.ts";
import type { Keyed } from "../scene/key.ts";
import { type Entry, KeyedQueue } from "../scene/keyed-queue.ts";
import type { Carrier } from "./carriers/carrier.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Shared } from "./fairness/memory-budget.ts";
import { joinSpans } from "./join-spans.ts";
import { type Outgoing, SharedBytes } from "./outgoing.ts";

interface BacklogEntry extends Entry {
  /** A keyed message waits unencoded. The scene holds it anyway, so it does not count towards the queue limit. */
  content: SharedBytes | Message;
}

/**
 * Each waiting message counts as this many bytes more than its length, so that tiny ones cannot pile up by the million.
 */
const OVERHEAD = 32;
/** The memory of an entry in the backlog. */
const ENTRY_BYTES = 128;

/**
 * The sending half of a `MessageStream`. While the peer keeps up, messages collect in a batch, and the `Flusher` has
 * the batch written when the current work is done. While the peer is behind, messages wait in a backlog, where a newer
 * one replaces an older one with the same key (SCENE-5).
 */
export class Outbox {
  private readonly carrier: Carrier;
  private readonly encoding: Encoding;
  private readonly endpoint: Endpoint;
  /**
   * The pieces of the batch, except the last one. Most messages lie side by side in a writer's buffer and only extend
   * the last piece, so most batches need no array and no copy.
   */
  private pieces: Span[] | undefined;
  /** The buffer of the batch's last piece, which runs from `lastStart` to `lastEnd`. */
  private lastBuffer = NO_BYTES;
  private lastStart = 0;
  private lastEnd = 0;
  private batchBytes = 0;
  /** Whether this turn has had its early write. See `Flusher.earlyFlushBytes`. */
  private hasFlushedEarly = false;
  private needsPreamble: boolean;
  /** The backlog exists only while the peer is behind. */
  private backlog: KeyedQueue<BacklogEntry> | undefined;
  /** While the peer is behind: the buffer of the write that the carrier still holds, and the time of that write. */
  private stuckWrite: { readonly buffer: Shared; readonly at: number } | undefined;

  constructor(carrier: Carrier, encoding: Encoding, endpoint: Endpoint) {
    this.carrier = carrier;
    this.encoding = encoding;
    this.endpoint = endpoint;
    this.needsPreamble = encoding === "binary" && !carrier.packets;
  }

  get isBehind(): boolean {
    return this.backlog !== undefined;
  }

  get backlogBytes(): number {
    return this.backlog?.size ?? 0;
  }

  /** The time since which the peer has read nothing. Undefined while the peer keeps up. */
  get stuckSince(): number | undefined {
    return this.stuckWrite?.at;
  }

  get ownBytes(): number {
    return (this.backlog?.entries.size ?? 0) * ENTRY_BYTES;
  }

  get sharedBytes(): number {
    return this.backlogBytes + (this.stuckWrite?.buffer.weight ?? 0);
  }

  push(outgoing: Outgoing): void {
    if (outgoing.isUnreliable && this.pushUnreliable(outgoing)) return;
    const { keyed } = outgoing;
    if (this.backlog === undefined) this.makeRoomInBatch(outgoing.size(this.encoding));
    if (this.backlog === undefined) this.add(outgoing.span(this.encoding));
    else if (keyed === undefined) this.enqueue(this.backlog, outgoing.copy(this.encoding));
    else this.enqueueKeyed(this.backlog, outgoing, keyed);
    if (this.batchBytes < this.endpoint.flusher.earlyFlushBytes || this.hasFlushedEarly) return;
    this.hasFlushedEarly = true;
    this.flush();
  }

  pushBytes(bytes: Uint8Array): void {
    this.makeRoomInBatch(bytes.length);
    if (this.backlog === undefined) this.add(spanOf(bytes));
    else this.enqueue(this.backlog, new SharedBytes(new Uint8Array(bytes)));
  }

  /** The `Flusher` calls this when the current work is done. */
  endTurn(): void {
    this.hasFlushedEarly = false;
    this.flush();
  }

  /** Writes the batch to the carrier. If the carrier says that the peer is behind, a backlog starts. */
  flush(): void {
    if (this.lastBuffer === NO_BYTES) return;
    const bytes = this.takeBatch();
    if (this.carrier.write(bytes)) return;
    this.backlog ??= new KeyedQueue();
    this.stuckWrite ??= { buffer: this.endpoint.memory.retainBuffer(bytes), at: this.endpoint.clock.now() };
  }

  /** Writes from the backlog until it is empty or the peer is behind again. */
  drain(): void {
    const { backlog } = this;
    if (backlog === undefined) return;
    this.backlog = undefined;
    this.releaseStuckWrite();
    for (const waiting of backlog.entries) {
      const { content } = waiting;
      const bytes =
        content instanceof SharedBytes ? content.bytes : this.endpoint.encoder.encode(this.encoding, content);
      this.makeRoomInBatch(bytes.length);
      if (this.isBehind) {
        this.backlog = backlog;
        return;
      }
      backlog.delete(waiting);
      if (content instanceof SharedBytes) this.endpoint.memory.release(content);
      this.add(spanOf(bytes));
    }
    this.flush();
  }

  discardBacklog(): void {
    if (this.backlog === undefined) return;
    for (const { content } of this.backlog.entries)
      if (content instanceof SharedBytes) this.endpoint.memory.release(content);
    this.backlog = new KeyedQueue();
  }

  /** Frees all memory, because the carrier is gone. */
  clear(): void {
    this.pieces = undefined;
    this.lastBuffer = NO_BYTES;
    this.discardBacklog();
    this.releaseStuckWrite();
  }

  private get lastPiece(): Span {
    return { buffer: this.lastBuffer, start: this.lastStart, end: this.lastEnd };
  }

  private takeBatch(): Uint8Array {
    const pieces = this.needsPreamble ? [spanOf(PREAMBLE), ...(this.pieces ?? [])] : this.pieces;
    pieces?.push(this.lastPiece);
    const bytes = pieces === undefined ? this.lastBuffer.subarray(this.lastStart, this.lastEnd) : joinSpans(pieces);
    this.pieces = undefined;
    this.lastBuffer = NO_BYTES;
    this.batchBytes = 0;
    this.needsPreamble = false;
    return bytes;
  }

  private releaseStuckWrite(): void {
    if (this.stuckWrite !== undefined) this.endpoint.memory.release(this.stuckWrite.buffer);
    this.stuckWrite = undefined;
  }

  private enqueue(backlog: KeyedQueue<BacklogEntry>, content: SharedBytes): void {
    backlog.add({ key: undefined, size: content.bytes.length + OVERHEAD, content });
    this.endpoint.memory.retain(content);
    this.endpoint.memory.noteGrowth(ENTRY_BYTES);
  }

  private enqueueKeyed(backlog: KeyedQueue<BacklogEntry>, outgoing: Outgoing, { key, message }: Keyed): void {
    const earlier = outgoing.isChange ? backlog.find(key) : undefined;
    if (earlier !== undefined) {
      earlier.content = message;
      return;
    }
    // A removal counts towards the limit, since the scene no longer holds what it removes.
    const size = key.aspect === null ? outgoing.size(this.encoding) + OVERHEAD : 0;
    backlog.add({ key, size, content: message });
    this.endpoint.memory.noteGrowth(ENTRY_BYTES);
  }

  /**
   * Sends a message as a datagram, ahead of any backlog, which is what its sender asked for. Returns false if the
   * message has to go in the ordered stream instead.
   */
  private pushUnreliable(outgoing: Outgoing): boolean {
    if (this.carrier.writeUnreliable === undefined) return false;
    const bytes = outgoing.bytes(this.encoding);
    if (bytes.length > MAX_UNRELIABLE_BYTES) return false;
    this.flush();
    this.carrier.writeUnreliable(bytes);
    return true;
  }

  /**
   * Flushes the batch if it would grow past 64 KiB, which a WebSocket message should not (CAR-10). Afterwards the peer
   * can be behind.
   */
  private makeRoomInBatch(size: number): void {
    if (this.batchBytes + size > PORTABLE_MESSAGE_BYTES) this.flush();
  }

  /** Adds bytes to the batch. */
  private add({ buffer, start, end }: Span): void {
    if (buffer !== this.lastBuffer || start !== this.lastEnd) {
      if (this.lastBuffer === NO_BYTES) this.endpoint.flusher.add(this);
      else {
        this.pieces ??= [];
        this.pieces.push(this.lastPiece);
      }
      this.lastBuffer = buffer;
      this.lastStart = start;
    }
    this.lastEnd = end;
    this.batchBytes += end - start;
  }
}

function spanOf(buffer: Uint8Array): Span {
  return { buffer, start: 0, end: buffer.length };
}
