import { createHistogram, type RecordableHistogram } from "node:perf_hooks";

/** In milliseconds. */
export type Percentiles = Readonly<Record<"p50" | "p90" | "p99" | "p99.9" | "max", number>>;

/** Times to three figures, in memory that does not grow with their number. */
export class Latency {
  private readonly histogram: RecordableHistogram = createHistogram();

  record(milliseconds: number): void {
    // It takes only whole numbers from 1, so these are microseconds.
    this.histogram.record(Math.max(1, Math.round(milliseconds * 1000)));
  }

  /** Null with no samples, since zeros would read as a very fast server. */
  percentiles(): Percentiles | null {
    const { histogram } = this;
    if (histogram.count === 0) return null;
    const at = (percent: number): number => histogram.percentile(percent) / 1000;
    return { p50: at(50), p90: at(90), p99: at(99), "p99.9": at(99.9), max: at(100) };
  }
}
