// Judging what comes back. A peer can send messages of its own at any time, so only pongs and errors count as replies.
import { FAULT_CODES } from "../standard/catalogue.ts";
import { describe, describeAll } from "../wire/describe.ts";
import { codeOf, type Message, ping, pongOf, sameContent } from "../wire/message.ts";
import { Dismissed, NotApplicable, Violation } from "./outcomes.ts";
import type { Input, Peer, Received } from "./peer.ts";

/** A pong, or an error by its code. */
export type Reply = Message | string;

const REPLY_CODES = [...FAULT_CODES, "wrong-signature", "not-allowed", "too-large"];
const DISMISSAL_CODES = ["refused", "timeout", "too-slow"];

export function isReply(message: Message): boolean {
  return message.name === "pong" || REPLY_CODES.includes(codeOf(message) ?? "");
}

/** Sends the inputs and a ping behind them, and requires exactly these replies before its pong. */
export async function exchange(peer: Peer, requirement: string, inputs: Input[], expected: Reply[]): Promise<void> {
  const barrier = ping("s", peer.trial.marker());
  peer.send(...inputs, barrier);
  const { replies, isComplete } = await collect(peer, pongOf(barrier));
  if (isComplete && sameReplies(replies.filter(isReply), expected)) return;
  const wanted = expected.length === 0 ? "no reply" : describeReplies(expected);
  const rule = codeRule(peer, replies, expected) ?? requirement;
  if (isComplete) throw new Violation(rule, wanted, describeAll(replies));
  const violation = new Violation(rule, `${wanted}, and a pong for the next ping`, describeUpToSilence(peer, replies));
  throw explainEnding(peer, violation, expected);
}

/** Requires these replies, with nothing sent behind their cause. */
export async function expectReplies(peer: Peer, requirement: string, expected: Reply[]): Promise<Received[]> {
  const replies: Received[] = [];
  while (replies.length < expected.length) {
    const reply = await peer.next(isReply);
    if (reply === undefined) {
      const violation = new Violation(requirement, describeReplies(expected), describeUpToSilence(peer, replies));
      throw explainEnding(peer, violation, expected);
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
  const { replies } = await collect(peer);
  const actual = describeUpToSilence(peer, replies);
  const wanted = `${expected.length === 0 ? "no reply" : describeReplies(expected)}, and a close`;
  if (!sameReplies(replies.filter(isReply), expected)) {
    throw explainEnding(peer, new Violation(requirement, wanted, actual), expected);
  }
  if (peer.ending === undefined) throw new Violation(closeRule, wanted, actual);
}

/** The pongs and errors up to `last`, or else up to the end of the connection or of the time. */
export async function collect(peer: Peer, last?: Message): Promise<{ replies: Received[]; isComplete: boolean }> {
  const replies: Received[] = [];
  const found = await peer.next((message) => {
    if (last !== undefined && sameContent(message, last)) return true;
    if (message.name === "pong" || message.name === "error") replies.push(message);
    return false;
  });
  return { replies, isComplete: found !== undefined };
}

/** A peer may end any connection in good order, but a dismissal is no stand-in for the error that was due. */
export function explainEnding(peer: Peer, violation: Violation, expected: Reply[] = []): Error {
  const last = peer.received.findLast(
    (message) => message.name === "bye" || DISMISSAL_CODES.includes(codeOf(message) ?? ""),
  );
  if (last === undefined) return violation;
  const owesError = expected.some((reply) => typeof reply === "string") && !peer.received.some(isFaultAnswer);
  const isExcused = last.name === "error" && !owesError;
  return new Dismissed(isExcused ? new NotApplicable(`it answers ${describe(last)}`) : violation);
}

export function describeUpToSilence(peer: Peer, messages: readonly Message[]): string {
  return messages.length === 0 ? `nothing: ${peer.silence()}` : `${describeAll(messages)}, and then ${peer.silence()}`;
}

function isFaultAnswer(message: Message): boolean {
  return message.name === "error" && isReply(message);
}

/** In text, one error for one fault, but with the wrong code, has a rule of its own. */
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
  return [...shown, ...(replies.length > 6 ? [`${replies.length - 6} more`] : [])].join(", then ");
}
