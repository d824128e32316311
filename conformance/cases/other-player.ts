// Helpers for cases with several connections. A server need not admit more than one player, so these say if it did.
import { check, NotApplicable, Unreachable, Violation } from "../harness/outcomes.ts";
import type { Input, Peer } from "../harness/peer.ts";
import { collect, describeUpToSilence, sendWithBarrier } from "../harness/replies.ts";
import type { ServerContext } from "../subjects/server.ts";
import { codeOf, type Encoding, type Message, mentions, optionOf } from "../wire/message.ts";

/** Opens a connection beside others. Returns undefined if the server refuses the WebSocket upgrade for being full. */
export async function openAnother(context: ServerContext, encoding?: Encoding): Promise<Peer | undefined> {
  try {
    return await context.open(undefined, encoding);
  } catch (error) {
    if (!(error instanceof Unreachable)) throw error;
    if (/response: (429|503)/.test(error.message)) return undefined;
    throw new Violation("CONN-46", "a connection to be accepted while others are open", error.message);
  }
}

/** Builds a greeting with a name that no other connection of the case has, since a game may refuse a name twice. */
export const otherHello = (context: ServerContext, options: readonly string[] = []): Message =>
  context.hello(options, `${context.attempt.marker()}-${context.settings.name}`);

/** Joins beside other players. Returns undefined if the server refuses, and throws if it leaves the runner waiting. */
export async function joinAnother(context: ServerContext, hello = otherHello(context)): Promise<Peer | undefined> {
  const peer = await openAnother(context);
  if (peer === undefined) return undefined;
  peer.send(hello);
  const first = await peer.next();
  const isAnswered = first !== undefined || peer.ending !== undefined;
  check(isAnswered, "CONN-46", "olleh or a refusal while another connection is open", `nothing: ${peer.silence()}`);
  if (first?.name !== "olleh") return undefined;
  if (optionOf(first, "takeover") === "1") throw new NotApplicable("the runner's account can have only one player");
  return peer;
}

/** Joins as two players, or ends the case as not applicable. */
export async function joinTwo(context: ServerContext): Promise<[Peer, Peer]> {
  const first = await context.join();
  const second = await joinAnother(context);
  if (second === undefined) throw new NotApplicable("it admits only one player at a time");
  return [first, second];
}

/** Joins as up to `amount` more players, and stops at the first refusal. */
export async function joinMore(context: ServerContext, amount: number): Promise<Peer[]> {
  const peers: Peer[] = [];
  while (peers.length < amount) {
    const peer = await joinAnother(context);
    if (peer === undefined) break;
    peers.push(peer);
  }
  return peers;
}

/** Whether the server has sent the player away in good order, which a game may do at any time. */
export const isDismissed = (peer: Peer): boolean =>
  peer.received.some((one) => one.name === "bye" || codeOf(one) === "refused");

/**
 * Sends the inputs, requires that the subject still answers, and returns the errors before its pong. A game may treat
 * any line or control as "quit", so `bye` or `refused` is accepted too.
 */
export async function answersStill(peer: Peer, requirement: string, ...inputs: Input[]): Promise<Message[]> {
  const { replies, isComplete } = await collect(peer, sendWithBarrier(peer, inputs));
  check(
    isComplete || isDismissed(peer),
    requirement,
    `a pong for the runner's "barrier" ping`,
    describeUpToSilence(peer, replies),
  );
  return replies;
}

/** Returns the chat lines with this marker that the player has received. */
export const heard = (peer: Peer | undefined, marker: string): Message[] =>
  peer?.received.filter((one) => one.name === "chatMSG" && mentions(one, marker)) ?? [];
