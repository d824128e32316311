// Compares messages by value, for `sendIfChanged`.
import type { Message } from "../../../protocol/message.ts";

/** Whether two messages have the same name and values. Both must have the full signature that their name declares. */
export function isSameMessage(one: Message, other: Message): boolean {
  return one.name === other.name && isSameValue(one.values, other.values);
}

/** A value is a number, a bigint or a string, or else an array or a typed array of values. */
function isSameValue(one: unknown, other: unknown): boolean {
  if (Object.is(one, other)) return true;
  if (!isList(one) || !isList(other) || one.length !== other.length) return false;
  for (let index = 0; index < one.length; index++) if (!isSameValue(one[index], other[index])) return false;
  return true;
}

function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || ArrayBuffer.isView(value);
}
