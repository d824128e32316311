import type { Message } from "../../../protocol/message.ts";
import type { Journal } from "../../connection/journal.ts";
import { notAllowedMessage } from "../../core/call-messages.ts";
import { isRefusal } from "../../core/refusal.ts";
import type { JobId } from "../../store/store.ts";
import type { ServerContext } from "../context.ts";
import type { TickLoop } from "../rooms/tick-loop.ts";
import type { Job, JobQueue } from "../transactions/job-queue.ts";
import { isAsync } from "../transactions/transactions.ts";
import type { MessageCharge } from "./message-charge.ts";
import type { PlayerData } from "./player-data.ts";
import type { PlayerLink } from "./player-link.ts";

/** What a job uses of its `LivePlayer`. */
interface JobOwner {
  readonly id: number;
  readonly label: string;
  readonly subject: { room: string; player: number };
  readonly context: ServerContext;
  readonly link: PlayerLink;
  readonly ownData: PlayerData;
  readonly room: {
    readonly jobs: Pick<JobQueue, "submit">;
    readonly tickLoop: Pick<TickLoop, "markChanged">;
  };
  beginWork(): () => void;
  send(name: string, ...values: readonly unknown[]): void;
  sendMessage(message: Message): void;
}

/**
 * One call of a game's hook for a player, as a job of the player's room. The player's later messages wait until the job
 * is done, so that a `pong` follows the replies to all earlier messages (CONN-21).
 */
export class PlayerJob implements Job {
  readonly isAsync: boolean;
  readonly cause: MessageCharge | undefined;
  readonly id: JobId | undefined;
  readonly task: () => unknown;
  onRan: (() => void) | undefined;
  onFailed: (() => void) | undefined;
  /** Replaces the usual log entry and `error` message for a failure. A call sends a `refusal` instead. */
  report: ((error: unknown) => void) | undefined;
  private readonly player: JobOwner;
  private readonly what: string;
  private readonly journal: Journal | undefined;
  /** Set while the job waits in the room's queue. It ends the work that the player's `onLeave` waits for. */
  private endQueuedWork: (() => void) | undefined;

  /**
   * `what` names the hook in errors. `callHook` calls the hook, and `hook` is only inspected to see whether it is async.
   * `journal` is given if the job handles a message that counts for resuming.
   */
  constructor(player: JobOwner, what: string, hook: unknown, callHook: () => unknown, journal: Journal | undefined) {
    const { transactions, groupCommit } = player.context;
    this.isAsync = isAsync(hook);
    this.cause = transactions.cause;
    this.id = journal && groupCommit?.store.jobMonitor && [player.id, journal.handled];
    this.task = () => {
      // The game may change this player's data through a reference that it has kept. Reading the data logs it for undo.
      player.ownData.get();
      return callHook();
    };
    this.player = player;
    this.what = what;
    this.journal = journal;
  }

  submit(): void {
    const { player, journal } = this;
    if (player.room.jobs.submit(this)) return;
    // The job has to wait in the room's queue. Until it has run, the client must not be told that its message is
    // handled.
    this.endQueuedWork = player.beginWork();
    if (journal !== undefined) journal.unfinished++;
    player.link.hold();
  }

  failed(error: unknown): void {
    const { player, what } = this;
    if (this.report !== undefined) {
      this.report(error);
    } else if (isRefusal(error)) {
      player.sendMessage(notAllowedMessage(error));
    } else {
      player.context.log({ level: "error", message: `${what} failed for ${player.label}`, error, ...player.subject });
      player.send("error", "internal", `the server failed to handle ${what}`);
    }
    this.onFailed?.();
  }

  ran(pending: Promise<unknown> | undefined): void {
    this.onRan?.();
    if (pending !== undefined) this.waitFor(pending);
    if (this.endQueuedWork !== undefined) this.leaveQueue();
  }

  dropped(): void {
    this.endQueuedWork?.();
  }

  private leaveQueue(): void {
    const { link } = this.player;
    if (this.journal !== undefined) this.journal.unfinished--;
    link.observer?.changed(true);
    // The release is deferred, or the player's next message would be handled while the job queue is still running.
    queueMicrotask(() => link.release());
    this.endQueuedWork?.();
  }

  /** Holds the player's messages and its `onLeave` until an async hook has finished, but for at most `handlerMs`. */
  private waitFor(pending: Promise<unknown>): void {
    const { player, what } = this;
    const { link, room } = player;
    const endWork = player.beginWork();
    link.hold();
    player.context.work.waitFor(pending, what, player, () => {
      room.tickLoop.markChanged();
      link.release();
      endWork();
    });
  }
}
