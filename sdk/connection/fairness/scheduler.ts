import type { Clock } from "../../core/clock.ts";
import { PriorityQueue } from "../../core/priority-queue.ts";
import type { Flusher } from "../flusher.ts";
import { type Pace, PacedQueue } from "./paced-queue.ts";
import type { Source } from "./sources.ts";

/** The least time that busy connections and rooms together get in one pass (iteration) of the event loop. */
const MIN_ROUND_MS = 2;
/**
 * The most time that busy connections and rooms together get in one pass. Between `MIN_ROUND_MS` and this, they get as
 * long as recent flushes took.
 */
const MAX_ROUND_MS = 4;
/** A queue of one source is served for this long before the next queue gets its turn. */
const QUANTUM_MS = 1;
/** When the time of a pass is used up, each source's light connections (see `TimeShare`) still get this much time. */
const LIGHT_MS = 4;
/**
 * Light connections get this many times the duration of recent flushes, if that is more than `LIGHT_MS`. A pass ends
 * with a write to every player that was sent something, so with many players, longer passes are more efficient.
 */
const LIGHT_MS_PER_FLUSH_MS = 8;
/** An unfinished message of more bytes than this is read slowly while its source is short of memory. */
const LARGE_MESSAGE_BYTES = 64 * 1024;
/** All throttled connections together get one turn in this time. */
const THROTTLE_MS = 5;
const HANDSHAKES_PER_PASS = 8;

/** A kind of work. Each source has a queue for each kind, so that no kind can crowd out another. */
export type WorkClass =
  /** A connection with little input, whose player is probably waiting for a reply. */
  | "interactive"
  /** A connection with much input. */
  | "bulk"
  /**
   * A connection with a large unfinished message, whose source is short of memory. It waits before it queues as `bulk`.
   */
  | "throttled"
  /** A connection that has not greeted yet. */
  | "newcomers"
  /** The ticks of a room. */
  | "rooms";

/**
 * Classifies a connection that has much input, of which `partialBytes` belong to an unfinished message. If its source
 * has recently had to free memory, a large message is read slowly. Filling the freed memory again at full speed would
 * keep the garbage collector busy.
 */
export function bulkWorkClass(source: Source, partialBytes: number, clock: Clock): WorkClass {
  return partialBytes > LARGE_MESSAGE_BYTES && source.isShortOfMemory(clock.now()) ? "throttled" : "bulk";
}

/** Work that waits in the scheduler. Within one queue, the lowest rank goes first. */
export interface Turn {
  readonly rank: number;
  takeTurn(): void;
}

/** A carrier or a socket whose reading can be paused. */
export interface Pausable {
  pause(): void;
  resume(): void;
}

/**
 * The pace at which closed connections are read, only to drop their bytes (CONN-26). No rate limit applies to those
 * bytes, so reading them at full speed would take time from the players. One paused input is resumed in each pass of
 * the event loop.
 */
export function discardPace(clock: Pick<Clock, "defer">): Pace<Pausable> {
  return {
    schedule: (round) => clock.defer(round),
    serve(input) {
      input.resume();
      return false;
    },
  };
}

/** The waiting turns of one source. The `WorkClass` that has waited longest comes first. */
type SourceQueues = Map<WorkClass, PriorityQueue<Turn>>;

/**
 * Shares the process's time among the clients of one endpoint (docs/operating/fairness.md). All work that is postponed
 * for fairness waits here, in one of four `PacedQueue`s:
 *
 * | queue        | what waits                                             | a round serves     | a round runs |
 * | ------------ | ------------------------------------------------------ | ------------------ | ------------ |
 * | `sources`    | addresses with connections or rooms that wait for time | 2 to 4 ms of turns | each pass    |
 * | `throttled`  | large messages of addresses that are short of memory   | one turn           | every 5 ms   |
 * | `handshakes` | new sockets that have sent their first bytes           | eight sockets      | each pass    |
 * | `discards`   | closed connections that go on sending                  | one connection     | each pass    |
 *
 * A pass is one iteration of the event loop. Connections and rooms do not call the scheduler themselves. Each has a
 * `TimeShare`, which reports the time that it spends and queues it when it has to wait. The sources take turns, so a
 * quiet player waits no longer behind many floods than behind one.
 */
export class Scheduler {
  private readonly clock: Clock;
  private readonly flusher: Pick<Flusher, "recentMs">;
  private readonly sources: PacedQueue<Source>;
  private readonly throttled: PacedQueue<{ readonly source: Source; readonly turn: Turn }>;
  private readonly handshakes: PacedQueue<() => void>;
  private readonly discards: PacedQueue<Pausable>;
  /** The turns of each source that waits in `sources`. */
  private readonly queuesBySource = new Map<Source, SourceQueues>();
  private waitingTurns = 0;
  /** How many more turns the current round of `sources` may serve. */
  private turnsLeft = 0;
  /** When the current round of `sources` has to end. */
  private roundEndsAt = 0;
  /** The time that connections and rooms have spent since the last round of `sources`. */
  private spentMs = 0;
  /** The time that each source has spent since the time of this pass was used up. */
  private readonly overtime = new Map<Source, number>();
  /** How many handshakes have started in this pass. */
  private handshakesStarted = 0;

