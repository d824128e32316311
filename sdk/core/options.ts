import { invalidArgument } from "../../protocol/errors.ts";
import { describeValue } from "../../protocol/validate.ts";

/** The type makes the compiler notice an option that is missing here. */
export type OptionNames<Options> = Readonly<Record<keyof Options, true>>;

/** In plain JavaScript, a misspelt `data` would otherwise lose a store without a word. */
export function checkOptions<Options extends object>(
  owner: string,
  given: Options,
  known: OptionNames<NoInfer<Options>>,
): void {
  if (typeof given !== "object" || given === null)
    throw invalidArgument(`${owner} takes its options as an object, but got ${describeValue(given)}`);
  const stray = Object.keys(given).find((name) => !Object.hasOwn(known, name));
  if (stray !== undefined)
    throw invalidArgument(`${owner} has no option ${stray}; its options are ${Object.keys(known).sort().join(", ")}`);
}

/** A greeting's options as people type them, each as `key=value`. */
export function parseKeyValuePairs(options: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(options.map((pair) => pair.split(/=(.*)/s)));
}
