// Matches the patterns of `no` and `sees no`. A match fails such a line, so a doubtful case counts as a match: a leak
// must not pass because it came with one member more, or as text in place of a number.

import type { Message } from "../../../../protocol/message.ts";
import type { MessagePattern, Pattern } from "../steps.ts";
import { childrenOf, isNumeric, itemsOf, membersOf, parseJson, textOf } from "../values.ts";
import { Match, matchMessage, numberOrText } from "./match.ts";
import type { Variables } from "./variables.ts";

/** Whether a message is one that a negative line rules out. */
export function matchesLoosely(pattern: MessagePattern, message: Message, variables: Variables): boolean {
  const values = pattern.values.map((value): Pattern => (value.kind === "json" ? { kind: "any" } : value));
  if (matchMessage({ ...pattern, values }, message, variables) === undefined) return false;
  return pattern.values.every((value, index) => {
    if (value.kind !== "json") return true;
    const text = textOf(message.values[index]);
    const content = parseJson(text);
    // Broken JSON could hold anything.
    return content === undefined ? /^\s*\{/.test(text) : isAnywhereIn(value.content, content, variables);
  });
}

function isAnywhereIn(pattern: Pattern, root: unknown, variables: Variables): boolean {
  const parts = [root];
  for (const part of parts) {
    if (fits(pattern, part, variables)) return true;
    for (const child of childrenOf(part)?.values() ?? []) parts.push(child);
  }
  return false;
}

/** An empty object or array in a pattern still stands for an empty one. */
function fits(pattern: Pattern, actual: unknown, variables: Variables): boolean {
  if (pattern.kind === "object" && pattern.members.length > 0) {
    const members = membersOf(actual) ?? new Map();
    return pattern.members.every(([keyText, member]) => {
      const key = variables.text(keyText);
      return members.has(key) && fits(member, members.get(key), variables);
    });
  }
  if (pattern.kind === "array" && pattern.items.length > 0) {
    let found = 0;
    for (const item of itemsOf(actual) ?? []) {
      const wanted = pattern.items[found];
      if (wanted !== undefined && fits(wanted, item, variables)) found++;
    }
    return found === pattern.items.length;
  }
  const spellings = [actual];
  if (typeof actual === "string") spellings.push(numberOrText(actual));
  else if (isNumeric(actual) || typeof actual === "boolean") spellings.push(String(actual));
  return spellings.some((spelling) => new Match(variables).value(pattern, spelling).isMatch);
}
