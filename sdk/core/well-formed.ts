// A string that has been cut, as by `name.slice(0, 5)`, can end in half of a surrogate pair. The wire cannot carry such
// a half, so the SDK replaces it with U+FFFD, as `TextEncoder` does.
import type { Message, Value } from "../../protocol/message.ts";

/** Replaces the lone surrogates in a string. Any other value is returned as it is, for the caller's own checks. */
export function wellFormed<T>(value: T): T {
  return typeof value === "string" ? (value.toWellFormed() as T) : value;
}

/** Returns a copy of a message with the lone surrogates in its strings replaced. The given values are not changed. */
export function wellFormedMessage(message: Message): Message {
  const { address, port, name, signature, values } = message;
  if (!Array.isArray(values)) return message;
  const mend = (value: Value): Value => (Array.isArray(value) ? value.map(wellFormed) : wellFormed(value));
  return { address, port, name, signature, values: values.map(mend) };
}
