import { createHistogram, type RecordableHistogram } from "node:perf_hooks";

/** The percentiles of a set of times, in milliseconds. */
export type Percentiles = Readonly<Record<"p50" | "p90" | "p99" | "p99.9" | "max", number>>;

/** A histogram of times, accurate to three significant digits. Its memory does not grow with the number of samples. */
export class Latency {
  private readonly histogram: RecordableHistogram = createHistogram();

  record(milliseconds: number): void {
    // The histogram takes only whole numbers from 1, so it is given microseconds.
    this.histogram.record(Math.max(1, Math.round(milliseconds * 1000)));
  }

  /** Returns null if there are no samples, because zeros would look like a very fast server. */
  percentiles(): Percentiles | null {
    const { histogram } = this;
    if (histogram.count === 0) return null;
    const at = (percent: number): number => histogram.percentile(percent) / 1000;
    return { p50: at(50), p90: at(90), p99: at(99), "p99.9": at(99.9), max: at(100) };
  }
}
