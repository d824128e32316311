// Turns the counts of a load test into its report.

import type { Percentiles } from "./latency.ts";
import type { LoadStats } from "./stats.ts";

export type Counts = Readonly<Record<string, number>>;

/** The result of a run, as plain data. docs/tools/load.md explains each figure. */
export interface LoadReport {
  readonly seconds: number;
  readonly bots: Readonly<Record<"planned" | "refused" | "lost" | keyof LoadStats["bots"], number>>;
  readonly actions: Readonly<Record<"perSecond" | keyof LoadStats["actions"], number>>;
  readonly received: Readonly<Record<"messagesPerSecond" | "bytesPerSecond", number>>;
  readonly latencyMs: Percentiles | null;
  readonly joinLatencyMs: Percentiles | null;
  readonly refusals: Counts;
  readonly losses: Counts;
  readonly errors: Counts;
  readonly faults: Counts;
  readonly generator: { readonly busy: number; readonly lagMs: Percentiles | null; readonly isBottleneck: boolean };
}

const MAX_BUSY = 0.9;
/** Timers alone can cause this much lag, so the load generator counts as late only if its lag is larger. */
const NOTABLE_LAG_MS = 10;
/** To count as late, the generator's lag must also be more than this share of the latency. */
const NOTABLE_LAG_SHARE = 0.25;

/** Makes the report. `busy` is the share of the measured time for which the generator's event loop was working. */
export function reportOf(stats: LoadStats, planned: number, busy: number): LoadReport {
  const { seconds, received } = stats;
  const perSecond = (count: number): number => (seconds === 0 ? 0 : rounded(count / seconds));
  const latencyMs = stats.latency.percentiles();
  const lagMs = stats.lag.percentiles();
  // Lag is checked as well as `busy`, because a process that gets too little CPU is late without being busy.
  const isLate = (lagMs?.p99 ?? 0) > Math.max(NOTABLE_LAG_MS, NOTABLE_LAG_SHARE * (latencyMs?.p99 ?? 0));
  return {
    seconds: rounded(seconds),
    bots: { planned, ...stats.bots, refused: stats.refusals.total, lost: stats.losses.total },
    actions: { ...stats.actions, perSecond: perSecond(received.pongs) },
    received: { messagesPerSecond: perSecond(received.messages), bytesPerSecond: perSecond(received.bytes) },
    latencyMs,
    joinLatencyMs: stats.joinLatency.percentiles(),
    refusals: stats.refusals.toRecord(),
    losses: stats.losses.toRecord(),
    errors: stats.errors.toRecord(),
    faults: stats.faults.toRecord(),
    generator: { busy: rounded(busy), lagMs, isBottleneck: stats.bots.joined > 0 && (busy > MAX_BUSY || isLate) },
  };
}

function rounded(value: number): number {
  return Math.round(value * 1000) / 1000;
}
