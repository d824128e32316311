import type { Ending } from "../../../protocol/session.ts";
import { WireError } from "../../../protocol/wire-error.ts";
import { openClient } from "../../client/connect.ts";
import type { LiveClient } from "../../client/live-client.ts";
import type { Cancel, Clock } from "../../core/clock.ts";
import { deferred } from "../../core/deferred.ts";
import { messageOf } from "../../core/printable.ts";
import type { Dial } from "../../transport/dial-with-timeout.ts";
import { actionsOf } from "./actions.ts";
import { OpenLoop } from "./open-loop.ts";
import type { BotAssignment, Plan } from "./plan.ts";
import type { LoadStats } from "./stats.ts";

/** What the bots of a run share. */
export interface Run {
  readonly plan: Plan;
  readonly dial: Dial;
  readonly clock: Clock;
  readonly stats: LoadStats;
  readonly startedAt: number;
}

/**
 * One simulated player of a load test. It joins at its time in the ramp, acts at the planned rate, and records what
 * happens in the run's LoadStats.
 */
export class Bot {
  private readonly run: Run;
  private readonly assignment: BotAssignment;
  private readonly random: () => number;
  private readonly stop = new AbortController();
  private readonly ended = deferred<void>();
  private readonly cancelStart: Cancel;
  private joining: Promise<void> | undefined;
  private client: LiveClient | undefined;
  private loop: OpenLoop | undefined;
  private lastDrop = "";
  private hasLeft = false;

  constructor(run: Run, assignment: BotAssignment, random: () => number) {
    this.run = run;
    this.assignment = assignment;
    this.random = random;
    this.cancelStart = run.clock.after(Math.ceil(assignment.delayMs), () => {
      this.joining = this.join();
    });
  }

  /** Resolves when the bot has failed to join, or when its connection has ended for good. */
  get gone(): Promise<void> {
    return this.ended.promise;
  }

  /** Called at the end of the measured time. Resolves when all of the bot's actions have been answered. */
  async finish(): Promise<void> {
    this.cancelStart();
    await this.joining;
    await this.loop?.finish();
  }

  async leave(): Promise<void> {
    const { client } = this;
    this.loop?.stop();
    if (client?.away) this.run.stats.losses.add(`still away at the end: ${this.lastDrop}`);
    // A connection that the server has already ended counts as lost, even if its socket has not closed yet.
    this.hasLeft = client !== undefined && (client.away || client.connection.isOpen);
    this.stop.abort(new Error("still joining at the end"));
    if (this.joining !== undefined) await this.gone;
  }

  private async join(): Promise<void> {
    const { plan, dial, clock, stats, startedAt } = this.run;
    const { url, room, name, delayMs } = this.assignment;
    const { signal } = this.stop;
    let cancelTimeout: Cancel | undefined;
    try {
      // A bot never reads the messages that its client keeps, and they would otherwise pile up to a megabyte.
      const limits = { ...plan.join.limits, unreadBytes: 1 };
      const trace = (): void => stats.receive("messages");
      const client = await openClient(dial, url, {
        resume: true,
        ...plan.join,
        room,
        name,
        limits,
        signal,
        clock,
        trace,
      });
      this.watch(client);
      cancelTimeout = clock.after(plan.timeoutMs, () => this.stop.abort(new Error("no answer to the first ping")));
      await client.ping();
      stats.bots.joined++;
      stats.joinLatency.record(clock.now() - startedAt - delayMs);
      this.play(client);
    } catch (error) {
      stats.refusals.add(explain(signal.aborted ? signal.reason : error));
      this.stop.abort();
      this.ended.resolve();
    } finally {
      cancelTimeout?.();
    }
  }

  private watch(client: LiveClient): void {
    const { errors, faults, bots } = this.run.stats;
    client.on("error", (...values: never) => errors.add(String(values[0])));
    client.onFault(({ code }) => faults.add(code));
    client.onReconnect((isResumed) => {
      if (isResumed) bots.resumes++;
      else bots.rejoins++;
    });
    client.onDrop((reason) => {
      bots.drops++;
      this.lastDrop = reason;
    });
  }

  private play(client: LiveClient): void {
    const { plan, clock, stats } = this.run;
    this.client = client;
    void client.closed.then((ending) => {
      this.loop?.stop();
      if (!this.hasLeft) stats.losses.add(explainEnding(ending));
      this.ended.resolve();
    });
    if (plan.rate === 0) return;
    const periodMs = 1000 / plan.rate;
    // Each bot starts at a random point of its period. Otherwise bots that joined together would act in bursts.
    const firstAt = clock.now() + this.random() * periodMs;
    const nextMessage = actionsOf(plan.send, client.scene, this.random);
    this.loop = new OpenLoop({ firstAt, periodMs, maxOutstanding: plan.maxOutstanding }, clock, stats, (dueAt) => {
      const message = nextMessage();
      if (message !== undefined) client.sendMessage(message);
      else if (stats.isMeasured(dueAt)) stats.actions.pingOnly++;
      return client.ping();
    });
  }
}

function explain(error: unknown): string {
  return error instanceof WireError ? `${error.code}: ${error.message}` : messageOf(error);
}

function explainEnding({ by, reason, error }: Ending): string {
  if (error !== undefined) return explain(error);
  return by === "peer" ? `the server said bye${reason && `: ${reason}`}` : reason;
}
