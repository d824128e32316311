// Ends a run against a hosted program. A host answers pings by itself (ROUTE-14), so only the program's exit after the
// end of its input shows that it has handled everything, and has written all that it had to say.

import type { PlayerStep, Step } from "../steps.ts";
import type { Context, ProgramHandle } from "./context.ts";
import { showTime } from "./display.ts";
import { Failure } from "./failure.ts";
import type { Player } from "./player.ts";

/** The kinds of steps that give a program input. */
const INPUTS: readonly Step["kind"][] = ["join", "reconnect", "drop", "resume", "leave", "send", "set", "call"];

/** A negative line that has passed, perhaps only because the program was behind. */
export interface Recheck {
  readonly step: PlayerStep;
  readonly player: Player;
  /** Judges the line after the program's exit. The verdict is `unknown` if a later line may have changed it. */
  judge(hasLaterInput: boolean): Failure | "holds" | "unknown";
}

/** What a program's exit has shown, apart from a failure. */
export interface ProgramEnd {
  /** The negative lines that only a run which ends with them can judge. */
  readonly unsettled: readonly PlayerStep[];
  /** How long the program took to exit, if it wrote to a player meanwhile. */
  readonly lateMs: number | undefined;
}

/** Makes the recheck for a line about the scene or the state, which any later line can change. */
export function recheckOfView(step: PlayerStep, player: Player, findFailure: () => Failure | undefined): Recheck {
  return { step, player, judge: (hasLaterInput) => (hasLaterInput ? "unknown" : (findFailure() ?? "holds")) };
}

/** Closes the program's input while the players still listen, and judges the negative lines again when it has exited. */
export async function endProgram(
  program: ProgramHandle,
  steps: readonly Step[],
  timeoutMs: number,
  { players, rechecks, doubts }: Context,
): Promise<ProgramEnd> {
  const last = steps.at(-1) as Step;
  const listening = players.connected;
  const countArrivals = (): number => listening.reduce((sum, { inbox }) => sum + inbox.arrivals.length, 0);
  const arrivalsBefore = countArrivals();
  const startedAt = performance.now();
  let hasExited = false;
  // A program may say `bye` to its players as it exits.
  for (const player of listening) player.isEndExpected = true;
  void program.endInput().then(() => {
    hasExited = true;
    players.waiter.checkSoon();
  });
  if (!(await players.waiter.until(() => hasExited, timeoutMs))) {
    const expected = `the program to exit within ${showTime(timeoutMs)} of the end of its input (ROUTE-28)`;
    const negative = steps.find((step) => step.kind === "absent" || rechecks.some((one) => one.step === step));
    const details = ["Only its exit shows that it has handled this line's messages. Has it hung?"];
    if (negative !== undefined) throw new Failure(expected, "it is still running", { place: negative, details });
    const text = `the program has not exited ${showTime(timeoutMs)} after the end of its input, so it may have hung`;
    doubts.push({ place: last, text, isCertain: false });
    return { unsettled: [], lateMs: undefined };
  }
  const exitMs = performance.now() - startedAt;
  await players.finish(last, timeoutMs);

  const lastInput = steps.findLastIndex(({ kind }) => INPUTS.includes(kind));
  const unsettled: PlayerStep[] = [];
  for (const { step, player, judge } of rechecks) {
    // The host drops what the program writes to a player who has gone (ROUTE-3).
    const verdict = listening.includes(player) ? judge(lastInput > steps.indexOf(step)) : "unknown";
    if (verdict instanceof Failure)
      throw new Failure(verdict.expected, verdict.actual, { ...verdict.more, place: step });
    if (verdict === "unknown" && step !== last) unsettled.push(step);
  }
  return { unsettled, lateMs: countArrivals() > arrivalsBefore ? exitMs : undefined };
}
