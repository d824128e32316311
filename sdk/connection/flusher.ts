import { MAX_PACKET_BYTES } from "../../protocol/datagram/packet.ts";
import type { Role } from "../../protocol/session.ts";
import type { Clock } from "../core/clock.ts";

/** A flush of fewer outboxes than this is not timed, because it is too short to be worth reading the clock twice. */
const MANY_WRITES = 16;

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

  constructor(clock: Clock, role: Role) {
    this.clock = clock;
    this.earlyFlushBytes = role === "client" ? MAX_PACKET_BYTES : Number.POSITIVE_INFINITY;
  }

  add(outbox: Flushable): void {
    if (this.due.push(outbox) === 1) this.clock.defer(this.flushAll);
  }

  private readonly flushAll = (): void => {
    const { due } = this;
    const start = due.length >= MANY_WRITES ? this.clock.now() : undefined;
    this.due = [];
    for (const outbox of due) outbox.endTurn();
    this.recentMs = Math.max(this.recentMs / 2, start === undefined ? 0 : this.clock.now() - start);
  };
}
