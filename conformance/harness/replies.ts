// Checks on the subject's replies. A subject may send its own messages at any time, so only pongs and errors count as
// replies. A case knows that it has all replies when the pong for a final ping, the barrier, arrives.
import { FAULT_CODES } from "../standard/catalogue.ts";
import { describe, describeAll, quote } from "../wire/describe.ts";
import { codeOf, type Message, ping, pongOf, sameContent } from "../wire/message.ts";
import { linesOf } from "../wire/text.ts";
import { NotApplicable, RetryCase, Violation } from "./outcomes.ts";
import type { Input, Peer, Received } from "./peer.ts";

/** An expected reply: a pong message, or the code of an error. */
export type Reply = Message | string;

const REPLY_CODES = [...FAULT_CODES, "wrong-signature", "not-allowed", "too-large"];
const DISCONNECT_CODES = ["refused", "timeout", "too-slow"];
const FLOOD_REPLIES = 20;

export function isReply(message: Message): boolean {
  return message.name === "pong" || REPLY_CODES.includes(codeOf(message) ?? "");
}

/** Sends the inputs, followed by a barrier ping. Returns the pong that will mark the end of their replies. */
export function sendWithBarrier(peer: Peer, inputs: Input[]): Message {
  const barrier = ping("s", `barrier ${peer.attempt.marker()}`);
  peer.send(...inputs, barrier);
  return pongOf(barrier);
}

/** Sends the inputs, and requires exactly the expected replies. The inputs may be sent twice. */
export async function exchange(peer: Peer, requirement: string, inputs: Input[], expected: Reply[]): Promise<void> {
  const unexpected = await expectBefore(peer, sendWithBarrier(peer, inputs), requirement, expected);
  if (unexpected.length === 0 || inputs.length === 0) return;
  // A game may send its own errors at any time. An error counts as a reply only if it does not come without the inputs,
  // and comes again when they are repeated.
  if ((await expectBefore(peer, sendWithBarrier(peer, []), requirement, [])).length > 0) return;
  const again = await expectBefore(peer, sendWithBarrier(peer, inputs), requirement, expected);
  if (again.length > 0) {
    throw new Violation(requirement, `${describeReplies(expected)}, and no other error`, describeAll(again));
  }
}

/**
 * Requires exactly the expected replies before the pong `last`. Returns any other errors that came, whose codes are not
 * in `REPLY_CODES`.
 */
export async function expectBefore(
  peer: Peer,
  last: Message,
  requirement: string,
  expected: Reply[],
): Promise<Message[]> {
  peer.expects(requirement, [...expected, last]);
  const { replies, isComplete } = await collect(peer, last);
  if (isComplete && sameReplies(replies.filter(isReply), expected)) return replies.filter((one) => !isReply(one));
  const wanted = describeReplies(expected);
  const rule = codeRule(peer, replies, expected) ?? requirement;
  if (isComplete) throw new Violation(rule, wanted, describeAll(replies) + describeFirstDifference(replies, expected));
  throw explainEnding(
    peer,
    new Violation(rule, `${wanted}, and a pong for the runner's "barrier" ping`, describeUpToSilence(peer, replies)),
  );
}

/** Requires the expected replies without sending a barrier, so the subject must answer with no further input. */
export async function expectReplies(peer: Peer, requirement: string, expected: Reply[]): Promise<Received[]> {
  peer.expects(requirement, expected);
  const replies: Received[] = [];
  while (replies.length < expected.length) {
    const reply = await peer.next(isReply);
    if (reply === undefined) {
      const violation = new Violation(requirement, describeReplies(expected), describeUpToSilence(peer, replies));
      throw explainEnding(peer, violation);
    }
    const index = replies.push(reply) - 1;
    if (!sameReplies([reply], expected.slice(index, index + 1))) {
      const isShort = expected.length <= 3;
      const wanted = isShort
        ? describeReplies(expected)
        : `as reply ${index + 1}, ${describeReplies([expected[index] as Reply])}`;
      throw new Violation(requirement, wanted, describeAll(isShort ? replies : [reply]));
    }
  }
  return replies;
}

