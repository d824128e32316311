import type { Cancel, Clock } from "../../core/clock.ts";
import { Timers } from "./timers.ts";

/** At most this many rooms share a timer, so that their ticks together do not keep the sockets waiting. */
const GROUP_SIZE = 32;

interface Group {
  readonly periodMs: number;
  readonly ticks: Set<() => void>;
  readonly stop: Cancel;
}

/**
 * Runs the ticks of rooms that have no `onTick`, many rooms on one timer. Such a tick usually finds nothing to send, so
 * waking the process for it would cost more than the tick itself.
 */
export class SharedTicks {
  private readonly timers: Timers;
  /** The groups that have room for another member. */
  private readonly openGroups = new Set<Group>();
  private count = 0;

  constructor(clock: Clock) {
    this.timers = new Timers(clock);
  }

  /** Whether there are so many rooms that their ticks add up to a real cost. */
  get isCrowded(): boolean {
    return this.count > GROUP_SIZE;
  }

  /** Calls `tick` once in each period. The first call comes after at most one period. */
  every(periodMs: number, tick: () => void): Cancel {
    const group = this.findOpenGroup(periodMs) ?? this.createGroup(periodMs);
    group.ticks.add(tick);
    this.count++;
    this.update(group);
    return () => {
      if (!group.ticks.delete(tick)) return;
      this.count--;
      this.update(group);
    };
  }

  private findOpenGroup(periodMs: number): Group | undefined {
    for (const group of this.openGroups) if (group.periodMs === periodMs) return group;
    return undefined;
  }

  private createGroup(periodMs: number): Group {
    const ticks = new Set<() => void>();
    const stop = this.timers.every(periodMs, () => {
      // The loop is over a copy, so that a room which a tick adds does not tick at once.
      for (const tick of [...ticks]) if (ticks.has(tick)) tick();
    });
    return { periodMs, ticks, stop };
  }

  private update(group: Group): void {
    const { size } = group.ticks;
    if (size > 0 && size < GROUP_SIZE) this.openGroups.add(group);
    else this.openGroups.delete(group);
    if (size === 0) group.stop();
  }
}
