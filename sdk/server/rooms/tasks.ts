import { randomUUID } from "node:crypto";
import { crc32 } from "node:zlib";
import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import type { Room, Schedule } from "../../core/api/room.ts";
import { type Cancel, MAX_DELAY } from "../../core/clock.ts";
import { copyState } from "../../state/compare.ts";
import { ANY } from "../../state/shape.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import type { JobId } from "../../store/store.ts";
import type { ServerContext } from "../context.ts";
import type { RoomData } from "../transactions/room-data.ts";
import { isAsync } from "../transactions/transactions.ts";
import type { HookRunner } from "./hook-runner.ts";
import type { Timers } from "./timers.ts";

/**
 * The task with which the example games of release 0.1.0 closed their empty rooms, and which their stored rooms can
 * still hold. A game that lacks this task and has `expireAfterMs` gets the same effect, so the task is dropped with no
 * error.
 */
const RELEASE_0_1_CLOSING_TASK = "closeIfEmpty";

/** One scheduled call of a function in the game's `tasks`. The names of its fields are part of the stored format. */
interface Task {
  readonly name: string;
  /** When the task is next due, in milliseconds since 1970. */
  readonly at: number;
  readonly everyMs: number | undefined;
  readonly values: unknown[];
}

/** The parts of a room that its tasks use. */
interface TaskParts {
  readonly data: RoomData;
  readonly timers: Pick<Timers, "after">;
  readonly hookRunner: HookRunner;
}

/**
 * Implements `room.schedule`. The tasks are a tracked Map, so they are undone and stored like the room's state. The
 * timers follow that Map: after each committed change to an entry, the entry's timer is set again.
 */
export class Tasks {
  /** The tracked node of the Map, which `StoredRoom` writes. */
  readonly node: StateNode;
  private readonly context: ServerContext;
  /** The room as the game's task functions see it. */
  private readonly room: Room;
  private readonly parts: TaskParts;
  private readonly byId: Map<string, Task>;
  private readonly timersById = new Map<string, Cancel>();
  /** The ids of the tasks whose timers have to be set again. */
  private readonly changedIds = new Set<string>();
  /** For each task that was scheduled in this process, the job that scheduled it. Only a cluster records this. */
  private readonly origins = new WeakMap<Task, JobId>();
  private hasStarted = false;

  /** `loaded` is the Map of tasks of a room that comes from a store. */
  constructor(context: ServerContext, room: Room, parts: TaskParts, loaded: object = new Map()) {
    const markChanged = (id: unknown): void => {
      this.changedIds.add(id as string);
      if (this.changedIds.size === 1 && this.hasStarted) context.clock.defer(() => this.setTimers());
    };
    this.context = context;
    this.room = room;
    this.parts = parts;
    this.node = parts.data.tracker.addRoot(loaded, ANY, "tasks");
    parts.data.tracker.scanner.intercept(this.node);
    this.byId = this.node.container as Map<string, Task>;
    this.node.watch({ onChange: markChanged, onMove: markChanged, onSplice: markChanged });
    for (const id of this.byId.keys()) markChanged(id);
  }

  get size(): number {
    return this.byId.size;
  }

  /** The time since 1970 at which the first task is due. Undefined if there is no task. */
  get nextAt(): number | undefined {
    if (this.byId.size === 0) return undefined;
    return [...this.byId.values()].reduce((first, { at }) => Math.min(first, at), Number.MAX_VALUE);
  }

  /** Lets the tasks run. `RoomLifecycle` calls this once `onCreate` has succeeded. */
  start(): void {
    this.hasStarted = true;
    this.setTimers();
  }

