import { PREAMBLE } from "../../protocol/binary-writer.ts";
import { concat, NO_BYTES } from "../../protocol/bytes.ts";
import type { Encoding } from "../../protocol/codec.ts";
import { MAX_PACKET_BYTES } from "../../protocol/datagram/packet.ts";
import { MAX_UNRELIABLE_BYTES } from "../../protocol/datagram/packet-builder.ts";
import { type Message, PORTABLE_MESSAGE_BYTES } from "../../protocol/message.ts";
import type { Role } from "../../protocol/session.ts";
import type { Span } from "../../protocol/writer.ts";
import type { Clock } from "../core/clock.ts";
import { type Entry, KeyedQueue } from "../scene/keyed-queue.ts";
import type { Carrier } from "./carriers/carrier.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Shared } from "./fairness/memory-budget.ts";
import { type Outgoing, SharedBytes } from "./outgoing.ts";

const MANY_WRITES = 16;

/** Flushes every outbox that has something to write, once the work at hand is done. */
export class Flusher {
  /**
   * A client's first packet's worth leaves at once, so that its server can start on a burst while the rest is written.
   * A server would pay for that once for each player.
   */
  readonly leadBytes: number;
  /** Roughly how long the last few flushes have taken at most. */
  recentMs = 0;
  private readonly clock: Clock;
  private due: Outbox[] = [];

  constructor(clock: Clock, role: Role) {
    this.clock = clock;
    this.leadBytes = role === "client" ? MAX_PACKET_BYTES : Number.POSITIVE_INFINITY;
  }

  add(outbox: Outbox): void {
    if (this.due.push(outbox) === 1) this.clock.defer(this.flushAll);
  }

  private readonly flushAll = (): void => {
    const { due } = this;
    // A few writes take no time that is worth two looks at the clock.
    const start = due.length >= MANY_WRITES ? this.clock.now() : undefined;
    this.due = [];
    for (const outbox of due) outbox.endTurn();
    this.recentMs = Math.max(this.recentMs / 2, start === undefined ? 0 : this.clock.now() - start);
  };
}

interface Waiting extends Entry {
  /** A message of the scene waits unencoded. The scene holds it anyway, so it has no size here. */
  readonly content: SharedBytes | Message;
}

// What a waiting message costs beyond its bytes, so that tiny ones cannot pile up by the million.
const OVERHEAD = 32;
/** The memory of an entry in the backlog. */
const ENTRY_BYTES = 128;

/**
 * One connection's outgoing messages. While the peer keeps up, all that one turn sends leaves in one write. While it
 * is behind, messages wait in a backlog, where a newer one replaces an older one with the same key (SCENE-5).
 */
export class Outbox {
  private readonly carrier: Carrier;
  private readonly encoding: Encoding;
  private readonly endpoint: Endpoint;
  /** What this turn has sent. Messages that lie side by side in a writer's slab, as most do, stay one piece: the last. */
  private pieces: Uint8Array[] | undefined;
  private lastBuffer = NO_BYTES;
  private lastStart = 0;
  private lastEnd = 0;
  private batchBytes = 0;
  private hasLed = false;
  private needsPreamble: boolean;
  /** Exists while the peer is behind. */
  private backlog: KeyedQueue<Waiting> | undefined;
  /** While the peer is behind: the buffer of the write that the carrier still holds, and when that was made. */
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

  /** Since when the peer has taken nothing. Undefined while it keeps up. */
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
    else {
      // A removal counts towards the limit, since the scene no longer holds what it is about.
      const size = keyed.key.aspect === null ? outgoing.size(this.encoding) + OVERHEAD : 0;
      this.backlog.add({ key: keyed.key, size, content: keyed.message });
      this.endpoint.memory.noteGrowth(ENTRY_BYTES);
    }
    if (this.batchBytes < this.endpoint.flusher.leadBytes || this.hasLed) return;
    this.hasLed = true;
    this.flush();
  }

  pushBytes(bytes: Uint8Array): void {
    this.makeRoomInBatch(bytes.length);
    if (this.backlog === undefined) this.add(spanOf(bytes));
    else this.enqueue(this.backlog, new SharedBytes(new Uint8Array(bytes)));
  }

  endTurn(): void {
    this.hasLed = false;
    this.flush();
  }

  flush(): void {
    if (this.lastBuffer === NO_BYTES) return;
    const last = this.lastBuffer.subarray(this.lastStart, this.lastEnd);
    const pieces = this.needsPreamble ? [PREAMBLE, ...(this.pieces ?? [])] : this.pieces;
    this.pieces = undefined;
    this.lastBuffer = NO_BYTES;
    this.batchBytes = 0;
    this.needsPreamble = false;
    pieces?.push(last);
    const bytes = pieces === undefined ? last : concat(pieces);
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

  /** Lets go of all memory, for a carrier that is gone. */
  clear(): void {
    this.pieces = undefined;
    this.lastBuffer = NO_BYTES;
    this.discardBacklog();
    this.releaseStuckWrite();
  }

  private releaseStuckWrite(): void {
    if (this.stuckWrite !== undefined) this.endpoint.memory.release(this.stuckWrite.buffer);
    this.stuckWrite = undefined;
  }

  private enqueue(backlog: KeyedQueue<Waiting>, content: SharedBytes): void {
    backlog.add({ key: undefined, size: content.bytes.length + OVERHEAD, content });
    this.endpoint.memory.retain(content);
    this.endpoint.memory.noteGrowth(ENTRY_BYTES);
  }

  /** It passes the backlog, which is what its sender asked for. Returns false if it has to go in the stream. */
  private pushUnreliable(outgoing: Outgoing): boolean {
    if (this.carrier.writeUnreliable === undefined) return false;
    const bytes = outgoing.bytes(this.encoding);
    if (bytes.length > MAX_UNRELIABLE_BYTES) return false;
    this.flush();
    this.carrier.writeUnreliable(bytes);
    return true;
  }

  /** CAR-10. After this the peer can be behind. */
  private makeRoomInBatch(size: number): void {
    if (this.batchBytes + size > PORTABLE_MESSAGE_BYTES) this.flush();
  }

  private add({ buffer, start, end }: Span): void {
    if (buffer !== this.lastBuffer || start !== this.lastEnd) {
      if (this.lastBuffer === NO_BYTES) this.endpoint.flusher.add(this);
      else {
        this.pieces ??= [];
        this.pieces.push(this.lastBuffer.subarray(this.lastStart, this.lastEnd));
      }
      this.lastBuffer = buffer;
      this.lastStart = start;
    }
    this.lastEnd = end;
    this.batchBytes += end - start;
  }
}

const spanOf = (buffer: Uint8Array): Span => ({ buffer, start: 0, end: buffer.length });
