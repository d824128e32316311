import type { Clock } from "../../core/clock.ts";
import { PriorityQueue } from "../../core/priority-queue.ts";
import type { Flusher } from "../outbox.ts";
import type { Source } from "./sources.ts";

/** The time that busy connections and rooms get together in one pass of the event loop. */
const MIN_ROUND_MS = 2;
const LONGEST_ROUND_MS = 4;
const QUANTUM_MS = 1;
/**
 * After that, the light work of one source still gets this much in the pass, or this multiple of the time that the last
 * pass's writes took. A pass ends with a write to every player that it has reached, so a crowd needs long passes.
 */
const LIGHT_MS = 4;
const LIGHT_FOR_WRITES = 8;
const LARGE_MESSAGE_BYTES = 64 * 1024;
/** All throttled connections together get one turn in this time. */
const THROTTLE_MS = 5;

/**
 * Each source has a queue for each kind of work, so that no kind can crowd out another: connections with a little input,
 * connections with much, those that have not greeted, and the ticks of rooms.
 */
export type WorkClass = "interactive" | "bulk" | "throttled" | "newcomers" | "rooms";

/**
 * The workClass of a connection with much input, which holds `partialBytes` of an unfinished message. An address that has had to
 * give up memory gets its large messages read slowly. Refilling at full speed would keep the garbage collector busy.
 */
export function bulkWorkClass(source: Source, partialBytes: number, clock: Clock): WorkClass {
  return partialBytes > LARGE_MESSAGE_BYTES && source.isShortOfMemory(clock.now()) ? "throttled" : "bulk";
}

/** Something that waits for its turn. Within one queue, the lowest rank goes first. */
export interface Turn {
  readonly rank: number;
  takeTurn(): void;
}

/**
 * Shares the process's time while there is more work than time. The sources take turns, and together get only a little of
 * each pass of the event loop. So a quiet player waits no longer behind many floods than behind one.
 */
export class Scheduler {
  private readonly clock: Clock;
  private readonly flusher: Pick<Flusher, "recentMs">;
  /** The source that has waited longest comes first, and so does its workClass. */
  private readonly waiting = new Map<Source, Lanes>();
  private readonly throttled = new Set<{ readonly source: Source; readonly turn: Turn }>();
  private length = 0;
  private spentMs = 0;
  /** What each source has spent since the pass's time was used up. */
  private readonly overtime = new Map<Source, number>();
  private isDue = false;

  constructor(clock: Clock, flusher: Pick<Flusher, "recentMs">) {
    this.flusher = flusher;
    this.clock = clock;
  }

  /** Whether this pass's time is used up. */
  get isBusy(): boolean {
    return this.isDue;
  }

  hasTimeForLightWork(source: Source): boolean {
    return (this.overtime.get(source) ?? 0) < Math.max(LIGHT_MS, LIGHT_FOR_WRITES * this.flusher.recentMs);
  }

  spend(source: Source, milliseconds: number): void {
    if (this.isDue) this.overtime.set(source, (this.overtime.get(source) ?? 0) + milliseconds);
    this.spentMs += milliseconds;
    if (this.spentMs >= MIN_ROUND_MS) this.schedule();
  }

  add(source: Source, workClass: WorkClass, turn: Turn): void {
    if (workClass === "throttled") {
      if (this.throttled.size === 0) this.clock.after(THROTTLE_MS, this.admitThrottled);
      this.throttled.add({ source, turn });
      return;
    }
    const lanes = this.waiting.get(source) ?? new Map();
    const queue = lanes.get(workClass) ?? new PriorityQueue();
    queue.push(turn);
    this.length++;
    this.waiting.set(source, lanes.set(workClass, queue));
    this.schedule();
  }

  /** Lets one throttled connection queue for a turn, and any before it that has no more reason to wait. */
  private readonly admitThrottled = (): void => {
    for (const entry of this.throttled) {
      const { source, turn } = entry;
      this.throttled.delete(entry);
      this.add(source, "bulk", turn);
      if (source.connections > 0 && source.isShortOfMemory(this.clock.now())) break;
    }
    if (this.throttled.size > 0) this.clock.after(THROTTLE_MS, this.admitThrottled);
  };

  private schedule(): void {
    if (this.isDue) return;
    this.isDue = true;
    this.clock.defer(this.goRound);
  }

  private readonly goRound = (): void => {
    const { clock, waiting } = this;
    const start = clock.now();
    const end = start + Math.min(LONGEST_ROUND_MS, Math.max(MIN_ROUND_MS, this.flusher.recentMs));
    // One that waits again in this round has its next turn in the next, after the sockets have been read.
    const round = { turnsLeft: this.length };
    try {
      while (round.turnsLeft > 0) {
        this.serveNextSource(round);
        if (clock.now() >= end) break;
      }
    } finally {
      this.spentMs = 0;
      this.overtime.clear();
      this.isDue = false;
      if (waiting.size > 0) this.schedule();
    }
  };

  /** A source's interactive workClass is served on each visit, since players wait for its replies. Its other lanes take turns. */
  private serveNextSource(round: Round): void {
    const [source, lanes] = moveFirstToEnd(this.waiting);
    try {
      if (lanes.has("interactive")) this.serveLane(lanes, "interactive", round);
      const end = this.clock.now() + QUANTUM_MS;
      for (const workClass of [...lanes.keys()]) {
        if (workClass === "interactive" || round.turnsLeft === 0) continue;
        this.serveLane(lanes, workClass, round);
        if (this.clock.now() >= end) break;
      }
    } finally {
      if (lanes.size === 0) this.waiting.delete(source);
    }
  }

  /** A workClass is served by time, so that one with many cheap turns keeps up with one that has a few long ones. */
  private serveLane(lanes: Lanes, workClass: WorkClass, round: Round): void {
    const queue = lanes.get(workClass) as PriorityQueue<Turn>;
    const end = this.clock.now() + QUANTUM_MS;
    try {
      do {
        this.length--;
        round.turnsLeft--;
        queue.shift()?.takeTurn();
      } while (queue.length > 0 && round.turnsLeft > 0 && this.clock.now() < end);
    } finally {
      lanes.delete(workClass);
      if (queue.length > 0) lanes.set(workClass, queue);
    }
  }
}

interface Round {
  turnsLeft: number;
}

type Lanes = Map<WorkClass, PriorityQueue<Turn>>;

function moveFirstToEnd<Key, Value>(map: Map<Key, Value>): [Key, Value] {
  const first = map.entries().next().value as [Key, Value];
  map.delete(first[0]);
  map.set(...first);
  return first;
}
