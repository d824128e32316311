import type { Clock } from "../../core/clock.ts";
import { Latency } from "./latency.ts";
import { Reasons } from "./reasons.ts";

/** What all the bots of a run have seen. Actions and traffic count only in the measured time. */
export class Tally {
  readonly joinLatency = new Latency();
  readonly latency = new Latency();
  /** How late the generator noticed that an action was due. */
  readonly lag = new Latency();
  readonly refusals = new Reasons();
  readonly losses = new Reasons();
  readonly errors = new Reasons();
  readonly faults = new Reasons();
  readonly bots = { joined: 0, drops: 0, resumes: 0, rejoins: 0 };
  readonly actions = { due: 0, answered: 0, unanswered: 0, heldBack: 0, pingOnly: 0 };
  /** What arrived in the measured time. Later pongs would credit a server with a rate that it did not reach. */
  readonly received = { pongs: 0, messages: 0, bytes: 0 };
  readonly from: number;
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

  covers(time: number): boolean {
    return time >= this.from && time < this.until;
  }

  receive(what: keyof Tally["received"], amount = 1): void {
    if (this.covers(this.clock.now())) this.received[what] += amount;
  }

  fallDue(dueAt: number, isHeldBack: boolean): void {
    if (!this.covers(dueAt)) return;
    this.actions.due++;
    if (isHeldBack) this.actions.heldBack++;
    this.lag.record(this.clock.now() - dueAt);
  }

  /** An unanswered action is a sample too, of the time that it has waited: leaving it out would hide the worst. */
  settle(dueAt: number, outcome: "answered" | "unanswered"): void {
    if (outcome === "answered") this.receive("pongs");
    if (!this.covers(dueAt)) return;
    this.actions[outcome]++;
    this.latency.record(this.clock.now() - dueAt);
  }
}
