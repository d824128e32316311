import { SHOWN_DELAY_MS } from "../../walk/pose-history.ts";

/**
 * The length of a measuring window. The offset of the server's clock is taken from the sample that arrived with the
 * least delay in the last two windows.
 */
const SPAN_MS = 1000;
/** The fraction by which this clock may run faster or slower than real time while it adjusts to a new offset. */
const SLEW = 0.1;
/** If the offset changes by more than this, the clock jumps, because adjusting slowly would take too long. */
const JUMP_MS = 250;

/**
 * Chooses the server time at which each frame shows tracked objects, which are those that `objectTrack` messages move
 * (WALK-8). Each such message is a sample. This class estimates the server's clock from the samples' arrival times, and
 * stays `SHOWN_DELAY_MS` behind it, so that there is a sample on each side to interpolate between.
 */
export class InterpolationClock {
  /** The server time for the current frame, in milliseconds. `advance` sets it. */
  moment = 0;
  private newest: number | undefined;
  /**
   * A lead is a sample's server time minus its local arrival time. `now` is the largest lead in the current window,
   * which began at `since`, and `before` is the largest in the previous window.
   */
  private leads = { since: 0, now: 0, before: 0 };
  private lead = 0;
  private shownAt = 0;

  /**
   * Records that a sample of server time `moment` arrived at local time `now`. A sample that is slightly older than the
   * newest is ignored, because it can belong to an object that has stood still since then. A much older sample restarts
   * the estimate, and so does `hasGoneBack`, which says that the server's time has gone back.
   */
  observe(moment: number, now: number, hasGoneBack = false): void {
    const lead = moment - now;
    const { leads, newest } = this;
    if (newest === undefined || hasGoneBack || moment < newest - 10 * SPAN_MS) {
      this.leads = { since: now, now: lead, before: lead };
      this.newest = moment;
      this.moment = moment - SHOWN_DELAY_MS;
      this.lead = lead;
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
