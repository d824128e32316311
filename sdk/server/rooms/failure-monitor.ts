import { describeValue } from "../../../protocol/validate.ts";
import type { Player } from "../../core/api/room.ts";
import { type Cancel, MAX_DELAY } from "../../core/clock.ts";
import type { LogEntry } from "../../core/log.ts";
import type { ServerContext } from "../context.ts";
import type { Failure } from "../game.ts";
import type { Timers } from "./timers.ts";

/** Code counts as failing again and again once it has failed this often, over at least `PERSISTENT_MS`. */
const PERSISTENT_COUNT = 3;
const PERSISTENT_MS = 1000;
/** A series ends when there has been no failure for this long, and for `QUIET_PERIODS` of the code's period. */
const QUIET_MS = 3000;
const QUIET_PERIODS = 2.5;
/** The log gets this many different errors of one series. */
const MAX_LOGGED_ERRORS = 3;

/** Code of the game that the server runs by itself, with no message from a player. */
export interface Routine {
  readonly what: Failure["what"] | "onError";
  /** The name of a scheduled task. */
  readonly task?: string;
  /** The function of a timer or a sweep. Functions with the same source text count as one routine. */
  readonly code?: unknown;
  /** The time between two runs, if the routine repeats. */
  readonly periodMs?: number | undefined;
}

/** The failures of one routine that have followed each other with no long pause. */
interface Series {
  readonly label: string;
  readonly startedAt: number;
  /** The messages of the errors that have been logged. */
  readonly logged: Set<string>;
  count: number;
  /** The players who have been told. Undefined until the failure counts as persistent. */
  told: WeakSet<object> | undefined;
  cancelEnd: Cancel | undefined;
}

/** What a failure monitor uses of its room. */
interface MonitoredRoom {
  readonly name: string;
  readonly players: Iterable<Pick<Player, "send">>;
  readonly timers: Pick<Timers, "after">;
  /** Runs the game's `onError`. */
  onFailure(error: unknown, failure: Failure): void;
}

/**
 * Reports the failures of one room's ticks, timers, tasks and sweeps.
 *
 * A failed transaction is undone, so the next run often meets the same state and fails in the same way. The room then
 * stands still. Logging each failure would flood the log and tell the players nothing, so failures are grouped into
 * series. The log gets a series' first error, one entry when it has become persistent, and one when it has ended.
 */
export class FailureMonitor {
  private readonly context: ServerContext;
  private readonly room: MonitoredRoom;
  private series: Map<string, Series> | undefined;

  constructor(context: ServerContext, room: MonitoredRoom) {
    this.context = context;
    this.room = room;
  }

  /** Whether some routine of the room is failing again and again. */
  get isFailing(): boolean {
    return [...(this.series?.values() ?? [])].some(({ told }) => told !== undefined);
  }

  report(routine: Routine, error: unknown): void {
    const { what, task } = routine;
    const series = this.extendSeries(routine);
    this.context.meter.failures[what]++;
    this.logIfNew(series, error);
    if (series.count >= PERSISTENT_COUNT && this.context.clock.now() - series.startedAt >= PERSISTENT_MS)
      this.announce(series, error);
    if (what === "onError") return;
    this.room.onFailure(error, { what, count: series.count, ...(task !== undefined && { task }) });
  }

  /** Counts a failure in its routine's series, and puts off the end of that series. */
  private extendSeries(routine: Routine): Series {
    const label = labelOf(routine);
    const key = `${label} ${routine.code ?? ""}`;
    this.series ??= new Map();
    const series = this.series.get(key) ?? {
      label,
      startedAt: this.context.clock.now(),
      logged: new Set(),
      count: 0,
      told: undefined,
      cancelEnd: undefined,
    };
    this.series.set(key, series);
    series.count++;
    series.cancelEnd?.();
    const quietMs = Math.min(MAX_DELAY, Math.max(QUIET_MS, QUIET_PERIODS * (routine.periodMs ?? 0)));
    series.cancelEnd = this.room.timers.after(quietMs, () => {
      this.series?.delete(key);
      if (series.count === 1) return;
      const message = `${label} has stopped failing in room ${this.room.name}, after ${series.count} failures`;
      this.log({ level: "warn", message });
    });
    return series;
  }

  private logIfNew({ label, logged }: Series, error: unknown): void {
    if (logged.size >= MAX_LOGGED_ERRORS) return;
    const text = error instanceof Error ? error.message : describeValue(error);
    if (logged.has(text)) return;
    logged.add(text);
    this.log({ level: "error", message: `${label} failed in room ${this.room.name}`, error });
  }

  /** Tells the log once, and each player once. That includes a player who joins during the series. */
  private announce(series: Series, error: unknown): void {
    const { label, count } = series;
    if (series.told === undefined) {
      series.told = new WeakSet();
      const message = `${label} keeps failing in room ${this.room.name}: ${count} times so far, and further failures are only counted`;
      this.log({ level: "error", message, error });
    }
    for (const player of this.room.players) {
      if (series.told.has(player)) continue;
      series.told.add(player);
      player.send("error", "internal", `${label} keeps failing on the server, so this room may not work`);
    }
  }

  private log(entry: LogEntry): void {
    this.context.log({ ...entry, room: this.room.name });
  }
}

function labelOf({ what, task }: Routine): string {
  if (what === "task") return `the task ${task}`;
  return what === "timer" || what === "sweep" ? `a ${what}` : what;
}
