// The console output of `zstar conform`.
import { styleText } from "node:util";
import type { CaseInfo, Progress, Report, Result } from "../conformance/index.ts";
import { closingLines, type Paint, problemLines, resultLine } from "../conformance/reports/text.ts";

const STYLES = { good: "green", bad: "red", warn: "yellow", dim: "dim", bold: "bold" } as const;
const CLEAR_LINE = "\r\x1b[K";

export interface ViewFlags {
  readonly quiet?: boolean;
  readonly verbose?: boolean;
}

/** Colours text only if the output is a terminal that shows colours. */
export function paintFor(output: NodeJS.WriteStream): Paint {
  return (look, text) => (output.isTTY && output.hasColors() ? styleText(STYLES[look], text) : text);
}

/**
 * Prints a conformance run: the summary of what is wrong, one line for each case, and the totals. With `verbose`, each
 * case is printed as it ends, and so comes first. On a terminal, a status line shows which case is running.
 */
export class ConformView {
  private readonly output: NodeJS.WriteStream;
  private readonly flags: ViewFlags;
  /** Whether the output is a terminal on which the status line can be rewritten. */
  private readonly isLive: boolean;
  private readonly paint: Paint;
  /** The lines for the cases, which wait until the summary has been printed. */
  private readonly caseLines: string[] = [];
  private variant: string | null | undefined;
  private done = 0;
  private total = 0;
  private failed = 0;
  private lastReason: string | undefined;

  constructor(output: NodeJS.WriteStream, flags: ViewFlags) {
    this.output = output;
    this.flags = flags;
    this.isLive = output.isTTY && process.env.TERM !== "dumb";
    this.paint = paintFor(output);
  }

  /** The width of the terminal, or undefined if lines can be of any length. */
  private get columns(): number | undefined {
    return (this.isLive && this.output.columns) || undefined;
  }

  show(progress: Progress): void {
    if (progress.kind === "case") this.showStatus(progress.id);
    else if (progress.kind === "variant") this.beginVariant(progress.variant, progress.cases);
    else this.addResult(progress.result);
  }

  finish(report: Report): void {
    const { quiet, verbose } = this.flags;
    const problems = problemLines(report, this.paint, verbose, this.columns);
    // On a terminal, the list of cases would push the summary off the screen.
    const hasList = this.caseLines.length > 0 && !(this.isLive && problems.length > 0);
    const gap = !quiet && (verbose ? report.results.length > 0 : problems.length > 0 && this.variant) ? [""] : [];
    const list = hasList ? [...this.caseLines, ""] : [];
    this.print([...gap, ...problems, ...list, ...closingLines(report, this.paint, verbose)].join("\n"));
  }

  private showStatus(id: string): void {
    if (!this.isLive) return;
    const position = this.done < this.total ? `${this.variant ?? ""} ${this.done + 1}/${this.total} ` : "";
    const failures = this.failed > 0 ? ` (${this.failed} failed so far)` : "";
    const status = `  ${position}${id} ...${failures}`.slice(0, this.output.columns - 1);
    this.output.write(CLEAR_LINE + this.paint("dim", status));
  }

  private beginVariant(variant: string | null, cases: number): void {
    const isFirst = this.variant === undefined;
    this.variant = variant;
    this.done = 0;
    this.total = cases;
    if (variant === null || this.flags.quiet) return;
    // The first heading is printed at once, to show that the subject has started.
    if (isFirst) this.print(this.paint("bold", variant));
    else this.addLine(this.paint("bold", variant));
  }

  private addResult(result: Result): void {
    // If a codec under test does not support a format, many cases in a row have the same reason. Only the first of
    // those cases is printed.
    const isRepeat = result.variant === null && result.reason !== undefined && result.reason === this.lastReason;
    this.lastReason = result.reason;
    this.done++;
    if (result.isUnexpected) this.failed++;
    if (this.flags.quiet || isRepeat) return;
    this.addLine(resultLine(result, this.paint, this.columns));
  }

  private addLine(line: string): void {
    if (this.flags.verbose) this.print(line);
    else this.caseLines.push(line);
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
