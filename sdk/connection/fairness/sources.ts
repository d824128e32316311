import { Debt } from "./debt.ts";
import type { DecodingQueue } from "./decoding-queue.ts";

const SHORTAGE_MS = 10_000;

/** All the clients at one network address. When something is scarce, the source that uses most gives way. */
export class Source {
  readonly key: string;
  /** Open connections, whether or not they have greeted. */
  connections = 0;
  readonly debt = new Debt();
  /** When one of its clients last had to give up memory. */
  evictedAt = Number.NEGATIVE_INFINITY;
  /** Made for its first message of many values. */
  decodingQueue: DecodingQueue | undefined;

  constructor(key: string) {
    this.key = key;
  }

  /** Whether it has lately been the address that held too much memory. */
  isShortOfMemory(now: number): boolean {
    return now - this.evictedAt < SHORTAGE_MS;
  }
}

/** One subscriber gets a whole /64 of IPv6, so that is one source. So are all clients on local sockets. */
export function sourceKeyOf(address: string | undefined): string {
  if (address === undefined || !address.includes(":")) return address ?? "";
  if (address.includes(".")) return address.slice(address.lastIndexOf(":") + 1);
  const [head = [], tail = []] = address.split("::").map((part) => part.split(":").filter((group) => group !== ""));
  const zeros = Array<string>(Math.max(0, 8 - head.length - tail.length)).fill("0");
  return [...head, ...zeros, ...tail].slice(0, 4).join(":");
}

const FIRST_SWEEP = 1024;

/** A listener's sources. One outlasts its connections for a while, so that connecting anew sheds no debt. */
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
    for (const [key, source] of this.all)
      if (source.connections === 0 && source.debt.waitMs(now) === 0 && source.decodingQueue?.isIdle !== false)
        this.all.delete(key);
    this.sweepAt = FIRST_SWEEP + 2 * this.all.size;
  }
}
