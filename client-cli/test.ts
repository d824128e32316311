// `zstar test` plays scenarios against a server (docs/tools/scenarios.md), and writes the reports.
import { closeSync, openSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Command } from "commander";
import type { ScenarioResult } from "../conformance/index.ts";
import { messageOf } from "../sdk/core/printable.ts";
import { writeReportFile } from "./conform.ts";
import { checkUsage, EXIT_FAILURE, UsageError } from "./failure.ts";
import { addScenarioFlags, type ScenarioFlags, scenarioOptions, subjectOf } from "./scenario-flags.ts";

interface Flags extends ScenarioFlags {
  junit?: string;
}

export function addTest(program: Command): void {
  const command = program
    .command("test")
    .summary("check a game's rules with scenarios")
    .description(
      "Play scenarios against a server in any language. Example: zstar test chat.scenario --url zstar://localhost/",
    )
    .usage(
      "[options] <files...> --url <url>\n       zstar test [options] <files...> --spawn|--hosted -- <command> [args...]",
    )
    .argument("<files...>", "scenarios, or folders with .scenario files; each gets a new server unless --url is given")
    .option("--junit <file>", "write the report as JUnit XML; - is standard output");
  addScenarioFlags(command).action(run);
}

async function run(files: string[], flags: Flags): Promise<void> {
  const { runScenarios } = await import("../conformance/scenarios/scenarios.ts");
  const { resultText, scenarioJunitReport, totalsText } = await import("../conformance/scenarios/reports.ts");
  const { SCENARIO_FILE } = await import("../conformance/scenarios/files.ts");
  const { paintFor } = await import("./conform-view.ts");
  const { junit } = flags;
  const subject = subjectOf(flags);
  if (subject === undefined)
    throw new UsageError("name the server, with --url URL, --spawn -- COMMAND or --hosted -- COMMAND");
  if (junit !== undefined) {
    // In `--junit *.scenario`, the shell would make the first scenario the report.
    if (SCENARIO_FILE.test(junit) || files.some((file) => resolve(file) === resolve(junit)))
      throw new UsageError(`--junit would overwrite the scenario ${junit}`);
    // A mistyped path should not waste the run, and an earlier run's report must not stay if this one writes none.
    writeReportFile(junit, () => closeSync(openSync(junit, "w")));
  }

  const output = junit === "-" ? process.stderr : process.stdout;
  const paint = paintFor(output);
  const onResult = (result: ScenarioResult): void => void output.write(`${resultText(result, paint)}\n`);
  // If the process exits before the run has a result, for example on a closed pipe, the status must be a failure.
  process.exitCode = EXIT_FAILURE;
  const report = await checkUsage(() => runScenarios(subject, files, { ...scenarioOptions(flags), onResult })).catch(
    (error) => {
      throw error.code === "bad-syntax" || error.code === "file-failed" ? new UsageError(messageOf(error)) : error;
    },
  );
  if (junit === "-") process.stdout.write(scenarioJunitReport(report));
  else if (junit !== undefined) writeReportFile(junit, () => writeFileSync(junit, scenarioJunitReport(report)));
  output.write(`${totalsText(report, paint)}\n`);
  process.exitCode = report.ok ? 0 : EXIT_FAILURE;
}
