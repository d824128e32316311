// The ways in which a case ends early.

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

/** The subject does something that the standard permits, and which leaves this case nothing to see. */
export class NotApplicable extends Error {}

/**
 * The subject ended the connection in good order. It may do so at any time, so the case starts again. If it keeps
 * doing so, that is its answer to the case, and `ifRepeated` is the outcome.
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

export function check(holds: boolean, requirement: string, expected: string, actual: string): asserts holds {
  if (!holds) throw new Violation(requirement, expected, actual);
}
