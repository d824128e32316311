// The plain data that describes a conversation, and its validation. Plans from code and from XML get the same checks.

import { invalidArgument } from "../../protocol/errors.ts";
import { excerpt } from "../../protocol/wire-error.ts";

/** One answer that a player can give. A choice without `goto` ends the conversation. */
export interface Choice {
  /** What the player says. */
  readonly text: string;
  /** The label of the dialogue that comes next. */
  readonly goto?: string;
  /** The name of something that the game then does, such as `give` or `attack`. */
  readonly action?: string;
  /** The argument for the action, such as the item to give. */
  readonly value?: string;
}

/** One thing that a character says, with the possible answers. A dialogue with no choices ends the conversation. */
export interface Dialogue {
  /** What the character says, as one paragraph. */
  readonly text: string;
  /** The answers, in the order in which they are offered. */
  readonly choices?: readonly Choice[];
}

/** A conversation as plain data. */
export interface ConversationPlan {
  /** The label of the first dialogue. */
  readonly start: string;
  /** The dialogues, by their labels. */
  readonly dialogues: Readonly<Record<string, Dialogue>>;
}

const NAME = /^[\p{L}\p{M}\p{N}_.:-]{1,64}$/u;
/** Matches characters that XML cannot hold, and control characters, which a terminal would act on. */
const FORBIDDEN_CHARACTERS = /[\p{Cc}\p{Cs}\ufffd-\uffff]/u;

/** Checks a text and collapses its white space, because line breaks and indentation only lay out the source file. */
function normalizeText(text: unknown, where: string): string {
  if (typeof text !== "string") throw invalidArgument(`${where} has no text`);
  const words = text.replace(/[ \t\r\n\u2028\u2029]+/g, " ").trim();
  if (words === "") throw invalidArgument(`${where} has no text`);
  if (FORBIDDEN_CHARACTERS.test(words)) throw invalidArgument(`${where} has a control character or invalid Unicode`);
  return words;
}

function checkMembers(given: object, known: readonly string[], where: string): void {
  const unknown = Object.keys(given ?? {}).find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw invalidArgument(`${where} has no member ${unknown}; it can have ${known.join(", ")}`);
}

function normalizeChoice(choice: Choice, where: string): Choice {
  checkMembers(choice, ["text", "goto", "action", "value"], where);
  const { text, goto, action, value } = choice ?? {};
  if (action !== undefined && !NAME.test(action))
    throw invalidArgument(`${where} has the action ${excerpt(String(action))}, which is not a single word`);
  if (value !== undefined && action === undefined) throw invalidArgument(`${where} has a value but no action`);
  return {
    text: normalizeText(text, where),
    ...(goto === undefined ? {} : { goto }),
    ...(action === undefined ? {} : { action }),
    ...(value === undefined || value === "" ? {} : { value: normalizeText(value, `the value of ${where}`) }),
  };
}

/**
 * Validates a plan, and returns its dialogues in normal form. The `TypeError` for dangling labels names up to 20 of
 * them. `placeOf` returns the position of a dialogue or a choice in its source file, for error messages.
 */
export function checkPlan(
  plan: ConversationPlan,
  placeOf = (_label: string, _choice?: number): string => "",
): Map<string, Required<Dialogue>> {
  const dialogues = new Map<string, Required<Dialogue>>();
  const links: [label: string | undefined, from: string][] = [[String(plan.start), "the start"]];
  for (const [label, dialogue] of Object.entries(plan.dialogues ?? {})) {
    const where = `the dialogue ${excerpt(label)}${placeOf(label)}`;
    if (!NAME.test(label)) throw invalidArgument(`${where} needs a label of up to 64 letters, digits, dots and dashes`);
    checkMembers(dialogue, ["text", "choices"], where);
    const choices = (dialogue?.choices ?? []).map((choice, at) => {
      const choicePlace = `choice ${at + 1} of ${excerpt(label)}${placeOf(label, at)}`;
      links.push([choice?.goto, choicePlace]);
      return normalizeChoice(choice, choicePlace);
    });
    dialogues.set(label, { text: normalizeText(dialogue?.text, where), choices });
  }
  const dangling = links.filter(([label]) => label !== undefined && !dialogues.has(label));
  if (dangling.length === 0) return dialogues;
  const faults = dangling.slice(0, 20).map(([label, from]) => `${from} leads to ${excerpt(String(label))}`);
  throw invalidArgument(
    `${faults.join(", and ")}, but no dialogue has ${dangling.length > 1 ? "those labels" : "that label"}`,
  );
}
