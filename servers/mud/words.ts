// Helpers for text: checking names and lines, matching what the player types, and hashing.

/**
 * The error for a command that cannot be carried out. Its message tells the player what to do instead. It must be
 * thrown before any change, because `Device` catches it and nothing is undone.
 */
export class CommandError extends Error {}

export const MAX_CHARACTERS = 200;

export const isId = (text: string): boolean => /^[0-9a-f]{16}$/.test(text);
export const isName = (text: string): boolean => /^\p{L}[\p{L}\p{M}\p{N}_'-]{0,19}$/u.test(text);
export const NAME_RULE = "one word of up to 20 letters and digits that starts with a letter";

/** Whether a text is one short line with no characters that control a terminal or reverse the direction of writing. */
export const isLine = (text: string): boolean =>
  text !== "" &&
  [...text].length <= MAX_CHARACTERS &&
  !/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/u.test(text);

/** Returns the text if it is a valid line, and otherwise throws an error for the player. */
export function lineOf(text: string, usage: string): string {
  if (text === "") throw new CommandError(`Add the words, as in: ${usage}`);
  if ([...text].length > MAX_CHARACTERS)
    throw new CommandError(`That is too long. Keep it to ${MAX_CHARACTERS} characters.`);
  if (!isLine(text)) throw new CommandError("That has a control character in it. Type it again without.");
  return text;
}

export const listOf = (words: readonly string[], last = "and"): string =>
  words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} ${last} ${words.at(-1)}`;

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Returns the one option that equals `word` or starts with it. Otherwise it throws an error that lists the options. */
export function choose<Option extends string>(word: string, options: readonly Option[], usage: string): Option {
  const lower = word.toLowerCase();
  const found = options.includes(lower as Option)
    ? [lower as Option]
    : options.filter((option) => lower !== "" && option.startsWith(lower));
  if (found.length !== 1)
    throw new CommandError(`Choose ${listOf(found.length > 1 ? found : options, "or")}, as in: ${usage}`);
  return found[0] as Option;
}

/** How many letters have to be added, dropped or changed to get from one word to the other. */
export function editsBetween(one: string, other: string): number {
  let row = Array.from({ length: other.length + 1 }, (_, at) => at);
  for (const [index, letter] of [...one].entries()) {
    const next = [index + 1];
    for (let at = 1; at < row.length; at++)
      next.push(
        Math.min(
          (row[at] as number) + 1,
          (next[at - 1] as number) + 1,
          (row[at - 1] as number) + Number(letter !== other[at - 1]),
        ),
      );
    row = next;
  }
  return row.at(-1) as number;
}

/** The hash FNV-1a, with a final mixing step so that its low bits are as good as its high ones. */
export function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d);
  return hash ^ (hash >>> 13);
}