  schedule(name: string, { afterMs, everyMs, id = randomUUID(), ...unknown }: Schedule, values: unknown[]): string {
    const { game, groupCommit } = this.context;
    const delay = afterMs ?? everyMs ?? Number.NaN;
    if (!game.tasks.has(name))
      throw invalidArgument(`the game has no task ${describeValue(name)}; add it to \`tasks\``);
    const isDelayValid = Number.isFinite(delay) && delay >= 0;
    const isPeriodValid = everyMs === undefined || (Number.isFinite(everyMs) && everyMs >= 1);
    if (!isDelayValid || !isPeriodValid || Object.keys(unknown).length > 0 || typeof id !== "string")
      throw invalidArgument(
        "a task needs { afterMs } of at least 0, { everyMs } of at least 1, or both, and can have a string as its id",
      );
    const task = { name, at: this.room.now() + delay, everyMs, values: copyState(values) };
    this.parts.data.tracker.check(task, ANY, `the task ${name}`);
    this.parts.data.willChange();
    const blame = groupCommit?.store.jobMonitor?.blame;
    if (blame !== undefined) {
      const [job, origin] = blame;
      this.origins.set(task, origin ?? job);
    }
    this.byId.set(id, task);
    return id;
  }

  cancel(id: string): boolean {
    this.parts.data.willChange();
    return this.byId.delete(id);
  }

  /** Cancels the task that was scheduled first, and returns its values. There must be at least one task. */
  cancelOldest(): unknown[] {
    const [id, { values }] = this.byId.entries().next().value as [string, Task];
    this.cancel(id);
    return values;
  }

  private setTimers(): void {
    for (const id of this.changedIds) this.setTimer(id);
    this.changedIds.clear();
  }

  private setTimer(id: string): void {
    const task = this.byId.get(id);
    const cancelOld = this.timersById.get(id);
    cancelOld?.();
    this.timersById.delete(id);
    if (task === undefined) return;
    const waitMs = Math.max(0, task.at - this.room.now());
    // One timer can wait for at most `MAX_DELAY`, so a longer wait takes several.
    const cancel = this.parts.timers.after(Math.min(MAX_DELAY, waitMs), () => {
      if (waitMs > MAX_DELAY) this.setTimer(id);
      else this.run(id, task);
    });
    this.timersById.set(id, cancel);
  }

  /**
   * The task's entry changes in the same transaction as the task runs, so a crash neither loses nor repeats the task.
   */
  private run(id: string, task: Task): void {
    const { room } = this;
    const { transactions, game, groupCommit } = this.context;
    const { hookRunner, data } = this.parts;
    // The task stays scheduled, so the next process that has the room runs it.
    if (this.context.work.isStopping) return;
    const taskFunction = game.tasks.get(task.name);
    const advance = (): boolean =>
      transactions.serial === 0 ? transactions.run(advance, data) : this.advance(id, task);
    hookRunner.jobs.submit({
      isAsync: isAsync(taskFunction),
      // The id of a player's job starts with the player's id, which is positive, so a task's job id starts with a
      // negative number to keep the two apart.
      id: groupCommit?.store.jobMonitor && [-1 - crc32(`${room.name}/${id}`), task.at],
      origin: this.origins.get(task),
      task() {
        if (!advance()) return undefined;
        if (taskFunction !== undefined) return taskFunction(room, ...copyState(task.values));
        if (task.name === RELEASE_0_1_CLOSING_TASK && Number.isFinite(game.expireAfterMs)) return undefined;
        throw new Error("the game has no such task any more");
      },
      failed(error) {
        // The failure has undone `advance` too, and the task would otherwise run again at once.
        advance();
        hookRunner.report({ what: "task", task: task.name, periodMs: task.everyMs }, error);
      },
    });
  }

  /**
   * Deletes a task that runs once, or moves a repeating one to its next time in the future, which skips any missed
   * runs. Returns false if the task has been cancelled or replaced since its timer was set.
   */
  private advance(id: string, task: Task): boolean {
    const { at, everyMs } = task;
    if (this.byId.get(id) !== task) return false;
    if (everyMs === undefined) {
      this.byId.delete(id);
    } else {
      const missedRuns = Math.max(0, Math.floor((this.room.now() - at) / everyMs));
      this.byId.set(id, { ...task, at: at + everyMs * (1 + missedRuns) });
    }
    return true;
  }
}
