// The console output of `zstar conform`.
import { styleText } from "node:util";
import type { CaseInfo, Progress, Report } from "../conformance/index.ts";
import { type Paint, resultLine, textReport } from "../conformance/reports/text.ts";

const STYLES = { good: "green", bad: "red", warn: "yellow", dim: "dim", bold: "bold" } as const;
const CLEAR_LINE = "\r\x1b[K";

/**
 * Prints the progress of a conformance run: one line for each case as it ends, and then the summary. On a terminal, a
 * status line at the bottom also shows which case is running.
 */
export class ConformView {
  private readonly output: NodeJS.WriteStream;
  private readonly isQuiet: boolean;
  /** Whether the output is a terminal on which the status line can be rewritten. */
  private readonly isLive: boolean;
  private readonly paint: Paint;
  private done = 0;
  private total = 0;
  private lastReason: string | undefined;

  constructor(output: NodeJS.WriteStream, isQuiet: boolean) {
    this.output = output;
    this.isQuiet = isQuiet;
    this.isLive = output.isTTY && process.env.TERM !== "dumb";
    this.paint = (look, text) => (output.isTTY && output.hasColors() ? styleText(STYLES[look], text) : text);
  }

  show(progress: Progress): void {
    if (progress.kind === "case") {
      const position = this.done < this.total ? `${this.done + 1}/${this.total} ` : "";
      const status = `  ${position}${progress.id} ...`.slice(0, this.output.columns - 1);
      if (this.isLive) this.output.write(CLEAR_LINE + this.paint("dim", status));
    } else if (progress.kind === "variant") {
      this.done = 0;
      this.total = progress.cases;
      if (!this.isQuiet && progress.variant !== null) this.print(this.paint("bold", progress.variant));
    } else {
      const { result } = progress;
      // If a codec under test does not support a format, many cases in a row have the same reason. Only the first of
      // those cases is printed.
      const isRepeat = result.variant === null && result.reason !== undefined && result.reason === this.lastReason;
      this.lastReason = result.reason;
      this.done++;
      if (!this.isQuiet && !isRepeat)
        this.print(resultLine(result, this.paint, this.isLive ? this.output.columns : undefined));
    }
  }

  finish(report: Report): void {
    const gap = this.isQuiet || report.results.length === 0 ? "" : "\n";
    this.print(gap + textReport(report, this.paint).trimEnd());
  }

  private print(text: string): void {
    this.output.write(`${this.isLive ? CLEAR_LINE : ""}${text}\n`);
  }
}

/** Prints the list of cases for `--list`. */
export function printCases(cases: readonly CaseInfo[]): void {
  for (const { id, title, requirements, isSlow } of cases) {
    process.stdout.write(`${id.padEnd(28)} ${title} (${[...requirements, ...(isSlow ? ["slow"] : [])].join(", ")})\n`);
  }
}
