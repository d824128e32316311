import { LoadAverage } from "../../connection/fairness/load-average.ts";
import type { Source } from "../../connection/fairness/sources.ts";
import type { Cancel } from "../../core/clock.ts";
import type { ServerContext } from "../context.ts";

/** While a room's early flushes have taken fewer milliseconds than this in the last second, none of them waits. */
const FREE_LOAD_MS = 50;
/** Beyond `FREE_LOAD_MS`, an early flush is followed by a pause that is this many times as long as the flush. */
const PAUSE_PER_MS = 9;

/** A player's link that holds messages until the room's next flush. */
interface HoldingLink {
  releaseAfterFlush(): void;
}

/** What a barrier uses of its room. */
export interface BarrierRoom {
  readonly source: Source;
  readonly timers: { after(milliseconds: number, task: () => void): Cancel };
  readonly tickLoop: {
    readonly isFlushCostly: boolean;
    readonly lastFlushMs: number;
    expectChanges(): void;
    flush(): void;
    flushSoon(source: Source, onFlushed: () => void): void;
  };
}

/**
 * Keeps a room's messages and kicks behind the changes that were made before them (STATE-10).
 *
 * While the room has unsent changes, each player's link holds its messages and registers here. The room's next flush
 * releases them, after the changes. In a tick, that is the tick's own flush. Otherwise this class asks for an early
 * flush at the end of the turn, so one patch serves all the messages of that turn.
 *
 * Clients decide how often they cause an early flush. So once these flushes take a noticeable share of the time, they
 * are spaced out, and the messages wait for the next one or for the next tick.
 */
export class MessageBarrier {
  private readonly context: ServerContext;
  private readonly room: BarrierRoom;
  private links: HoldingLink[] = [];
  /** Each function closes the connection of a player who has been kicked. */
  private kicks: (() => void)[] = [];
  /** Whether an early flush has been asked for, and has not had its turn. */
  private isRequested = false;
  private readonly load = new LoadAverage();
  private pausedUntil = Number.NEGATIVE_INFINITY;

  constructor(context: ServerContext, room: BarrierRoom) {
    this.context = context;
    this.room = room;
  }

  get isHolding(): boolean {
    return this.links.length + this.kicks.length > 0;
  }

  get hasKicks(): boolean {
    return this.kicks.length > 0;
  }

  /** Notes that a link has begun to hold messages. */
  addLink(link: HoldingLink): void {
    this.links.push(link);
    this.request();
  }

  addKick(disconnect: () => void): void {
    this.kicks.push(disconnect);
    this.request();
  }

  /** The room calls this after each flush. */
  release(): void {
    if (!this.isHolding) return;
    const { links, kicks } = this;
    this.links = [];
    this.kicks = [];
    for (const link of links) link.releaseAfterFlush();
    for (const disconnect of kicks) disconnect();
  }

  private request(): void {
    const { clock, flusher, groupCommit } = this.context;
    this.room.tickLoop.expectChanges();
    if (this.isRequested) return;
    this.isRequested = true;
    const pauseMs = this.pausedUntil - clock.now();
    // A timer cannot wait for less than a millisecond.
    if (pauseMs >= 1) this.room.timers.after(pauseMs, this.flushEarly);
    else if (groupCommit === undefined) flusher.beforeFlush(this.flushEarly);
    // A message that is released after its transaction's batch has been written would wait for a second commit.
    else groupCommit.beforeNextBatch(this.flushEarly);
  }

  private readonly flushEarly = (): void => {
    const { clock, scheduler } = this.context;
    const { tickLoop, source } = this.room;
    if (!this.isHolding) {
      this.isRequested = false;
    } else if (tickLoop.isFlushCostly) {
      tickLoop.flushSoon(source, () => this.finish(tickLoop.lastFlushMs));
    } else {
      const start = clock.now();
      tickLoop.flush();
      const spentMs = clock.now() - start;
      scheduler.spend(source, spentMs);
      this.finish(spentMs);
    }
  };

  /** Counts the cost of an early flush, which includes the writes to the sockets that follow it. */
  private finish(flushMs: number): void {
    const { clock, flusher } = this.context;
    const now = clock.now();
    const costMs = flushMs + flusher.recentMs;
    this.load.add(costMs, now);
    if (this.load.at(now) > FREE_LOAD_MS) this.pausedUntil = now + PAUSE_PER_MS * costMs;
    this.isRequested = false;
    if (this.isHolding) this.request();
  }
}
