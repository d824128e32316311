import type { Case } from "../case.ts";
import type { Observation } from "../harness/attempt.ts";
import { Violation } from "../harness/outcomes.ts";
import type { Outcome } from "../run-case.ts";
import { requirement } from "../standard/requirements.ts";

/**
 * Returns the violations of a case after which the server no longer served, with one more for that. It is blamed on the
 * cause that was found for the case's failure, or else on the case's own requirement. `diesOfFaults` says that the case may
 * have sent a faulty message, and that the simplest one crashes this server.
 */
export function blameOutage(
  { requirements }: Pick<Case<never>, "requirements">,
  { own, exchange }: Outcome,
  outage: string,
  diesOfFaults: boolean,
): Observation[] {
  const cited = requirements.find((id) => requirement(id).level === "MUST") ?? "CONN-20";
  const violation = new Violation(cited, "a server that still serves a new connection after this case", outage);
  const crash = { violation, exchange, row: undefined };
  const cause = own.find(({ seenAs }) => seenAs !== undefined)?.violation.requirement;
  if (cause === undefined && diesOfFaults) return [...own, crash].map((one) => blame(one, "CONN-15"));
  return [...own, blame(crash, cause ?? cited)];
}

function blame(observation: Observation, rule: string): Observation {
  const { requirement: seenAs, expected, actual } = observation.violation;
  return rule === seenAs ? observation : { ...observation, violation: new Violation(rule, expected, actual), seenAs };
}
