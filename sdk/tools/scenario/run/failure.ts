import type { Place } from "../steps.ts";

/** The keys that lead to a value inside a message or inside JSON. The first key of a message is its item's index. */
export type ValuePath = readonly (string | number)[];

export interface FailureDetails {
  /** Further lines for the report, such as the nearest misses. */
  readonly details?: readonly string[];
  /** The line that is to blame, if that is not the running one. */
  readonly place?: Place | undefined;
  /** Where the nearest miss differs from what was expected. Turning a capture into a scenario puts a `*` there. */
  readonly differing?: readonly ValuePath[] | undefined;
  /** True if the step only waited in vain, on a connection that was in order. */
  readonly isMiss?: boolean;
}

/** Ends a scenario because the server has not done what a line asks. */
export class Failure extends Error {
  readonly expected: string;
  readonly actual: string;
  readonly more: FailureDetails;

  constructor(expected: string, actual: string, more: FailureDetails = {}) {
    super(`expected ${expected}, but got ${actual}`);
    this.expected = expected;
    this.actual = actual;
    this.more = more;
  }
}
