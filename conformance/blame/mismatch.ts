// Finds the first reply of a wait that was wrong, and says in what way.
import type { Observation } from "../harness/attempt.ts";
import { MalformedMessage } from "../harness/outcomes.ts";
import { isReply, type Reply } from "../harness/replies.ts";
import { codeOf, type Message, sameContent } from "../wire/message.ts";

/**
 * What went wrong with an input that had to get an error. `accepted`: it got a pong. `unanswered`: it got nothing.
 * `miscoded`: it got another error. `aftermath`: it got its error, and then a second one, silence or a close.
 */
export type Symptom = "accepted" | "unanswered" | "miscoded" | "aftermath";

export type Mismatch =
  | { readonly kind: "error"; readonly code: string; readonly symptom: Symptom }
  | {
      readonly kind: "pong";
      readonly pong: Message;
      /** The bytes of the pong that came in its place, which can be malformed. */
      readonly bytes: Buffer | undefined;
    };

/** Returns undefined if the violation is not about a reply that the case was waiting for. */
export function findMismatch({ expectation, violation }: Observation): Mismatch | undefined {
  if (expectation === undefined) return undefined;
  const { replies: due, received } = expectation;
  const replies = received.filter(isReply);
  const at = due.findIndex((reply, index) => !isSame(replies[index], reply));
  const wanted = due[at];
  if (wanted === undefined) return undefined;

  const actual = replies[at];
  const malformed = violation instanceof MalformedMessage && actual === undefined ? violation.sent.bytes : undefined;
  if (malformed !== undefined && !malformed.subarray(0, 24).includes("pong")) return undefined;
  const isLaterReply = due.slice(at + 1).some((reply) => isSame(actual, reply));
  const bytes = malformed ?? (actual?.name === "pong" && !isLaterReply ? actual.bytes : undefined);

  if (typeof wanted === "string") {
    // An error with a code that the standard does not have is no reply, but it shows that the fault was noticed.
    const errors = received.filter(({ name }) => name === "error").length;
    const hasOtherError = errors > replies.filter(({ name }) => name === "error").length;
    if (bytes !== undefined) return { kind: "error", code: wanted, symptom: "accepted" };
    const isMiscoded = hasOtherError || (actual !== undefined && !isLaterReply);
    return { kind: "error", code: wanted, symptom: isMiscoded ? "miscoded" : "unanswered" };
  }
  const before = due[at - 1];
  if (typeof before === "string" && bytes === undefined) return { kind: "error", code: before, symptom: "aftermath" };
  return { kind: "pong", pong: wanted, bytes };
}

function isSame(actual: Message | undefined, due: Reply): boolean {
  return actual !== undefined && (typeof due === "string" ? codeOf(actual) === due : sameContent(actual, due));
}
