import { itemsOf } from "../wire/grammar.ts";
import type { Message } from "../wire/message.ts";
import type { Entry } from "./catalogue.ts";

/**
 * Whether a signature matches a catalogue entry. Optional items may be missing, and extra items may follow (CONN-14).
 */
export function fitsEntry({ signature }: Message, { fields, required }: Entry): boolean {
  const items = itemsOf(signature);
  return fields.every(({ type }, at) => (at < items.length ? items[at]?.text === type : at >= required));
}
