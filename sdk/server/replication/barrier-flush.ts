import type { Source } from "../../connection/fairness/sources.ts";
import { type Schedulable, TimeShare } from "../../connection/fairness/time-share.ts";
import type { ListenerContext } from "../../transport/listener-context.ts";

/**
 * Flushes a room's changes once for all the barriers that wait for them. A `ping` is such a barrier: its `pong` must
 * follow the changes that earlier messages have made. The flush waits for a turn in the scheduler, as a connection
 * does. Otherwise a room whose flush is costly would flush for each ping, and one client could keep the room from doing
 * anything else.
 */
export class BarrierFlush implements Schedulable {
  readonly workClass = "interactive";
  /** The address that the next flush is charged to, which is that of the first client that waits for it. */
  source: Source;
  private readonly timeShare: TimeShare;
  private readonly flush: () => void;
  private waiting: (() => void)[] = [];

  constructor(context: Pick<ListenerContext, "clock" | "scheduler">, source: Source, flush: () => void) {
    this.source = source;
    this.timeShare = new TimeShare(context, this);
    this.flush = flush;
  }

  request(source: Source, onFlushed: () => void): void {
    if (this.waiting.length === 0) this.source = source;
    this.waiting.push(onFlushed);
    this.timeShare.wait();
  }

  /** There is nothing to pause, because this class does all its work inside `release`. */
  hold(): void {}

  /** The scheduler calls this when the flush has its turn. */
  release(): void {
    const { waiting } = this;
    this.waiting = [];
    this.timeShare.begin();
    try {
      this.flush();
    } finally {
      this.timeShare.end();
    }
    for (const onFlushed of waiting) onFlushed();
  }
}
