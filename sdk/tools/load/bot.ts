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
import type { Plan, Seat } from "./plan.ts";
import type { Tally } from "./tally.ts";

/** What the bots of a run share. */
export interface Run {
  readonly plan: Plan;
  readonly dial: Dial;
  readonly clock: Clock;
  readonly tally: Tally;
  readonly startedAt: number;
}

/** One player, from its place in the ramp to its `bye`. */
export class Bot {
  private readonly run: Run;
  private readonly seat: Seat;
  private readonly random: () => number;
  private readonly stop = new AbortController();
  private readonly ended = deferred<void>();
  private readonly cancelStart: Cancel;
  private joining: Promise<void> | undefined;
  private client: LiveClient | undefined;
  private loop: OpenLoop | undefined;
  private lastDrop = "";
  private hasLeft = false;

  constructor(run: Run, seat: Seat, random: () => number) {
    this.run = run;
    this.seat = seat;
    this.random = random;
    this.cancelStart = run.clock.after(Math.ceil(seat.delayMs), () => {
      this.joining = this.join();
    });
  }

  /** Resolves if the bot is refused, and when its connection has ended for good. */
  get gone(): Promise<void> {
    return this.ended.promise;
  }

  /** For the end of the measured time. Resolves when the bot waits for no answer. */
  async finish(): Promise<void> {
    this.cancelStart();
    await this.joining;
    await this.loop?.finish();
  }

  async leave(): Promise<void> {
    const { client } = this;
    this.loop?.stop();
    if (client?.away) this.run.tally.losses.add(`still away at the end: ${this.lastDrop}`);
    // A connection that the server has ended is a loss, even if its socket has yet to close.
    this.hasLeft = client !== undefined && (client.away || client.connection.isOpen);
    this.stop.abort(new Error("still joining at the end"));
    if (this.joining !== undefined) await this.gone;
  }

  private async join(): Promise<void> {
    const { plan, dial, clock, tally, startedAt } = this.run;
    const { url, room, name, delayMs } = this.seat;
    const { signal } = this.stop;
    let cancelTimeout: Cancel | undefined;
    try {
      // Nothing reads a bot's mailbox, which would otherwise fill to a megabyte.
      const limits = { ...plan.join.limits, unreadBytes: 1 };
      const trace = (): void => tally.receive("messages");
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
      tally.bots.joined++;
      tally.joinLatency.record(clock.now() - startedAt - delayMs);
      this.play(client);
    } catch (error) {
      tally.refusals.add(explain(signal.aborted ? signal.reason : error));
      this.stop.abort();
      this.ended.resolve();
    } finally {
      cancelTimeout?.();
    }
  }

  private watch(client: LiveClient): void {
    const { errors, faults, bots } = this.run.tally;
    client.on("error", (...values: never) => errors.add(String(values[0])));
    client.onFault(({ code }) => faults.add(code));
    client.onReconnect((isResumed) => bots[isResumed ? "resumes" : "rejoins"]++);
    client.onDrop((reason) => {
      bots.drops++;
      this.lastDrop = reason;
    });
  }

  private play(client: LiveClient): void {
    const { plan, clock, tally } = this.run;
    this.client = client;
    void client.closed.then((ending) => {
      this.loop?.stop();
      if (!this.hasLeft) tally.losses.add(explainEnding(ending));
      this.ended.resolve();
    });
    if (plan.rate === 0) return;
    const periodMs = 1000 / plan.rate;
    // A phase of its own, or bots that joined together would act in bursts.
    const firstAt = clock.now() + this.random() * periodMs;
    const nextMessage = actionsOf(plan.send, client.scene, this.random);
    this.loop = new OpenLoop({ firstAt, periodMs, maxOutstanding: plan.maxOutstanding }, clock, tally, (dueAt) => {
      const message = nextMessage();
      if (message !== undefined) client.sendMessage(message);
      else if (tally.covers(dueAt)) tally.actions.pingOnly++;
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