  constructor(clock: Clock, flusher: Pick<Flusher, "recentMs">) {
    this.clock = clock;
    this.flusher = flusher;
    const inNextPass = (round: () => void): void => clock.defer(round);
    this.sources = new PacedQueue({
      schedule: inNextPass,
      beforeRound: () => this.beginRound(),
      serve: (source) => this.serveSource(source),
      afterRound: () => {
        this.spentMs = 0;
        this.overtime.clear();
      },
    });
    this.throttled = new PacedQueue({
      schedule: (round) => clock.after(THROTTLE_MS, round),
      serve: ({ source, turn }) => {
        this.add(source, "bulk", turn);
        // A turn that has no more reason to be throttled does not use the round up.
        return source.connections === 0 || !source.isShortOfMemory(clock.now());
      },
    });
    this.handshakes = new PacedQueue({
      schedule: inNextPass,
      beforeRound: () => {
        this.handshakesStarted = 0;
      },
      serve: (start) => {
        this.startHandshake(start);
        return this.handshakesStarted < HANDSHAKES_PER_PASS;
      },
      afterRound: () => {
        if (this.handshakesStarted > 0) this.handshakes.requestRound();
      },
    });
    this.discards = new PacedQueue(discardPace(clock));
  }

  /** Whether the time of this pass is used up, so that further work has to wait for a turn unless it is light. */
  get isBusy(): boolean {
    return this.sources.isActive;
  }

  /** Whether a source's light connections may still skip the queue in this pass. */
  hasTimeForLightWork(source: Source): boolean {
    return (this.overtime.get(source) ?? 0) < Math.max(LIGHT_MS, LIGHT_MS_PER_FLUSH_MS * this.flusher.recentMs);
  }

  /** Counts time that a connection or a room of a source has just used. */
  spend(source: Source, milliseconds: number): void {
    if (this.isBusy) this.overtime.set(source, (this.overtime.get(source) ?? 0) + milliseconds);
    this.spentMs += milliseconds;
    if (this.spentMs >= MIN_ROUND_MS) this.sources.requestRound();
  }

  /** Queues a turn, which is taken in a later round. */
  add(source: Source, workClass: WorkClass, turn: Turn): void {
    if (workClass === "throttled") {
      this.throttled.add({ source, turn });
      return;
    }
    const queues: SourceQueues = this.queuesBySource.get(source) ?? new Map();
    const queue = queues.get(workClass) ?? new PriorityQueue();
    queue.push(turn);
    queues.set(workClass, queue);
    this.queuesBySource.set(source, queues);
    this.waitingTurns++;
    this.sources.add(source);
  }

  /**
   * Calls `start` at once, or in a later pass if many handshakes have started in this one. This keeps a burst of new
   * clients from stalling the game.
   */
  startHandshake(start: () => void): void {
    if (this.handshakesStarted >= HANDSHAKES_PER_PASS) {
      this.handshakes.add(start);
      return;
    }
    this.handshakesStarted++;
    this.handshakes.requestRound();
    start();
  }

  /** Pauses a closed connection's carrier, whose bytes have just been dropped, until its next turn to read. */
  throttleDiscarding(input: Pausable): void {
    input.pause();
    this.discards.add(input);
  }

  private beginRound(): void {
    this.roundEndsAt = this.clock.now() + Math.min(MAX_ROUND_MS, Math.max(MIN_ROUND_MS, this.flusher.recentMs));
    // The round serves only as many turns as wait now. So work that queues again cannot keep the sockets from being
    // read.
    this.turnsLeft = this.waitingTurns;
  }

  /**
   * Serves one source, and returns whether the round can go on. The source's interactive queue is served every time,
   * because players wait for its replies. Its other queues take turns.
   */
  private serveSource(source: Source): boolean {
    const queues = this.queuesBySource.get(source) as SourceQueues;
    // The source goes to the end of the queue first, so that it stays ahead of sources that its own turns add.
    this.sources.add(source);
    try {
      if (queues.has("interactive")) this.serveQueue(queues, "interactive");
      const end = this.clock.now() + QUANTUM_MS;
      for (const workClass of [...queues.keys()]) {
        if (workClass === "interactive" || this.turnsLeft === 0) continue;
        this.serveQueue(queues, workClass);
        if (this.clock.now() >= end) break;
      }
    } finally {
      if (queues.size === 0) {
        this.queuesBySource.delete(source);
        this.sources.remove(source);
      }
    }
    return this.clock.now() < this.roundEndsAt && this.turnsLeft > 0;
  }

  /** Serves a queue for a fixed time, so that a queue of many cheap turns keeps up with a queue of a few long ones. */
  private serveQueue(queues: SourceQueues, workClass: WorkClass): void {
    const queue = queues.get(workClass) as PriorityQueue<Turn>;
    const end = this.clock.now() + QUANTUM_MS;
    try {
      do {
        this.waitingTurns--;
        this.turnsLeft--;
        queue.shift()?.takeTurn();
      } while (queue.length > 0 && this.turnsLeft > 0 && this.clock.now() < end);
    } finally {
      // This moves the queue behind the source's other queues.
      queues.delete(workClass);
      if (queue.length > 0) queues.set(workClass, queue);
    }
  }
}
