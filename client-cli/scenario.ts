// `zstar scenario` turns a capture from `zstar record` into a scenario for `zstar test`.
import type { Command } from "commander";
import type { ScenarioResult } from "../conformance/index.ts";
import { checkUsage, EXIT_FAILURE } from "./failure.ts";
import { addScenarioFlags, type ScenarioFlags, scenarioOptions, subjectOf } from "./scenario-flags.ts";

export function addScenario(program: Command): void {
  const command = program
    .command("scenario")
    .summary("turn a capture into a scenario")
    .description(
      "Print a scenario that repeats a capture. Given a server, try it there, and put wildcards only where the replies differ. Example: zstar scenario game.zstar --url zstar://localhost/ > game.scenario",
    )
    .usage("[options] <file> [--url <url> | --spawn|--hosted -- <command> [args...]]")
    .argument("<file>", "a capture from `zstar record`");
  addScenarioFlags(command).action(run);
}

async function run(file: string, flags: ScenarioFlags): Promise<void> {
  const { scenarioFromCapture } = await import("../conformance/scenarios/scenarios.ts");
  const { resultText } = await import("../conformance/scenarios/reports.ts");
  const subject = subjectOf(flags);
  let runs = 0;
  const onResult = ({ failure }: ScenarioResult): void => {
    const outcome =
      failure === undefined ? "passes" : `differs${failure.line === undefined ? "" : ` at line ${failure.line}`}`;
    process.stderr.write(`run ${++runs} ${outcome}\n`);
  };
  const { text, result } = await checkUsage(() =>
    scenarioFromCapture(file, subject, subject === undefined ? {} : { ...scenarioOptions(flags), onResult }),
  );
  process.stdout.write(text);
  if (result === undefined) {
    process.stderr.write(
      "This scenario has not been run. With --url or --spawn, it is fitted to the server's replies.\n",
    );
  } else if (result.failure !== undefined) {
    process.stderr.write(`${resultText(result)}\n`);
    process.exitCode = EXIT_FAILURE;
  }
}
