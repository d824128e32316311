import { SHOWN_DELAY_MS } from "../../walk/pose-history.ts";

/** The quickest arrival of the last one or two such spans tells how far the server's time is ahead. */
const SPAN_MS = 1000;
/** How much faster or slower than real time it runs while it catches up. */
const SLEW = 0.1;
/** Catching up on more than this would take too long. */
const JUMP_MS = 250;

/** Chooses the moment of the server's time that a frame shows (WALK-8). */
export class InterpolationClock {
  /** For the frame that `advance` has begun. */
  moment = 0;
  private newest: number | undefined;
  private leads = { since: 0, now: 0, before: 0 };
  private lead = 0;
  private shownAt = 0;

  /** An old moment can also be that of an object which has stood still since. */
  observe(moment: number, now: number, hasGoneBack = false): void {
    const lead = moment - now;
    const { leads, newest } = this;
    if (newest === undefined || hasGoneBack || moment < newest - 10 * SPAN_MS) {
      this.leads = { since: now, now: lead, before: lead };
      [this.newest, this.moment, this.lead] = [moment, moment - SHOWN_DELAY_MS, lead];
    } else if (moment >= newest) {
      this.newest = moment;
      const age = now - leads.since;
      if (age < SPAN_MS) leads.now = Math.max(leads.now, lead);
      else this.leads = { since: now, now: lead, before: age < 2 * SPAN_MS ? leads.now : lead };
    }
  }

  advance(now: number): void {
    const gap = Math.max(this.leads.now, this.leads.before) - this.lead;
    const maxChange = SLEW * (now - this.shownAt);
    this.lead += Math.abs(gap) > JUMP_MS ? gap : Math.max(-maxChange, Math.min(maxChange, gap));
    this.shownAt = now;
    if (this.newest === undefined) return;
    this.moment = Math.min(this.newest, Math.max(this.moment, Math.round(now + this.lead - SHOWN_DELAY_MS)));
  }
}