/** Requires these replies and no others, and then a close. */
export async function expectClose(
  peer: Peer,
  requirement: string,
  expected: Reply[],
  closeRule = requirement,
): Promise<void> {
  peer.expects(requirement, expected);
  const { replies } = await collect(peer);
  const actual = describeUpToSilence(peer, replies);
  const wanted = `${describeReplies(expected)}, and a close`;
  if (!sameReplies(replies.filter(isReply), expected)) {
    throw explainEnding(peer, new Violation(requirement, wanted, actual));
  }
  if (peer.ending === undefined) throw new Violation(closeRule, wanted, actual);
}

/** Collects pongs and errors until `last` arrives, the connection ends, or the timeout passes. */
export async function collect(peer: Peer, last?: Message): Promise<{ replies: Received[]; isComplete: boolean }> {
  const replies: Received[] = [];
  const found = await peer.next((message) => {
    if (last !== undefined && sameContent(message, last)) return true;
    if (message.name === "pong" || message.name === "error") replies.push(message);
    return false;
  });
  return { replies, isComplete: found !== undefined };
}

/**
 * Chooses the error to throw when an expected message did not come. A subject may close any connection gracefully, so
 * after such a close the case is retried. A subject that closes every time fails, unless the case had sent it a flood
 * or several faults.
 */
export function explainEnding(peer: Peer, violation: Violation): Error {
  const { received } = peer;
  const last = received.findLast((one) => one.name === "bye" || DISCONNECT_CODES.includes(codeOf(one) ?? ""));
  if (last === undefined) return violation;
  const replies = received.filter(isReply);
  const isFair = replies.length >= FLOOD_REPLIES || replies.filter(({ name }) => name === "error").length >= 2;
  const told =
    last.name === "bye"
      ? new Violation(violation.requirement, violation.expected, `${violation.actual}, after ${describe(last)}`)
      : violation;
  return new RetryCase(isFair ? new NotApplicable(`after ${replies.length} replies it says ${describe(last)}`) : told);
}

export function describeUpToSilence(peer: Peer, messages: readonly Message[]): string {
  return messages.length === 0 ? `nothing: ${peer.silence()}` : `${describeAll(messages)}, and then ${peer.silence()}`;
}

/** Says which value of a long pong is the first to differ from the ping. */
function describeFirstDifference([actual]: Message[], [expected]: Reply[]): string {
  if (typeof expected !== "object" || actual?.signature !== expected.signature) return "";
  const wanted = linesOf(expected);
  const found = linesOf(actual);
  const at = wanted.findIndex(({ text }, index) => text !== found[index]?.text);
  return at < 0 || wanted.length < 4
    ? ""
    : `; its value ${at + 1} is ${quote(found[at]?.text ?? "")}, not ${quote(wanted[at]?.text ?? "")}`;
}

/** Returns TEXT-18 if a fault in text got one error but with the wrong code, since that has its own requirement. */
function codeRule(peer: Peer, replies: Message[], expected: Reply[]): string | undefined {
  const isMiscoded = (reply: Reply, at: number): boolean =>
    FAULT_CODES.includes(reply as string) && replies[at]?.name === "error" && codeOf(replies[at]) !== reply;
  return peer.encoding === "text" && replies.length === expected.length && expected.some(isMiscoded)
    ? "TEXT-18"
    : undefined;
}

function sameReplies(actual: Message[], expected: Reply[]): boolean {
  const same = (reply: Reply, at: number): boolean =>
    typeof reply === "string" ? codeOf(actual[at] as Message) === reply : sameContent(actual[at] as Message, reply);
  return actual.length === expected.length && expected.every(same);
}

function describeReplies(replies: Reply[]): string {
  const shown = replies.slice(0, 6).map((reply) => (typeof reply === "string" ? `error ${reply}` : describe(reply)));
  return [...shown, ...(replies.length > 6 ? [`${replies.length - 6} more`] : [])].join(", then ") || "no reply";
}
