import { direct, type Message, type Value } from "./message.ts";
import type { Inputs } from "./signature.ts";

/**
 * Makes a message with address and port 0. The compiler checks the values against the signature. At run time they are
 * checked only when the message is written or sent.
 *
 * @example
 * ```ts
 * const message = createMessage("object", "ii[3f", 7, 2, [1.5, 0, -30]);
 * ```
 */
export function createMessage<const S extends string>(
  name: string,
  signature: S,
  ...values: Inputs<S> extends infer Given extends readonly unknown[] ? Given : never
): Message {
  return direct(name, signature, values as readonly Value[]);
}
