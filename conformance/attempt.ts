import { setTimeout } from "node:timers/promises";
import type { Case } from "./case.ts";
import type { Subject } from "./subjects/subject.ts";
import { Dismissed, NotApplicable, Unreachable, Violation } from "./talk/outcomes.ts";
import { type Sighting, Trial, type TrialOptions } from "./talk/trial.ts";
import type { Variant } from "./variant.ts";

/** How one case went. */
export interface Outcome {
  /** What ended it early. */
  readonly end: Violation | NotApplicable | Unreachable | undefined;
  /** The violations that are the case's own. */
  readonly own: Sighting[];
  /** Those that only happened to be seen in it. */
  readonly incidental: Sighting[];
  readonly hasHeard: boolean;
  readonly isGentle: boolean;
  /** The last steps, whatever happened. */
  readonly exchange: Sighting["exchange"];
}

const RETRY_PAUSES_MS = [50, 250];

/** Runs a case, again if it is dismissed. */
export async function attempt<Stage>(
  subject: Subject<Stage>,
  one: Case<Stage>,
  variant: Variant,
  options: TrialOptions,
): Promise<Outcome> {
  for (let round = 0; ; round++) {
    const trial = new Trial(one.id, options);
    let thrown: unknown;
    try {
      await one.run(await subject.stage(trial, variant));
      // A fault can have come in with the last reply.
      await trial.waitFor(() => true);
    } catch (error) {
      thrown = error;
    }
    const exchange = trial.transcript.steps();
    await trial.end();
    const pause = RETRY_PAUSES_MS[round];
    if (thrown instanceof Dismissed && pause !== undefined) {
      await setTimeout(pause);
      continue;
    }
    const end = thrown instanceof Dismissed ? thrown.ifRepeated : thrown;
    const isOutcome = end instanceof Violation || end instanceof NotApplicable || end instanceof Unreachable;
    if (end !== undefined && !isOutcome) throw end;
    const isOwn = ({ violation, row }: Sighting): boolean =>
      row !== undefined || one.requirements.includes(violation.requirement);
    const own = trial.sightings.filter(isOwn);
    const isNew = end instanceof Violation && !own.some(({ violation }) => violation === end);
    if (isNew) own.push({ violation: end, exchange, row: undefined });
    const incidental = trial.sightings.filter((sighting) => !isOwn(sighting));
    return {
      end: end as Outcome["end"],
      own,
      incidental,
      hasHeard: trial.hasHeard,
      isGentle: trial.isGentle && end === undefined && own.length === 0,
      exchange,
    };
  }
}
