import type { Clock } from "../../core/clock.ts";

interface Source {
  pause(): void;
  resume(): void;
}

/**
 * Paces the reading of what closed connections still send (CONN-26). No rate applies to those bytes, so at full speed they
 * would take the players' time. All sources together get one read in each pass of the event loop.
 */
export class DiscardThrottle {
  private readonly clock: Pick<Clock, "defer">;
  private readonly waiting = new Set<Source>();

  constructor(clock: Pick<Clock, "defer">) {
    this.clock = clock;
  }

  /** For a source whose bytes have just been dropped. */
  makeWait(source: Source): void {
    source.pause();
    if (this.waiting.size === 0) this.clock.defer(this.next);
    this.waiting.add(source);
  }

  private readonly next = (): void => {
    const first = this.waiting.values().next().value as Source;
    this.waiting.delete(first);
    if (this.waiting.size > 0) this.clock.defer(this.next);
    first.resume();
  };
}
