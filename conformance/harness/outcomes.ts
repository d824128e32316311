// The errors that end a case early. `runCase` catches them, and turns them into an outcome.
import type { ProfileName } from "../standard/profiles.ts";
import type { ParsedMessage } from "../wire/splitter.ts";

/** The subject broke a requirement. */
export class Violation extends Error {
  readonly requirement: string;
  readonly expected: string;
  readonly actual: string;

  constructor(requirement: string, expected: string, actual: string) {
    super(`${requirement}: expected ${expected}, but got ${actual}`);
    this.requirement = requirement;
    this.expected = expected;
    this.actual = actual;
  }
}

/** The subject sent a message that cannot be read. conformance/blame/ looks at it to find the precise rule. */
export class MalformedMessage extends Violation {
  readonly sent: ParsedMessage;

  constructor(requirement: string, actual: string, sent: ParsedMessage) {
    super(requirement, "only well-formed messages", actual);
    this.sent = sent;
  }
}

/** The subject does something that the standard permits, but that leaves this case with nothing to check. */
export class NotApplicable extends Error {
  /** The profile that the subject has shown not to have. If the subject claims that profile, the case fails. */
  readonly lacks: ProfileName | undefined;

  constructor(reason: string, lacks?: ProfileName) {
    super(reason);
    this.lacks = lacks;
  }
}

/** The subject or the machine is too slow for the load of this case, which a longer timeout may allow. */
export class OutOfTime extends NotApplicable {}

/**
 * Makes the case start again, usually because the subject closed the connection gracefully, which it may do at any
 * time. If every attempt ends like this, it is not by chance, and `ifRepeated` becomes the outcome.
 */
export class RetryCase extends Error {
  readonly ifRepeated: Violation | NotApplicable;

  constructor(ifRepeated: Violation | NotApplicable) {
    super(ifRepeated.message);
    this.ifRepeated = ifRepeated;
  }
}

/** The subject cannot be started or reached. */
export class Unreachable extends Error {}

/** Throws a `Violation` of the requirement unless `holds` is true. */
export function check(holds: boolean, requirement: string, expected: string, actual: string): asserts holds {
  if (!holds) throw new Violation(requirement, expected, actual);
}
