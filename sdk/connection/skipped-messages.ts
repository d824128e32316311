// How a relay keeps the counts of a resumable session equal at its two ends (RESUME-24).
import type { Greeting } from "../../protocol/greeting.ts";
import { direct, type Message } from "../../protocol/message.ts";
import type { Role } from "../../protocol/session.ts";
import { isCountedName, parseUncounted } from "./counting.ts";

export const SKIPPED = direct("zstar.skipped", "", []);

/** Whether the sender of this greeting counts its messages, and sends one again if a break has cut it short. */
export function isResumable(greeting: Greeting | undefined): boolean {
  return greeting?.options.has("resume") ?? false;
}

/**
 * Returns what a relay sends in place of a faulty message, or undefined if it need send nothing (RESUME-24). In a
 * resumable session the sender has counted the message. If the receiver did not count one too, the next resume would
 * deliver a later message twice. `greeting` is the sender's, as the relay has passed it on.
 */
export function replaceFaulty(name: string | undefined, sender: Role, greeting?: Greeting): Message | undefined {
  if (greeting === undefined || !isResumable(greeting)) return undefined;
  return isCountedName(name ?? "", sender, parseUncounted(greeting.options.get("uncounted"))) ? SKIPPED : undefined;
}
