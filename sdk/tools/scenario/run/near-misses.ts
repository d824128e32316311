// Chooses the few messages that come closest to an expectation, and says how each differs.

import type { Message } from "../../../../protocol/message.ts";
import { coreVocabulary } from "../../../../protocol/vocabulary.ts";
import { closestName } from "../../suggest.ts";
import type { MessagePattern } from "../steps.ts";
import type { Context } from "./context.ts";
import { showPath } from "./display.ts";
import type { ValuePath } from "./failure.ts";
import { type Difference, hasName, hasSignature, Match } from "./match.ts";

const MAX_SHOWN = 4;
const MAX_DIFFERENCES = 3;

/** The distances of a message with another signature, and with a similar name. Both rank behind any wrong values. */
const OTHER_SIGNATURE = 1e9;
const OTHER_NAME = 2e9;

export interface NearMisses {
  /** The closest message, as text. */
  readonly nearest: string | undefined;
  /** How that one differs, and then the next closest ones. */
  readonly lines: readonly string[];
  /** Where the closest message differs, if it has the right name and signature. */
  readonly differing: readonly ValuePath[] | undefined;
  /** All messages that have the expected name or a similar one. */
  readonly candidates: ReadonlySet<Message>;
}

interface Miss {
  readonly message: Message;
  readonly distance: number;
  readonly differences?: readonly Difference[];
  readonly differingPaths?: readonly ValuePath[];
}

export function findNearMisses(pattern: MessagePattern, messages: readonly Message[], context: Context): NearMisses {
  const { display, variables } = context;
  // A core name is no misspelling, so `ping` is no near miss for `pong`.
  const similarName = coreVocabulary.has(pattern.name)
    ? undefined
    : closestName(pattern.name, new Set(messages.map(({ name }) => name)));
  const wanted = display.messagePattern(pattern);
  const misses = messages.flatMap((message): Miss | [] => {
    if (!hasName(pattern, message.name)) return message.name === similarName ? { message, distance: OTHER_NAME } : [];
    if (!hasSignature(pattern, message)) return { message, distance: OTHER_SIGNATURE };
    const { differences, differingPaths } = new Match(variables).message(pattern, message);
    // Among messages with as many wrong values, the one whose wrong text is most like the expected comes first.
    const likeness = sharedWords(differences[0]?.actual, wanted);
    return { message, differences, differingPaths, distance: differences.length + 1 / (2 + likeness) };
  });
  // Among equals the newest comes first, since it is the likeliest reply to the lines just before.
  const [first, ...rest] = misses.reverse().sort((a, b) => a.distance - b.distance);
  const lines = first === undefined ? [] : explain(first, pattern, context);
  if (rest.length > 0) {
    lines.push("The next nearest:", ...rest.slice(0, MAX_SHOWN).map(({ message }) => `  ${display.message(message)}`));
    if (rest.length > MAX_SHOWN) lines.push(`  and ${rest.length - MAX_SHOWN} more`);
  }
  return {
    nearest: first && display.message(first.message),
    lines,
    differing: first?.differingPaths,
    candidates: new Set(misses.map(({ message }) => message)),
  };
}

function explain(
  { message, distance, differences = [] }: Miss,
  pattern: MessagePattern,
  { display }: Context,
): string[] {
  if (distance === OTHER_NAME) return [`No ${pattern.name} came; did you mean ${message.name}?`];
  if (distance === OTHER_SIGNATURE)
    return [`Its signature is ${message.signature || "empty"}, not ${pattern.signature || "empty"}.`];
  return differences.slice(0, MAX_DIFFERENCES).map((difference) => {
    const [item, ...inside] = difference.path;
    const place = `item ${Number(item) + 1}`;
    if (inside.length === 0) return display.difference(difference, place);
    const part = typeof inside[0] === "number" ? `value ${inside[0] + 1}` : showPath(inside);
    return display.difference(difference, `${part} of ${place}`);
  });
}

function sharedWords(actual: unknown, wanted: string): number {
  return typeof actual === "string"
    ? actual.split(/\W+/, 50).filter((word) => word && wanted.includes(word)).length
    : 0;
}
