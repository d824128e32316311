import type { Clock } from "../../core/clock.ts";
import { PriorityQueue } from "../../core/priority-queue.ts";
import type { Source } from "./sources.ts";

/** Memory that several clients can keep alive at once, such as a broadcast. It is counted once. */
export interface Shared {
  holders: number;
  /** The size in bytes. It must not change while anybody holds the memory. */
  readonly weight: number;
}

/** Something that holds memory for a client: a connection, or a player who is away. */
export interface MemoryHolder {
  readonly source: Source;
  /** The memory that only this holder keeps alive. */
  readonly ownBytes: number;
  /** The shared memory that this holder keeps alive, counted as if nobody else did. */
  readonly sharedBytes: number;
  /** Whether `trim` would free much of the holder's memory. */
  readonly canTrim?: boolean;
  /** Frees the memory that the holder can do without, and leaves it open. */
  trim?(): void;
  /** Frees all the holder's memory by closing it. */
  evictForMemory(): void;
}

/** What a holder's reference to shared memory costs by itself. */
export const REFERENCE_BYTES = 16;
export const SHORT_OF_MEMORY = "the server is short of memory, and this address holds the most";
/** A holder with less memory than this is never evicted, because closing it would free almost nothing. */
const MIN_BYTES = 4096;
/** An audit adds up the holders' memory each time that the reported growth reaches this share of the limit. */
const AUDIT_SHARE = 1 / 16;
/** Once the limit is passed, holders are trimmed or evicted until they hold only this share of it. */
const RELIEF_SHARE = 3 / 4;

/**
 * Bounds the memory that all the clients of one endpoint hold together. Keeping an exact total would cost time for
 * every message, so holders only report that they may have grown, and an audit adds them up now and then. Past the
 * limit, the largest holders of the source (the client address) with the most memory are trimmed or closed.
 */
export class MemoryBudget {
  /** Each function lists some of the holders. Whoever keeps holders adds a function here. */
  readonly registries: (() => Iterable<MemoryHolder>)[] = [];
  /** Is called when an audit finds the limit passed, with the source that holds most. */
  onShortage: ((source: Source) => void) | undefined;
  private readonly clock: Pick<Clock, "defer" | "now">;
  private readonly limit: number;
  private readonly buffers = new WeakMap<ArrayBufferLike, Shared>();
  private sharedBytes = 0;
  private growth = 0;
  private isAuditDue = false;

  constructor(clock: Pick<Clock, "defer" | "now">, limit: number) {
    this.clock = clock;
    this.limit = limit;
  }

  get usedBytes(): number {
    let total = this.sharedBytes;
    for (const list of this.registries) for (const { ownBytes } of list()) total += ownBytes;
    return total;
  }

  /** Reports that a holder's own memory may have grown by this much. */
  noteGrowth(bytes: number): void {
    this.growth += bytes;
    if (this.growth < this.limit * AUDIT_SHARE || this.isAuditDue) return;
    this.isAuditDue = true;
    this.clock.defer(() => this.audit());
  }

  retain(shared: Shared): void {
    const added = shared.holders++ === 0 ? shared.weight : 0;
    this.sharedBytes += added;
    this.noteGrowth(added + REFERENCE_BYTES);
  }

  release(shared: Shared): void {
    if (--shared.holders === 0) this.sharedBytes -= shared.weight;
  }

  /** Retains the whole buffer that some bytes lie in. Returns the object to pass to `release`. */
  retainBuffer({ buffer }: Uint8Array): Shared {
    const shared = this.buffers.get(buffer) ?? { holders: 0, weight: buffer.byteLength };
    this.buffers.set(buffer, shared);
    this.retain(shared);
    return shared;
  }

  private audit(): void {
    this.growth = 0;
    this.isAuditDue = false;
    const used = this.usedBytes;
    if (used <= this.limit) return;
    let ownBytes = used - this.sharedBytes;
    const sources = this.rankSources();
    for (let isFirst = true; ownBytes + this.sharedBytes > this.limit * RELIEF_SHARE; isFirst = false) {
      const heaviest = sources.shift();
      const largest = heaviest?.holders.shift();
      if (heaviest === undefined || largest === undefined) return;
      if (isFirst) this.onShortage?.(largest.holder.source);
      const { holder } = largest;
      ownBytes -= holder.ownBytes;
      heaviest.rank += largest.bytes;
      if (holder.canTrim) {
        holder.trim?.();
        ownBytes += holder.ownBytes;
        addHolder(heaviest, holder);
      } else {
        holder.source.evictedAt = this.clock.now();
        holder.evictForMemory();
      }
      if (heaviest.holders.length > 0) sources.push(heaviest);
    }
  }

  /**
   * Orders the sources by the memory that they hold. A rank is the negated number of bytes, so that the heaviest comes
   * first.
   */
  private rankSources(): PriorityQueue<RankedSource> {
    const byKey = new Map<string, RankedSource>();
    for (const list of this.registries) {
      for (const holder of list()) {
        const ranked = byKey.get(holder.source.key) ?? { rank: 0, holders: new PriorityQueue() };
        addHolder(ranked, holder);
        if (ranked.holders.length > 0) byKey.set(holder.source.key, ranked);
      }
    }
    const sources = new PriorityQueue<RankedSource>();
    for (const ranked of byKey.values()) sources.push(ranked);
    return sources;
  }
}

interface RankedSource {
  rank: number;
  readonly holders: PriorityQueue<{ readonly rank: number; readonly bytes: number; readonly holder: MemoryHolder }>;
}

function addHolder(source: RankedSource, holder: MemoryHolder): void {
  const bytes = holder.ownBytes + holder.sharedBytes;
  if (bytes < MIN_BYTES) return;
  source.rank -= bytes;
  // All holders that can be trimmed come before any that has to be closed. In each group, the largest comes first.
  source.holders.push({ rank: holder.canTrim ? -bytes : 1 / bytes, bytes, holder });
}
