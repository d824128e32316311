import type { Percentiles } from "./latency.ts";
import type { Tally } from "./tally.ts";

export type Counts = Readonly<Record<string, number>>;

/** The result of a run, as plain data. docs/tools/load.md explains each figure. */
export interface LoadReport {
  readonly seconds: number;
  readonly bots: Readonly<Record<"planned" | "refused" | "lost" | keyof Tally["bots"], number>>;
  readonly actions: Readonly<Record<"perSecond" | keyof Tally["actions"], number>>;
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
/** Below this, lag is the timers' own coarseness. */
const NOTABLE_LAG_MS = 10;
const NOTABLE_LAG_SHARE = 0.25;

/** `busy` is the share of the measured time for which the event loop was at work. */
export function reportOf(tally: Tally, planned: number, busy: number): LoadReport {
  const { seconds, received } = tally;
  const perSecond = (count: number): number => (seconds === 0 ? 0 : rounded(count / seconds));
  const latencyMs = tally.latency.percentiles();
  const lagMs = tally.lag.percentiles();
  // A process that is starved of a core is late without being busy.
  const isLate = (lagMs?.p99 ?? 0) > Math.max(NOTABLE_LAG_MS, NOTABLE_LAG_SHARE * (latencyMs?.p99 ?? 0));
  return {
    seconds: rounded(seconds),
    bots: { planned, ...tally.bots, refused: tally.refusals.total, lost: tally.losses.total },
    actions: { ...tally.actions, perSecond: perSecond(received.pongs) },
    received: { messagesPerSecond: perSecond(received.messages), bytesPerSecond: perSecond(received.bytes) },
    latencyMs,
    joinLatencyMs: tally.joinLatency.percentiles(),
    refusals: tally.refusals.toRecord(),
    losses: tally.losses.toRecord(),
    errors: tally.errors.toRecord(),
    faults: tally.faults.toRecord(),
    generator: { busy: rounded(busy), lagMs, isBottleneck: tally.bots.joined > 0 && (busy > MAX_BUSY || isLate) },
  };
}

function rounded(value: number): number {
  return Math.round(value * 1000) / 1000;
}
