import { setTimeout } from "node:timers/promises";
import type { Case } from "./case.ts";
import { Attempt, type AttemptOptions, type Observation } from "./harness/attempt.ts";
import { NotApplicable, RetryCase, Unreachable, Violation } from "./harness/outcomes.ts";
import type { Subject } from "./subjects/subject.ts";
import type { Variant } from "./variant.ts";

/** How one case went. */
export interface Outcome {
  /** What ended it early. */
  readonly end: Violation | NotApplicable | Unreachable | undefined;
  /** The violations that are the case's own. */
  readonly own: Observation[];
  /** Those that only happened to be seen in it. */
  readonly incidental: Observation[];
  readonly hasReceived: boolean;
  readonly isHarmless: boolean;
  /** The last steps, whatever happened. */
  readonly exchange: Observation["exchange"];
}

const RETRY_PAUSES_MS = [50, 250];

/** Runs a case, again if it is dismissed. */
export async function runCase<Context>(
  subject: Subject<Context>,
  testCase: Case<Context>,
  variant: Variant,
  options: AttemptOptions,
): Promise<Outcome> {
  for (let round = 0; ; round++) {
    const attempt = new Attempt(testCase.id, options);
    let thrown: unknown;
    try {
      await testCase.run(await subject.createContext(attempt, variant));
      // A fault can have come in with the last reply.
      await attempt.waitFor(() => true);
    } catch (error) {
      thrown = error;
    }
    const exchange = attempt.transcript.steps();
    await attempt.end();
    const pause = RETRY_PAUSES_MS[round];
    if (thrown instanceof RetryCase && pause !== undefined) {
      await setTimeout(pause);
      continue;
    }
    const end = thrown instanceof RetryCase ? thrown.ifRepeated : thrown;
    const isOutcome = end instanceof Violation || end instanceof NotApplicable || end instanceof Unreachable;
    if (end !== undefined && !isOutcome) throw end;
    const isOwn = ({ violation, row }: Observation): boolean =>
      row !== undefined || testCase.requirements.includes(violation.requirement);
    const own = attempt.observations.filter(isOwn);
    const isNew = end instanceof Violation && !own.some(({ violation }) => violation === end);
    if (isNew) own.push({ violation: end, exchange, row: undefined });
    const incidental = attempt.observations.filter((observation) => !isOwn(observation));
    return {
      end: end as Outcome["end"],
      own,
      incidental,
      hasReceived: attempt.hasReceived,
      isHarmless: attempt.isHarmless && end === undefined && own.length === 0,
      exchange,
    };
  }
}
