import { MAX_PACKET_BYTES } from "../../protocol/datagram/packet.ts";
import type { Role } from "../../protocol/session.ts";
import type { Clock } from "../core/clock.ts";
import { Fifo } from "../core/fifo.ts";

/** A flush of fewer outboxes than this is not timed, because it is too short to be worth reading the clock twice. */
const MANY_WRITES = 16;
/**
 * The tasks that `beforeFlush` tasks add still run in the same turn, as when a patch takes a `resumeAck` along. Any that
 * those add wait for the next turn, so that tasks cannot keep the sockets from being read.
 */
const TASK_ROUNDS = 2;

/** An `Outbox`, as the flusher sees it. */
interface Flushable {
  endTurn(): void;
}

/**
 * Flushes all the outboxes of one endpoint that have something to write, once the current work is done. So all that one
 * turn sends to a peer leaves in one write.
 */
export class Flusher {
  /**
   * When an outbox's batch reaches this size, it is written at once, but at most once in a turn. On a client the size
   * is one packet, so that the server can start on a burst while the client writes the rest. On a server it is
   * Infinity, because early writes would cost an extra write for each player.
   */
  readonly earlyFlushBytes: number;
  /** Roughly the longest time that one of the last few flushes took. The `Scheduler` sizes its rounds by it. */
  recentMs = 0;
  private readonly clock: Clock;
  private due: Flushable[] = [];
  private readonly lastTasks = new Fifo<() => void>();
  private isScheduled = false;

  constructor(clock: Clock, role: Role) {
    this.clock = clock;
    this.earlyFlushBytes = role === "client" ? MAX_PACKET_BYTES : Number.POSITIVE_INFINITY;
  }

  add(outbox: Flushable): void {
    this.due.push(outbox);
    this.schedule();
  }

  /**
   * Runs a task when the current work is done, just before the outboxes are flushed. What the task sends leaves in the
   * same writes as the rest of the turn's output, and needs no further pass of the event loop.
   */
  beforeFlush(task: () => void): void {
    this.lastTasks.push(task);
    this.schedule();
  }

  private schedule(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    this.clock.defer(this.endTurn);
  }

  private readonly endTurn = (): void => {
    try {
      for (let round = 0; round < TASK_ROUNDS; round++)
        for (let left = this.lastTasks.length; left > 0; left--) this.lastTasks.shift()?.();
    } finally {
      this.isScheduled = false;
      if (this.lastTasks.length > 0) this.schedule();
      this.flushAll();
    }
  };

  private flushAll(): void {
    const { due } = this;
    const start = due.length >= MANY_WRITES ? this.clock.now() : undefined;
    this.due = [];
    for (const outbox of due) outbox.endTurn();
    this.recentMs = Math.max(this.recentMs / 2, start === undefined ? 0 : this.clock.now() - start);
  }
}
