import type { Clock } from "../../core/clock.ts";
import { Latency } from "./latency.ts";
import { ReasonCounts } from "./reason-counts.ts";

/** The counts and times that all the bots of a run record. Actions and traffic count only during the measured time. */
export class LoadStats {
  readonly joinLatency = new Latency();
  readonly latency = new Latency();
  /** How late the generator noticed that an action was due. */
  readonly lag = new Latency();
  readonly refusals = new ReasonCounts();
  readonly losses = new ReasonCounts();
  readonly errors = new ReasonCounts();
  readonly faults = new ReasonCounts();
  readonly bots = { joined: 0, drops: 0, resumes: 0, rejoins: 0 };
  readonly actions = { due: 0, answered: 0, unanswered: 0, heldBack: 0, pingOnly: 0 };
  /**
   * What arrived during the measured time. Counting later pongs would credit the server with a rate that it did not
   * reach.
   */
  readonly received = { pongs: 0, messages: 0, bytes: 0 };
  /** The start of the measured time. */
  readonly from: number;
  /** The end of the measured time. It is moved earlier if the run ends early. */
  until: number;
  private readonly clock: Clock;

  constructor(clock: Clock, from: number, until: number) {
    this.clock = clock;
    this.from = from;
    this.until = until;
  }

  get seconds(): number {
    return Math.max(0, Math.min(this.until, this.clock.now()) - this.from) / 1000;
  }

  isMeasured(time: number): boolean {
    return time >= this.from && time < this.until;
  }

  receive(what: keyof LoadStats["received"], amount = 1): void {
    if (this.isMeasured(this.clock.now())) this.received[what] += amount;
  }

  recordDue(dueAt: number, isHeldBack: boolean): void {
    if (!this.isMeasured(dueAt)) return;
    this.actions.due++;
    if (isHeldBack) this.actions.heldBack++;
    this.lag.record(this.clock.now() - dueAt);
  }

  /**
   * Records how an action ended. An unanswered one counts with the time that it has waited, since leaving it out would
   * hide the worst cases.
   */
  recordOutcome(dueAt: number, outcome: "answered" | "unanswered"): void {
    if (outcome === "answered") this.receive("pongs");
    if (!this.isMeasured(dueAt)) return;
    this.actions[outcome]++;
    this.latency.record(this.clock.now() - dueAt);
  }
}
