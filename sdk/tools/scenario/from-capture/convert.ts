// Turns a capture into a scenario. With a server, it plays the draft again and again, and loosens what differs.

import type { Outcome } from "../run/run.ts";
import type { Scenario } from "../steps.ts";
import { parseScenario } from "../syntax/parse.ts";
import type { Environment } from "../syntax/scope.ts";
import { writeDraft } from "./draft.ts";
import { readEvents } from "./events.ts";
import { Loosening } from "./loosening.ts";

/** How many runs in a row must pass, and how many may be tried. */
const PASSES = 3;
const MAX_RUNS = 60;

/** Every expected message came within half a second in the capture, so a trial need not wait long for one. */
const TRIAL_WAIT_MS = 1500;

export interface Trial extends Pick<Outcome, "failed"> {
  /** True if the run has failed for a reason outside the scenario, as when its server did not start. */
  readonly isBroken: boolean;
}

export interface Trials<Result extends Trial> {
  /** The file's name in a syntax error. */
  readonly name: string;
  readonly environment: Environment;
  play(scenario: Scenario): Promise<Result>;
}

export async function draftFromCapture(file: string): Promise<string> {
  return writeDraft(await readEvents(file), undefined).text;
}

/**
 * Returns the text, and the result of its last run. That run has failed if no loosening has made the text pass. There is
 * no run if the environment lacks variables, whose names are then in `missing`.
 */
export async function fitToServer<Result extends Trial>(
  file: string,
  { name, environment, play }: Trials<Result>,
): Promise<{ text: string; last?: Result; missing?: readonly string[] }> {
  const events = await readEvents(file);
  const unfitted = writeDraft(events, undefined);
  const missing = [...unfitted.environment].flatMap(([key, value]) =>
    (value ?? environment[key]) === undefined ? key : [],
  );
  if (missing.length > 0) return { text: unfitted.text, missing };
  const loosening = new Loosening();
  for (let run = 1, passes = 0; ; run++) {
    const draft = writeDraft(events, loosening);
    const recorded = [...draft.environment].filter(([, value]) => value !== undefined);
    const scenario = parseScenario(draft.text, name, { ...environment, ...Object.fromEntries(recorded) });
    const steps = scenario.steps.map((step) => (step.kind === "expect" ? { ...step, timeoutMs: TRIAL_WAIT_MS } : step));
    const last = await play({ ...scenario, steps });
    const { failed } = last;
    if (last.isBroken) return { text: draft.text, last };
    passes = failed === undefined ? passes + 1 : 0;
    const isStuck =
      failed !== undefined && (run >= MAX_RUNS || !loosening.learn(draft.events.get(failed.step.line), failed.failure));
    if (passes === PASSES || isStuck) return { text: draft.text, last };
  }
}
