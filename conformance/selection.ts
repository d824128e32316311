import { invalidArgument } from "../protocol/errors.ts";
import type { Case } from "./case.ts";
import { requirements } from "./standard/requirements.ts";
import { quote } from "./wire/describe.ts";

type CaseSummary = Pick<Case<never>, "id" | "requirements" | "isSlow">;

/** A pattern is a case id, a group or a requirement id, in which `*` matches any text. */
function matches(pattern: string, { id, requirements }: CaseSummary): boolean {
  const source = pattern
    .replace(/\/$/, "")
    .replace(/[^\w*]/g, "\\$&")
    .replace(/\*+/g, ".*");
  const whole = new RegExp(`^${source}$`, "i");
  return [id, id.replace(/\/.*/, ""), ...requirements].some((name) => whole.test(name));
}

/** Decides which cases run, from the options `only`, `skip` and `slow`. */
export class Selection {
  private readonly only: readonly string[];
  private readonly skip: readonly string[];
  private readonly takesSlow: boolean;

  /** Throws a `TypeError` for a pattern that matches no case, since that is probably a typing mistake. */
  constructor(cases: readonly CaseSummary[], only: readonly string[], skip: readonly string[], takesSlow: boolean) {
    const unmatched = [...only, ...skip].find((pattern) => !cases.some((testCase) => matches(pattern, testCase)));
    if (unmatched !== undefined) {
      const hint = requirements.has(unmatched.toUpperCase()) ? " for this kind of subject" : "";
      throw invalidArgument(`the filter ${quote(unmatched)} matches no case${hint}; --list shows them`);
    }
    // The output case only collects what other cases see. If nothing else is selected, all cases run.
    const selected = cases.filter((testCase) => only.some((pattern) => matches(pattern, testCase)));
    this.only = selected.every(({ id }) => id.startsWith("output/")) ? [] : only;
    this.skip = skip;
    this.takesSlow = takesSlow;
  }

  skips(testCase: CaseSummary): boolean {
    return this.skip.some((pattern) => matches(pattern, testCase));
  }

  wants(testCase: CaseSummary): boolean {
    return !this.skips(testCase) && (this.only.length === 0 || this.only.some((pattern) => matches(pattern, testCase)));
  }

  /** A slow case runs only with the option `slow`, or if `only` names its full id. */
  isTooSlow(testCase: CaseSummary): boolean {
    return testCase.isSlow === true && !this.takesSlow && !this.only.includes(testCase.id);
  }
}
