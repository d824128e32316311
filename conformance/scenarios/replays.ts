// Makes up for the barrier that a hosted program lacks in the middle of a file. The program's exit is the only proof that
// it has caught up, so a line that needs that proof is played again as the last line of a shorter file.
import type { Outcome } from "../../sdk/tools/scenario/run/run.ts";
import type { Step } from "../../sdk/tools/scenario/steps.ts";

/** A `skips` that came too early gets this many times the delay that was measured. */
const DELAY_MARGIN = 2;

/** `play` starts a new program each time. Returns the run to report. */
export async function playWithReplays<Run extends { readonly outcome: Outcome }>(
  steps: readonly Step[],
  play: (steps: readonly Step[]) => Promise<Run>,
): Promise<Run> {
  const first = await play(steps);
  const { failed, programEnd } = first.outcome;
  // A `no` can have failed on a message that a `skips` should have forgotten.
  if (programEnd === undefined && failed?.step.kind !== "absent") return first;
  const paced = await paceSkips(steps, failed?.step, play);
  const last = paced.length > steps.length ? await play(paced) : first;

  const doubts = [...last.outcome.doubts];
  for (const step of last.outcome.programEnd?.unsettled ?? []) {
    const replay = await play(paced.slice(0, paced.indexOf(step) + 1));
    const { failed, programEnd } = replay.outcome;
    if (failed !== undefined && (failed.failure.more.place ?? failed.step) === step) return replay;
    const text = "a slow program could pass this line, because the lines before it did not pass a second time";
    if (programEnd === undefined) doubts.push({ place: step, text, isCertain: false });
  }
  return { ...last, outcome: { ...last.outcome, doubts } };
}

/** Puts a pause before each `skips` at which the program was still writing. Those after `failed` have not run. */
async function paceSkips(
  steps: readonly Step[],
  failed: Step | undefined,
  play: (steps: readonly Step[]) => Promise<{ readonly outcome: Outcome }>,
): Promise<Step[]> {
  const end = failed === undefined ? steps.length : steps.indexOf(failed) + 1;
  const paced: Step[] = [];
  for (const [index, step] of steps.entries()) {
    const readsOn = (later: Step): boolean =>
      step.kind === "skip" && (later.kind === "expect" || later.kind === "absent") && later.player === step.player;
    if (step.kind === "skip" && steps.slice(index, end).some(readsOn)) {
      const lateMs = (await play([...paced, step])).outcome.programEnd?.lateMs;
      if (lateMs !== undefined)
        paced.push({ kind: "wait", line: step.line, source: step.source, forMs: DELAY_MARGIN * lateMs });
    }
    paced.push(step);
  }
  return paced;
}
