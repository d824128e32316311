// The load test behind `zstar load`. A run has a ramp, in which the bots join, and then the measured time.

import { type EventLoopUtilization, performance } from "node:perf_hooks";
import { type Cancel, type Clock, systemClock } from "../../core/clock.ts";
import { deferred } from "../../core/deferred.ts";
import { seededRandom } from "../../core/random.ts";
import type { Dial } from "../../transport/dial-with-timeout.ts";
import { Bot, type Run } from "./bot.ts";
import { meteredDial } from "./metered-dial.ts";
import { assignmentOf, checkPlan, type Plan } from "./plan.ts";
import { type LoadReport, reportOf } from "./report.ts";
import { LoadStats } from "./stats.ts";

export interface LoadOptions {
  /** Aborting the signal ends the run early, with a report. */
  signal?: AbortSignal;
  /** Called every second with the figures so far. */
  onProgress?: ((report: LoadReport) => void) | undefined;
  clock?: Clock;
}

const PROGRESS_MS = 1000;
/**
 * How long to wait for answers after an interruption, so that actions that were on their way do not count as
 * unanswered.
 */
const GRACE_MS = 1000;

/**
 * Runs a plan's bots, and resolves when they have left. It rejects only for a bad plan. The bots' failures are in the
 * report.
 */
export async function load(dial: Dial, plan: Plan, options: LoadOptions = {}): Promise<LoadReport> {
  checkPlan(plan);
  const { signal, onProgress, clock = systemClock } = options;
  const interrupted = deferred<void>();
  const interrupt = (): void => interrupted.resolve();
  signal?.addEventListener("abort", interrupt);
  if (signal?.aborted) interrupt();
  const timers: Cancel[] = [];
  const sleep = (milliseconds: number): Promise<void> =>
    new Promise((resolve) => timers.push(clock.after(milliseconds, resolve)));

  const startedAt = clock.now();
  const stats = new LoadStats(clock, startedAt + plan.rampMs, startedAt + plan.rampMs + plan.durationMs);
  const run: Run = { plan, clock, stats, startedAt, dial: meteredDial(dial, (bytes) => stats.receive("bytes", bytes)) };
  const seeds = seededRandom(plan.seed);
  // Each bot has its own random generator, so that the order in which the bots act cannot change what they do.
  const bots = Array.from(
    { length: plan.bots },
    (_, index) => new Bot(run, assignmentOf(plan, index), seededRandom(seeds() * 2 ** 32)),
  );

  let afterRamp: EventLoopUtilization | undefined;
  timers.push(
    clock.after(plan.rampMs, () => {
      afterRamp = performance.eventLoopUtilization();
    }),
  );
  const busySoFar = (): number => (afterRamp && performance.eventLoopUtilization(afterRamp).utilization) || 0;
  const showProgress = (): void => {
    onProgress?.(reportOf(stats, plan.bots, busySoFar()));
    cancelProgress = clock.after(PROGRESS_MS, showProgress);
  };
  let cancelProgress = clock.after(PROGRESS_MS, showProgress);

  const allGone = Promise.all(bots.map((bot) => bot.gone));
  await Promise.race([sleep(plan.rampMs + plan.durationMs), interrupted.promise, allGone]);
  stats.until = Math.min(stats.until, clock.now());
  const busy = busySoFar();
  // No bot leaves until all have their answers, because leaving is work for the server and would delay those answers.
  const allAnswered = Promise.all(bots.map((bot) => bot.finish()));
  await Promise.race([allAnswered, sleep(plan.timeoutMs), interrupted.promise.then(() => sleep(GRACE_MS))]);
  signal?.removeEventListener("abort", interrupt);
  await Promise.all(bots.map((bot) => bot.leave()));
  for (const cancel of [...timers, cancelProgress]) cancel();
  return reportOf(stats, plan.bots, busy);
}
