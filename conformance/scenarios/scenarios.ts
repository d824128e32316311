// The public functions for scenarios (docs/tools/scenarios.md). Unlike the conformance cases, scenarios test a game's
// rules, so they use the SDK's client. Their language is in sdk/tools/scenario/.
import { draftFromCapture, fitToServer } from "../../sdk/tools/scenario/from-capture/convert.ts";
import { loadScenarios } from "./files.ts";
import { failureOutsideLines, ScenarioRunner } from "./scenario-runner.ts";
import type { ScenarioOptions, ScenarioReport, ScenarioResult, ScenarioSource, ScenarioSubject } from "./types.ts";

/**
 * Plays scenarios against a server, one file after another. The promise resolves to a report however badly the server
 * behaves. All files are read and checked before anything starts or connects.
 *
 * @throws A `SyntaxError` with the code `bad-syntax` for a mistake in a file, an error with the code `file-failed` if a
 * file cannot be read, and a `TypeError` with the code `invalid-argument` if the subject or an option is invalid.
 * @example
 * ```ts
 * const report = await runScenarios({ server: ["python3", "game.py", "--port", "0"] }, ["chat.scenario"]);
 * if (!report.ok) console.error(scenarioTextReport(report));
 * ```
 */
export async function runScenarios(
  subject: ScenarioSubject,
  scenarios: readonly ScenarioSource[],
  options: ScenarioOptions = {},
): Promise<ScenarioReport> {
  const runner = new ScenarioRunner("runScenarios", subject, options);
  const results: ScenarioResult[] = [];
  for (const { file, scenario } of await loadScenarios(scenarios, runner.environment))
    results.push((await runner.play(file, scenario)).result);
  return { ok: results.every(({ failure }) => failure === undefined), results };
}

/**
 * Turns a capture from `record` into the text of a scenario. Given a subject, it plays the scenario there until it has
 * passed three times in a row, and puts a wildcard only where the replies differ. `result` is then that of the last run,
 * which has a `failure` if no wildcard could make it pass. With no subject, every number in a reply becomes a wildcard.
 *
 * @throws An error with the code `file-failed` if the capture cannot be read, `bad-capture` if it is damaged or has no
 * player, and `limit-reached` if it is too long. Otherwise as {@link runScenarios} does.
 * @example
 * ```ts
 * const { text } = await scenarioFromCapture("game.zstar", "zstar://127.0.0.1:7777/");
 * await writeFile("game.scenario", text);
 * ```
 */
export async function scenarioFromCapture(
  capture: string,
  subject?: ScenarioSubject,
  options: ScenarioOptions = {},
): Promise<{ text: string; result: ScenarioResult | undefined }> {
  if (subject === undefined) return { text: await draftFromCapture(capture), result: undefined };
  const runner = new ScenarioRunner("scenarioFromCapture", subject, options);
  const name = "the new scenario";
  const { text, last, missing } = await fitToServer(capture, {
    name,
    environment: runner.environment,
    play: (scenario) => runner.play(name, scenario),
  });
  if (last !== undefined) return { text, result: last.result };
  const expected = `${missing?.join(", ")} in the environment, for what the capture has left out`;
  const failure = failureOutsideLines(expected, "no value, so the scenario has not been run or fitted to the server");
  return { text, result: { file: name, failure, warnings: [], standardError: "", durationMs: 0 } };
}
