// Runs one case on one variant, and sorts the violations that it saw.
import { setTimeout } from "node:timers/promises";
import type { Case } from "./case.ts";
import { type Action, Attempt, type AttemptOptions, type Observation } from "./harness/attempt.ts";
import { MalformedMessage, NotApplicable, RetryCase, Unreachable, Violation } from "./harness/outcomes.ts";
import type { Subject } from "./subjects/subject.ts";
import type { Variant } from "./variant.ts";

/** What happened in one case. `ResultCollector` turns an outcome into a result with a verdict. */
export interface Outcome {
  /** The error that ended the case early, or undefined if the case ran to its end. */
  readonly end: Violation | NotApplicable | Unreachable | undefined;
  /** The violations that count against this case. */
  readonly own: Observation[];
  /** Violations of requirements that this case does not cite. They are reported under `output/everything`. */
  readonly incidental: Observation[];
  readonly hasReceived: boolean;
  readonly actions: ReadonlySet<Action>;
  readonly isHarmless: boolean;
  /** Whether the case has waited out a timeout. */
  readonly hasTimedOut: boolean;
  /** The last steps of the transcript, whether or not the case failed. */
  readonly exchange: Observation["exchange"];
}

const RETRY_PAUSES_MS = [50, 250];

/** Runs a case. If the case throws `RetryCase`, it gets up to two more attempts. */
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
      // A faulty message may have arrived together with the last reply. This wait throws its violation.
      await attempt.waitFor(() => true);
    } catch (error) {
      thrown = error;
    }
    const exchange = attempt.transcript.steps();
    const expectation = attempt.expectation?.() ?? { requirement: "", replies: [], received: [] };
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
    if (isNew) own.push({ violation: end, exchange, row: undefined, expectation });
    // Where a malformed message ends cannot be known, so the lines around it are not held against the subject too.
    const isGarbled = own.some(({ violation }) => violation instanceof MalformedMessage);
    const incidental = isGarbled ? [] : attempt.observations.filter((observation) => !isOwn(observation));
    return {
      end: end as Outcome["end"],
      own,
      incidental,
      hasReceived: attempt.hasReceived,
      actions: attempt.actions,
      isHarmless: attempt.isHarmless && end === undefined && own.length === 0,
      hasTimedOut: attempt.hasTimedOut,
      exchange,
    };
  }
}
