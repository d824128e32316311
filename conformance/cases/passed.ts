import { check } from "../harness/outcomes.ts";
import { describeAll } from "../wire/describe.ts";
import { type Message, sameContent, samePair } from "../wire/message.ts";

/** Requires that exactly these messages were passed on, with these pairs. */
export function expectPassed(
  requirement: string,
  actual: readonly Message[],
  expected: readonly Message[],
  where: string,
): void {
  const isSame = (one: Message, at: number): boolean =>
    sameContent(one, actual[at] as Message) && samePair(one, actual[at] as Message);
  check(
    actual.length === expected.length && expected.every(isSame),
    requirement,
    `${where}, ${describeAll(expected)}`,
    describeAll(actual),
  );
}
