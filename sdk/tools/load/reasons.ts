const MAX_REASONS = 20;
const LONGEST_REASON = 200;
const OTHERS = "(others)";

/** Counts by a text that a server chooses, so both the number of texts and their length are limited. */
export class Reasons {
  total = 0;
  private readonly counts = new Map<string, number>();

  add(reason: string): void {
    const short = reason.slice(0, LONGEST_REASON).toWellFormed();
    const key = this.counts.has(short) || this.counts.size < MAX_REASONS ? short : OTHERS;
    this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
    this.total++;
  }

  /** The most frequent first. */
  toRecord(): Record<string, number> {
    return Object.fromEntries([...this.counts].sort(([, one], [, other]) => other - one));
  }
}
