import { invalidArgument } from "../../../protocol/errors.ts";
import type { Sweepable } from "../../core/api/room.ts";
import type { Cancel } from "../../core/clock.ts";
import { isThenable } from "../../core/guard.ts";
import { Conflict } from "../transactions/transactions.ts";
import { Heartbeat } from "./heartbeat.ts";
import type { LiveRoom } from "./live-room.ts";
import { Sweep } from "./sweep.ts";

/** What a room does as time passes: its ticks, sweeps and timers, and the sending of its changes. */
export class Pulse {
  readonly heartbeat: Heartbeat;
  private readonly room: LiveRoom;
  private readonly sweeps = new Set<() => void>();
  /** What is sent between two ticks has the time of the first, or interpolation would take it for a pause. */
  private tickedAt: number | undefined;
  private hasFailed = false;

  constructor(room: LiveRoom) {
    const { game } = room.context;
    this.room = room;
    this.heartbeat = new Heartbeat(
      room,
      1000 / game.tickRate,
      () => this.tick(),
      () => this.sendChanges(),
    );
  }

  /** Starts or stops the ticks. A room that only passes messages on needs none, and nor does one whose players are all away. */
  update(): void {
    const { context, replicator, things: spawned, hasConnectedPlayers, lifecycle: life } = this.room;
    const isNeeded = context.game.hooks.onTick ?? replicator ?? spawned ?? this.sweeps.size > 0;
    if (!hasConnectedPlayers) {
      this.heartbeat.stop();
      this.tickedAt = undefined;
    } else if (isNeeded && life.creating === undefined) this.heartbeat.start();
  }

  timer(kind: "after" | "every", milliseconds: number, task: () => unknown): Cancel {
    const { room } = this;
    const timer = { isCancelled: false, isWaiting: false };
    const run = (): void => {
      // Its runs do not pile up behind a room that stands still.
      if (timer.isWaiting) return;
      timer.isWaiting = true;
      room.run(
        "a timer",
        task,
        () => timer.isCancelled || task(),
        () => Object.assign(timer, { isWaiting: false }),
      );
    };
    const stop = room.timers[kind](milliseconds, room.jobs.keepBlame(run));
    return this.undoable(() => {
      timer.isCancelled = true;
      stop();
    });
  }

  sweep<Value, Key>(
    collection: Sweepable<Value, Key>,
    budgetMs: number,
    visit: (value: Value, key: Key) => void,
  ): Cancel {
    if (!(budgetMs > 0)) throw invalidArgument(`a sweep needs a budget in milliseconds, but got ${budgetMs}`);
    const sweep = new Sweep(collection);
    const { room } = this;
    const slice = (): void => {
      let [value, key]: [Value?, Key?] = [];
      const latest = (): unknown => visit(value as Value, key as Key);
      try {
        // Each visit stands by itself, since the sweep cannot go back to one that has been undone.
        sweep.slice(budgetMs, (nextValue, nextKey) => {
          value = nextValue;
          key = nextKey;
          const result = room.context.transactions.run(latest);
          if (isThenable(result)) result.then(undefined, (error) => room.report("a sweep", error));
        });
      } catch (error) {
        if (error instanceof Conflict) room.run("a sweep", undefined, latest);
        else room.report("a sweep", error);
      }
      room.stored?.markDirty();
    };
    this.sweeps.add(slice);
    this.update();
    return this.undoable(() => void this.sweeps.delete(slice));
  }

  /** A transaction that fails has neither started it nor cancelled it. */
  private undoable(cancel: Cancel): Cancel {
    const { transactions } = this.room.context;
    transactions.undo.push(cancel);
    return () => transactions.onCommit(cancel);
  }

  private tick(): boolean {
    const { room } = this;
    const { game, clock, meter } = room.context;
    const { onTick } = game.hooks;
    if (room.jobs.isStalled || room.isClosed) return true;
    const start = clock.now();
    if (onTick !== undefined) {
      this.tickedAt = room.now();
      room.run("onTick", onTick, () => onTick(room, 1 / game.tickRate));
    }
    for (const slice of this.sweeps) if (!room.jobs.isStalled && !room.isClosed) slice();
    if (onTick !== undefined || this.sweeps.size > 0) meter.onTick?.(clock.now() - start);
    return onTick !== undefined;
  }

  private sendChanges(): boolean {
    const { room } = this;
    if (this.hasFailed || room.isClosed) return false;
    try {
      const hasChangedScene = room.things?.flush(room.players) ?? false;
      return (room.replicator?.flush(this.tickedAt ?? room.now()) ?? false) || hasChangedScene;
    } catch (error) {
      // Nobody knows what the players hold now. The other rooms go on, and a store keeps this one.
      this.hasFailed = true;
      room.report("sending the changes", error);
      if (room.stored === undefined) room.close("the room has failed");
      else for (const player of room.players) player.kick("the room has failed");
      room.lifecycle.unload();
      return false;
    }
  }
}
