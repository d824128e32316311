import type { Source } from "../../connection/fairness/sources.ts";
import { type Schedulable, TimeShare } from "../../connection/fairness/time-share.ts";
import type { ListenerContext } from "../../transport/listener-context.ts";

/**
 * Sends a room's changes once for all the pings that wait for them, in a turn like a connection's. A room whose sending
 * takes long would otherwise do it for each ping, and a client could keep it doing nothing else.
 */
export class BarrierFlush implements Schedulable {
  readonly workClass = "interactive";
  /** That of the first who waits. */
  source: Source;
  private readonly time: TimeShare;
  private readonly flush: () => void;
  private waiting: (() => void)[] = [];

  constructor(context: Pick<ListenerContext, "clock" | "scheduler">, source: Source, flush: () => void) {
    this.source = source;
    this.time = new TimeShare(context, this);
    this.flush = flush;
  }

  request(source: Source, onFlushed: () => void): void {
    if (this.waiting.push(onFlushed) === 1) this.source = source;
    this.time.wait();
  }

  /** It does nothing outside its turns anyway. */
  hold(): void {}

  release(): void {
    const { waiting } = this;
    this.waiting = [];
    this.time.begin();
    try {
      this.flush();
    } finally {
      this.time.end();
    }
    for (const onFlushed of waiting) onFlushed();
  }
}
