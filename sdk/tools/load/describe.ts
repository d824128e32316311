// Formats a load test's report as text for the terminal.

import { printable } from "../../core/printable.ts";
import type { Percentiles } from "./latency.ts";
import type { Counts, LoadReport } from "./report.ts";

const COLUMNS = ["p50", "p90", "p99", "p99.9", "max"] as const;

export function describeReport(report: LoadReport): string[] {
  const { bots, actions, received } = report;
  return [
    row("bots", `${bots.joined} of ${bots.planned} joined, ${bots.refused} refused, ${bots.lost} lost`),
    row("drops", `${bots.drops}, with ${bots.resumes} resumed and ${bots.rejoins} back as new players`),
    row("measured", `${report.seconds.toFixed(1)} s`),
    row("actions", `${figure(actions.perSecond)} a second; ${actions.due} due, ${actions.unanswered} unanswered`),
    row(
      "received",
      `${figure(received.messagesPerSecond)} messages and ${figure(received.bytesPerSecond)} bytes a second`,
    ),
    ...counted("refused", report.refusals),
    ...counted("lost", report.losses),
    ...counted("error", report.errors),
    ...counted("fault", report.faults),
    "",
    row("ms", cells(COLUMNS)),
    row("action", times(report.latencyMs)),
    row("join", times(report.joinLatencyMs)),
    row("own lag", times(report.generator.lagMs)),
  ];
}

/** Returns the progress line. It fits in 80 columns, because a line that wraps cannot be overwritten. */
export function describeProgress({ seconds, bots, actions, latencyMs }: LoadReport): string {
  const who = `${bots.joined - bots.lost}/${bots.planned} bots, ${bots.refused + bots.lost} failed`;
  if (seconds === 0) return `ramp: ${who}`;
  const p99 = latencyMs === null ? "" : `, p99 ${figure(latencyMs.p99)} ms`;
  return `${Math.round(seconds)} s: ${who}, ${figure(actions.perSecond)} actions/s${p99}`;
}

/** Returns a warning for each reason why the figures may be misleading. */
export function warningsOf({ generator, actions }: LoadReport): string[] {
  const warnings: string[] = [];
  if (generator.isBottleneck) {
    const lag = generator.lagMs === null ? "" : `, and ${figure(generator.lagMs.p99)} ms late at p99`;
    warnings.push(
      `the load generator was a bottleneck: its event loop was ${Math.round(generator.busy * 100)}% busy${lag}. ` +
        "The latencies include that; stop other work on this machine, or use fewer bots, or more processes or machines",
    );
  }
  if (actions.heldBack > 0) {
    warnings.push(`${actions.heldBack} actions were held back by --max-outstanding; their wait is in the latencies`);
  }
  if (actions.pingOnly > 0) {
    warnings.push(`${actions.pingOnly} actions were only a ping, since the server had defined no control; see --send`);
  }
  return warnings;
}

function row(label: string, text: string): string {
  return label.padEnd(10) + text;
}

function cells(texts: readonly string[]): string {
  return texts.map((text) => text.padStart(9)).join("");
}

function times(percentiles: Percentiles | null): string {
  return cells(COLUMNS.map((column) => (percentiles === null ? "-" : figure(percentiles[column]))));
}

function counted(label: string, counts: Counts): string[] {
  return Object.entries(counts).map(([reason, count]) => row(label, `${count} x ${printable(reason)}`));
}

function figure(value: number): string {
  return value.toFixed(value === 0 || value >= 1000 ? 0 : 1);
}
