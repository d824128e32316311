import { truncate } from "../../../protocol/truncate.ts";

const MAX_REASONS = 20;
const LONGEST_REASON = 200;
const OTHERS = "(others)";

/**
 * Counts how often each reason occurs. The server chooses these texts, so both their number and their length are
 * limited.
 */
export class ReasonCounts {
  total = 0;
  private readonly counts = new Map<string, number>();

  add(reason: string): void {
    const short = truncate(reason, LONGEST_REASON).toWellFormed();
    const key = this.counts.has(short) || this.counts.size < MAX_REASONS ? short : OTHERS;
    this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
    this.total++;
  }

  /** Returns the counts, with the most frequent reason first. */
  toRecord(): Record<string, number> {
    return Object.fromEntries([...this.counts].sort(([, one], [, other]) => other - one));
  }
}
