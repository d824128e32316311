// Checks and parses the options that users give.

import { invalidArgument } from "../../protocol/errors.ts";
import { describeValue } from "../../protocol/validate.ts";

/** The names of all options of a function. As a record, it makes the compiler notice a name that is missing. */
export type OptionNames<Options> = Readonly<Record<keyof Options, true>>;

/**
 * Throws a `TypeError` if `given` is not an object, or has an unknown option. Plain JavaScript has no compiler to catch
 * a typo, and a misspelt `data` would silently run a server without its store.
 */
export function checkOptions<Options extends object>(
  owner: string,
  given: Options,
  known: OptionNames<NoInfer<Options>>,
): void {
  if (typeof given !== "object" || given === null)
    throw invalidArgument(`${owner} takes its options as an object, but got ${describeValue(given)}`);
  const unknownName = Object.keys(given).find((name) => !Object.hasOwn(known, name));
  if (unknownName !== undefined)
    throw invalidArgument(
      `${owner} has no option ${unknownName}; its options are ${Object.keys(known).sort().join(", ")}`,
    );
}

/** Parses a greeting's options as people type them, each as `key=value`. */
export function parseKeyValuePairs(options: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(options.map((pair) => pair.split(/=(.*)/s)));
}
