// Plays one scenario against a running server. conformance/scenarios/ reads the files, starts the servers and writes the
// reports.

import { Secrets } from "../secrets.ts";
import type { Scenario, Step } from "../steps.ts";
import { drop, expectClose, join, leave, reconnect, resume } from "./connection-steps.ts";
import { type Context, QUIET_MS, type RunSettings } from "./context.ts";
import { Display } from "./display.ts";
import { Failure } from "./failure.ts";
import { expectAbsence, expectMessage, skip } from "./message-steps.ts";
import { type Doubt, doubtsAboutOptions, findDoubts } from "./name-check.ts";
import { Players } from "./players.ts";
import { endProgram, type ProgramEnd } from "./program-end.ts";
import { call, send, setControl } from "./sending-steps.ts";
import { checkScene, checkState } from "./state-steps.ts";
import { Variables } from "./variables.ts";

export interface Outcome {
  /** The first failure, and the step that was running. */
  readonly failed: { readonly failure: Failure; readonly step: Step } | undefined;
  /** Names that look misspelt, and other warnings. */
  readonly doubts: readonly Doubt[];
  /** The tokens that the run has met. Any text that is shown to people must be masked with them. */
  readonly secrets: Secrets;
  /** It is set if the run has passed against a hosted program. */
  readonly programEnd?: ProgramEnd | undefined;
}

/** Resolves however badly the server behaves, once all players have left. Rejects if the signal aborts. */
export async function playScenario({ steps, environment }: Scenario, settings: RunSettings): Promise<Outcome> {
  const { signal } = settings;
  const secrets = new Secrets(steps.flatMap((step) => (step.kind === "join" ? step.player : [])));
  for (const value of environment.values()) secrets.add(value);
  const variables = new Variables(environment);
  const display = new Display(secrets, variables);
  const players = new Players(steps, display, secrets, signal);
  const context: Context = {
    settings,
    players,
    variables,
    display,
    secrets,
    joinOptions: new Map(),
    doubts: [],
    rechecks: [],
  };

  signal?.addEventListener("abort", players.waiter.checkNow);
  try {
    let failed = await playSteps(steps, context);
    players.isGuarding = false;
    const played = failed === undefined ? steps : steps.slice(0, steps.indexOf(failed.step) + 1);
    const nameDoubts = [...doubtsAboutOptions(played), ...(await findDoubts(played, failed?.step, context))];
    const certain = failed === undefined ? nameDoubts.find(({ isCertain }) => isCertain) : undefined;
    if (certain !== undefined) {
      const details = ["So this line could never fail. If the name is right, put it in quotes."];
      const failure = new Failure("a message that the server could send", certain.text, { details });
      failed = { failure, step: certain.place as Step };
    }
    const ending = failed === undefined ? await endRun(steps, context) : { failed };
    const doubts = [...nameDoubts.filter((doubt) => doubt !== certain), ...context.doubts];
    return { ...ending, doubts: doubts.sort((a, b) => a.place.line - b.place.line), secrets };
  } finally {
    signal?.removeEventListener("abort", players.waiter.checkNow);
    await players.close();
  }
}

async function playSteps(steps: readonly Step[], context: Context): Promise<Outcome["failed"]> {
  const { players, settings } = context;
  let step = steps[0] as Step;
  try {
    for (step of steps) {
      players.line = step.line;
      await playStep(step, context);
    }
    // A hosted program's `error` for the last message can come after the `pong`.
    if (step.kind === "send" || step.kind === "set") await players.waiter.pause(QUIET_MS);
    await players.finish(step, timeAfter(step, settings));
    return undefined;
  } catch (failure) {
    if (failure instanceof Failure) return { failure, step };
    throw failure;
  }
}

/** Ends a run whose lines have all passed. What the server sends until it has closed can still fail it. */
async function endRun(steps: readonly Step[], context: Context): Promise<Pick<Outcome, "failed" | "programEnd">> {
  const { players, settings } = context;
  const step = steps.at(-1) as Step;
  players.isGuarding = true;
  try {
    const programEnd =
      settings.program && (await endProgram(settings.program, steps, timeAfter(step, settings), context));
    await players.leaveAll({ line: step.line, source: `${step.source}  # and then all players leave` });
    return { failed: undefined, programEnd };
  } catch (failure) {
    if (failure instanceof Failure) return { failed: { failure, step } };
    throw failure;
  }
}

/** How long the run waits for the server after its last step. */
function timeAfter(step: Step, { timeoutMs }: RunSettings): number {
  return Math.max(timeoutMs, step.kind === "wait" ? 0 : (step.timeoutMs ?? 0));
}

function playStep(step: Step, context: Context): Promise<void> {
  switch (step.kind) {
    case "join":
      return join(step, context);
    case "reconnect":
      return reconnect(step, context);
    case "drop":
      return drop(step, context);
    case "resume":
      return resume(step, context);
    case "leave":
      return leave(step, context);
    case "closed":
      return expectClose(step, context);
    case "send":
      return send(step, context);
    case "set":
      return setControl(step, context);
    case "call":
      return call(step, context);
    case "expect":
      return expectMessage(step, context);
    case "absent":
      return expectAbsence(step, context);
    case "skip":
      return skip(step, context);
    case "state":
      return checkState(step, context);
    case "scene":
      return checkScene(step, context);
    case "wait":
      return context.players.waiter.pause(step.forMs);
  }
}
