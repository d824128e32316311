// Compares messages by value, for `sendIfChanged`.
import type { Message } from "../../../protocol/message.ts";

/** Whether two messages have the same name and values. Both must have the full signature that their name declares. */
export function isSameMessage(stored: Message, given: Message): boolean {
  return stored.name === given.name && isSameValue(stored.values, given.values);
}

/** A value is a number, a bigint or a string, or else an array or a typed array of values. */
function isSameValue(one: unknown, other: unknown): boolean {
  if (Object.is(one, other)) return true;
  // A stored message has its lone surrogates replaced.
  if (typeof other === "string") return !other.isWellFormed() && one === other.toWellFormed();
  if (!isList(one) || !isList(other) || one.length !== other.length) return false;
  for (let index = 0; index < one.length; index++) if (!isSameValue(one[index], other[index])) return false;
  return true;
}

function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || ArrayBuffer.isView(value);
}
