import { randomUUID } from "node:crypto";
import { crc32 } from "node:zlib";
import { invalidArgument } from "../../../protocol/errors.ts";
import { describeValue } from "../../../protocol/validate.ts";
import type { Schedule } from "../../core/api/room.ts";
import { type Cancel, MAX_DELAY } from "../../core/clock.ts";
import { copyState } from "../../state/compare.ts";
import { formatPath } from "../../state/path.ts";
import { ANY } from "../../state/shape.ts";
import type { StateNode } from "../../state/tracking/node.ts";
import type { JobId } from "../../store/store.ts";
import { isAsync } from "../transactions/transactions.ts";
import type { LiveRoom } from "./live-room.ts";

interface Task {
  readonly name: string;
  /** Milliseconds since 1970. */
  readonly at: number;
  readonly everyMs: number | undefined;
  readonly values: unknown[];
}

/** A room's scheduled tasks. They are tracked data, so they are undone and stored like its state. */
export class Tasks {
  readonly node: StateNode;
  private readonly room: LiveRoom;
  private readonly all: Map<string, Task>;
  private readonly timers = new Map<string, Cancel>();
  private readonly changed = new Set<string>();
  /** In a cluster, the job that has scheduled each task in this process. */
  private readonly origins = new WeakMap<Task, JobId>();
  private hasStarted = false;

  constructor(room: LiveRoom, loaded: object = new Map()) {
    const note = (id: unknown): void => {
      if (this.changed.add(id as string).size === 1 && this.hasStarted)
        room.context.clock.defer(() => this.setTimers());
    };
    this.room = room;
    this.node = room.tracker.track(loaded, ANY, formatPath);
    this.all = this.node.container as Map<string, Task>;
    this.node.watch({ onChange: note, onMove: note, onSplice: note });
    for (const id of this.all.keys()) note(id);
  }

  get size(): number {
    return this.all.size;
  }

  /** Undefined if there is none. */
  get nextAt(): number | undefined {
    return this.all.size === 0
      ? undefined
      : [...this.all.values()].reduce((first, { at }) => Math.min(first, at), Number.MAX_VALUE);
  }

  /** None runs until its room has been made. */
  start(): void {
    this.hasStarted = true;
    this.setTimers();
  }

  schedule(name: string, { afterMs, everyMs, id = randomUUID(), ...rest }: Schedule, values: unknown[]): string {
    const delay = afterMs ?? everyMs;
    if (!this.room.context.game.tasks.has(name))
      throw invalidArgument(`the game has no task ${describeValue(name)}; add it to \`tasks\``);
    const isSensible =
      Number.isFinite(delay) &&
      (delay as number) >= 0 &&
      (everyMs === undefined || (Number.isFinite(everyMs) && everyMs >= 1));
    if (!isSensible || Object.keys(rest).length > 0 || typeof id !== "string")
      throw invalidArgument(
        "a task needs { afterMs } from 0, { everyMs } from 1, or both, and can have a string as its id",
      );
    const task = { name, at: this.room.now() + (delay as number), everyMs, values: copyState(values) };
    const node = this.room.tracker.track(task, ANY, (path) => formatPath(path).replace("state", `the task ${name}`));
    const blame = this.room.context.groupCommit?.store.jobMonitor?.blame;
    if (blame !== undefined) this.origins.set(node.container as Task, blame[1] ?? blame[0]);
    this.all.set(id, node.container as Task);
    return id;
  }

  cancel(id: string): boolean {
    return this.all.delete(id);
  }

  /** Cancels the task that was scheduled first, and returns its values. */
  cancelOldest(): unknown[] {
    const [id, { values }] = this.all.entries().next().value as [string, Task];
    this.cancel(id);
    return values;
  }

  private setTimers(): void {
    for (const id of this.changed) this.setTimer(id);
    this.changed.clear();
  }

  private setTimer(id: string): void {
    const { room, timers } = this;
    const task = this.all.get(id);
    timers.get(id)?.();
    timers.delete(id);
    if (task === undefined) return;
    const wait = Math.max(0, task.at - room.now());
    timers.set(
      id,
      room.timers.after(Math.min(MAX_DELAY, wait), () => (wait > MAX_DELAY ? this.setTimer(id) : this.run(id, task))),
    );
  }

  /** Its entry goes in the same transaction as its work, so a crash neither loses nor repeats it. */
  private run(id: string, task: Task): void {
    const { room, all } = this;
    const { transactions, game, groupCommit } = room.context;
    const work = game.tasks.get(task.name);
    const advance = (): boolean => {
      const { at, everyMs } = task;
      if (all.get(id) !== task) return false;
      if (everyMs === undefined) all.delete(id);
      else all.set(id, { ...task, at: at + everyMs * (1 + Math.max(0, Math.floor((room.now() - at) / everyMs))) });
      return true;
    };
    const call = (): unknown => {
      if (work === undefined) throw new Error("the game has no such task any more");
      return work(room, ...copyState(task.values));
    };
    room.jobs.submit({
      isAsync: isAsync(work),
      // A player's id is positive, and so a negative number stands for a task.
      id: groupCommit?.store.jobMonitor && [-1 - crc32(`${room.name}/${id}`), task.at],
      origin: this.origins.get(task),
      task: () => transactions.nest(advance) && call(),
      failed(error) {
        room.report(`the task ${task.name}`, error);
        transactions.nest(advance);
      },
    });
  }
}
