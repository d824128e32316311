import { Debt } from "./debt.ts";
import type { DecodingQueue } from "./decoding-queue.ts";

/** A source counts as short of memory for this long after one of its clients was evicted for memory. */
const SHORTAGE_MS = 10_000;

/**
 * All the clients at one network address. Time, memory and connections are shared fairly among sources, so that a
 * client gains nothing by opening more connections. When one of those is scarce, the source that uses most has to give
 * some up.
 */
export class Source {
  readonly key: string;
  /** The number of open connections, whether or not they have greeted. */
  connections = 0;
  /** What the source's players together owe for flooding other players. */
  readonly debt = new Debt();
  /** When one of the source's clients was last evicted to free memory. */
  evictedAt = Number.NEGATIVE_INFINITY;
  /** The queue is created when the source first sends a message of many values. */
  decodingQueue: DecodingQueue | undefined;

  constructor(key: string) {
    this.key = key;
  }

  /** Whether this has recently been the source that held too much memory. */
  isShortOfMemory(now: number): boolean {
    return now - this.evictedAt < SHORTAGE_MS;
  }
}

/**
 * Returns the key of the source that an address belongs to. An internet subscriber gets a whole /64 of IPv6 addresses,
 * so that is one source. All clients on local sockets are one source too.
 */
export function sourceKeyOf(address: string | undefined): string {
  if (address === undefined || !address.includes(":")) return address ?? "";
  // An IPv4 address can come in IPv6 form, such as ::ffff:192.0.2.1.
  if (address.includes(".")) return address.slice(address.lastIndexOf(":") + 1);
  const [head = [], tail = []] = address.split("::").map((part) => part.split(":").filter((group) => group !== ""));
  const zeros = Array<string>(Math.max(0, 8 - head.length - tail.length)).fill("0");
  return [...head, ...zeros, ...tail].slice(0, 4).join(":");
}

/**
 * Unused sources are first removed when there are this many sources. The next removal comes at this number plus twice
 * the number that were kept.
 */
const FIRST_SWEEP = 1024;

/**
 * A listener's sources, by address. A source outlasts its connections while it has a debt, so that reconnecting does
 * not cancel the debt.
 */
export class Sources {
  private readonly all = new Map<string, Source>();
  private sweepAt = FIRST_SWEEP;

  of(address: string | undefined, now: number): Source {
    const key = sourceKeyOf(address);
    let source = this.all.get(key);
    if (source === undefined) {
      if (this.all.size >= this.sweepAt) this.sweep(now);
      source = new Source(key);
      this.all.set(key, source);
    }
    return source;
  }

  private sweep(now: number): void {
    for (const [key, source] of this.all) {
      if (source.connections > 0 || source.debt.waitMs(now) > 0) continue;
      if (source.decodingQueue === undefined || source.decodingQueue.isIdle) this.all.delete(key);
    }
    this.sweepAt = FIRST_SWEEP + 2 * this.all.size;
  }
}
